/* The steps that fill in a profile, which the builder and a query share. Views never use them. */
#ifndef MODEL_BUILDING_H
#define MODEL_BUILDING_H

#include "model/profile.h"

#define CHAINS_WARNING "incomplete-chains"

/* A function that returns a bool or a pointer gives false or NULL when memory runs out. */

/* Appends a copy of an event, with the next index. */
struct profile_event *profile_add_event(struct profio_profile *profile,
                                        const struct profile_event *event);

/* Only once the table of stacks is sealed. */
static inline struct stack_key *stack_key_to_change(struct stack *stack)
{
    return (void *)((char *)stack - ((const char *)stack - (const char *)stack_key(stack)));
}

/* Puts a stack at the head of its event's list. */
static inline void profile_link_stack(struct profio_profile *profile, struct stack *stack)
{
    struct profile_event *event = profile->events.items[stack_key(stack)->event];
    stack->next = event->stacks;
    event->stacks = stack;
}

/* Adds samples to a stack of the profile's table. `part` has their figures. */
static inline bool profile_count_stack(struct profio_profile *profile, struct stack *stack,
                                       const struct stack *part, uint64_t hook_weight)
{
    if (stack->samples == 0)
        profile_link_stack(profile, stack);
    stack->samples += part->samples;
    stack->weight += part->weight;
    stack->squared_weights += part->squared_weights;
    return !UNLIKELY(hook_weight) ||
           hook_weights_add(&profile->stack_hooks, table_index(stack), hook_weight);
}

/* A sample of the latest capture. */
static inline struct timed_sample timed_sample_of(const struct profio_profile *profile,
                                                  uint32_t stack, bool kernel, int64_t time_ns,
                                                  uint64_t weight)
{
    return (struct timed_sample){stack, (profile->shared.captures.count - 1) & INT32_MAX, kernel,
                                 time_ns, weight};
}

/* Only profile_keep_sample calls it. */
bool profile_keep_group(struct profio_profile *profile, const struct stack *figures);

/* `figures` are those of all that the sample stands for. */
static inline bool profile_keep_sample(struct profio_profile *profile, struct timed_sample sample,
                                       const struct stack *figures, uint64_t hook_weight)
{
    return (!hook_weight ||
            hook_weights_add(&profile->sample_hooks, profile->samples.count, hook_weight)) &&
           (!UNLIKELY(figures->samples > 1) || profile_keep_group(profile, figures)) &&
           vector_push(&profile->samples, sample);
}

/* Whether the event's samples also go into counters: all exact counts, and others for charts. */
static inline bool profile_sums_samples(const struct profio_profile *profile,
                                        const struct profio_event *event)
{
    return event->sampled
               ? profile->readings.interval_ns && !(profile->flags & PROFIO_SKIP_ADDRESSES)
               : profile->flags & PROFIO_SUM_READINGS;
}

/* Call if that is so. `sample` needs no stack, and stands for `count` of them. */
enum profio_status profile_sum_sample(struct profio_profile *profile, uint32_t event,
                                      uint32_t context, struct timed_sample sample, uint64_t count,
                                      uint64_t hook_weight, struct profio_error *error);

/* Counts, sums and keeps a reading, as far as the profile's flags ask for that. */
enum profio_status profile_add_reading(struct profio_profile *profile,
                                       const struct timed_reading *timed,
                                       struct profio_error *error);

/* Gives the first capture without a window the times of `outer` that the filter keeps. */
bool profile_add_window(struct profio_profile *profile, const struct profio_filter *filter,
                        const struct time_window *outer);

/* Counts samples that lie within the window and were filtered, if the profile keeps such loads. */
bool profile_add_filtered_load(struct profio_profile *profile, struct load_key key,
                               struct load load);

/* Fills in the ledgers, the images' shares and the used locations from the stacks. It needs only
 * the `image` and the `naming` of the locations, and may be called again when those change. */
bool profile_account(struct profio_profile *profile);

/* Call once the ledgers are filled in. */
bool profile_warn_if_all_filtered(struct profio_profile *profile);

/* The same. Warns if many chains lack callers, and says how to record better ones. */
bool profile_warn_of_chains(struct profio_profile *profile);

/* Fills in an event's `chains` from its `endings`. */
void event_sum_up_chains(struct profile_event *event);

/* Fills in `listed_functions` anew. */
bool profile_list_functions(struct profio_profile *profile);

/* The last step, once all other tables are complete. */
bool profile_complete(struct profio_profile *profile);

/* Frees all but the builder. `profile` may be NULL. */
void profile_free(struct profio_profile *profile);

#endif
