#include "formats/xlr/sums.h"

#include "base/hash.h"

enum {
    READINGS_IN_A_PART = 1 << 30
};

/* Returns NULL when memory runs out. */
static struct xlr_sum *find_sum(struct xlr_sums *sums, unsigned core, uint32_t key,
                                int64_t hw_thread)
{
    uint32_t whole_key[] = {core, key, (uint32_t)hw_thread, sums->part};
    struct xlr_sum **cached =
        &sums->cached[((uint64_t)key << 8 ^ core << 4 ^ (uint64_t)hw_thread % 16) * HASH_FACTOR >>
                      (64 - XLR_SUM_CACHE_BITS)];
    if (UNLIKELY(!*cached || (*cached)->core != core || (*cached)->key != key ||
                 (*cached)->reading.hw_thread != hw_thread))
        *cached = table_get(&sums->table, whole_key, sizeof whole_key, sizeof **cached, NULL);
    return *cached;
}

/* Both are known, or neither is. A sum of 290 years or more is clamped. */
static int64_t add_ns(int64_t sum, int64_t ns)
{
    return ns > 0 ? sum + MIN_OF(ns, INT64_MAX - sum) : sum;
}

bool xlr_sums_add(struct xlr_sums *sums, unsigned core, int64_t stamp, uint32_t key,
                  const char *doubt, const struct profio_reading *reading)
{
    if (++sums->readings_in_part == READINGS_IN_A_PART) {
        sums->readings_in_part = 0;
        sums->part++;
        memset(sums->cached, 0, sizeof sums->cached);
    }
    struct xlr_sum *sum = find_sum(sums, core, key, reading->hw_thread);
    if (!sum)
        return false;
    struct profio_reading *all = &sum->reading;
    int64_t value = (int64_t)reading->value;
    if (UNLIKELY(all->passes == 0)) {
        *sum = (struct xlr_sum){core, key, doubt, stamp, stamp, *reading};
        all->min = all->max = value;
        return true;
    }
    sum->last_stamp = stamp;
    all->passes++;
    all->value += reading->value;
    all->min = MIN_OF(all->min, value);
    all->max = MAX_OF(all->max, value);
    all->duration_ns = add_ns(all->duration_ns, reading->duration_ns);
    all->span_ns = add_ns(all->span_ns, reading->span_ns);
    return true;
}

static int compare_sums(const void *left, const void *right)
{
    const struct xlr_sum *a = *(void *const *)left, *b = *(void *const *)right;
    return a->first_stamp != b->first_stamp ? COMPARE(a->first_stamp, b->first_stamp)
           : a->core != b->core             ? COMPARE(a->core, b->core)
                                            : COMPARE(table_index(a), table_index(b));
}

const struct xlr_sum *xlr_sums_take(struct xlr_sums *sums)
{
    if (sums->taken == 0)
        vector_sort(&sums->table.values, compare_sums);
    return sums->taken < table_count(&sums->table) ? table_at(&sums->table, sums->taken++) : NULL;
}
