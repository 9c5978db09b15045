#include "formats/sb1250/tally.h"

#include "base/hash.h"
#include "base/pages.h"

enum {
    FEWEST_PLACES = 1 << 10,
    MOST_DISTINCT = 1 << 19,
    HASHED_AT_ONCE = 64
};

bool sb1250_tally_is_full(const struct sb1250_tally *tally)
{
    return tally->used.count >= MOST_DISTINCT || tally->samples > INT32_MAX;
}

static inline size_t first_place(const struct sb1250_tally *tally, struct sb1250_count key)
{
    return (size_t)hash_mix(((uint64_t)key.pid << 32 | key.word) ^ tally->seed,
                            HASH_FACTOR + 2 * (uint64_t)key.cpu_and_slot) &
           (tally->place_count - 1);
}

/* Returns the place that has the key, or the free one where it belongs. */
static inline size_t find_place(const struct sb1250_tally *tally, struct sb1250_count key,
                                size_t place)
{
    for (;; place = (place + 1) & (tally->place_count - 1)) {
        const struct sb1250_count *own = &tally->places[place];
        if ((own->word == key.word && own->pid == key.pid &&
             own->cpu_and_slot == key.cpu_and_slot) ||
            own->count == 0)
            return place;
    }
}

static bool grow(struct sb1250_tally *tally)
{
    struct sb1250_tally larger = *tally;
    larger.place_count = MAX_OF(4 * tally->place_count, (size_t)FEWEST_PLACES);
    if (!(larger.places = pages_allocate(larger.place_count * sizeof *larger.places)))
        return false;
    larger.seed = hash_seed(larger.places);
    for (uint32_t *used = tally->used.items, i = 0; i < tally->used.count; i++) {
        struct sb1250_count own = tally->places[used[i]];
        used[i] = (uint32_t)find_place(&larger, own, first_place(&larger, own));
        larger.places[used[i]] = own;
    }
    pages_free(tally->places, tally->place_count * sizeof *tally->places);
    *tally = larger;
    return true;
}

/* The places of all are prefetched first, so that the cache misses overlap. */
static bool add_some(struct sb1250_tally *tally, struct sb1250_count key, const uint8_t *samples,
                     size_t count, bool big_endian)
{
    if (tally->used.count + count > tally->place_count / 8 * 5 && !grow(tally))
        return false;
    size_t places[HASHED_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        key.word = load_u32(samples + 4 * i, big_endian);
        __builtin_prefetch(&tally->places[places[i] = first_place(tally, key)]);
    }
    for (size_t i = 0; i < count; i++) {
        key.word = load_u32(samples + 4 * i, big_endian);
        size_t place = find_place(tally, key, places[i]);
        if (UNLIKELY(tally->places[place].count == 0)) {
            if (!vector_push(&tally->used, (uint32_t)place))
                return false;
            tally->places[place] = key;
        }
        tally->places[place].count++;
    }
    tally->samples += count;
    return true;
}

bool sb1250_tally_add(struct sb1250_tally *tally, const struct sb1250_message *context,
                      struct cursor samples)
{
    struct sb1250_count key = {.pid = context->pid,
                               .cpu_and_slot = context->cpu * SB1250_SLOTS + context->slot};
    for (size_t count; (count = MIN_OF(cursor_left(&samples) / 4, (size_t)HASHED_AT_ONCE)) > 0;)
        if (!add_some(tally, key, cursor_take(&samples, 4 * count), count, samples.big_endian))
            return false;
    return true;
}

uint32_t sb1250_tally_take(struct sb1250_tally *tally, struct sb1250_sample *sample)
{
    if (tally->taken == tally->used.count) {
        tally->samples = tally->taken = tally->used.count = 0;
        return 0;
    }
    __builtin_prefetch(
        &tally->places[tally->used.items[MIN_OF(tally->taken + 8, tally->used.count - 1)]]);
    struct sb1250_count *place = &tally->places[tally->used.items[tally->taken++]], own = *place;
    *place = (struct sb1250_count){0};
    *sample = (struct sb1250_sample){own.word, own.pid, (uint8_t)(own.cpu_and_slot / SB1250_SLOTS),
                                     (uint8_t)(own.cpu_and_slot % SB1250_SLOTS)};
    return own.count;
}

void sb1250_tally_free(struct sb1250_tally *tally)
{
    pages_free(tally->places, tally->place_count * sizeof *tally->places);
    free(tally->used.items);
}
