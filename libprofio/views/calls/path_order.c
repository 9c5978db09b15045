/* Sorts paths by their ranks. They share long beginnings, so comparing them would be slow. Instead,
 * some ranks at a time are packed into a number to sort by, and then those that tie go on. */
#include "base/sort.h"
#include "views/calls/paths.h"

struct sort_item {
    uint64_t number;
    struct path *path;
};

/* Items whose paths agree in their first `depth` ranks. */
struct tie {
    size_t first, count, depth;
};

struct sorting {
    struct sort_item *items;
    VECTOR(struct tie) ties;
    unsigned rank_bits, ranks_in_number;
};

/* Ranks count from 1 in the sort key, so that a path sorts before the longer paths that start with
 * it. */
static uint64_t pack(const struct sorting *sorting, const struct path *path, size_t depth)
{
    const uint32_t *ranks = path_ranks(path);
    uint64_t number = 0;
    for (size_t i = depth, length = path_length(path); i < depth + sorting->ranks_in_number; i++)
        number = number << sorting->rank_bits | (i < length ? ranks[i] + (uint64_t)1 : 0);
    return number;
}

static int compare_items(const void *left, const void *right)
{
    return COMPARE(((const struct sort_item *)left)->number,
                   ((const struct sort_item *)right)->number);
}

static bool break_tie(struct sorting *sorting, struct tie tie)
{
    struct sort_item *items = sorting->items + tie.first;
    for (size_t i = 0; i < tie.count; i++) {
        path_fetch(items[MIN_OF(i + PATHS_AHEAD, tie.count - 1)].path);
        items[i].number = pack(sorting, items[i].path, tie.depth);
    }
    sort_by_number(items, tie.count, sizeof *items, offsetof(struct sort_item, number),
                   compare_items);
    for (size_t first = 0, end = 0; first < tie.count; first = end) {
        while (end < tie.count && items[end].number == items[first].number)
            end++;
        /* No two paths are the same, so a tie goes on. */
        if (end - first > 1 &&
            !vector_push(&sorting->ties, (struct tie){tie.first + first, end - first,
                                                      tie.depth + sorting->ranks_in_number}))
            return false;
    }
    return true;
}

bool paths_sort(struct paths *paths)
{
    size_t count = table_count(&paths->table);
    struct sorting sorting = {.items = calloc(count + 1, sizeof *sorting.items), .rank_bits = 1};
    while (((uint64_t)paths->rank_mask + 1) >> sorting.rank_bits > 0)
        sorting.rank_bits++;
    sorting.ranks_in_number = 64 / sorting.rank_bits;
    bool ok = sorting.items && vector_push(&sorting.ties, (struct tie){0, count, 0});
    for (size_t i = 0; ok && i < count; i++)
        sorting.items[i].path = table_at(&paths->table, i);
    while (ok && sorting.ties.count > 0)
        ok = break_tie(&sorting, sorting.ties.items[--sorting.ties.count]);
    for (size_t i = 0; ok && i < count; i++)
        ok = vector_push(&paths->sorted, sorting.items[i].path);
    free(sorting.ties.items);
    free(sorting.items);
    return ok;
}
