/* A workload whose calls are known: ../unwind/calls.txt lists them. Its functions are short, so
 * that many samples fall in prologues and epilogues. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif

/* recorder.c sets it. Without that, the program runs for as many rounds as its argument says. */
__attribute__((weak)) volatile int recorder_is_done;

static volatile unsigned sink;
static volatile long rounds = -1;
static char text[200] = "a text that is long enough for the C library to spend some time on it";

#define WORK(count)                                                                                \
    for (unsigned step = 0; step < (count); step++)                                                \
    sink += step

KEPT unsigned leaf(unsigned n)
{
    WORK(n);
    return n;
}
KEPT unsigned other_leaf(unsigned n)
{
    WORK(n + 1);
    return n;
}
KEPT unsigned pointed_leaf(unsigned n)
{
    WORK(n + 2);
    return n;
}
KEPT unsigned worker(unsigned n)
{
    return leaf(n) + 1;
}
KEPT unsigned wrapper(unsigned n)
{
    return worker(n + 1);
}
KEPT unsigned leaf_wrapper(unsigned n)
{
    return other_leaf(n + 1);
}
KEPT unsigned through_wrapper(unsigned n)
{
    return leaf_wrapper(n) + 2;
}
KEPT unsigned twice(unsigned n)
{
    return leaf(n) * leaf(n + 1);
}

/* It needs a frame on one path only. */
KEPT unsigned shrunk(unsigned n)
{
    if (n & 1) {
        WORK(4);
        return 0;
    }
    return other_leaf(n & 3) + n * sink;
}

KEPT unsigned recurse(unsigned depth)
{
    unsigned result = depth ? recurse(depth - 1) : leaf(3);
    sink = result;
    return result + 1;
}

KEPT unsigned fill(char *bytes, unsigned size)
{
    memset(bytes, (int)size, size);
    return sink += (unsigned)bytes[size / 2];
}

KEPT unsigned dynamic_frame(unsigned n)
{
    return fill(alloca(n), n) + 1;
}

KEPT unsigned large_frame(unsigned n)
{
    char bytes[4500];
    return fill(bytes, n) + 1;
}

KEPT unsigned aligned_frame(unsigned n)
{
    _Alignas(64) char bytes[64];
    return fill(bytes, n) + 1;
}

KEPT unsigned variadic(unsigned count, ...)
{
    va_list list;
    va_start(list, count);
    unsigned sum = 0;
    while (count-- > 0)
        sum += leaf(va_arg(list, unsigned));
    va_end(list);
    return sum;
}

KEPT double floating(double x)
{
    double a = x * leaf(2), b = a / (other_leaf(1) + x);
    return a + b * leaf(1);
}

KEPT unsigned choose(unsigned n)
{
    switch (n % 8) {
    case 0:
        return leaf(4) + 3;
    case 1:
        return other_leaf(2) * 5;
    case 2:
        sink = 7;
        return 9;
    case 3:
        return worker(1) ^ n;
    case 4:
        WORK(5);
        return 1;
    case 5:
        return twice(1) - n;
    case 6:
        sink ^= n;
        return 4;
    default:
        return 0;
    }
}

KEPT unsigned pointed(unsigned n)
{
    return leaf(n) + 4;
}
KEPT unsigned pointed_wrapper(unsigned n)
{
    return other_leaf(n + 2);
}

static unsigned (*volatile pointers[])(unsigned) = {pointed_leaf, pointed, pointed_wrapper};

KEPT unsigned dispatch(unsigned n)
{
    return pointers[n % 3](3) + 1;
}

KEPT int compare(const void *a, const void *b)
{
    return (int)leaf(1) + *(const char *)a - *(const char *)b - 1;
}

KEPT unsigned use_library(unsigned n)
{
    char bytes[3] = {3, 1, 2};
    if (n % 4 == 0)
        qsort(bytes, sizeof bytes, 1, compare);
    return (unsigned)strlen(text + n % 8) + (unsigned)bytes[0];
}

KEPT void handler(int number)
{
    sink = worker((unsigned)number * 40);
}

KEPT void round_of_calls(unsigned n)
{
    sink += wrapper(4) + through_wrapper(3) + twice(2) + shrunk(n) + recurse(n % 5);
    sink += dynamic_frame(16 + n % 32) + large_frame(8) + aligned_frame(8);
    sink += variadic(2, 1u, 2u) + (unsigned)floating(n) + choose(n) + dispatch(n) + use_library(n);
#ifndef NO_SIGNALS
    if (n % 64 == 0)
        raise(SIGUSR1);
#endif

    sink++;
}

KEPT void *in_thread(void *count)
{
    for (unsigned n = 0; n < *(unsigned *)count; n++)
        sink += choose(n);
    return NULL;
}

/* Without tables, clang's ARM code would not even save its return address. */
#if !defined __clang__ || !defined __arm__
__attribute__((noreturn))
#endif
KEPT void
never_returns(void)
{
    for (unsigned n = 0; !recorder_is_done && rounds-- != 0; n++)
        round_of_calls(n);
#if defined __clang__ && defined __arm__
    if (rounds != 1)
#endif
        exit(0);
}

int main(int argc, char **argv)
{
    static unsigned count = 3000;
    pthread_t thread;
    sigset_t all, old;
    if (argc > 1)
        count = (unsigned)(rounds = atol(argv[1]));
    signal(SIGUSR1, handler);
    pthread_create(&thread, NULL, in_thread, &count);
    /* The timer's signals then go to the new thread. */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &old);
    pthread_join(thread, NULL);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    never_returns();
    return 1;
}
