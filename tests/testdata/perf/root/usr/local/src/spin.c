/* Burns about 0.27 s in a few functions, touching fresh pages on the way. No libc. */
#define NOINLINE __attribute__((noinline))
static volatile unsigned long sink = 1;
static volatile char pages[256][4096];

static inline __attribute__((always_inline)) long sys(long n, long a, long b)
{
#ifdef __s390x__
	register long nr __asm__("r1") = n, x __asm__("r2") = a, y __asm__("r3") = b;
	__asm__ volatile("svc 0" : "+d"(x) : "d"(nr), "d"(y) : "memory");
#define CLOCK_GETTIME 260
#else
	register long nr __asm__("r7") = n, x __asm__("r0") = a, y __asm__("r1") = b;
	__asm__ volatile("svc 0" : "+r"(x) : "r"(nr), "r"(y) : "memory");
#define CLOCK_GETTIME 263
#endif
	return x;
}

NOINLINE void leaf(int n)
{
	for (int i = 0; i < n; i++)
		sink += i;
}

NOINLINE void middle(unsigned round)
{
	leaf(30000);
	for (int i = 0; i < 10000; i++)
		sink ^= i;
	pages[round % 256][0] = 1;
}

NOINLINE void outer(void)
{
	long t[2];
	unsigned round = 0;
	do {
		middle(round++);
		leaf(10000);
		sys(CLOCK_GETTIME, 2 /* CLOCK_PROCESS_CPUTIME_ID */, (long)t);
	} while (t[0] == 0 && t[1] < 270000000);
}

void _start(void)
{
	outer();
	for (;;)
		sys(1 /* exit */, 0, 0);
}
