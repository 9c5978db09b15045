#include <stdlib.h>

#include "base/sort.h"
#include "tests/support/support.h"

struct item {
    uint64_t tie, number;
};

static int compare(const void *left, const void *right)
{
    const struct item *a = left, *b = right;
    return a->number != b->number ? COMPARE(a->number, b->number) : COMPARE(a->tie, b->tie);
}

Test(sort, it_gives_what_qsort_gives)
{
    uint64_t seed = 3;
    for (unsigned trial = 0; trial < 200; trial++) {
        size_t count = draw(&seed, 1u << (trial % 12)), size = count * sizeof(struct item);
        struct item *items = allocate(size + 1);
        for (size_t i = 0; i < count; i++)
            items[i] = (struct item){draw(&seed, 5), (uint64_t)draw(&seed, 1u << (trial % 31))
                                                         << (trial % 34)};
        struct item *expected = memcpy(allocate(size + 1), items, size);
        qsort(expected, count, sizeof *items, compare);
        sort_by_number(items, count, sizeof *items, offsetof(struct item, number), compare);
        cr_expect(memcmp(items, expected, size) == 0, "trial %u", trial);
    }
}
