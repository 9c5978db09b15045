/* Whole reports on logs from a real FreeBSD kernel, against the tables beside them. */
#include <profio/profio.h>

#include "tests/support/log_builder.h"

static const char *const names[] = {"process",        "system",          "two-events-U",
                                    "no-callchain",   "hardware-events", "attach-timed",
                                    "attach-unclosed"};

static json_t *expected_rows(const char *name)
{
    return table((const char *)read_file(text(CAPTURES "/%s.flat.tsv", name)).data);
}

static bool is_workload(const char *image)
{
    return strncmp(image, "/usr/local/", 11) == 0 || strcmp(image, "/boot/modules/spin.ko") == 0;
}

/* Removes the row of `event` that an expected line describes; false if there is none. */
static bool take_row(json_t *event, json_t *line)
{
    json_t *rows = at(event, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        /* The tables leave PLT stubs unnamed. */
        const char *function = strstr(pick(row, "function"), "@plt") ? "-" : pick(row, "function");
        if (json_integer_value(json_object_get(row, "total_samples")) ==
                strtol(field(line, 4), NULL, 10) &&
            strcmp(pick(row, "image self_samples"),
                   text("%s %s", field(line, 1), field(line, 3))) == 0 &&
            strstr(text("|%s|", field(line, 2)), text("|%s|", function)))
            return json_array_remove(rows, i) == 0;
    }
    return false;
}

static void check_rows(const char *name, const char *root, bool only_workloads)
{
    json_t *lines = expected_rows(name);
    json_t *events = at(
        document("profio report --no-repair -r '%s' " CAPTURES "/%s.pmclog", root, name), "events");
    for (size_t i = 0; i < json_array_size(lines); i++) {
        json_t *line = json_array_get(lines, i);
        if (!only_workloads || is_workload(field(line, 1)))
            cr_expect(take_row(at(where(events, "name", field(line, 0)), "0"), line),
                      "%s: no %s in %s", name, field(line, 2), field(line, 1));
    }
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *left = at(json_array_get(events, i), "rows");
        size_t allowed = only_workloads ? json_array_size(where(left, "function", "-")) : 0;
        cr_expect_eq(json_array_size(left), allowed, "%s: %s", name, pick(left, "function image"));
    }
}

Test(profile, the_workloads_rows_match)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        check_rows(names[i], ROOT, true);
}

Test(profile, with_the_whole_target_every_row_matches)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        check_rows(names[i], corpus("freebsd/root"), false);
    json_t *report = document("profio report --strict -r '%s' " CAPTURES "/system.pmclog",
                              corpus("freebsd/root"));
    expect_text(pick(at(report, "events.0.ledger"), "read attributed unresolved filtered lost"),
                "4423 4414 9 0 -");
}

Test(profile, without_images_rows_and_warnings_say_what_each_file_would_name)
{
    json_t *lines = expected_rows("system"),
           *report = document("profio report " CAPTURES "/system.pmclog");
    json_t *rows = at(report, "events.0.rows");
    cr_expect_eq(json_array_size(rows), 14);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *image = pick(json_array_get(rows, i), "image");
        long samples = 0;
        for (size_t j = 0; j < json_array_size(lines); j++)
            if (strcmp(field(json_array_get(lines, j), 1), image) == 0)
                samples += strtol(field(json_array_get(lines, j), 3), NULL, 10);
        expect_text(pick(json_array_get(rows, i), "function self_samples"), text("- %ld", samples));
        expect_text(pick(at(report, text("warnings.%zu", i)), "code image samples"),
                    text("missing-image %s %ld", image, samples));
    }
    expect_failure(shell("profio report --strict " CAPTURES "/system.pmclog"), 3,
                   "missing /usr/local/bin/tree, which would name 1857 samples");
}

Test(profile, captures_add_up_and_their_processes_stay_apart)
{
    json_t *event = at(document("profio report -r " ROOT " " CAPTURES "/process.pmclog " CAPTURES
                                "/system.pmclog " CAPTURES "/attach-unclosed.pmclog"),
                       "events.0");
    expect_text(pick(event, "ledger.read weight period"), "6107 6112 -");
    expect_text(pick(where(at(event, "rows"), "function", "leaf"), "self_samples"), "1493; 153");

    struct log first = clock_log(10), second = clock_log(10);
    log_exec(&first, 1, 0, 0, "/usr/local/bin/tree");
    log_sample(&first, 1, USER_MODE, 0x201204);
    log_sample(&second, 1, USER_MODE, 0x201204);
    expect_text(log_rows(&second, text("-r " ROOT " '%s'", log_save(&first, "first")), "function"),
                "leaf; -");
}

Test(profile, events_of_different_units_do_not_merge)
{
    struct log old = clock_log(3), new = clock_log(10);
    log_sample(&old, 1, USER_MODE, 0x1000);
    log_sample(&new, 1, USER_MODE, 0x1000);
    expect_text(
        pick(at(document("profio report '%s' '%s'", log_save(&old, "old"), log_save(&new, "new")),
                "events"),
             "name unit weight"),
        "CLOCK.HARD samples 1; CLOCK.HARD#2 events 1000");
}

Test(profile, calls_out_of_order_are_refused)
{
    struct profio_profile_options options = {.size = sizeof options, .flags = PROFIO_MERGE_TASKS};
    struct profio_profile *profile;
    struct profio_reader *reader;
    struct profio_flat *flat;
    cr_assert_eq(profio_profile_create(&options, &profile, NULL), PROFIO_OK);
    cr_assert_eq(profio_reader_open(CAPTURES "/attach-timed.pmclog", NULL, &reader, NULL),
                 PROFIO_OK);
    cr_assert_eq(profio_profile_add(profile, reader, NULL), PROFIO_OK);
    cr_expect_eq(profio_flat_create(profile, 0, PROFIO_BY_IMAGE, &flat, NULL),
                 PROFIO_ERROR_ARGUMENT);
    cr_assert_eq(profio_profile_finish(profile, NULL), PROFIO_OK);
    cr_expect_eq(profio_flat_create(profile, 1, PROFIO_BY_IMAGE, &flat, NULL),
                 PROFIO_ERROR_ARGUMENT);
    cr_expect_eq(profio_flat_create(profile, 0, PROFIO_BY_CPU, &flat, NULL), PROFIO_ERROR_ARGUMENT);
    cr_expect_eq(profio_profile_add(profile, reader, NULL), PROFIO_ERROR_ARGUMENT);
    profio_profile_free(profile);

    cr_assert_eq(profio_profile_create(NULL, &profile, NULL), PROFIO_OK);
    cr_expect_eq(profio_profile_add(profile, reader, NULL), PROFIO_ERROR_ARGUMENT);
    profio_profile_free(profile);
    profio_reader_close(reader);
}
