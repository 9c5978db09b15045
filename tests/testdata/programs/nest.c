/* A program for the tests to cross-build. It needs no C library and is never run.
 * `finish` ends in a call, so its return address is the first byte of `after_finish`. */
#define NOINLINE __attribute__((noinline))

volatile int sink;

NOINLINE void inner(void)
{
    for (int i = 0; i < 1000; i++)
        sink += i;
}

NOINLINE void outer(void)
{
    inner();
    sink++;
}

NOINLINE __attribute__((noreturn)) void spin(void)
{
    for (;;)
        sink++;
}

NOINLINE __attribute__((noreturn)) void finish(void)
{
    spin();
}

NOINLINE void after_finish(void)
{
    sink--;
}

void start(void)
{
    outer();
    finish();
}
