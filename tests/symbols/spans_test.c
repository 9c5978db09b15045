#include "symbols/dwarf/spans.h"
#include "tests/support/support.h"

#ifndef WITHOUT_libdw

enum {
    ADDRESSES = 64
};

Test(spans, the_last_span_over_an_address_wins)
{
    uint64_t seed = 5;
    for (int trial = 0; trial < 300; trial++) {
        struct span_map map = {0};
        size_t painted[ADDRESSES] = {0};
        for (size_t value = draw(&seed, 12); value > 0; value--) {
            uint64_t start = draw(&seed, ADDRESSES),
                     end = start + 1 + draw(&seed, ADDRESSES - (uint32_t)start);
            cr_assert(vector_push(&map.list, (struct span){start, end, value}));
            for (; start < end; start++)
                painted[start] = value;
        }
        cr_assert(span_map_build(&map));
        for (uint64_t address = 0; address < ADDRESSES; address++) {
            const struct span *span = span_map_find(&map, address);
            cr_assert_eq(span ? span->value : 0, painted[address], "trial %d", trial);
        }
        free(map.list.items);
    }
}

#endif
