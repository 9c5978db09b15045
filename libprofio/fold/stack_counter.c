#include "fold/stack_counter.h"

#include "model/building.h"

enum {
    BLOCK_WORDS = 1 << 14,
    LOOKED_UP_AT_ONCE = 32
};

static size_t key_size(size_t depth)
{
    return sizeof(struct stack_key) + depth * sizeof(uint32_t);
}

static size_t sample_words(size_t depth)
{
    return (sizeof(struct resolved_sample) + key_size(depth) + 7) / 8;
}

static bool count_sample(struct profio_profile *profile, bool keeps_samples, struct stack *stack,
                         const struct resolved_sample *sample)
{
    const struct repeats *amount = &sample->amount;
    struct stack figures = {amount->count, amount->weight, amount->squared_weights, NULL};
    return profile_count_stack(profile, stack, &figures, sample->hook_weight) &&
           (!keeps_samples ||
            profile_keep_sample(profile,
                                timed_sample_of(profile, table_index(stack), sample->kernel,
                                                sample->time_ns, amount->weight),
                                &figures, sample->hook_weight));
}

static bool count_samples(struct profio_profile *profile, uint64_t *next, const uint64_t *end)
{
    bool keeps_samples = profile->flags & PROFIO_KEEP_SAMPLES;
    /* Most repairs of a chain add a frame or two. */
    if (next < end && table_count(&profile->stacks) == 0 &&
        resolved_sample_key((void *)next)->marks)
        profile->stacks.key_slack = 2 * sizeof(uint32_t);
    while (next < end) {
        struct resolved_sample *samples[LOOKED_UP_AT_ONCE];
        struct table_request requests[LOOKED_UP_AT_ONCE];
        size_t count = 0;
        for (; count < LOOKED_UP_AT_ONCE && next < end; count++) {
            struct resolved_sample *sample = samples[count] = (void *)next;
            fetch_near(sample, FETCH_AHEAD);
            fetch_near(sample, FETCH_AHEAD + CACHE_LINE);
            requests[count].key = resolved_sample_key(sample);
            requests[count].key_size = key_size(sample->depth);
            next += sample_words(sample->depth);
        }
        if (!table_get_many(&profile->stacks, requests, count, sizeof(struct stack)))
            return false;
        for (size_t i = 0; i < count; i++)
            if (!count_sample(profile, keeps_samples, requests[i].value, samples[i]))
                return false;
    }
    return true;
}

static void count_block(void *context, size_t place)
{
    struct stack_counter *counter = context;
    struct counter_block *block = &counter->blocks[place];
    block->has_failed = !count_samples(counter->profile, block->words, block->words + block->used);
}

static bool collect_block(struct stack_counter *counter)
{
    return !counter->blocks[task_ring_collect(&counter->ring)].has_failed;
}

static bool start_block(struct stack_counter *counter)
{
    if (task_ring_pending(&counter->ring) == counter->ring.capacity && !collect_block(counter))
        return false;
    struct counter_block *block = &counter->blocks[task_ring_next(&counter->ring)];
    if (!block->words)
        block->words = malloc((BLOCK_WORDS + sample_words(MAX_DEPTH + 2)) * sizeof *block->words);
    block->used = 0;
    counter->filling = block;
    return block->words != NULL;
}

bool stack_counter_open(struct stack_counter *counter, struct profio_profile *profile, size_t jobs)
{
    counter->profile = profile;
    return task_ring_open(&counter->ring, jobs, jobs > 1 ? COUNTER_BLOCKS : 1, TASKS_IN_TURN,
                          count_block, counter) &&
           start_block(counter);
}

bool stack_counter_add(struct stack_counter *counter)
{
    counter->filling->used += sample_words(stack_counter_next(counter)->depth);
    if (counter->filling->used < BLOCK_WORDS)
        return true;
    task_ring_submit(&counter->ring);
    return start_block(counter);
}

bool stack_counter_drain(struct stack_counter *counter)
{
    while (task_ring_pending(&counter->ring) > 0)
        if (!collect_block(counter))
            return false;
    struct counter_block *last = counter->filling;
    size_t used = last->used;
    last->used = 0;
    return count_samples(counter->profile, last->words, last->words + used);
}

void stack_counter_close(struct stack_counter *counter)
{
    task_ring_close(&counter->ring);
    for (size_t i = 0; i < COUNTER_BLOCKS; i++)
        free(counter->blocks[i].words);
    *counter = (struct stack_counter){0};
}
