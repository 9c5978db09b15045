/* A program with inlined code, for any machine. It needs no C library and is never run. */
#include "layers.h"

#define NOINLINE __attribute__((noinline))

volatile unsigned sink;
void (*volatile hook)(void);

#ifdef CHANGED
NOINLINE void added(void)
{
    sink = sink * 3 + 1;
}
#endif

static NOINLINE void hidden(void) /* line 16 */
{
    for (unsigned i = sink; i; i--)
        sink = sink * 33 + 0x12345678;
}

NOINLINE void outer(void) /* line 22 */
{
    middle(); /* line 24 */
    hidden();
    hook();
    sink++;
}

NOINLINE __attribute__((section(".init.text"))) void set_up(void)
{
    outer();
    sink = 0x3333; /* line 33 */
}

NOINLINE __attribute__((section(".text.unlikely"))) void rarely(void)
{
    outer();
    sink = 0x4444; /* line 39 */
}

void start(void)
{
#ifdef CHANGED
    sink = sink / 7;
    added();
#endif
    for (;;) {
        set_up();
        if (sink & 1)
            rarely();
        outer();
    }
}

#ifdef MODULE
__attribute__((section(".modinfo"), used)) static const char licence[] = "license=BSD";
void printk(void);

NOINLINE void report(void)
{
    printk();
    sink++;
}
#endif

#ifdef UNUSED /* more code than lies below the rest, for the linker to discard */
#define TEN(statement)                                                                             \
    statement statement statement statement statement statement statement statement statement      \
        statement
__attribute__((cold)) void give_up(void);

void unused(void)
{
    if (sink == 1) { /* a cold part, so that it has a list of ranges */
        give_up();
        sink = 2;
    }
    TEN(TEN(TEN(middle();)))
}
#endif
