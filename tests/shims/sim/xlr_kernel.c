/* A model of FreeBSD's XLR sampler, with cores 0, 1 and 5 online. Time passes when the shim sleeps
 * or makes a system call, and a ring's tail shows ahead of its samples. After ROUNDS rounds with
 * events the shim gets SIGTERM. Each sample that enters a ring is printed: core, tag and value.
 * $SIM: "running" leaves a killed run behind, with a clock near its wrap; "stall" makes one sleep
 * last 5 seconds; "kill" sends SIGKILL half way. */
#include "devices.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/linker.h>
#include <sys/sysctl.h>

enum {
    ROUNDS = 120,
    READY = 0xb007,
    SAMPLING = 0xc001,
    POINTER_ADDRESS = 0x1000,
    BLOCK_ADDRESS = 0x2000,
    MEMORY_FD = 999
};

struct settings {
    uint16_t magic, generation, flags, credit_rounds;
    uint32_t unused, credit_mask;
    uint64_t events[4];
};

struct ring {
    int32_t head, tail;
    uint32_t slots[32][4], overflows, padding;
};

static struct {
    struct {
        struct settings settings;
        struct ring ring;
    } areas[8];
    uint32_t clock, interval;
} block;

static struct core {
    struct settings saved;
    unsigned pair, credit_countdown;
    uint32_t slots[32][4]; /* what the ring will show once the stores arrive */
    unsigned long overflows;
} cores[8];

static const unsigned online[] = {0, 1, 5};
static int is_on;
static unsigned ms_in_round, rounds, calls;

static void put(unsigned index, uint32_t tag, uint32_t value, uint32_t duration)
{
    struct ring *ring = &block.areas[index].ring;
    int32_t slot = (ring->tail + 1) % 32;
    if (slot == ring->head) {
        ring->overflows++;
        cores[index].overflows++;
        return;
    }
    memcpy(cores[index].slots[slot], (uint32_t[]){value, block.clock, tag, duration}, 16);
    ring->tail = slot;
    printf("%u 0x%lx %lu\n", index, (unsigned long)tag, (unsigned long)value);
}

static void show_stores(void)
{
    for (size_t i = 0; is_on && i < PFC_COUNT_OF(online); i++)
        memcpy(block.areas[online[i]].ring.slots, cores[online[i]].slots, sizeof cores->slots);
}

/* In a millisecond there are a million cycles, and (core + 1) * (thread + 1) * 10000 of any other
 * event. The low bits tell the rounds apart. */
static void sample_pairs(unsigned index, unsigned ms)
{
    struct core *core = &cores[index];
    unsigned selected = 0;
    for (unsigned thread = 0; thread < 4; thread++)
        selected += (unsigned)__builtin_popcountll(core->saved.events[thread]);
    for (unsigned counter = 0; counter < 2 && counter < selected; counter++) {
        do
            core->pair = (core->pair + 1) % 256;
        while (!(core->saved.events[core->pair / 64] >> core->pair % 64 & 1));
        unsigned thread = core->pair / 64, event = core->pair % 64;
        uint32_t value = ms * (event == 63 ? 1000000 : (index + 1) * (thread + 1) * 10000);
        put(index, 0x01000001 | thread << 11 | event << 5 | (core->saved.flags & 0x1fu),
            value + rounds, ms * 66000);
    }
}

static bool sample_core(unsigned index, unsigned ms)
{
    struct core *core = &cores[index];
    const struct settings *settings = &block.areas[index].settings;
    if (settings->magic != SAMPLING)
        return false;
    if (settings->generation != core->saved.generation) {
        core->saved = *settings;
        core->pair = 255;
        core->credit_countdown = settings->credit_rounds;
        return false;
    }
    if (core->saved.credit_mask && --core->credit_countdown == 0) {
        core->credit_countdown = core->saved.credit_rounds;
        for (uint32_t group = 0; group < 32; group++)
            if (core->saved.credit_mask >> group & 1)
                put(index, 0x02000000 | (group == 25 ? 24 : group), 0x01020304 * (group + 1), 0);
    }
    sample_pairs(index, ms);
    return memcmp(core->saved.events, (uint64_t[4]){0}, sizeof core->saved.events) != 0;
}

static void pass_a_millisecond(void)
{
    unsigned ms = block.interval / 64 + 1;
    if (!is_on || ++ms_in_round < ms)
        return;
    ms_in_round = 0;
    show_stores();
    block.clock += block.interval;
    bool has_events = false;
    for (size_t i = 0; i < PFC_COUNT_OF(online); i++)
        has_events |= sample_core(online[i], ms);
    rounds += has_events;
    fflush(stdout);
    if (has_events && rounds == ROUNDS / 2 && sim_wants("kill"))
        raise(SIGKILL);
    if (has_events && rounds == ROUNDS)
        raise(SIGTERM);
}

int sim_nanosleep(const struct timespec *duration, struct timespec *left)
{
    static bool has_stalled;
    (void)left;
    long ms = (long)(duration->tv_sec * 1000 + duration->tv_nsec / 1000000);
    if (rounds == 10 && !has_stalled && sim_wants("stall")) {
        has_stalled = true;
        ms = 5000;
    }
    show_stores();
    while (ms-- > 0)
        pass_a_millisecond();
    return 0;
}

static void switch_on(void)
{
    is_on = 1;
    memset(&block, 0xde, sizeof block);
    block.clock = 0;
    block.interval = 10240;
    for (size_t i = 0; i < PFC_COUNT_OF(online); i++) {
        memset(&block.areas[online[i]], 0, sizeof block.areas[0]);
        block.areas[online[i]].settings = (struct settings){.magic = READY, .generation = 0x0101};
        /* What the same shim's previous run left. */
        cores[online[i]].saved = (struct settings){.generation = 0x0103};
    }
}

__attribute__((constructor)) static void boot(void)
{
    if (!sim_wants("running"))
        return;
    switch_on();
    block.clock = 0xfff80000;
    block.areas[1].settings = (struct settings){.magic = SAMPLING, .generation = 0x0103};
    block.areas[1].ring = (struct ring){.head = 30, .tail = 29, .overflows = 77};
    for (size_t slot = 0; slot < 32; slot++)
        cores[1].slots[slot][2] = 0x0100002b;
}

int sysctlbyname(const char *name, void *old, size_t *old_size, const void *value, size_t size)
{
    if (strcmp(name, "debug.xlrperf.start") != 0 || sim_wants("absent")) {
        errno = ENOENT;
        return -1;
    }
    if (old) {
        memcpy(old, &is_on, sizeof is_on);
        *old_size = sizeof is_on;
    }
    if (!value)
        return 0;
    sim_require(size == sizeof is_on && *(const int *)value == !is_on && !sim_wants("running"));
    if (*(const int *)value) {
        switch_on();
        return 0;
    }
    for (size_t i = 0; i < PFC_COUNT_OF(online); i++) {
        sim_require(block.areas[online[i]].settings.magic == READY);
        if (cores[online[i]].overflows)
            fprintf(stderr, "core %u overflowed %lu\n", online[i], cores[online[i]].overflows);
    }
    fputs("switched off\n", stderr);
    is_on = 0;
    return 0;
}

int kldsym(int file, int command, void *data)
{
    struct kld_sym_lookup *lookup = data;
    sim_require(file == 0 && command == KLDSYM_LOOKUP && lookup->version == sizeof *lookup);
    sim_require(strcmp(lookup->symname, "xlr_shared_config_area") == 0);
    lookup->symvalue = POINTER_ADDRESS;
    lookup->symsize = sizeof(void *);
    return 0;
}

int sim_open(const char *path, int flags, ...)
{
    return strcmp(path, "/dev/kmem") == 0 ? MEMORY_FD : (open)(path, flags, 0666);
}

static char *place_in_block(int fd, size_t size, off_t offset)
{
    if (++calls % 3 == 0)
        pass_a_millisecond();
    sim_require(fd == MEMORY_FD && is_on && offset >= BLOCK_ADDRESS &&
                (size_t)offset - BLOCK_ADDRESS + size <= sizeof block);
    return (char *)&block + (offset - BLOCK_ADDRESS);
}

ssize_t sim_pread(int fd, void *to, size_t size, off_t offset)
{
    uintptr_t pointer = is_on ? BLOCK_ADDRESS : 0;
    bool is_pointer = offset == POINTER_ADDRESS && size == sizeof pointer;
    memcpy(to, is_pointer ? (char *)&pointer : place_in_block(fd, size, offset), size);
    return (ssize_t)size;
}

ssize_t sim_pwrite(int fd, const void *from, size_t size, off_t offset)
{
    size_t core = (size_t)(offset - BLOCK_ADDRESS) / sizeof block.areas[0];
    sim_require(core == 0 || core == 1 || core == 5 || core == 8);
    memcpy(place_in_block(fd, size, offset), from, size);
    return (ssize_t)size;
}
