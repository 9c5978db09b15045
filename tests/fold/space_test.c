#include "fold/space.h"
#include "tests/support/support.h"

enum {
    ADDRESSES = 200,
    SPACES = 6
};

/* The model is an array with a mapping's number for each address, or 0. */
static bool matches(const struct space *space, const uint64_t *model)
{
    for (uint64_t address = 0; address < ADDRESSES; address++) {
        const struct mapping *mapping = space_find(space, address);
        if ((mapping ? mapping->bias : 0) != model[address])
            return false;
    }
    return true;
}

Test(space, random_maps_unmaps_and_forks_match_a_plain_model)
{
    struct space_pool pool = {0};
    struct space spaces[SPACES] = {0};
    uint64_t models[SPACES][ADDRESSES] = {0}, seed = 5;
    for (uint64_t step = 1; step <= 3000; step++) {
        uint32_t which = draw(&seed, SPACES), other = draw(&seed, SPACES), action = draw(&seed, 10);
        uint64_t start = draw(&seed, ADDRESSES - 30), end = start + draw(&seed, 30);
        if (action == 0) {
            space_fork(&spaces[other], &spaces[which]);
            memmove(models[which], models[other], sizeof models[0]);
        } else if (action < 4) {
            space_unmap(&pool, &spaces[which], start, end);
        } else {
            space_map(&pool, &spaces[which], (struct mapping){start, end, step, NULL, false, NULL});
        }
        for (uint64_t address = start; action != 0 && address < end; address++)
            models[which][address] = action < 4 ? 0 : step;
        bool right = true;
        for (size_t i = 0; i < SPACES; i++)
            right &= matches(&spaces[i], models[i]);
        cr_assert(right, "step %d", (int)step);
    }
    arena_free(&pool.arena);
}

Test(space, a_guessed_extent_ends_where_anything_else_begins)
{
    struct space_pool pool = {0};
    struct space space = {0};
    space_map(&pool, &space, (struct mapping){10, 100, 1, NULL, true, NULL});
    space_map(&pool, &space, (struct mapping){50, 60, 2, NULL, false, NULL});
    cr_expect_eq(space_find(&space, 49)->bias, 1);
    cr_expect_null(space_find(&space, 60));
    cr_expect_eq(space_next_start(&space, 10), 50);
    arena_free(&pool.arena);
}
