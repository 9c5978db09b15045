/* Runs the fuzz targets without libFuzzer. A target aborts if a promise is broken. */
#include "base/text.h"
#include "tests/fuzz/targets.h"
#include "tests/support/support.h"

enum {
    CHANGED_COPIES = 150 /* for each target */
};

static uint64_t seed = 11;

static size_t change_bytes(uint8_t *data, size_t size, size_t room)
{
    (void)room;
    for (uint32_t changes = size ? 1 + draw(&seed, 6) : 0; changes > 0; changes--) {
        size_t place = draw(&seed, draw(&seed, 2) ? (uint32_t)size : 300) % size;
        data[place] = (uint8_t)(draw(&seed, 3) ? draw(&seed, 256) : '0' + draw(&seed, 10));
    }
    return size;
}

/* An exact copy lets the sanitizer see any read past the end. */
static bool run_on_copy(const struct fuzz_target *target, struct bytes input)
{
    uint8_t *copy = malloc(input.size);
    if (!copy)
        abort();
    memcpy(copy, input.data, input.size);
    bool is_taken = target->run((struct bytes){copy, input.size}, scratch("."));
    free(copy);
    return is_taken;
}

static bool run_on_changed(const struct fuzz_target *target, struct bytes input)
{
    static uint8_t data[1 << 16];
    size_t size = MIN_OF(input.size, sizeof data);
    memcpy(data, input.data, size);
    if (target->change) {
        size = target->change((struct fuzz_room){data, size, sizeof data}, draw(&seed, UINT32_MAX),
                              change_bytes);
    } else if (change_bytes(data, size, size) >= 2) {
        data[size - 2] = (uint8_t)draw(&seed, 256); /* it chooses the result that is written */
    }
    return run_on_copy(target, (struct bytes){data, size});
}

static struct bytes read_seed(const char *path)
{
    if (!text_ends_with(path, ".gz"))
        return read_file(path);
    output("gzip -dc %s >$T/seed", path);
    return read_file(scratch("seed"));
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
            taken += run_on_copy(target, read_seed(*path));
        cr_expect_gt(taken, 0, "%s refuses all its seeds", target->name);
    }
}

Test(fuzz, changed_bytes_break_no_promise)
{
    for (const struct fuzz_target *target = fuzz_targets; target->name; target++) {
        size_t tried = 0, taken = 0;
        while (tried < CHANGED_COPIES) {
            for (const char **path = inputs_of(target); *path; path++) {
                struct bytes input = read_seed(*path);
                for (int i = 0; i < 10; i++, tried++)
                    taken += run_on_changed(target, input);
            }
        }
        cr_expect_gt(taken, tried / 20, "%s refuses nearly all", target->name);
    }
}
