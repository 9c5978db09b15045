/* Runs the fuzz targets without libFuzzer. A target aborts if a promise is broken. */
#include "tests/fuzz/targets.h"
#include "tests/support/support.h"

enum {
    CHANGED_COPIES = 150 /* for each target */
};

/* An exact copy lets the sanitizer see any read past the end. With a `seed`, some bytes change. */
static bool run_on_copy(const struct fuzz_target *target, struct bytes input, uint64_t *seed)
{
    uint8_t *copy = malloc(input.size);
    if (!copy)
        abort();
    memcpy(copy, input.data, input.size);
    for (uint32_t changes = seed ? 1 + draw(seed, 6) : 0; changes > 0; changes--) {
        size_t place = draw(seed, draw(seed, 2) ? (uint32_t)input.size : 300) % input.size;
        copy[place] = (uint8_t)(draw(seed, 3) ? draw(seed, 256) : '0' + draw(seed, 10));
    }
    /* These choose the result that is written. */
    if (seed && input.size >= 2)
        copy[input.size - 2] = (uint8_t)draw(seed, 256);
    bool is_taken = target->run((struct bytes){copy, input.size}, scratch("."));
    free(copy);
    return is_taken;
}

static const char **inputs_of(const struct fuzz_target *target)
{
    return fixtures(text("%s fuzz/%s/*", target->seeds, target->name));
}

Test(fuzz, the_seeds_and_every_kept_finding_pass)
{
    for (const struct fuzz_target *target = fuzz_targets; target->name; target++) {
        size_t taken = 0;
        for (const char **path = inputs_of(target); *path; path++)
            taken += run_on_copy(target, read_file(*path), NULL);
        cr_expect_gt(taken, 0, "%s refuses all its seeds", target->name);
    }
}

Test(fuzz, changed_bytes_break_no_promise)
{
    uint64_t seed = 11;
    for (const struct fuzz_target *target = fuzz_targets; target->name; target++) {
        size_t tried = 0, taken = 0;
        while (tried < CHANGED_COPIES) {
            for (const char **path = inputs_of(target); *path; path++) {
                struct bytes input = read_file(*path);
                input.size = MIN_OF(input.size, 65536u);
                for (int i = 0; i < 10; i++, tried++)
                    taken += run_on_copy(target, input, &seed);
            }
        }
        cr_expect_gt(taken, tried / 10, "%s refuses nearly all", target->name);
    }
}
