/* A kallsyms is kept in a compact form, which must give the functions that the general one gives.
 */
#include <inttypes.h>

#include "symbols/files/open.h"
#include "symbols/locate/finder.h"
#include "symbols/names/load.h"
#include "tests/support/support.h"

#define START 0xffffffff81000000u

/* Only lines that end in a bare line feed can be in a run. */
static uint64_t write_listing(const char *name, const char *ending, uint64_t seed)
{
    static const char *const oddities[] = {"D data", "T __x_text_end", "t $x",
                                           "W weak", "A absolute",     "t .Llabel"};
    bool is_shuffled = seed % 4 == 0;
    FILE *file = fopen(scratch(name), "w");
    cr_assert_not_null(file);
    uint64_t address = START;
    for (unsigned i = 0; i < 3000; i++, address += draw(&seed, 12) == 0 ? 0 : 16) {
        uint32_t kind = draw(&seed, 100);
        uint64_t own =
            is_shuffled && kind > 95 ? address - 8 - 16 * (uint64_t)draw(&seed, 9) : address;
        fprintf(file, "%016" PRIx64 " %s%s", own,
                kind < COUNT_OF(oddities) ? oddities[kind] : text("%c f%u", "Tt"[i % 2], i),
                ending);
        if (kind == 50)
            fprintf(file, "garbled line%s", ending);
    }
    fprintf(file, "ffffffffc0000000 t probe\t[e1000]%s", ending);
    fclose(file);
    return address;
}

static const char *function_at(const struct image *image, uint64_t address)
{
    const struct function *function = functions_find(&image->functions, address);
    return function ? text("%s %" PRIx64 " %" PRIx64 " %d", function->name, function->address,
                           function->end, function->has_aliases)
                    : "-";
}

static void expect_same_functions(const struct image *compact, const struct image *general,
                                  uint64_t end)
{
    for (uint64_t address = START - 16; address < end + 32; address += 8)
        cr_assert_str_eq(function_at(compact, address), function_at(general, address));
}

Test(symbol_runs, they_give_the_same_functions_before_and_after_names_are_indexed)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        uint64_t end = write_listing("compact", "\n", seed);
        write_listing("general", "\r\n", seed);
        struct finder finder = {0};
        struct image *compact, *general;
        cr_assert_eq(image_open(&finder.context, scratch("compact"), true, &compact, NULL),
                     PROFIO_OK);
        cr_assert_eq(image_open(&finder.context, scratch("general"), true, &general, NULL),
                     PROFIO_OK);
        cr_expect_eq(general->functions.runs.list.count, 0);
        cr_expect_eq(compact->functions.runs.list.count > 1000, seed < 4);
        expect_same_functions(compact, general, end);
        cr_assert(image_index_symbols(compact));
        cr_expect_eq(compact->functions.raw.count, general->functions.raw.count);
        expect_same_functions(compact, general, end);
        finder_close(&finder);
    }
}
