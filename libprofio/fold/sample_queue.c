#include "fold/builder.h"
#include "fold/chain_marks.h"
#include "fold/unwinding.h"

/* A guest's chain is only counted. */
static uint8_t marks_of(const struct builder *builder, const struct profio_sample *sample)
{
    if (!sample->callers || sample->guest_depth > 0)
        return 0;
    return (uint8_t)(sample->callers | (sample->kernel_depth > 0 ? MARK_IN_KERNEL : 0) |
                     (builder->is_linux ? MARK_LINUX : 0) |
                     (sample->is_at_depth_limit ? MARK_AT_DEPTH_LIMIT : 0));
}

/* Mostly the interrupt arrives where the frame is still the same, and that place is of no use. */
static bool note_skid(struct fact_list *facts, struct stack_key *key, size_t *depth)
{
    uint32_t *frames = key->locations;
    if (!facts_grow(facts))
        return false;
    if (facts_share_function(facts, frames[0], frames[1]) &&
        facts_pointer_use(facts, frames[0]) == facts_pointer_use(facts, frames[1]))
        memmove(frames + 1, frames + 2, (--*depth - 1) * sizeof *frames);
    else
        key->marks |= MARK_SKIDDED;
    return true;
}

static bool make_key(struct builder *builder, const struct queued_sample *queued,
                     struct stack_key *key, size_t *depth)
{
    const struct profio_sample *sample = &queued->sample;
    *key = (struct stack_key){.event = (uint16_t)queued->event,
                              .marks = marks_of(builder, sample),
                              .context = queued->context};
    *depth = 0;
    if (builder_has(builder, PROFIO_SKIP_ADDRESSES))
        return true;
    if (builder->named.record) {
        *depth = sample->depth;
        return named_make_key(builder, queued, key);
    }
    if (key->marks) {
        uint16_t *deepest = &builder->deepest_chains[queued->event];
        *deepest = (uint16_t)MAX_OF(*deepest, sample->depth);
        builder->has_chains = true;
    }
    if (!locations_resolve(&builder->locations, builder->images, queued->process, sample,
                           key->locations, depth))
        return false;
    if (UNLIKELY(*depth > sample->depth) && !note_skid(&builder->facts, key, depth))
        return false;
    return !sample->user_state || !key->marks || use_user_state(builder, queued, key, depth);
}

bool sample_queue_flush(struct builder *builder)
{
    struct sample_queue *queue = &builder->queue;
    size_t count = queue->count;
    queue->count = queue->used_addresses = 0;
    for (const struct queued_sample *queued = queue->samples; queued < queue->samples + count;
         queued++) {
        struct resolved_sample *resolved = stack_counter_next(&builder->counter);
        size_t depth;
        if (!make_key(builder, queued, resolved_sample_key(resolved), &depth))
            return false;
        *resolved =
            (struct resolved_sample){queued->amount, queued->sample.hook_weight, queued->time_ns,
                                     (uint32_t)depth, queued->sample.kernel};
        if (!stack_counter_add(&builder->counter))
            return false;
    }
    return true;
}

static const uint64_t *copy_addresses(struct sample_queue *queue, const uint64_t *addresses,
                                      size_t count)
{
    uint64_t *copy = queue->addresses + queue->used_addresses;
    queue->used_addresses += count;
    return count > 0 ? memcpy(copy, addresses, count * sizeof *copy) : copy;
}

bool sample_queue_add(struct builder *builder)
{
    struct sample_queue *queue = &builder->queue;
    struct queued_sample *queued = &queue->samples[queue->count++];
    struct profio_sample *sample = &queued->sample;
    if (!builder->named.record) /* whose chains hold indexes, and no addresses */
        locations_fetch(&builder->locations, queued->process, sample);
    sample->pcs = copy_addresses(queue, sample->pcs, sample->depth);
    if (sample->call_sites)
        sample->call_sites = copy_addresses(queue, sample->call_sites, sample->depth);
    /* The user state belongs to the reader, and lasts only until its next record. */
    return (queue->count < MOST_QUEUED && queue->used_addresses < MAX_DEPTH / 2 &&
            !sample->user_state) ||
           sample_queue_flush(builder);
}
