/* For the bperf hooks on the host. Each argument is one more thing to do: a word of `act`, or else
 * a library with a function `visit`. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../../../shims/bperf/bshim.h"

static jmp_buf landing;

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
    if (getenv("FLUSH"))
        bshim_flush();
    dlclose(library);
    if (getenv("FLUSH"))
        bshim_flush();
}

static void jump(int depth)
{
    if (depth == 0)
        longjmp(landing, 1);
    jump(depth - 1);
}

static void land(void)
{
    for (volatile int i = 0; i < 5000; i++)
        if (setjmp(landing) == 0)
            jump(2);
}

static void quit(void)
{
    usleep(100000);
    exit(0);
}

/* As a daemon does, and then its own file gets every descriptor. */
static void take_descriptors(void)
{
    for (int fd = 3; fd < 256; fd++)
        close(fd);
    for (int fd = 3; fd < 256; fd++)
        open(getenv("OWN_FILE"), O_WRONLY | O_CREAT, 0666);
}

static void act(const char *word)
{
    if (strcmp(word, "kill") == 0) {
        nap(500);
        raise(SIGKILL);
    } else if (strcmp(word, "fork") == 0) {
        if (fork() == 0)
            exit(fibonacci(5) != 5);
        wait(NULL);
    } else if (strcmp(word, "jump") == 0) {
        land();
    } else if (strcmp(word, "quit") == 0) {
        quit();
    } else if (strcmp(word, "daemon") == 0) {
        take_descriptors();
    } else if (strcmp(word, "leave") == 0) {
        pthread_exit(NULL);
    } else {
        visit_library(word);
    }
}

int main(int argc, char **argv)
{
    pthread_t other;

    pthread_create(&other, NULL, work, NULL);
    work(NULL);
    pthread_join(other, NULL);
    for (int i = 1; i < argc; i++)
        act(argv[i]);
    return 0;
}
