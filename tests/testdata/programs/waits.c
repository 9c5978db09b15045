/* Threads with planted waits and a planted spike. It prints what it measured of each wait, in ns.
 *
 *     waits LONG_MS
 *
 * "sleeper" sleeps once for so long. "napper" sleeps 50 times for a thousandth of that. Two
 * "worker" threads work a tenth of the time, and the second works without rest from 40% to 60%. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define KEPT __attribute__((noinline, noclone))

static long long length, start, long_ns, short_ns;
static volatile unsigned sink;

static long long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static inline __attribute__((always_inline)) long long rest(long long ns)
{
    long long before = now();
    nanosleep(&(struct timespec){ns / 1000000000, ns % 1000000000}, NULL);
    return now() - before;
}

static inline __attribute__((always_inline)) void spin_until(long long end)
{
    while (now() < end)
        for (int i = 0; i < 20000; i++)
            sink += (unsigned)i;
}

KEPT static void long_sleep(void)
{
    long_ns += rest(length);
}

KEPT static void short_sleep(void)
{
    short_ns += rest(length / 1000);
}

KEPT static void steady_work(void)
{
    spin_until(now() + length / 200);
}

KEPT static void spike_work(void)
{
    spin_until(start + length * 6 / 10);
    sink++;
}

static void *run(void *data)
{
    const char *name = data;
    pthread_setname_np(pthread_self(), name);
    if (name[0] == 's')
        long_sleep();
    for (int i = 0; name[0] == 'n' && i < 50; i++)
        short_sleep();
    while (name[0] == 'w' && now() < start + length) {
        steady_work();
        long long left = start + length * 4 / 10 - now();
        if (name[7] == '2' && left < length / 20 && now() < start + length * 6 / 10) {
            rest(left > 0 ? left : 0);
            spike_work();
        }
        rest(length * 9 / 200);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    static char names[][16] = {"sleeper", "napper", "worker-1", "worker-2"};
    pthread_t threads[4];
    length = (argc > 1 ? atoll(argv[1]) : 1000) * 1000000;
    start = now();
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, run, names[i]);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    printf("%lld %lld\n", long_ns, short_ns);
    return 0;
}
