/* For the bperf hooks on the host. It knows nothing of them.
 * Usage: naps [kill | fork | LIBRARY...], where each library has a function `visit`. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void nap(long ms)
{
    struct timespec left = {0, ms * 1000000};
    while (nanosleep(&left, &left) != 0)
        continue;
}

static int fibonacci(int n) /* fibonacci(15) makes 1973 calls */
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static void *work(void *unused)
{
    fibonacci(15);
    nap(30);
    return unused;
}

static void visit_library(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    void (*visit)(void);
    *(void **)&visit = dlsym(library, "visit");
    visit();
    nap(getenv("LINGER") ? 300 : 0);
    dlclose(library);
}

int main(int argc, char **argv)
{
    pthread_t other;
    pthread_create(&other, NULL, work, NULL);
    work(NULL);
    pthread_join(other, NULL);
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "kill") == 0) {
            nap(500);
            raise(SIGKILL);
        } else if (strcmp(argv[i], "fork") != 0) {
            visit_library(argv[i]);
        } else if (fork() == 0) {
            exit(fibonacci(5) != 5);
        } else {
            wait(NULL);
        }
    }
    return 0;
}
