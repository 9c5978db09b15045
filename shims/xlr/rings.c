#include "rings.h"

enum {
    READY = 0xb007,
    SAMPLING = 0xc001,
    FIRST_GENERATION = 0x0102,
    LONGEST_POLL_MS = 50,
    SLOWEST_TICK_MS = 20 /* a round can be a kernel tick longer than its interval */
};

struct sample {
    uint32_t words[4];
};

struct area {
    struct core_settings settings;
    int32_t head, tail;
    struct sample samples[RING_SLOTS];
    uint32_t overflows, padding;
};

struct block {
    struct area areas[CORES];
    uint32_t clock, interval;
};

_Static_assert(sizeof(struct block) == 4616, "the kernel's layout");

#define FIELD(core, field) ((core) * sizeof(struct area) + offsetof(struct area, field))

static unsigned round_ms(const struct rings *rings)
{
    return (unsigned)((uint64_t)rings->interval * TICKS_IN_A_UNIT * 1000 / TIMER_HZ);
}

/* A sample waits for two drains, and a round may fill the ring. */
unsigned rings_poll_ms(const struct rings *rings)
{
    unsigned ms = round_ms(rings) / 4 + 1;
    return ms < LONGEST_POLL_MS ? ms : LONGEST_POLL_MS;
}

static bool is_slot(int32_t index)
{
    return index >= 0 && index < RING_SLOTS;
}

static bool set_magic(const struct rings *rings, uint16_t magic)
{
    bool ok = true;
    for (size_t core = 0; core < CORES; core++)
        if (rings->cores[core].is_used)
            ok &= kernel_write(FIELD(core, settings.magic), &magic, sizeof magic);
    return ok;
}

/* A core that is offline has heap junk for an area. */
static bool find_cores(struct rings *rings)
{
    bool has_any = false, was_sampling = false;
    for (size_t core = 0; core < CORES; core++) {
        struct area area;
        if (!kernel_read(FIELD(core, settings), &area, sizeof area))
            return false;
        bool is_online = (area.settings.magic == READY || area.settings.magic == SAMPLING) &&
                         is_slot(area.head) && is_slot(area.tail);
        rings->cores[core].is_used = is_online && rings->core_mask >> core & 1;
        has_any |= rings->cores[core].is_used;
        was_sampling |= rings->cores[core].is_used && area.settings.magic == SAMPLING;
    }
    if (was_sampling)
        command_say("taking over cores that were left sampling");
    if (!has_any)
        command_say("none of the chosen cores is online");
    return has_any;
}

/* The magic number comes last, so that no core sees half of its settings. */
static bool configure(struct rings *rings, struct core_settings settings, uint16_t generation)
{
    settings.magic = READY;
    settings.generation = generation;
    bool ok = set_magic(rings, READY);
    command_sleep(rings_poll_ms(rings)); /* for a round that has begun */
    for (size_t core = 0; ok && core < CORES; core++) {
        struct ring *ring = &rings->cores[core];
        if (!ring->is_used)
            continue;
        ok = kernel_write(FIELD(core, settings), &settings, sizeof settings) &&
             kernel_read(FIELD(core, tail), &ring->head, sizeof ring->head) &&
             kernel_write(FIELD(core, head), &ring->head, sizeof ring->head) &&
             kernel_read(FIELD(core, overflows), &ring->first_overflows, sizeof(uint32_t));
        ring->settled = ring->head;
    }
    return ok && set_magic(rings, SAMPLING);
}

static bool wait_for_a_whole_round(const struct rings *rings)
{
    uint32_t last, clock;
    unsigned changes = 0, limit = 10 * (round_ms(rings) + SLOWEST_TICK_MS);
    bool ok = kernel_read(offsetof(struct block, clock), &last, sizeof last);
    for (unsigned ms = 0; ok && changes < 2 && ms < limit; ms += rings_poll_ms(rings)) {
        command_sleep(rings_poll_ms(rings));
        ok = kernel_read(offsetof(struct block, clock), &clock, sizeof clock);
        changes += ok && clock != last;
        last = ok ? clock : last;
    }
    if (ok && changes < 2)
        command_say("the kernel's sampling clock does not run");
    return changes == 2;
}

/* A core reloads its settings only for a generation other than its last, which it remembers from
 * earlier runs and does not show. So it is first given one that selects nothing. */
bool rings_start(struct rings *rings)
{
    return find_cores(rings) &&
           kernel_write(offsetof(struct block, interval), &rings->interval, sizeof(uint32_t)) &&
           configure(rings, (struct core_settings){0}, FIRST_GENERATION) &&
           wait_for_a_whole_round(rings) && configure(rings, rings->settings, FIRST_GENERATION + 1);
}

/* The samples are in the slots after `head`, up to and with `tail`. The kernel has no barrier
 * between a sample and `tail`, so this reads only up to the tail that the previous drain saw. */
static bool drain_ring(struct ring *ring, size_t core, struct pfc_file *file)
{
    struct area area;
    if (!kernel_read(FIELD(core, settings), &area, sizeof area))
        return false;
    if (!is_slot(area.tail) || area.head != ring->head || !is_slot(ring->head)) {
        command_say("core %zu: another program has changed the ring", core);
        return false;
    }
    struct sample samples[RING_SLOTS];
    size_t count = 0;
    while (ring->head != ring->settled) {
        ring->head = (ring->head + 1) % RING_SLOTS;
        samples[count++] = area.samples[ring->head];
    }
    ring->settled = area.tail;
    bool ok = count == 0 || kernel_write(FIELD(core, head), &ring->head, sizeof ring->head);
    uint32_t overflows = area.overflows - ring->first_overflows;
    if (count == 0 && overflows == ring->overflows)
        return ok;
    ring->overflows = overflows;
    pfc_fact(file, "cpu=%zu", core);
    pfc_fact(file, "overflows=%lu", (unsigned long)overflows);
    pfc_write(file, "RING", samples, count * sizeof samples[0]);
    return ok;
}

bool rings_drain(struct rings *rings, struct pfc_file *file)
{
    bool ok = true;
    for (size_t core = 0; ok && core < CORES; core++)
        ok = !rings->cores[core].is_used || drain_ring(&rings->cores[core], core, file);
    return ok;
}

bool rings_stop(struct rings *rings, struct pfc_file *file)
{
    bool ok = set_magic(rings, READY);
    for (int pass = 0; pass < 2; pass++) {
        command_sleep(rings_poll_ms(rings)); /* no core may still be writing to a freed block */
        ok = ok && (!file || rings_drain(rings, file));
    }
    return ok;
}
