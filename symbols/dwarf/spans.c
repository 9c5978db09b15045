/* Cuts the address space at every start and end. The spans claim the pieces, last span first. */
#include "symbols/dwarf/spans.h"

#include "base/macros.h"
#include "base/sort.h"

struct piece {
    uint64_t start;
    size_t value;
    size_t next_free; /* its own index while no span has it; else a later one */
};

struct pieces {
    VECTOR(struct piece) list;
};

static int compare_pieces(const void *left, const void *right)
{
    return COMPARE(((const struct piece *)left)->start, ((const struct piece *)right)->start);
}

static bool cut(struct pieces *pieces, const struct span_map *map)
{
    for (size_t i = 0; i < map->list.count; i++)
        if (!vector_push(&pieces->list, (struct piece){.start = map->list.items[i].start}) ||
            !vector_push(&pieces->list, (struct piece){.start = map->list.items[i].end}))
            return false;
    vector_sort_by(&pieces->list, struct piece, start, compare_pieces);
    struct piece *items = pieces->list.items;
    size_t kept = 0;
    for (size_t i = 0; i < pieces->list.count; i++) {
        if (kept == 0 || items[i].start != items[kept - 1].start) {
            items[kept] = (struct piece){items[i].start, 0, kept};
            kept++;
        }
    }
    pieces->list.count = kept;
    return true;
}

/* Finds the first unclaimed piece from `index` on. The last piece is an end marker, and always
 * free. */
static size_t first_free(struct piece *items, size_t index)
{
    while (items[index].next_free != index)
        index = items[index].next_free = items[items[index].next_free].next_free;
    return index;
}

static void claim(struct pieces *pieces, const struct span *span)
{
    struct piece *items = pieces->list.items;
    size_t index = SORTED_UP_TO(&pieces->list, start, span->start) - 1;
    while (items[index = first_free(items, index)].start < span->end) {
        items[index].value = span->value;
        items[index].next_free = index + 1;
    }
}

bool span_map_build(struct span_map *map)
{
    struct pieces pieces = {0};
    bool ok = cut(&pieces, map);
    for (size_t i = map->list.count; ok && pieces.list.count > 0 && i-- > 0;)
        claim(&pieces, &map->list.items[i]);
    map->list.count = 0;
    for (size_t i = 0; ok && i < pieces.list.count; i++) {
        const struct piece *piece = &pieces.list.items[i];
        if (piece->next_free != i)
            ok = vector_push(&map->list, (struct span){piece->start, piece[1].start, piece->value});
    }
    free(pieces.list.items);
    return ok;
}

const struct span *span_map_find(const struct span_map *map, uint64_t address)
{
    size_t count = SORTED_UP_TO(&map->list, start, address);
    return count > 0 && address < map->list.items[count - 1].end ? &map->list.items[count - 1]
                                                                 : NULL;
}
