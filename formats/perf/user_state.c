#include "formats/perf/user_state.h"

#include "formats/perf/perf.h"

static void take_branches(struct cursor *body, const struct perf_event *event,
                          struct perf_user_fields *fields)
{
    uint64_t count = cursor_u64(body);
    cursor_take(body, event->branch_type & BRANCHES_HAVE_INDEX ? 8 : 0);
    const uint8_t *first = perf_take_array(body, count, BRANCH_SIZE);
    if (first && perf_records_calls(event))
        fields->calls = (struct bytes){first, (size_t)count * BRANCH_SIZE};
    if (event->branch_type & BRANCHES_HAVE_COUNTERS)
        perf_take_array(body, count, 8);
}

/* The room for the copy is followed by how much of it was filled. */
static struct bytes take_stack(struct cursor *body)
{
    uint64_t room = cursor_u64(body);
    const uint8_t *data = cursor_take(body, room);
    uint64_t size = room > 0 ? cursor_u64(body) : 0;
    return (struct bytes){data, (size_t)MIN_OF(size, room)};
}

struct perf_user_fields perf_read_user_fields(struct cursor body, const struct perf_event *event,
                                              size_t chain_end)
{
    struct perf_user_fields fields = {0};
    body.position = chain_end;
    if (event->sample_type & HAS_RAW)
        cursor_take(&body, cursor_u32(&body));
    if (event->sample_type & HAS_BRANCH_STACK)
        take_branches(&body, event, &fields);
    uint64_t kind = event->sample_type & HAS_REGS_USER ? cursor_u64(&body) : 0;
    if (kind != 0) {
        fields.word_size = kind == REGISTERS_OF_32_BITS ? 4 : 8;
        fields.registers =
            perf_take_array(&body, (uint64_t)__builtin_popcountll(event->user_registers), 8);
    }
    fields.end = body.position;
    if (event->sample_type & HAS_STACK_USER)
        fields.stack = take_stack(&body);
    return fields;
}

/* The calls replace what a walk along the frame pointers found. If the chain does not say where
 * user code entered the kernel, the target of the latest call shows the function. */
static void add_calls(struct perf *perf, struct bytes calls, struct profio_sample *sample)
{
    sample->callers = PROFIO_CALLERS_BRANCHES;
    sample->is_at_depth_limit = false;
    sample->interrupted_pc = sample->kernel ? sample->interrupted_pc : 0;
    sample->depth = MIN_OF(sample->depth, sample->kernel_depth + 1);
    for (size_t offset = 0; offset < calls.size; offset += BRANCH_SIZE) {
        uint64_t from = load_u64(calls.data + offset, perf->big_endian),
                 to = load_u64(calls.data + offset + 8, perf->big_endian);
        if (from == 0 || from >> 63)
            continue;
        if (sample->depth == sample->kernel_depth)
            perf->pcs[sample->depth++] = to;
        perf->pcs[sample->depth++] = from;
    }
}

/* simpleperf unwinds as it records, and leaves the registers and the copy empty. */
void perf_add_user_fields(struct perf *perf, const struct perf_event *event,
                          const struct perf_user_fields *fields, struct profio_sample *sample)
{
    bool has_user_callers = sample->depth > sample->kernel_depth + 1;
    if (perf_records_calls(event))
        add_calls(perf, fields->calls, sample);
    else if (fields->registers && event->sample_type & HAS_STACK_USER &&
             (fields->stack.size > 0 || !has_user_callers))
        sample->callers = PROFIO_CALLERS_STACK_COPY;
    else if (event->sample_type & HAS_STACK_USER && !fields->registers)
        sample->callers = PROFIO_CALLERS_UNWOUND;
    if (!fields->registers)
        return;
    for (size_t i = 0; i < (size_t)__builtin_popcountll(event->user_registers); i++)
        perf->registers[i] = load_u64(fields->registers + 8 * i, perf->big_endian);
    perf->user_state =
        (struct profio_user_state){event->user_registers, perf->registers,    fields->word_size,
                                   fields->stack.data,    fields->stack.size, false};
    sample->user_state = &perf->user_state;
}
