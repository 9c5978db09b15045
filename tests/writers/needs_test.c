/* Each export says what it needs of a profile, and refuses one that lacks it. */
#include "tests/support/library.h"

#define CONTAINER "tests/testdata/container/version-1"

static const char *const logs[] = {CAPTURES "/process.pmclog", CAPTURES "/attach-timed.pmclog",
                                   NULL};

/* What the export wrote, or else the error. */
static struct bytes export_with(const char *format, struct profio_profile_options options,
                                size_t by)
{
    struct profio_profile *profile =
        library_fold(logs, (struct profio_image_options){.sysroot = ROOT}, options);
    struct profio_export_options choice = {.size = sizeof choice, .by = by};
    struct sink sink = library_sink(format);
    struct profio_error error;
    enum profio_status status = profio_write_export(sink.writer, profile, &choice, &error);
    struct bytes written = library_written(sink);
    profio_profile_free(profile);
    if (status == PROFIO_OK)
        return written;
    cr_expect(status == PROFIO_ERROR_ARGUMENT && written.size == 0, "%s: %s", format,
              error.message);
    return (struct bytes){(const uint8_t *)text("%s", error.message), 0};
}

static struct profio_profile_options needs_of(const char *format, size_t by)
{
    struct profio_profile_options options = {0};
    struct profio_export_options choice = {.size = sizeof choice, .by = by};
    cr_assert_eq(profio_export_needs(format, &choice, &options, NULL), PROFIO_OK);
    return options;
}

/* Makes the profile poorer by each flag in turn. */
static void check_format(const char *format, size_t by)
{
    static const size_t flags[] = {
        PROFIO_MERGE_TASKS,     PROFIO_SUM_READINGS,  PROFIO_SKIP_ADDRESSES, PROFIO_READ_LINES,
        PROFIO_KEEP_CALL_SITES, PROFIO_KEEP_CAPTURES, PROFIO_KEEP_SAMPLES,   PROFIO_INDEX_IMAGES};
    struct profio_profile_options needs = needs_of(format, by);
    struct bytes right = export_with(format, needs, by);
    cr_assert_gt(right.size, 0, "%s: %s", format, right.data);
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        struct profio_profile_options other = needs;
        other.flags ^= flags[i];
        bool is_saving = flags[i] & (PROFIO_MERGE_TASKS | PROFIO_SKIP_ADDRESSES);
        if (is_saving != !(needs.flags & flags[i]))
            continue;
        struct bytes got = export_with(format, other, by);
        if (flags[i] == PROFIO_INDEX_IMAGES ||
            (flags[i] == PROFIO_MERGE_TASKS && needs.flags & PROFIO_SUM_READINGS))
            cr_expect(got.size == right.size && memcmp(got.data, right.data, got.size) == 0, "%s",
                      format);
        else
            expect_contains((const char *)got.data,
                            text("the export %s needs a profile that was made with", format));
    }
}

Test(needs, each_export_works_with_its_needs_and_with_no_less)
{
    size_t count = 0;
    for (; profio_export_format(count); count++)
        check_format(profio_export_format(count)->name, PROFIO_BY_FUNCTION);
    cr_expect_geq(count, 15);
    check_format("ndjson", PROFIO_BY_THREAD);
}

Test(needs, callgrind_keeps_its_source_files_and_html_its_charts)
{
    need_library("libdw");
    expect_contains((const char *)export_with("callgrind", needs_of("callgrind", 0), 0).data,
                    "/tree.c\n");
    expect_contains(
        (const char *)export_with("callgrind", (struct profio_profile_options){0}, 0).data,
        "with PROFIO_READ_LINES");
    struct profio_profile_options html = needs_of("html", 0);
    expect_contains((const char *)export_with("html", html, 0).data, "\"tracks\": [{");
    html.top = 5;
    expect_contains((const char *)export_with("html", html, 0).data, "a `top` of 0");
    html.top = 0;
    html.interval = NULL;
    expect_contains((const char *)export_with("html", html, 0).data, "with an interval");
}

Test(needs, asking_keeps_what_the_caller_chose)
{
    struct profio_profile_options options = {.flags = PROFIO_EXPAND_INLINES, .interval = "2"};
    cr_assert_eq(profio_export_needs("trace", NULL, &options, NULL), PROFIO_OK);
    cr_expect_eq(options.flags, PROFIO_EXPAND_INLINES | PROFIO_SUM_READINGS | PROFIO_KEEP_SAMPLES);
    expect_text(options.interval, "2");
    struct profio_error error;
    cr_expect_eq(profio_export_needs("json", NULL, &options, &error), PROFIO_ERROR_ARGUMENT);
    expect_text(error.message, "there is no export named 'json'");
}

Test(needs, merging_tasks_does_not_change_counters)
{
    const char *path = CONTAINER "/xlr.pfc";
    struct profio_profile *profile = library_fold(
        LIST(path), (struct profio_image_options){0},
        (struct profio_profile_options){.flags = PROFIO_SUM_READINGS | PROFIO_MERGE_TASKS});
    struct sink sink = library_sink("csv");
    cr_assert_eq(profio_write_counters(sink.writer, profile, PROFIO_COUNTERS_BY_EVENT, NULL),
                 PROFIO_OK);
    expect_text((const char *)library_written(sink).data,
                output("profio counters --by event --format csv %s", path));
    profio_profile_free(profile);
}

Test(needs, call_sites_that_are_kept_split_no_rows)
{
    for (const char *const *format = LIST("callgrind", "pmcstat-graph"); *format; format++) {
        const char *written[2];
        for (size_t keeps = 0; keeps < 2; keeps++) {
            struct profio_profile_options options = needs_of(*format, 0);
            options.flags |= keeps ? PROFIO_KEEP_CALL_SITES : 0;
            struct profio_profile *profile = library_fold(
                LIST(CONTAINER "/bperf.pfc"), (struct profio_image_options){0}, options);
            struct sink sink = library_sink(*format);
            cr_assert_eq(profio_write_export(sink.writer, profile, NULL, NULL), PROFIO_OK);
            written[keeps] = (const char *)library_written(sink).data;
            profio_profile_free(profile);
        }
        expect_text(written[1], written[0]);
    }
}

Test(needs, views_refuse_a_profile_without_addresses_or_without_some_lines)
{
    struct profio_image_options images = {.sysroot = ROOT};
    struct profio_profile *profile = library_fold(
        logs, images,
        (struct profio_profile_options){.flags = PROFIO_SKIP_ADDRESSES | PROFIO_KEEP_CAPTURES});
    struct profio_callgraph *graph;
    struct profio_callsites *sites;
    struct profio_annotation *annotation;
    struct profio_diff *diff;
    struct profio_error error;
    cr_expect_eq(profio_callgraph_create(profile, NULL, &graph, NULL), PROFIO_ERROR_ARGUMENT);
    cr_expect_eq(profio_callsites_create(profile, NULL, &sites, NULL), PROFIO_ERROR_ARGUMENT);
    cr_expect_eq(profio_annotation_create(profile, NULL, &annotation, NULL), PROFIO_ERROR_ARGUMENT);
    cr_assert_eq(profio_diff_create(profile, profile, NULL, &diff, &error), PROFIO_ERROR_ARGUMENT);
    expect_contains(error.message, "without PROFIO_SKIP_ADDRESSES");
    profio_profile_free(profile);

    profile = library_fold(logs, images,
                           (struct profio_profile_options){.flags = PROFIO_READ_LINES, .top = 1});
    struct profio_flat *flat;
    cr_assert_eq(profio_flat_create(profile, 0, PROFIO_BY_LINE, &flat, &error),
                 PROFIO_ERROR_ARGUMENT);
    expect_contains(error.message, "a `top` of 0");
    profio_profile_free(profile);
}
