/* Grouping must lose no sample, and never move one across a change to its process. */
#include "formats/order/batch.h"
#include "tests/support/log_builder.h"
#include "tests/support/perf_builder.h"

enum {
    RECORDS = 20000,
    RECORD_SIZE = 2048, /* so that there are several batches */
    PROCESSES = 5,
    CHAINS = 3
};

struct record {
    uint64_t time, process, weight;
    uint8_t chain;
    bool is_change;
};

static size_t peek(void *context, size_t offset, uint64_t *time)
{
    *time = ((const struct record *)context)[offset / RECORD_SIZE].time;
    return RECORD_SIZE;
}

static void mark_read(void *context, size_t offset, size_t size)
{
    (void)context, (void)offset, (void)size;
}

static void release(const void *context, size_t start, size_t end)
{
    (void)context, (void)start, (void)end;
}

static bool summarize(const void *context, size_t offset, struct sample_summary *summary)
{
    const struct record *record = (const struct record *)context + offset / RECORD_SIZE;
    static const uint8_t contents[CHAINS + 1][RECORD_SIZE] = {{0}, {1}, {2}, {3}};
    *summary = (struct sample_summary){.size = RECORD_SIZE,
                                       .time = record->time,
                                       .record = contents[record->chain],
                                       .process = record->process,
                                       .weight = record->weight,
                                       .has_fields = true,
                                       .fields = {record->process},
                                       .chain_size = 1};
    return record->chain > 0;
}

static bool group_stretch(const void *context, const struct merge_stretch *stretch,
                          struct batch *batch)
{
    return batch_add_stretch(batch, stretch, summarize, context);
}

/* Buffers of four CPUs, each a little out of order within itself, with many equal times. */
static struct record *random_records(uint64_t seed, uint32_t change_rarity)
{
    static const uint64_t subjects[] = {0, 1, 2, 3, 4, EVERY_PROCESS, NO_PROCESS};
    struct record *records = allocate(RECORDS * sizeof *records);
    uint64_t clocks[4] = {0};
    for (size_t i = 0, cpu = 0; i < RECORDS; i++) {
        cpu = draw(&seed, 300) == 0 ? draw(&seed, 4) : cpu;
        clocks[cpu] += draw(&seed, 3);
        records[i].time = clocks[cpu] + (cpu % 2 ? draw(&seed, 20) : 0);
        records[i].is_change = draw(&seed, change_rarity) == 0;
        records[i].process =
            subjects[draw(&seed, records[i].is_change ? COUNT_OF(subjects) : PROCESSES)];
        records[i].weight = 1 + draw(&seed, 9);
        records[i].chain = (uint8_t)draw(&seed, CHAINS + 1);
    }
    return records;
}

/* A digest of which samples were seen in which state of their process, and one of the sequence. */
struct outcome {
    uint64_t meaning, sequence, samples, records;
};

static struct outcome read_all(struct record *records, enum merge_order order, size_t jobs)
{
    struct merge merge =
        merge_of((struct merge_callbacks){peek, mark_read, group_stretch, release}, records, jobs);
    for (size_t i = 0; i < RECORDS; i++)
        cr_assert(
            records[i].is_change
                ? merge_add_change(&merge, i * RECORD_SIZE, records[i].time, records[i].process)
                : merge_add_sample(&merge, i * RECORD_SIZE, RECORD_SIZE, records[i].time));
    merge_start(&merge);
    struct outcome outcome = {0};
    uint64_t states[PROCESSES] = {1, 2, 3, 4, 5};
    struct repeats repeats;
    for (struct merged_record next;
         merge_next(&merge, order, &next, &repeats, NULL) == PROFIO_OK;) {
        size_t offset = next.offset;
        merge_step_over(&merge, RECORD_SIZE);
        const struct record *record = &records[offset / RECORD_SIZE];
        outcome.sequence = outcome.sequence * 1000003 + offset + repeats.count;
        for (size_t i = 0; record->is_change && i < PROCESSES; i++)
            if (record->process == i || record->process == EVERY_PROCESS)
                states[i] = states[i] * 6364136223846793005u + offset;
        if (record->is_change)
            continue;
        cr_assert(next.copy.size == 0 || next.copy.data[0] == record->chain);
        uint64_t weight = repeats.weight ? repeats.weight : record->weight;
        uint64_t squares = repeats.weight ? (uint64_t)repeats.squared_weights : weight * weight;
        outcome.meaning += states[record->process] * (2u * record->chain + 1) *
                           (repeats.count + (weight << 20) + (squares << 40));
        outcome.samples += repeats.count;
        outcome.records++;
    }
    merge_free(&merge);
    return outcome;
}

Test(grouping, samples_keep_their_meaning_for_any_number_of_threads)
{
    for (uint32_t seed = 1; seed <= 8; seed++) {
        struct record *records = random_records(seed, 16u << seed);
        struct outcome exact = read_all(records, MERGE_EXACT, 1),
                       alone = read_all(records, MERGE_GROUPED, 1);
        cr_expect(alone.meaning == exact.meaning && alone.samples == exact.samples, "seed %u",
                  seed);
        cr_expect(alone.records < exact.records * 3 / 4, "seed %u", seed);
        for (size_t jobs = 2; jobs <= 8; jobs *= 2)
            cr_expect_eq(read_all(records, MERGE_GROUPED, jobs).sequence, alone.sequence);
    }
}

/* All processes are sampled at one address, where images come and go, and the kernel at another. */
#define USER_CODE 0x800000000u
#define MODULE_CODE 0xffffffffc0000000u

enum {
    IMAGES = 4,
    STEPS = 3000
};

/* Writes a step to both kinds of capture, and keeps its own account. */
struct world {
    struct log log;
    struct recording *recording;
    unsigned images[PROCESSES + 1]; /* the last is the kernel's */
    uint64_t samples[2 * IMAGES];
};

static void map_image(struct world *world, uint32_t who, unsigned number)
{
    bool is_kernel = who == PROCESSES;
    world->images[who] = number + IMAGES * is_kernel;
    const char *path = text("/lib/%u.%s", world->images[who], is_kernel ? "ko" : "so");
    log_map(&world->log, is_kernel ? KERNEL : 100 + (int32_t)who,
            is_kernel ? MODULE_CODE : USER_CODE, path);
    record_map(world->recording, is_kernel ? IN_KERNEL : IN_USER,
               is_kernel ? MODULE_CODE : USER_CODE, 0x1000, 0, path);
}

static void take_step(struct world *world, uint64_t *seed)
{
    uint32_t who = draw(seed, PROCESSES), other = draw(seed, PROCESSES), kind = draw(seed, 200);
    world->log.time += 1000;
    world->recording->pid = world->recording->tid = 100 + who;
    if (kind < 2) {
        map_image(world, kind ? who : PROCESSES, draw(seed, IMAGES));
    } else if (kind == 2 && other != who) {
        world->images[who] = world->images[other];
        log_fork(&world->log, 100 + (int32_t)other, 100 + (int32_t)who);
        record_fork(world->recording, 100 + other, 100 + other);
    } else {
        bool is_kernel = kind % 2;
        uint64_t pc = (is_kernel ? MODULE_CODE : USER_CODE) + 0x10;
        world->samples[world->images[is_kernel ? PROCESSES : who]]++;
        log_sample(&world->log, 100 + (int32_t)who, is_kernel ? KERNEL_MODE : USER_MODE, pc);
        record_hit(world->recording, is_kernel ? IN_KERNEL : IN_USER, pc);
    }
}

Test(grouping, a_repeated_address_goes_to_the_image_of_its_moment)
{
    struct world world = {.log = clock_log(10), .recording = recording_new()};
    uint64_t seed = 5;
    for (uint32_t who = 0; who <= PROCESSES; who++) {
        world.recording->pid = world.recording->tid = 100 + who;
        map_image(&world, who, 0);
    }
    for (size_t i = 0; i < STEPS; i++)
        take_step(&world, &seed);
    const char *captures[] = {log_save(&world.log, "log"), recording_save(world.recording)};
    for (size_t i = 0; i < COUNT_OF(captures); i++) {
        json_t *rows =
            at(document("profio report --format json --by image %s", captures[i]), "events.0.rows");
        for (unsigned image = 0; image < 2 * IMAGES; image++) {
            const char *path = text("/lib/%u.%s", image, image < IMAGES ? "so" : "ko");
            cr_expect_eq(number_at(only(rows, "image", path), "self_samples"), world.samples[image],
                         "%s in %s", path, captures[i]);
        }
    }
}

Test(grouping, a_thread_keeps_its_name_when_another_process_takes_its_id)
{
    struct log log = clock_log(10);
    log.tid = 100;
    log_thread_name(&log, 1, 100, "first");
    for (int i = 0; i < 6; i++) {
        log.time += 1000;
        if (i == 2)
            log_thread_name(&log, 2, 100, "second");
        log_sample(&log, 1, USER_MODE, USER_CODE);
    }
    expect_text(log_rows(&log, "--by thread", "thread_name self_samples"), "first 6");
    expect_text(log_rows(&log, "--by thread --time 0..", "thread_name self_samples"), "first 6");
}
