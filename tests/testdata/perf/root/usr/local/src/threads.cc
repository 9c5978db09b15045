// Four threads, two of them named, with templates, recursion, the vdso and system calls.
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline, noipa))

volatile unsigned long sink;

namespace work {
template <class Count> APART void spin(Count count)
{
    for (Count i = 0; i < count; i++)
        sink += i;
}

APART void descend(int depth)
{
    if (depth == 0)
        spin<long>(8000000);
    else
        descend(depth - 1);
    sink++;
}

APART void *nameless(void *)
{
    descend(4);
    return nullptr;
}

APART void *clocks(void *)
{
    pthread_setname_np(pthread_self(), "clocks");
    timespec now;
    for (int i = 0; i < 60000; i++) {
        clock_gettime(CLOCK_MONOTONIC, &now);
        sink += getppid();
    }
    return nullptr;
}

APART void *boss(void *)
{
    pthread_setname_np(pthread_self(), "boss");
    pthread_t heir;
    pthread_create(&heir, nullptr, nameless, nullptr);
    spin<int>(6000000);
    pthread_join(heir, nullptr);
    return nullptr;
}
} // namespace work

int main()
{
    pthread_t threads[2];
    pthread_create(&threads[0], nullptr, work::clocks, nullptr);
    pthread_create(&threads[1], nullptr, work::boss, nullptr);
    work::descend(1);
    for (pthread_t thread : threads)
        pthread_join(thread, nullptr);
}
