#include "formats/perf/sample.h"

#include "formats/perf/perf.h"

struct thread_key {
    uint64_t id;
    int64_t tid;
};

static void take_counters(struct cursor *body, uint64_t format, struct perf_sample *sample)
{
    size_t times = 8 * (size_t)__builtin_popcount(format & (READS_ENABLED | READS_RUNNING));
    bool is_group = format & READS_GROUP;
    uint64_t count = is_group ? cursor_u64(body) : 1;
    cursor_take(body, is_group ? times : 0);
    sample->id_offset = 8 + (is_group ? 0 : times);
    sample->stride =
        sample->id_offset + 8 * (size_t)__builtin_popcount(format & (READS_ID | READS_LOST));
    sample->counters = perf_take_array(body, count, sample->stride);
    sample->counter_count = sample->counters && format & READS_ID ? (size_t)count : 0;
}

bool perf_read_sample(const struct perf_record *record, struct perf_event *event,
                      struct perf_sample *sample)
{
    struct cursor body = record->body;
    uint64_t type = event->sample_type;
    struct perf_origin *origin = &sample->origin;
    *origin = (struct perf_origin){event, PROFIO_UNKNOWN, PROFIO_UNKNOWN, PROFIO_UNKNOWN, 0};
    cursor_take(&body, type & HAS_IDENTIFIER ? 8 : 0);
    sample->ip = type & HAS_IP ? cursor_u64(&body) : 0;
    if (type & HAS_TID) {
        origin->pid = perf_take_id(&body);
        origin->tid = perf_take_id(&body);
    }
    origin->time = type & HAS_TIME ? cursor_u64(&body) : 0;
    cursor_take(&body, (type & HAS_ADDR ? 8u : 0) + (type & HAS_ID ? 8u : 0) +
                           (type & HAS_STREAM_ID ? 8u : 0));
    if (type & HAS_CPU) {
        origin->cpu = perf_take_id(&body);
        cursor_take(&body, 4);
    }
    sample->period = type & HAS_PERIOD               ? cursor_u64(&body)
                     : event->flags & ATTR_FREQUENCY ? 0
                                                     : event->period_or_frequency;
    sample->counter_count = 0;
    if (type & HAS_READ)
        take_counters(&body, event->read_format, sample);
    uint64_t length = type & HAS_CALLCHAIN ? cursor_u64(&body) : 0;
    sample->chain = perf_take_array(&body, length, 8);
    sample->chain_length = (size_t)length;
    return !body.failed;
}

void perf_note_deferred_chain(struct perf *perf, struct perf_record *record,
                              const struct perf_origin *origin)
{
    struct thread_key key = {cursor_u64(&record->body), origin->tid};
    size_t *offset =
        source_table_get(perf->source, &perf->deferred, &key, sizeof key, sizeof *offset, NULL);
    if (offset)
        *offset = record->offset;
}

/* A chain has up to three parts, in this order. */
enum side {
    SIDE_GUEST,
    SIDE_KERNEL,
    SIDE_USER
};

struct chain {
    const struct perf_sample *sample;
    uint64_t *pcs;
    size_t depth, ends[SIDE_USER]; /* of the parts before the present one */
    enum side side;
    bool may_repeat; /* it holds only the sampled address, and is still on that one's side */
};

static void enter_side(struct chain *chain, enum side side)
{
    for (; chain->side < side; chain->side++) {
        chain->ends[chain->side] = chain->depth;
        chain->may_repeat = false;
    }
}

/* A chain mostly starts with the sampled address. A precise event's starts where the interrupt
 * arrived instead, which is a little later. */
static void add_address(struct chain *chain, uint64_t pc)
{
    if (!chain->may_repeat ||
        (pc != chain->sample->ip && !(chain->sample->origin.event->flags & ATTR_PRECISE)))
        chain->pcs[chain->depth++] = pc;
    chain->may_repeat = false;
}

static void add_deferred(struct perf *perf, struct chain *chain, uint64_t cookie)
{
    struct thread_key key = {cookie, chain->sample->origin.tid};
    const size_t *offset = table_find(&perf->deferred, &key, sizeof key);
    if (!offset)
        return;
    enter_side(chain, SIDE_USER);
    struct cursor body = perf_record_at(&perf->parts, *offset, perf->big_endian).body;
    cursor_take(&body, 8);
    for (uint64_t count = cursor_u64(&body); count > 0 && cursor_left(&body) >= 8; count--) {
        uint64_t pc = cursor_u64(&body);
        if (pc < LOWEST_CONTEXT)
            add_address(chain, pc);
    }
}

/* A late interrupt may find a user sample's thread in the kernel, and that part is left out. */
static void add_callers(struct perf *perf, struct chain *chain)
{
    const struct perf_sample *sample = chain->sample;
    enum side side = chain->side;
    for (size_t i = 0; i < sample->chain_length; i++) {
        uint64_t word = load_u64(sample->chain + 8 * i, perf->big_endian);
        if (word < LOWEST_CONTEXT) {
            if (side == chain->side)
                add_address(chain, word);
        } else if (word != CONTEXT_DEFERRED) {
            side = word == CONTEXT_USER     ? SIDE_USER
                   : word == CONTEXT_KERNEL ? SIDE_KERNEL
                                            : SIDE_GUEST;
            enter_side(chain, side);
        } else if (++i < sample->chain_length) {
            add_deferred(perf, chain, load_u64(sample->chain + 8 * i, perf->big_endian));
            return;
        }
    }
}

static struct profio_sample make_sample(struct perf *perf, const struct perf_sample *sample,
                                        enum perf_mode mode)
{
    if (mode == PERF_MODE_UNKNOWN)
        mode = sample->ip >> 63 ? PERF_MODE_KERNEL : PERF_MODE_USER;
    struct chain chain = {.sample = sample, .pcs = perf->pcs};
    enter_side(&chain, mode == PERF_MODE_USER     ? SIDE_USER
                       : mode == PERF_MODE_KERNEL ? SIDE_KERNEL
                                                  : SIDE_GUEST);
    chain.may_repeat = sample->origin.event->sample_type & HAS_IP;
    if (chain.may_repeat)
        chain.pcs[chain.depth++] = sample->ip;
    add_callers(perf, &chain);
    enter_side(&chain, SIDE_USER);
    return (struct profio_sample){.pcs = chain.pcs,
                                  .depth = chain.depth,
                                  .kernel_depth = chain.ends[SIDE_KERNEL],
                                  .guest_depth = chain.ends[SIDE_GUEST],
                                  .kernel = mode != PERF_MODE_USER && mode != PERF_MODE_GUEST_USER};
}

static void emit(struct perf *perf, const struct perf_origin *origin,
                 const struct perf_event *event, const struct profio_sample *sample,
                 uint64_t weight)
{
    if (!event->defined)
        return;
    struct profio_record *record = perf_emit(perf, PROFIO_RECORD_SAMPLE, origin);
    record->event = event->defined;
    record->as.sample = *sample;
    record->as.sample.weight = weight;
}

/* Each counter's weight is what it gained since its last sample. One that is inherited counts for
 * each thread, and starts again for a new thread with an old id. */
static void emit_counters(struct perf *perf, const struct perf_sample *sample,
                          const struct profio_sample *made)
{
    const struct perf_origin *origin = &sample->origin;
    for (size_t i = 0; i < sample->counter_count; i++) {
        const uint8_t *counter = sample->counters + i * sample->stride;
        struct thread_key key = {load_u64(counter + sample->id_offset, perf->big_endian),
                                 origin->event->flags & ATTR_INHERIT ? origin->tid : 0};
        const struct perf_event *event =
            sample->counter_count == 1 ? origin->event : perf_event_of_id(perf, key.id);
        uint64_t value = load_u64(counter, perf->big_endian);
        uint64_t *last = event ? source_table_get(perf->source, &perf->values, &key, sizeof key,
                                                  sizeof *last, NULL)
                               : NULL;
        if (!last)
            continue;
        if (value != *last || event == origin->event)
            emit(perf, origin, event, made, value >= *last ? value - *last : value);
        *last = value;
    }
}

void perf_translate_sample(struct perf *perf, const struct perf_record *record)
{
    struct perf_event *event = perf_event_of(perf, record);
    struct perf_sample sample;
    if (!event || !perf_read_sample(record, event, &sample))
        return;
    struct profio_sample made = make_sample(perf, &sample, perf_mode_of(record));
    if (sample.counter_count > 0)
        emit_counters(perf, &sample, &made);
    else
        emit(perf, &sample.origin, event, &made,
             event->sample_type & HAS_PERIOD || sample.period ? sample.period : 1);
}
