/* A radix sort of the numbers, from the lowest digit up. */
#include "base/sort.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

enum {
    FEWEST_FOR_RADIX = 64,
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS
};

struct list {
    char *items;
    size_t count, size, offset;
};

struct sort_key {
    uint64_t number;
    size_t index;
};

static char *item_at(struct list list, size_t index)
{
    return list.items + index * list.size;
}

static uint64_t number_at(struct list list, size_t index)
{
    uint64_t number;
    memcpy(&number, item_at(list, index) + list.offset, sizeof number);
    return number;
}

static void sort_by_digit(const struct sort_key *from, struct sort_key *to, size_t count,
                          unsigned shift)
{
    size_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(from[i].number >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[(from[i].number >> shift) % DIGITS]++] = from[i];
}

/* Puts the items in the given order, in place, by following each cycle of the permutation. `spare`
 * holds the first item of a cycle. */
static void rearrange(struct list list, struct sort_key *order, void *spare)
{
    for (size_t first = 0; first < list.count; first++) {
        if (order[first].index == first)
            continue;
        memcpy(spare, item_at(list, first), list.size);
        for (size_t place = first, source; order[place].index != place; place = source) {
            source = order[place].index;
            memcpy(item_at(list, place), source == first ? spare : item_at(list, source),
                   list.size);
            order[place].index = place;
        }
    }
}

/* Returns false if the list is too short for a radix sort or memory runs out. The caller then uses
 * qsort. */
static bool sort_numbers(struct list list)
{
    size_t sorted = 1;
    while (sorted < list.count && number_at(list, sorted - 1) <= number_at(list, sorted))
        sorted++;
    if (sorted >= list.count)
        return true;
    struct sort_key *keys =
        list.count < FEWEST_FOR_RADIX || list.count > SIZE_MAX / 4 / sizeof *keys
            ? NULL
            : malloc(2 * list.count * sizeof *keys + list.size);
    if (!keys)
        return false;
    struct sort_key *from = keys, *to = keys + list.count;
    uint64_t varying = 0;
    for (size_t i = 0; i < list.count; i++) {
        from[i] = (struct sort_key){number_at(list, i), i};
        varying |= from[i].number ^ from[0].number;
    }
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGITS == 0)
            continue;
        sort_by_digit(from, to, list.count, shift);
        struct sort_key *done = to;
        to = from;
        from = done;
    }
    rearrange(list, from, keys + 2 * list.count);
    free(keys);
    return true;
}

void sort_by_number(void *items, size_t count, size_t size, size_t offset,
                    int (*compare)(const void *, const void *))
{
    struct list list = {items, count, size, offset};
    if (!sort_numbers(list)) {
        qsort(items, count, size, compare);
        return;
    }
    for (size_t first = 0, end; first < count; first = end) {
        bool is_sorted = true;
        for (end = first + 1; end < count && number_at(list, end) == number_at(list, first); end++)
            is_sorted = is_sorted && compare(item_at(list, end - 1), item_at(list, end)) <= 0;
        if (!is_sorted)
            qsort(item_at(list, first), end - first, size, compare);
    }
}

int compare_first_numbers(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}
