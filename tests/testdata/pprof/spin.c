/* The workload of the gperftools profiles. */
volatile unsigned long sum;

static inline __attribute__((always_inline)) void mix(unsigned long i)
{
    sum = sum * sum + i;
}

__attribute__((noinline)) void spin(unsigned long rounds)
{
    for (unsigned long i = 0; i < rounds; i++)
        mix(i);
}

__attribute__((noinline)) void light(void)
{
    spin(100000000);
    sum++;
}

__attribute__((noinline)) void heavy(void)
{
    spin(300000000);
    for (unsigned long i = 0; i < 100000000; i++)
        sum += i;
}

int main(void)
{
    light();
    heavy();
    return 0;
}
