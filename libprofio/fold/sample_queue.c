#include "fold/builder.h"

static bool count_sample(const struct builder *builder, struct stack *stack,
                         const struct queued_sample *queued)
{
    struct profio_profile *profile = builder->profile;
    const struct repeats *amount = &queued->amount;
    uint64_t hook_weight = queued->sample.hook_weight;
    if (!profile_count_stack(
            profile, stack,
            &(struct stack){amount->count, amount->weight, amount->squared_weights, NULL},
            hook_weight))
        return false;
    return !builder_has(builder, PROFIO_KEEP_SAMPLES) ||
           profile_keep_sample(profile,
                               timed_sample_of(profile, table_index(stack), queued->sample.kernel,
                                               queued->time_ns, amount->weight),
                               hook_weight);
}

bool sample_queue_flush(struct builder *builder)
{
    struct sample_queue *queue = &builder->queue;
    struct table_request requests[MOST_QUEUED];
    size_t count = queue->count;
    queue->count = queue->used_addresses = 0;
    uint32_t *room = queue->keys;
    for (size_t i = 0; i < count; i++) {
        const struct queued_sample *queued = &queue->samples[i];
        struct stack_key *key = (struct stack_key *)room;
        key->event = queued->event;
        key->context = queued->context;
        size_t depth = 0;
        if (!builder_has(builder, PROFIO_SKIP_ADDRESSES) &&
            !locations_resolve(&builder->locations, builder->images, queued->process,
                               &queued->sample, key->locations, &depth))
            return false;
        room = key->locations + depth;
        requests[i].key = key;
        requests[i].key_size = sizeof *key + depth * sizeof *room;
    }
    bool ok = count == 0 ||
              table_get_many(&builder->profile->stacks, requests, count, sizeof(struct stack));
    for (size_t i = 0; ok && i < count; i++)
        ok = count_sample(builder, requests[i].value, &queue->samples[i]);
    return ok;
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
    locations_fetch(&builder->locations, queued->process, sample);
    sample->pcs = copy_addresses(queue, sample->pcs, sample->depth);
    if (sample->call_sites)
        sample->call_sites = copy_addresses(queue, sample->call_sites, sample->depth);
    return (queue->count < MOST_QUEUED && queue->used_addresses < MAX_DEPTH / 2) ||
           sample_queue_flush(builder);
}
