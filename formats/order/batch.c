#include "formats/order/batch.h"

#include "base/hash.h"
#include "base/pages.h"
#include "base/sort.h"

enum {
    MAX_QUEUED = 32,
    FIRST_SLOT_COUNT = 1 << 10,
    FIRST_WORD_COUNT = 1 << 16, /* holds any one group */
    RELEASED_AT_ONCE = 4 << 20
};

struct slot {
    uint32_t hash;
    uint32_t word; /* where the group starts, plus 1; 0 in a free slot */
};

struct queued_sample {
    struct sample_summary summary;
    size_t offset;
    uint32_t epoch, hash;
};

/* A hash table of the groups. Samples wait in the queue, so that their cache misses overlap. */
struct batch_lookup {
    struct slot *slots;
    size_t slot_count;
    uint64_t seed;
    size_t queued;
    struct queued_sample queue[MAX_QUEUED];
    struct epoch_cache epochs;
};

static bool grow_slots(struct batch_lookup *lookup)
{
    size_t count = MAX_OF(2 * lookup->slot_count, (size_t)FIRST_SLOT_COUNT);
    struct slot *slots = calloc(count, sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0; i < lookup->slot_count; i++) {
        size_t place = lookup->slots[i].hash;
        if (!lookup->slots[i].word)
            continue;
        while (slots[place & (count - 1)].word)
            place++;
        slots[place & (count - 1)] = lookup->slots[i];
    }
    free(lookup->slots);
    lookup->slots = slots;
    lookup->slot_count = count;
    return true;
}

static struct slot *slot_at(const struct batch_lookup *lookup, size_t place)
{
    return &lookup->slots[place & (lookup->slot_count - 1)];
}

static struct sample_group *group_in(const struct batch *batch, const struct slot *slot)
{
    return (void *)(batch->words.items + slot->word - 1);
}

/* Large pages cost less, but only if most of each is used. */
static bool grow_words(struct batch *batch)
{
    size_t capacity = batch->words.capacity ? MAX_OF(2 * batch->words.capacity, (size_t)LARGE_PAGE)
                                            : FIRST_WORD_COUNT;
    uint64_t *words = pages_allocate(capacity * sizeof *words);
    if (!words)
        return false;
    if (batch->words.count > 0)
        memcpy(words, batch->words.items, batch->words.count * sizeof *words);
    pages_free(batch->words.items, batch->words.capacity * sizeof *words);
    batch->words.items = words;
    batch->words.capacity = capacity;
    return true;
}

/* Returns NULL when memory runs out. */
static struct sample_group *add_group(struct batch *batch, const struct queued_sample *sample)
{
    const struct sample_summary *summary = &sample->summary;
    size_t start = batch->words.count, end = start + sample_group_size(summary->size) / 8;
    if (end > batch->words.capacity && !grow_words(batch))
        return NULL;
    if (!vector_push(&batch->order, (uint64_t)sample->epoch << 32 | start))
        return NULL;
    batch->words.count = end;
    struct sample_group *group = (void *)(batch->words.items + start);
    group->repeats = (struct repeats){0};
    memcpy(group->fields, summary->fields, sizeof group->fields);
    group->offset = sample->offset;
    group->epoch = sample->epoch;
    group->record_size = (uint16_t)summary->size;
    group->chain_start = (uint16_t)summary->chain_start;
    if (summary->record)
        memcpy(group->record, summary->record, summary->size);
    return group;
}

static inline bool belongs_to(const struct queued_sample *sample, const struct sample_group *group)
{
    const struct sample_summary *summary = &sample->summary;
    return group->epoch == sample->epoch && group->record_size == summary->size &&
           group->chain_start == summary->chain_start &&
           memcmp(group->fields, summary->fields, sizeof group->fields) == 0 &&
           memcmp(group->record + group->chain_start, summary->record + group->chain_start,
                  summary->chain_size) == 0;
}

/* Returns NULL when memory runs out. */
static inline struct sample_group *find_group(struct batch *batch,
                                              const struct queued_sample *sample)
{
    for (size_t place = sample->hash;; place++) {
        struct slot *slot = slot_at(batch->lookup, place);
        if (!slot->word) {
            *slot = (struct slot){sample->hash, (uint32_t)batch->words.count + 1};
            return add_group(batch, sample);
        }
        if (slot->hash == sample->hash && belongs_to(sample, group_in(batch, slot)))
            return group_in(batch, slot);
    }
}

static inline bool count_sample(struct sample_group *group, uint64_t weight)
{
    if (!group)
        return false;
    group->repeats.count++;
    if (weight > 0) {
        group->repeats.weight += MIN_OF(weight, ~group->repeats.weight);
        group->repeats.squared_weights += (double)weight * (double)weight;
    }
    return true;
}

static bool flush(struct batch *batch)
{
    struct batch_lookup *lookup = batch->lookup;
    const struct queued_sample *sample, *end = lookup->queue + lookup->queued;
    lookup->queued = 0;
    if (batch->order.count + MAX_QUEUED > lookup->slot_count / 2 && !grow_slots(lookup))
        return false;
    for (sample = lookup->queue; sample < end; sample++) {
        const struct slot *slot = slot_at(lookup, sample->hash);
        for (int line = 0; slot->word && slot->hash == sample->hash && line < 4; line++)
            fetch_near(group_in(batch, slot), line * CACHE_LINE);
    }
    for (sample = lookup->queue; sample < end; sample++)
        if (!count_sample(find_group(batch, sample), sample->summary.weight))
            return false;
    return true;
}

static inline uint32_t hash_sample(uint64_t seed, const struct queued_sample *sample)
{
    const struct sample_summary *summary = &sample->summary;
    uint64_t head = hash_mix(summary->fields[0] ^ seed, summary->fields[1] ^ ~seed) ^
                    hash_mix(summary->fields[2] ^ seed, sample->epoch ^ HASH_FACTOR);
    return (uint32_t)(head ^ hash_bytes(seed, summary->record + summary->chain_start,
                                        summary->chain_size));
}

/* The latest sample stays apart, so that the capture keeps its duration. */
static bool add_stretch(struct batch *batch, const struct epoch_index *epochs,
                        const struct merge_stretch *stretch)
{
    const struct merge *merge = &epochs->merge;
    struct batch_lookup *lookup = batch->lookup;
    for (size_t offset = stretch->first.offset; offset < stretch->end;) {
        struct queued_sample *sample = &lookup->queue[lookup->queued];
        struct sample_summary *summary = &sample->summary;
        bool can_group = merge->format.summarize(merge->context, offset, summary);
        struct merge_key key = {summary->time, offset};
        sample->offset = offset;
        offset += summary->size;
        if (UNLIKELY(!can_group || (key.time >= merge->latest && merge->latest > 0))) {
            struct queued_sample single = {.offset = key.offset,
                                           .epoch = epoch_among_all(epochs, key)};
            if (!flush(batch) || !count_sample(add_group(batch, &single), 0))
                return false;
            continue;
        }
        fetch_near(summary->record, 2 * FETCH_AHEAD);
        fetch_near(summary->record, 2 * FETCH_AHEAD + CACHE_LINE);
        sample->epoch = epoch_at(epochs, &lookup->epochs, summary->process, key);
        sample->hash = hash_sample(lookup->seed, sample);
        __builtin_prefetch(slot_at(lookup, sample->hash));
        if (++lookup->queued == MAX_QUEUED && !flush(batch))
            return false;
    }
    return true;
}

static bool clear(struct batch *batch)
{
    batch->words.count = batch->order.count = 0;
    if (batch->lookup) {
        memset(batch->lookup->slots, 0, batch->lookup->slot_count * sizeof(struct slot));
        return true;
    }
    struct batch_lookup *lookup = calloc(1, sizeof *lookup);
    if (!lookup || !grow_slots(lookup)) {
        free(lookup);
        return false;
    }
    lookup->seed = hash_seed(lookup);
    batch->lookup = lookup;
    return true;
}

bool batch_work(struct batch *batch, const struct epoch_index *epochs)
{
    const struct merge *merge = &epochs->merge;
    bool ok = clear(batch);
    size_t start = SIZE_MAX, end = 0, unreleased = 0;
    for (size_t i = batch->first_stretch; ok && i < batch->end_stretch; i++) {
        const struct merge_stretch *stretch = &merge->stretches.items[i];
        ok = add_stretch(batch, epochs, stretch);
        start = MIN_OF(start, stretch->first.offset);
        end = MAX_OF(end, stretch->end);
        unreleased += stretch->end - stretch->first.offset;
        if (unreleased < RELEASED_AT_ONCE && i + 1 < batch->end_stretch)
            continue;
        ok = ok && flush(batch);
        merge->format.release(merge->context, start, end);
        start = SIZE_MAX;
        end = unreleased = 0;
    }
    if (ok)
        sort_by_number(batch->order.items, batch->order.count, 8, 0, compare_first_numbers);
    return ok;
}

void batch_free(struct batch *batch)
{
    pages_free(batch->words.items, batch->words.capacity * sizeof *batch->words.items);
    free(batch->order.items);
    free(batch->lookup ? batch->lookup->slots : NULL);
    free(batch->lookup);
}
