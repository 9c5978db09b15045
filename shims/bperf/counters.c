#include "counters.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#if CORE_IS_CLOCK

static clockid_t clock_id = CLOCK_MONOTONIC;

int bshim_counters_start(const char *mode, const struct bshim_options *options)
{
    (void)mode;
    (void)options;
    if (clock_gettime(clock_id, &(struct timespec){0}) != 0)
        clock_id = CLOCK_REALTIME;
    return 0;
}

uint64_t bshim_counters_read(struct snapshot *snapshot)
{
    struct timespec now = {0};
    clock_gettime(clock_id, &now);
    snapshot->counters[0] = 0;
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

#else

#if !defined(BSHIM_PRIVILEGED) && !defined(BSHIM_BMIPS4380) && !defined(BSHIM_BMIPS5000)
#error "only kernel mode can read this core's counters: add -DBSHIM_PRIVILEGED, or use the clock"
#endif

/* The nop covers the hazard, and keeps the access out of a delay slot. */
#define MIPS(level, instruction) ".set push\n.set " level "\n" instruction "\nnop\n.set pop"
#define READ_CP0(to, number, select)                                                               \
    __asm__ volatile(MIPS("mips32", "mfc0 %0, $" #number ", " #select) : "=r"(to))
#define WRITE_CP0(select, value)                                                                   \
    __asm__ volatile(MIPS("mips32", "mtc0 %0, $25, " #select) : : "r"((uint32_t)(value)))
#define READ_HWR(to, number) __asm__ volatile(MIPS("mips32r2", "rdhwr %0, $" #number) : "=r"(to))

static const struct mode {
    const char *name;
    uint32_t config[4];
} modes[] = {
#if defined(BSHIM_BMIPS3300)
    {"dcache", {0x80000211, 0x80288024, 0x80488044}},
    {"icache", {0x80000218, 0x80188014, 0x80488044}},
    {"instructions", {0x80000211, 0x80248044, 0x80488044}},
    {"rac_access", {0x8000022d, 0x8100810c, 0x80488044}},
    {"rac_prefetch", {0x8000022c, 0x8044811c, 0x80488044}},
    {"rac_hit", {0x8000022d, 0x810c8100, 0x80488044}},
#elif defined(BSHIM_BMIPS4380)
    {"dcache", {0x80000011, 0x80288024, 0x80488044}},
    {"icache", {0x80000018, 0x80188014, 0x80488044}},
    {"instructions", {0x80000011, 0x80248044, 0x80488044}},
    {"rac_access", {0x8000002d, 0x8100810c, 0x80488044}},
    {"rac_prefetch", {0x8000002c, 0x8044811c, 0x80488044}},
    {"rac_hit", {0x8000002d, 0x808c8100, 0x80488044}},
#elif defined(BSHIM_BMIPS5000)
    {"dcache", {0xc000318f, 0xc000318f, 0xc000338f, 0x4000338f}},
    {"icache", {0xc000314f, 0xc000314f, 0xc00033ef, 0x4000338f}},
    {"instructions", {0xc000332f, 0xc000332f, 0xc000306f, 0x4000302f}},
    {"idle", {0xc00035cf, 0xc000332f, 0xc00035af, 0x4000350f}},
    {"memory", {0xc000346f, 0xc000346f, 0xc00032af, 0x400032af}},
    {"memory_cycles", {0xc000376f, 0xc000376f, 0xc000374f, 0x4000374f}},
#else
    {"dcache", {0x0000013f, 0x0000013f}},
    {"icache", {0x0000013f, 0x0000013f}},
    {"instructions", {0x000001ff, 0x0000001f}},
#endif
};

#if defined(BSHIM_BMIPS3300)

static int configure(const uint32_t *config, const struct bshim_options *options)
{
    (void)options;
    WRITE_CP0(6, config[0]);
    WRITE_CP0(4, config[1]);
    WRITE_CP0(5, config[2]);
    WRITE_CP0(0, 0);
    WRITE_CP0(1, 0);
    WRITE_CP0(2, 0);
    WRITE_CP0(3, 0);
    return 0;
}

uint64_t bshim_counters_read(struct snapshot *snapshot)
{
    uint32_t time;
    READ_CP0(time, 9, 0);
    READ_CP0(snapshot->counters[0], 25, 0);
    READ_CP0(snapshot->counters[1], 25, 1);
    READ_CP0(snapshot->counters[2], 25, 2);
    READ_CP0(snapshot->counters[3], 25, 3);
    return time;
}

#elif defined(BSHIM_BMIPS4380)

enum {
    REGISTERS = 0x11f20000,
    REGISTERS_SIZE = 256,
    FIRST_COUNTER = 4
};

/* Never unmapped, since a hook may still be reading. */
static volatile uint32_t *registers;

static int map_registers(void)
{
#ifdef BSHIM_PRIVILEGED
    registers = (volatile uint32_t *)(intptr_t)(int32_t)(REGISTERS | 0xa0000000); /* uncached */
    return 0;
#else
    int fd = open("/dev/mem", O_RDWR | O_SYNC);
    if (fd < 0)
        return errno;
    void *mapped = mmap(NULL, REGISTERS_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, REGISTERS);
    int error = mapped == MAP_FAILED ? errno : 0;
    close(fd);
    registers = error ? NULL : mapped;
    return error;
#endif
}

static int configure(const uint32_t *config, const struct bshim_options *options)
{
    (void)options;
    int error = registers ? 0 : map_registers();
    for (int i = 0; registers && i < 3; i++)
        registers[i] = config[i];
    for (int i = 0; registers && i < CORE_COUNTERS; i++)
        registers[FIRST_COUNTER + i] = 0;
    return error;
}

uint64_t bshim_counters_read(struct snapshot *snapshot)
{
    for (int i = 0; i < CORE_COUNTERS; i++)
        snapshot->counters[i] = registers[FIRST_COUNTER + i];
    return (uint32_t)~snapshot->counters[3]; /* it counts cycles, downwards, in every mode */
}

#elif CORE_NEEDS_DRIVER

static int configure(const uint32_t *config, const struct bshim_options *options)
{
    for (unsigned i = 0; options->write_config && i < 8; i++)
        options->write_config(i < 4 ? 2 * i : 2 * i - 7, i < 4 ? config[i] : 0);
    return 0;
}

uint64_t bshim_counters_read(struct snapshot *snapshot)
{
    READ_HWR(snapshot->counters[0], 24);
    READ_HWR(snapshot->counters[1], 25);
    READ_HWR(snapshot->counters[2], 26);
    READ_HWR(snapshot->counters[3], 27);
    READ_HWR(snapshot->counters[4], 2);
    return snapshot->counters[4];
}

#else /* pairs of a control and a counter, as MIPS32 lays them out */

static int configure(const uint32_t *config, const struct bshim_options *options)
{
    (void)options;
    WRITE_CP0(0, config[0]);
    WRITE_CP0(2, config[1]);
#if CORE_COUNTERS > 2
    WRITE_CP0(4, config[2]);
    WRITE_CP0(6, config[3]);
    WRITE_CP0(5, 0);
    WRITE_CP0(7, 0);
#endif
    WRITE_CP0(1, 0);
    WRITE_CP0(3, 0);
    return 0;
}

uint64_t bshim_counters_read(struct snapshot *snapshot)
{
    uint32_t time;
    READ_CP0(time, 9, 0);
    READ_CP0(snapshot->counters[0], 25, 1);
    READ_CP0(snapshot->counters[1], 25, 3);
#if CORE_COUNTERS > 2
    READ_CP0(snapshot->counters[2], 25, 5);
    READ_CP0(snapshot->counters[3], 25, 7);
    snapshot->counters[4] = time;
#endif
    return time;
}

#endif

int bshim_counters_start(const char *mode, const struct bshim_options *options)
{
    for (size_t i = 0; i < PFC_COUNT_OF(modes); i++)
        if (strcmp(modes[i].name, mode) == 0)
            return configure(modes[i].config, options);
    return EINVAL;
}

#endif
