#include "sb1250_driver.h"

#include <string.h>

enum {
    ROUNDS = 1500,
    TURN = 16,
    LONGEST_WRITE = 300,
    OWN_PID = 1
};

/* A round has `cycles` overflows of counter 0 in each function. At every `stride`-th one of the run
 * there, the other counters overflow too. The addresses are in testdata/sb1250/symbols.tsv. */
static struct place {
    const char *function, *program;
    uint32_t pid, pc;
    unsigned cycles, stride;
    unsigned visits;
    unsigned long kept[64];
} places[] = {
    {"csum_block", NULL, 0, 0x80104b70, 7, 2, 0, {0}},
    {"route_lookup", NULL, 0, 0x801230c0, 3, 5, 0, {0}},
    {"parse_request", "/usr/bin/httpd", 101, 0x400648, 5, 1, 0, {0}},
    {"longest_match", "/usr/bin/gzip", 102, 0x400648, 2, 3, 0, {0}},
    {"driver_step", NULL, OWN_PID, 0, 1, 7, 0, {0}},
    {"qsort", NULL, OWN_PID, 0, 1, 7, 0, {0}},
};

static struct block *block;
static bool has_processes;
static size_t place_count, place_index;
static unsigned rounds, done_here, announced, context_slot;
static unsigned long lost[64];

static void put(const void *bytes, size_t size)
{
    memcpy(block->buffers[block->current] + block->next, bytes, size);
    block->next += (uint32_t)size;
}

static void close_run(void)
{
    if (block->last_event < 0)
        return;
    uint16_t count = (uint16_t)((block->next - (uint32_t)block->last_event) / 4);
    memcpy(block->buffers[block->current] + block->last_event - 2, &count, 2);
    block->last_event = -1;
}

static void close_buffer(void)
{
    if (block->current == NO_BUFFER)
        return;
    close_run();
    block->full[block->current] = block->next;
    block->current = NO_BUFFER;
}

static void put_context(uint32_t pid)
{
    close_run();
    put((uint8_t[]){4, 0, block->slot, 0xee}, 4);
    put(&pid, 4);
    block->last_pid = pid;
    context_slot = block->slot;
}

static void put_program(const struct place *place)
{
    uint8_t message[284];
    memset(message, 0xee, sizeof message);
    message[0] = 2;
    memcpy(message + 4, &place->pid, 4);
    memcpy(message + 28, place->program, strlen(place->program) + 1);
    close_run();
    block->newpids[block->current][block->newpid_counts[block->current]++] = block->next;
    put(message, sizeof message);
}

static bool make_room(uint32_t pid)
{
    if (block->current != NO_BUFFER && block->next + LONGEST_WRITE > BUFFER_SIZE)
        close_buffer();
    if (block->current == NO_BUFFER && block->full[block->older] == 0) {
        block->current = block->older;
        block->older ^= 1;
        block->next = 0;
        block->newpid_counts[block->current] = 0;
        put_context(pid);
    }
    return block->current != NO_BUFFER;
}

static void overflow(struct place *place, unsigned counter)
{
    unsigned code = block->counters[block->slot][counter].code, bit = 1u << (place - places);
    uint32_t pid = has_processes ? place->pid : UINT32_MAX, word = place->pc | counter;
    block->turn[counter].total++;
    if (!make_room(pid)) {
        block->turn[counter].dropped++;
        lost[code]++;
        return;
    }
    if (place->program && !(announced & bit))
        put_program(place);
    announced |= bit;
    if (pid != block->last_pid || block->slot != context_slot)
        put_context(pid);
    if (block->last_event < 0) {
        put((uint8_t[]){5, 0xee, 0xee, 0xee}, 4);
        block->last_event = (int32_t)block->next;
    }
    put(&word, 4);
    place->kept[code]++;
}

static void add_turn(void)
{
    for (unsigned i = 0; i < 4; i++) {
        block->counters[block->slot][i].total += block->turn[i].total;
        block->counters[block->slot][i].dropped += block->turn[i].dropped;
    }
}

bool driver_step(void)
{
    if (rounds == ROUNDS)
        return false;
    struct place *place = &places[place_index];
    bool overflows_all = ++place->visits % place->stride == 0;
    for (unsigned i = 0; i < 4 && block->counters[block->slot][i].in_use; i++)
        if (i == 0 || overflows_all)
            overflow(place, i);
    if (block->slots > 1 && block->turn[0].total == TURN) {
        add_turn();
        memset(block->turn, 0, sizeof block->turn);
        block->slot = (uint8_t)((block->slot + 1) % block->slots);
    }
    if (++done_here == place->cycles) {
        done_here = 0;
        place_index = (place_index + 1) % place_count;
        rounds += place_index == 0;
    }
    return true;
}

void driver_stall(void)
{
    for (int dropping = 0; dropping < 500 && driver_step();)
        dropping += block->current == NO_BUFFER;
}

/* With "self", the workload also runs in this very process and in its C library. */
void driver_start(struct block *memory, bool with_processes)
{
    static char own_path[256];
    block = memory;
    has_processes = with_processes;
    memset(block, 0, offsetof(struct block, buffers));
    memset(block->buffers, 0xee, sizeof block->buffers);
    block->current = NO_BUFFER;
    block->last_event = -1;
    place_count = !with_processes ? 2 : sim_wants("self") ? 6 : 4;
    sim_require(readlink("/proc/self/exe", own_path, sizeof own_path - 1) > 0);
    places[4].program = own_path;
    places[4].pid = places[5].pid = (uint32_t)getpid();
    places[4].pc = (uint32_t)(uintptr_t)driver_step;
    places[5].pc = (uint32_t)(uintptr_t)qsort;
}

void driver_set_counter(unsigned slot, unsigned counter, uint8_t code, uint64_t period)
{
    sim_require(slot < 8 && counter < 4 && code < 64 && period > 4096 && period >> 40 == 0);
    sim_require(counter > 0 || code == 0x10);
    uint64_t reload = ((uint64_t)1 << 40) - period;
    block->counters[slot][counter] = (struct slot_counter){.reload_low = (uint32_t)reload,
                                                           .reload_high = (uint8_t)(reload >> 32),
                                                           .code = code,
                                                           .in_use = 1};
    block->slots = (uint8_t)(slot + 1);
}

void driver_stop(void)
{
    close_buffer();
    add_turn();
    for (unsigned code = 0; code < 64; code++) {
        for (size_t i = 0; i < place_count; i++)
            if (places[i].kept[code])
                printf("0x%x %s %lu\n", code, places[i].function, places[i].kept[code]);
        if (lost[code])
            printf("0x%x (lost) %lu\n", code, lost[code]);
    }
    fflush(stdout);
}
