/* Sorts paths by their ids. They share long beginnings, so comparing them would be slow. Instead,
 * some ids at a time are packed into a number to sort by, and then those that tie go on. */
#include "base/sort.h"
#include "views/paths.h"

struct ticket {
    uint64_t number;
    struct path *path;
};

/* Tickets whose paths agree in their first `depth` ids. */
struct tie {
    size_t first, count, depth;
};

struct sorting {
    struct ticket *tickets;
    VECTOR(struct tie) ties;
    unsigned id_bits, ids_in_number;
};

/* An id counts from 1 there, so that a path comes before those that go on from it. */
static uint64_t pack(const struct sorting *sorting, const struct path *path, size_t depth)
{
    const uint32_t *ids = path_ids(path);
    uint64_t number = 0;
    for (size_t i = depth, length = path_length(path); i < depth + sorting->ids_in_number; i++)
        number = number << sorting->id_bits | (i < length ? ids[i] + (uint64_t)1 : 0);
    return number;
}

static int compare_tickets(const void *left, const void *right)
{
    return COMPARE(((const struct ticket *)left)->number, ((const struct ticket *)right)->number);
}

static bool break_tie(struct sorting *sorting, struct tie tie)
{
    struct ticket *tickets = sorting->tickets + tie.first;
    for (size_t i = 0; i < tie.count; i++) {
        path_fetch(tickets[MIN_OF(i + PATHS_AHEAD, tie.count - 1)].path);
        tickets[i].number = pack(sorting, tickets[i].path, tie.depth);
    }
    sort_by_number(tickets, tie.count, sizeof *tickets, offsetof(struct ticket, number),
                   compare_tickets);
    for (size_t first = 0, end = 0; first < tie.count; first = end) {
        while (end < tie.count && tickets[end].number == tickets[first].number)
            end++;
        /* No two paths are the same, so a tie goes on. */
        if (end - first > 1 &&
            !vector_push(&sorting->ties, (struct tie){tie.first + first, end - first,
                                                      tie.depth + sorting->ids_in_number}))
            return false;
    }
    return true;
}

bool paths_sort(struct paths *paths)
{
    size_t count = table_count(&paths->table);
    struct sorting sorting = {.tickets = calloc(count + 1, sizeof *sorting.tickets), .id_bits = 1};
    while (((uint64_t)paths->id_mask + 1) >> sorting.id_bits > 0)
        sorting.id_bits++;
    sorting.ids_in_number = 64 / sorting.id_bits;
    bool ok = sorting.tickets && vector_push(&sorting.ties, (struct tie){0, count, 0});
    for (size_t i = 0; ok && i < count; i++)
        sorting.tickets[i].path = table_at(&paths->table, i);
    while (ok && sorting.ties.count > 0)
        ok = break_tie(&sorting, sorting.ties.items[--sorting.ties.count]);
    for (size_t i = 0; ok && i < count; i++)
        ok = vector_push(&paths->sorted, sorting.tickets[i].path);
    free(sorting.ties.items);
    free(sorting.tickets);
    return ok;
}
