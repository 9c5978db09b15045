/* Accounts for the stacks: in the ledger of their event, and with each image that they touch. */
#include <inttypes.h>

#include "base/text.h"
#include "model/building.h"

/* A location's image, its naming and whether it is used share one word here, so that all of them
 * stay in the cache. */
enum {
    NAMING_BITS = 3,
    NAMING_MASK = (1 << NAMING_BITS) - 1,
    USED = 1 << NAMING_BITS,
    IMAGE_SHIFT = NAMING_BITS + 1
};

static void share_stack(struct image_share *share, const struct stack *stack, bool innermost)
{
    if (innermost)
        share->innermost += stack->samples;
    if (share->last_stack != table_index(stack) + 1)
        share->anywhere += stack->samples;
    share->last_stack = table_index(stack) + 1;
}

static void share_frame(struct profio_profile *profile, const struct stack *stack, uint64_t word,
                        bool innermost)
{
    enum naming naming = (enum naming)(word & NAMING_MASK);
    if (word >> IMAGE_SHIFT == NO_ID)
        return;
    struct profile_image *image = &profile->images.items[word >> IMAGE_SHIFT];
    share_stack(&image->samples, stack, innermost);
    if (naming == NO_SYMBOL || naming == SEVERAL_SYMBOLS)
        share_stack(&image->unnamed, stack, innermost);
    if (naming == SEVERAL_SYMBOLS)
        share_stack(&image->ambiguous, stack, innermost);
    if (naming == NO_USABLE_FILE)
        share_stack(&image->blocked, stack, innermost);
}

static void count_chain(struct profile_event *event, const struct stack *stack)
{
    const struct stack_key *key = stack_key(stack);
    event->endings[key->ending] += stack->samples;
    event->chains.repaired += key->marks & CHAIN_REPAIRED ? stack->samples : 0;
    if (key->ending <= CHAIN_WHOLE && key->marks & (CHAIN_SKIPS_IN_WALK | CHAIN_SKIPS_IN_COPY))
        event->endings[key->marks & CHAIN_SKIPS_IN_WALK ? CHAIN_GAP_IN_WALK : CHAIN_GAP_IN_COPY] +=
            stack->samples;
}

static void count_wait(const struct profio_profile *profile, struct profile_event *event,
                       const struct stack *stack)
{
    const char *tags = stack_context(profile, stack)->tags;
    if (tags && text_ends_with(tags, BLOCKED_TAG))
        event->totals.blocked_weight += stack->weight;
    if (tags && text_ends_with(tags, PREEMPTED_TAG))
        event->totals.preempted_weight += stack->weight;
}

static void account_for_event(struct profio_profile *profile, struct profile_event *event,
                              uint64_t *words)
{
    struct profio_ledger *ledger = &event->ledger;
    ledger->attributed = ledger->unresolved = event->chains.repaired = 0;
    event->totals.blocked_weight = event->totals.preempted_weight = 0;
    memset(event->endings, 0, sizeof event->endings);
    for (const struct stack *stack = event->stacks; stack; stack = stack_next(stack)) {
        const uint32_t *locations = stack_key(stack)->locations;
        size_t depth = stack_depth(stack);
        if (depth > 0 && (words[locations[0]] & NAMING_MASK) == NAMED)
            ledger->attributed += stack->samples;
        else
            ledger->unresolved += stack->samples;
        count_chain(event, stack);
        if (event->event.measures_waits)
            count_wait(profile, event, stack);
        uint64_t previous = UINT64_MAX;
        for (size_t i = 0; i < depth; i++) {
            uint64_t word = words[locations[i]] |= USED;
            if (word != previous)
                share_frame(profile, stack, word, i == 0);
            previous = word;
        }
    }
    ledger->filtered = ledger->read - ledger->attributed - ledger->unresolved;
    event_sum_up_chains(event);
}

/* What only a dropped frame or a filtered sample led to must not show anywhere. */
static bool list_used_locations(struct profio_profile *profile, const uint64_t *words)
{
    size_t count = profile->shared.locations.count;
    bool *used = profile->used_locations = arena_alloc(&profile->arena, count + 1);
    for (uint32_t id = 0; used && id < count; id++) {
        const struct location *location = profile_location(profile, id);
        if (!(words[id] & USED))
            continue;
        used[id] = used[location->without_site] = true;
        if (location->call_site != NO_ID)
            used[location->call_site] = true;
    }
    return used != NULL;
}

bool profile_account(struct profio_profile *profile)
{
    size_t count = profile->shared.locations.count;
    uint64_t *words = calloc(count + 1, sizeof *words);
    if (!words)
        return false;
    for (uint32_t id = 0; id < count; id++) {
        const struct location *location = profile_location(profile, id);
        words[id] = (uint64_t)location->image << IMAGE_SHIFT | location->naming;
    }
    for (size_t i = 0; i < profile->images.count; i++) {
        struct profile_image *image = &profile->images.items[i];
        image->samples = image->blocked = image->unnamed = image->ambiguous =
            (struct image_share){0};
    }
    for (size_t i = 0; i < profile->events.count; i++)
        account_for_event(profile, profile->events.items[i], words);
    bool ok = list_used_locations(profile, words);
    free(words);
    return ok;
}

bool profile_warn_if_all_filtered(struct profio_profile *profile)
{
    uint64_t read = 0;
    for (size_t i = 0; i < profile->events.count; i++)
        read += profile_event(profile, i)->ledger.read;
    return read == 0 || profile_next_sampled(profile, NULL) ||
           warnings_add(&profile->warnings, "all-filtered", NOTICE, NULL,
                        "the filters leave none of the %" PRIu64 " sample%s", read, plural(read));
}
