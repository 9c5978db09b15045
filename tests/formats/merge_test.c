#include "formats/order/merge.h"
#include "tests/support/support.h"

enum {
    RECORDS = 20000,
    RECORD_SIZE = 40
};

struct file {
    uint64_t times[RECORDS];
    bool changes[RECORDS];
    size_t passed;
};

static size_t peek(void *context, size_t offset, uint64_t *time)
{
    *time = ((const struct file *)context)->times[offset / RECORD_SIZE];
    return RECORD_SIZE;
}

static void mark_read(void *context, size_t offset, size_t size)
{
    (void)offset;
    ((struct file *)context)->passed += size;
}

/* Buffers of four CPUs, each a little out of order within itself, with many equal times. */
static struct file *random_file(uint64_t seed, uint32_t change_rarity)
{
    struct file *file = allocate(sizeof *file);
    uint64_t clocks[4] = {0};
    for (size_t i = 0, cpu = 0; i < RECORDS; i++) {
        if (draw(&seed, 1500) == 0)
            cpu = draw(&seed, 4);
        clocks[cpu] += draw(&seed, 3);
        file->times[i] = clocks[cpu] + (cpu % 2 ? draw(&seed, 20) : 0);
        file->changes[i] = draw(&seed, change_rarity) == 0;
    }
    return file;
}

static bool precedes(const struct file *file, size_t a, size_t b)
{
    return file->times[a] != file->times[b] ? file->times[a] < file->times[b] : a < b;
}

/* Every record comes once, and after every earlier one that it must follow. */
static bool merges_in_order(struct file *file, bool relaxed)
{
    struct merge merge =
        merge_of((struct merge_callbacks){.peek = peek, .mark_read = mark_read}, file, 0);
    bool right = true, *seen = allocate(RECORDS);
    for (size_t i = 0; i < RECORDS; i++)
        right &= file->changes[i]
                     ? merge_add_change(&merge, i * RECORD_SIZE, file->times[i], EVERY_PROCESS)
                     : merge_add_sample(&merge, i * RECORD_SIZE, RECORD_SIZE, file->times[i]);
    merge_start(&merge);
    size_t count = 0, latest = RECORDS, latest_change = RECORDS;
    struct repeats repeats;
    size_t samples = 0;
    for (struct merged_record next; merge_next(&merge, relaxed ? MERGE_RELAXED : MERGE_EXACT, &next,
                                               &repeats, NULL) == PROFIO_OK;
         count++) {
        merge_step_over(&merge, RECORD_SIZE);
        size_t i = next.offset / RECORD_SIZE,
               bound = relaxed && !file->changes[i] ? latest_change : latest;
        right &= !seen[i] && (bound == RECORDS || precedes(file, bound, i));
        seen[i] = true;
        samples += !file->changes[i];
        if (latest == RECORDS || precedes(file, latest, i))
            latest = i;
        if (file->changes[i])
            latest_change = i;
    }
    merge_free(&merge);
    return right && count == RECORDS && file->passed == samples * RECORD_SIZE;
}

Test(merge, records_come_in_stable_time_order)
{
    for (uint32_t seed = 1; seed <= 12; seed++)
        cr_expect(merges_in_order(random_file(seed, 2u << seed), false), "seed %u", seed);
}

Test(merge, relaxed_samples_never_cross_a_change)
{
    for (uint32_t seed = 1; seed <= 12; seed++)
        cr_expect(merges_in_order(random_file(seed, 2u << seed), true), "seed %u", seed);
}
