#include "formats/perf/sample.h"

#include "formats/order/batch.h"
#include "formats/perf/perf.h"
#include "formats/perf/user_state.h"

struct thread_key {
    uint64_t id;
    int64_t tid;
};

struct perf_counters perf_read_counters(struct cursor body, uint64_t format)
{
    size_t times = 8 * (size_t)__builtin_popcount(format & (READS_ENABLED | READS_RUNNING));
    bool is_group = format & READS_GROUP;
    uint64_t count = is_group ? cursor_u64(&body) : 1;
    cursor_take(&body, is_group ? times : 0);
    struct perf_counters counters = {.id_offset = 8 + (is_group ? 0 : times)};
    counters.stride =
        counters.id_offset + 8 * (size_t)__builtin_popcount(format & (READS_ID | READS_LOST));
    counters.first = perf_take_array(&body, count, counters.stride);
    counters.count = counters.first && format & READS_ID ? (size_t)count : 0;
    counters.end = body.failed ? SIZE_MAX : body.position;
    return counters;
}

struct cursor perf_raw_field(const struct perf_record *record, const struct perf_sample *sample)
{
    struct cursor body = record->body;
    body.position = sample->end;
    size_t size = cursor_u32(&body);
    const uint8_t *data = cursor_take(&body, size);
    return (struct cursor){data, data ? size : 0, 0, body.big_endian, !data};
}

/* An id that is unknown becomes UINT32_MAX again. */
static uint64_t pair_of_ids(int64_t high, int64_t low)
{
    return (uint64_t)high << 32 | (uint32_t)low;
}

static bool may_begin_wait(const struct perf *perf, const struct perf_event *event)
{
    return UNLIKELY(event->marks_switches) && perf->waits.defined && !perf->switches.has_records;
}

static uint64_t time_at(const struct perf *perf, size_t offset)
{
    struct perf_record record = perf_record_at(&perf->parts, offset, perf->big_endian);
    return perf_time_of(perf, &record);
}

/* A stretch lies within one part. */
struct grouped_part {
    const struct perf *perf;
    struct bytes bytes;
    size_t base;
    bool big_endian;
};

static ALWAYS_INLINE bool summarize(const void *context, size_t offset,
                                    struct sample_summary *summary)
{
    const struct grouped_part *part = context;
    const struct perf *perf = part->perf;
    struct perf_record record = perf_record_in(part->bytes, offset - part->base, part->big_endian);
    summary->size = MAX_OF(record.size, (size_t)RECORD_HEADER_SIZE);
    struct perf_event *event =
        record.type == PERF_SAMPLE ? perf_event_of_sample(perf, &record) : NULL;
    struct perf_sample sample;
    if (UNLIKELY(!event || event->is_off_cpu || may_begin_wait(perf, event) ||
                 !perf_read_fields(&record, event, &sample))) {
        summary->time = time_at(perf, offset);
        return false;
    }
    const struct perf_origin *origin = &sample.origin;
    summary->time = perf->is_sorted ? origin->time : 0;
    summary->record = record.body.data - RECORD_HEADER_SIZE;
    summary->process = (uint32_t)origin->pid;
    summary->weight = sample.period;
    summary->has_fields = true;
    summary->fields[0] = sample.ip;
    summary->fields[1] = pair_of_ids(origin->tid, origin->pid);
    summary->fields[2] = pair_of_ids(origin->cpu, event->index << 16 | record.misc);
    size_t start = sample.end - (sample.chain ? 8 + 8 * sample.chain_length : 0);
    size_t end = UNLIKELY(perf_has_user_fields(event))
                     ? perf_read_user_fields(record.body, event, sample.end).end
                     : sample.end;
    summary->chain_start = RECORD_HEADER_SIZE + start;
    summary->chain_size = end - start;
    return true;
}

/* The loop is much faster for a byte order that the compiler knows. */
bool perf_group_stretch(const void *context, const struct merge_stretch *stretch,
                        struct batch *batch)
{
    const struct perf *perf = context;
    const struct perf_part *part = perf_part_at(&perf->parts, stretch->first.offset);
    return perf->big_endian ? batch_add_stretch(batch, stretch, summarize,
                                                &(struct grouped_part){perf, part->bytes,
                                                                       (size_t)part->base, true})
                            : batch_add_stretch(batch, stretch, summarize,
                                                &(struct grouped_part){perf, part->bytes,
                                                                       (size_t)part->base, false});
}

bool perf_note_deferred_chain(struct perf *perf, struct perf_record *record,
                              const struct perf_origin *origin)
{
    struct thread_key key = {cursor_u64(&record->body), origin->tid};
    size_t *offset = table_get(&perf->deferred, &key, sizeof key, sizeof *offset, NULL);
    if (offset)
        *offset = record->offset;
    return offset != NULL;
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
    uint64_t interrupted_pc; /* if that is not the sampled address; or 0 */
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
    else if (pc != chain->sample->ip)
        chain->interrupted_pc = pc;
    chain->may_repeat = false;
}

/* Adds the addresses from `first` on up to the next marker, and returns how many those are. */
static ALWAYS_INLINE size_t add_up_to_marker(struct chain *chain, size_t first, bool big_endian)
{
    const uint8_t *words = chain->sample->chain + 8 * first;
    uint64_t *pcs = chain->pcs + chain->depth;
    size_t count = 0, most = chain->sample->chain_length - first;
    while (count < most && (pcs[count] = load_u64(words + 8 * count, big_endian)) < LOWEST_CONTEXT)
        count++;
    chain->depth += count;
    return count;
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

/* If the interrupt is late, the chain of a user sample may start in the kernel. That part is left
 * out. */
static void add_callers(struct perf *perf, struct chain *chain)
{
    const struct perf_sample *sample = chain->sample;
    enum side side = chain->side;
    for (size_t i = 0; i < sample->chain_length; i++) {
        uint64_t word = load_u64(sample->chain + 8 * i, perf->big_endian);
        if (word < LOWEST_CONTEXT) {
            if (side == chain->side) {
                add_address(chain, word);
                i += perf->big_endian ? add_up_to_marker(chain, i + 1, true)
                                      : add_up_to_marker(chain, i + 1, false);
            }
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

/* On PowerPC the first two callers come from the link register and from a frame that may not hold
 * one yet. Linux writes 0 for one that it knows to be useless. */
static void drop_zero_callers(struct profio_sample *sample, uint64_t *pcs)
{
    size_t kept = 0, kernel_depth = sample->kernel_depth, guest_depth = sample->guest_depth;
    for (size_t i = 0; i < sample->depth; i++) {
        bool is_frame = i == 0 || pcs[i] != 0;
        sample->kernel_depth -= !is_frame && i < kernel_depth;
        sample->guest_depth -= !is_frame && i < guest_depth;
        pcs[kept] = pcs[i];
        kept += is_frame;
    }
    sample->depth = kept;
}

static enum profio_callers callers_of(const struct perf *perf, const struct perf_sample *sample,
                                      bool in_kernel)
{
    if (sample->chain_length == 0 ||
        (!in_kernel && sample->origin.event->flags & ATTR_EXCLUDE_USER_CALLERS))
        return PROFIO_CALLERS_NONE;
    return perf->facts.has_unwound_chains || perf->facts.is_simpleperf
               ? PROFIO_CALLERS_UNWOUND
               : PROFIO_CALLERS_FRAME_POINTERS;
}

static void make_sample(struct perf *perf, const struct perf_record *record,
                        const struct perf_sample *sample, struct profio_sample *made)
{
    enum perf_mode mode = sample->mode;
    if (mode == PERF_MODE_UNKNOWN)
        mode = sample->ip >> 63 ? PERF_MODE_KERNEL : PERF_MODE_USER;
    struct chain chain = {.sample = sample, .pcs = perf->pcs};
    enter_side(&chain, mode == PERF_MODE_USER     ? SIDE_USER
                       : mode == PERF_MODE_KERNEL ? SIDE_KERNEL
                                                  : SIDE_GUEST);
    chain.may_repeat = sample->has_ip;
    if (chain.may_repeat)
        chain.pcs[chain.depth++] = sample->ip;
    add_callers(perf, &chain);
    enter_side(&chain, SIDE_USER);
    *made = blank_sample;
    made->pcs = chain.pcs;
    made->depth = chain.depth;
    made->kernel_depth = chain.ends[SIDE_KERNEL];
    made->guest_depth = chain.ends[SIDE_GUEST];
    made->interrupted_pc = chain.interrupted_pc;
    made->kernel = mode != PERF_MODE_USER && mode != PERF_MODE_GUEST_USER;
    const struct perf_event *event = sample->origin.event;
    made->callers = callers_of(perf, sample, made->kernel);
    made->is_at_depth_limit =
        chain.depth == (event->max_stack ? event->max_stack : USUAL_MAX_STACK);
    if (perf->may_be_powerpc)
        drop_zero_callers(made, chain.pcs);
    if (UNLIKELY(perf_has_user_fields(event)) && !event->is_off_cpu && made->guest_depth == 0) {
        struct perf_user_fields fields = perf_read_user_fields(record->body, event, sample->end);
        perf_add_user_fields(perf, event, &fields, made);
        perf->user_state.is_past_instruction = record->misc & MISC_EXACT_IP && !made->kernel;
    }
}

void perf_take_stack(struct perf *perf, size_t offset, struct profio_sample *made)
{
    struct perf_record record = perf_record_at(&perf->parts, offset, perf->big_endian);
    struct perf_event *event = perf_event_of_sample(perf, &record);
    struct perf_sample sample;
    if (event && perf_read_sample(perf, &record, event, &sample))
        make_sample(perf, &record, &sample, made);
}

static bool emit(struct perf *perf, const struct perf_record *raw, const struct perf_sample *sample,
                 const struct perf_event *event, uint64_t weight)
{
    if (!event->defined)
        return true;
    struct profio_record *record = perf_draft(perf, PROFIO_RECORD_SAMPLE, &sample->origin);
    record->event = event->defined;
    if (sample->is_sum_of_run)
        record->time_ns = PROFIO_UNKNOWN;
    make_sample(perf, raw, sample, &record->as.sample);
    record->as.sample.weight = weight;
    return source_emit(perf->source);
}

/* Each counter's weight is what it gained since its last sample. One that is inherited counts for
 * each thread, and starts again for a new thread with an old id. */
static bool emit_counters(struct perf *perf, const struct perf_record *record,
                          const struct perf_sample *sample)
{
    const struct perf_origin *origin = &sample->origin;
    for (size_t i = 0; i < sample->counters.count; i++) {
        const uint8_t *counter = sample->counters.first + i * sample->counters.stride;
        struct thread_key key = {load_u64(counter + sample->counters.id_offset, perf->big_endian),
                                 origin->event->flags & ATTR_INHERIT ? origin->tid : 0};
        const struct perf_event *event =
            sample->counters.count == 1 ? origin->event : perf_event_of_id(perf, key.id);
        uint64_t value = load_u64(counter, perf->big_endian);
        if (!event)
            continue;
        uint64_t *last = table_get(&perf->values, &key, sizeof key, sizeof *last, NULL);
        if (!last || ((value != *last || event == origin->event) &&
                      !emit(perf, record, sample, event, value >= *last ? value - *last : value)))
            return false;
        *last = value;
    }
    return true;
}

bool perf_translate_sample(struct perf *perf, const struct perf_record *record)
{
    struct perf_event *event = perf_event_of_sample(perf, record);
    struct perf_sample sample;
    if (!event || !perf_read_sample(perf, record, event, &sample))
        return true;
    bool ok = sample.counters.count > 0
                  ? emit_counters(perf, record, &sample)
                  : emit(perf, record, &sample, event,
                         event->sample_type & HAS_PERIOD || sample.period ? sample.period : 1);
    return ok &&
           (!may_begin_wait(perf, event) || perf_translate_wait(perf, record, &sample.origin));
}
