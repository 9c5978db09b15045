#include "named/image_facts.h"

#include <stdlib.h>
#include <zlib.h>

#include "base/text.h"

uint32_t symbol_hash(const char *name)
{
    return (uint32_t)crc32(0, (const uint8_t *)name, (unsigned)strlen(name));
}

static int compare_hashes(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

size_t symbol_hashes_sort(uint32_t *hashes, size_t count)
{
    if (count > 1)
        qsort(hashes, count, sizeof *hashes, compare_hashes);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || hashes[i] != hashes[kept - 1])
            hashes[kept++] = hashes[i];
    return kept;
}

bool symbol_hashes_have(const struct symbol_hashes *hashes, const char *name)
{
    uint32_t hash = symbol_hash(name);
    return hashes->all_count > 0 &&
           bsearch(&hash, hashes->all, hashes->all_count, sizeof hash, compare_hashes);
}

static uint32_t sketch_limit(const struct symbol_hashes *hashes)
{
    return hashes->sketch_count == SKETCH_SIZE ? hashes->sketch[SKETCH_SIZE - 1] : UINT32_MAX;
}

/* Up to the lower of the two limits, each sketch has all of its file's names. */
double symbol_hashes_similarity(const struct symbol_hashes *a, const struct symbol_hashes *b)
{
    uint32_t limit = MIN_OF(sketch_limit(a), sketch_limit(b));
    double of_a = 0, of_b = 0, shared = 0;
    for (size_t i = 0; i < b->sketch_count; i++)
        of_b += b->sketch[i] <= limit;
    for (size_t i = 0; i < a->sketch_count && a->sketch[i] <= limit; i++) {
        of_a++;
        shared += bsearch(&a->sketch[i], b->sketch, b->sketch_count, sizeof limit,
                          compare_hashes) != NULL;
    }
    return shared > 0 ? (shared / of_a + shared / of_b) / 2 : 0;
}
