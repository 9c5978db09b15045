#include "formats/order/batch.h"

#include "base/pages.h"
#include "base/sort.h"

enum {
    FIRST_SLOT_COUNT = 1 << 10,
    FIRST_WORD_COUNT = 1 << 16, /* holds any one group */
    CACHED_WORDS = 1 << 15      /* so few need no prefetching */
};

static bool grow_slots(struct batch_lookup *lookup)
{
    size_t count = MAX_OF(2 * lookup->slot_count, (size_t)FIRST_SLOT_COUNT);
    struct group_slot *slots = calloc(count, sizeof *slots);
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

static struct group_slot *slot_at(const struct batch_lookup *lookup, size_t place)
{
    return &lookup->slots[place & (lookup->slot_count - 1)];
}

static struct sample_group *group_in(const struct batch *batch, const struct group_slot *slot)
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
static struct sample_group *add_group(struct batch *batch, const struct queued_summary *sample)
{
    size_t start = batch->words.count, size = sample->shape.record_size,
           end = start + sample_group_size(size) / 8;
    if ((end > batch->words.capacity && !grow_words(batch)) ||
        !vector_push(&batch->order,
                     (struct listed_group){MAX_OF(sample->shape.epoch, batch->first_epoch), start}))
        return NULL;
    batch->words.count = end;
    struct sample_group *group = (void *)(batch->words.items + start);
    group->repeats = (struct repeats){0};
    group->offset = sample->offset;
    memcpy(group->fields, sample->fields, sizeof group->fields);
    group->shape = sample->shape;
    if (size > 0)
        memcpy(group->record, sample->record, size);
    return group;
}

bool batch_add_single(struct batch *batch, struct merge_key key)
{
    struct sample_group *group = add_group(
        batch, &(struct queued_summary){.offset = key.offset,
                                        .shape.epoch = epoch_among_all(batch->epochs, key)});
    if (group)
        group->repeats.count = 1;
    return group != NULL;
}

static inline bool belongs_to(const struct queued_summary *sample, const struct sample_group *group)
{
    size_t start = sample->shape.chain_start;
    return memcmp(&group->shape, &sample->shape, sizeof group->shape) == 0 &&
           memcmp(group->fields, sample->fields, sizeof group->fields) == 0 &&
           memcmp(group->record + start, sample->record + start, sample->chain_size) == 0;
}

/* Returns NULL when memory runs out. */
static inline struct sample_group *find_group(struct batch *batch,
                                              const struct queued_summary *sample)
{
    for (size_t place = sample->hash;; place++) {
        struct group_slot *slot = slot_at(batch->lookup, place);
        if (!slot->word) {
            *slot = (struct group_slot){sample->hash, (uint32_t)batch->words.count + 1};
            return add_group(batch, sample);
        }
        if (slot->hash == sample->hash && belongs_to(sample, group_in(batch, slot)))
            return group_in(batch, slot);
    }
}

bool batch_count_queued(struct batch *batch, size_t count)
{
    struct batch_lookup *lookup = batch->lookup;
    const struct queued_summary *sample, *end = lookup->queue + count;
    if (batch->order.count + count > lookup->slot_count / 4 && !grow_slots(lookup))
        return false;
    for (sample = lookup->queue; batch->words.count > CACHED_WORDS && sample < end; sample++) {
        const uint64_t *group = batch->words.items + slot_at(lookup, sample->hash)->word;
        fetch_near(group, 0);
        fetch_near(group, CACHE_LINE);
        fetch_near(group, 2 * CACHE_LINE);
    }
    for (sample = lookup->queue; sample < end; sample++) {
        struct sample_group *group = find_group(batch, sample);
        if (!group)
            return false;
        group->repeats.count++;
        if (sample->weight > 0) {
            group->repeats.weight += MIN_OF(sample->weight, ~group->repeats.weight);
            group->repeats.squared_weights += (double)sample->weight * (double)sample->weight;
        }
    }
    return true;
}

static int compare_groups(const void *left, const void *right)
{
    const struct listed_group *a = left, *b = right;
    return a->due != b->due ? COMPARE(a->due, b->due) : COMPARE(a->word, b->word);
}

static bool clear(struct batch *batch)
{
    batch->words.count = batch->order.count = 0;
    if (batch->lookup) {
        memset(batch->lookup->slots, 0, batch->lookup->slot_count * sizeof(struct group_slot));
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

bool batch_work(struct batch *batch)
{
    const struct merge *merge = &batch->epochs->merge;
    batch->first_epoch =
        epoch_among_all(batch->epochs, merge->stretches.items[batch->first_stretch].first);
    bool ok = clear(batch);
    size_t start = SIZE_MAX, end = 0;
    for (size_t i = batch->first_stretch; ok && i < batch->end_stretch; i++) {
        const struct merge_stretch *stretch = &merge->stretches.items[i];
        ok = merge->format.group_stretch(merge->context, stretch, batch);
        start = MIN_OF(start, stretch->first.offset);
        end = MAX_OF(end, stretch->end);
    }
    merge->format.release(merge->context, start, end);
    vector_sort_by(&batch->order, struct listed_group, due, compare_groups);
    return ok;
}

void batch_free(struct batch *batch)
{
    pages_free(batch->words.items, batch->words.capacity * sizeof *batch->words.items);
    free(batch->order.items);
    free(batch->lookup ? batch->lookup->slots : NULL);
    free(batch->lookup);
}
