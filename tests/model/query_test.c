/* A query of a finished profile must give what the command gives when it filters as it reads. */
#include "tests/support/library.h"
#include "tests/support/programs.h"
#include "tests/support/toy.h"

#define SYSTEM CAPTURES "/system.pmclog"
#define CONTAINER "tests/testdata/container/version-1"
#define SUMS (PROFIO_READ_LINES | PROFIO_SUM_READINGS | PROFIO_KEEP_CALL_SITES)
#define RECORDS (SUMS | PROFIO_KEEP_SAMPLES | PROFIO_KEEP_READINGS)

static const struct profio_image_options in_root = {.sysroot = ROOT};

static struct profio_profile *ask(const struct profio_profile *profile, struct profio_query query)
{
    struct profio_profile *result;
    struct profio_error error;
    query.size = sizeof query;
    cr_assert_eq(profio_profile_query(profile, &query, &result, &error), PROFIO_OK, "%s",
                 error.message);
    return result;
}

/* The warnings stay those of the whole profile, so only the events are compared. */
static void expect_events(struct sink sink, enum profio_status status, const char *command,
                          const char *arguments)
{
    cr_assert_eq(status, PROFIO_OK);
    json_t *got = parsed((const char *)library_written(sink).data),
           *wanted = document("profio %s --format json %s", command, arguments);
    cr_expect(json_equal(at(got, "events"), at(wanted, "events")), "%s %s", command, arguments);
}

static void expect_like_command(const struct profio_profile *profile, const char *arguments)
{
    struct sink sink = library_sink("json");
    expect_events(sink, profio_write_report(sink.writer, profile, PROFIO_BY_FUNCTION, NULL),
                  "report", arguments);
    sink = library_sink("json");
    expect_events(sink, profio_write_report(sink.writer, profile, PROFIO_BY_THREAD, NULL),
                  "report --by thread", arguments);
    sink = library_sink("json");
    expect_events(sink, profio_write_callgraph(sink.writer, profile, NULL, NULL), "callgraph",
                  arguments);
    sink = library_sink("json");
    expect_events(sink, profio_write_callsites(sink.writer, profile, NULL, NULL), "callsites",
                  arguments);
    sink = library_sink("json");
    expect_events(sink, profio_write_counters(sink.writer, profile, PROFIO_COUNTERS_BY_PLACE, NULL),
                  "counters --interval 0.01", arguments);
    sink = library_sink("folded");
    cr_assert_eq(profio_write_export(sink.writer, profile, NULL, NULL), PROFIO_OK);
    expect_text((const char *)library_written(sink).data,
                output("profio export --to folded %s", arguments));
}

static void check_filter(const char *const *paths, const char *root, size_t flags, const char *key,
                         const char *value)
{
    struct profio_profile *whole =
        library_fold(paths, (struct profio_image_options){.sysroot = root},
                     (struct profio_profile_options){.flags = flags, .interval = "0.01"});
    struct profio_filter *filter = library_filter(LIST(key, value));
    struct profio_profile *part = ask(whole, (struct profio_query){.filter = filter});
    const char *arguments = text("-r %s --%s '%s'", root, key, value);
    for (; *paths; paths++)
        arguments = text("%s %s", arguments, *paths);
    expect_like_command(part, arguments);
    struct profio_profile *sums =
        ask(whole, (struct profio_query){.flags = PROFIO_QUERY_SUMS_ONLY, .filter = filter});
    struct profio_timeline *timeline;
    expect_like_command(sums, arguments);
    cr_expect_neq(profio_timeline_create(sums, NULL, &timeline, NULL), PROFIO_OK);
    profio_profile_free(sums);
    uint64_t kept = 0, all = 0;
    for (size_t i = 0; profio_profile_event(part, i); i++) {
        const struct profio_event_totals *totals = profio_profile_event(part, i);
        kept += totals->ledger->attributed + totals->ledger->unresolved + totals->readings;
        all += totals->ledger->read + profio_profile_event(whole, i)->readings;
    }
    cr_expect(kept > 0 && kept < all, "%s: %d of %d", arguments, (int)kept, (int)all);
    profio_profile_free(part);
    profio_profile_free(whole);
    profio_filter_free(filter);
}

Test(query, tasks_and_events_are_chosen_from_sums_or_from_records)
{
    const size_t flags[] = {SUMS, SUMS | PROFIO_KEEP_SAMPLES, RECORDS};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        check_filter(LIST(SYSTEM, CAPTURES "/process.pmclog"), ROOT, flags[i], "comm", "tree");
        check_filter(LIST(SYSTEM), ROOT, flags[i], "cpu", "!0");
        check_filter(LIST(CAPTURES "/two-events-U.pmclog"), ROOT, flags[i], "event", "CLOCK.HARD");
        check_filter(LIST(CONTAINER "/xlr.pfc"), ROOT, flags[i], "cpu", "0");
    }
}

Test(query, times_and_modes_are_chosen_from_records)
{
    check_filter(LIST(SYSTEM, CAPTURES "/counting.pmclog"), ROOT, RECORDS, "time",
                 "0.1..0.6,1..1.2");
    check_filter(LIST(SYSTEM), ROOT, SUMS | PROFIO_KEEP_SAMPLES, "mode", "kernel");
    check_filter(LIST(PERF "/threads.data"), PERF "/root", RECORDS, "time", "..20ms");
    check_filter(LIST(CONTAINER "/xlr.pfc"), ROOT, RECORDS, "time", "2..5");
    check_filter(LIST(CONTAINER "/bperf.pfc"), ROOT, RECORDS, "time", "..20us");
}

static const char *folded(const struct profio_profile *profile)
{
    struct sink sink = library_sink("folded");
    cr_assert_eq(profio_write_export(
                     sink.writer, profile,
                     &(struct profio_export_options){.size = sizeof(struct profio_export_options),
                                                     .flags = PROFIO_EXPORT_SAMPLES},
                     NULL),
                 PROFIO_OK);
    return (const char *)library_written(sink).data;
}

Test(query, patterns_keep_whole_chains_and_a_query_can_be_queried)
{
    toy_kernel("k", (const char *[]){"main", "parse", "emit", "copy", NULL});
    struct log log = clock_log(10);
    toy_samples(&log, 5, TOY(3), TOY(1), TOY(0));
    toy_samples(&log, 3, TOY(3), TOY(2), TOY(0));
    toy_samples(&log, 2, TOY(1), TOY(0));
    struct profio_profile *whole =
        library_fold(LIST(log_save(&log, "log")),
                     (struct profio_image_options){.kernel_files = LIST(scratch("k"))},
                     (struct profio_profile_options){0});
    struct profio_profile *parsing =
                              ask(whole, (struct profio_query){.focus = LIST("^pars", "absent")}),
                          *own = ask(parsing, (struct profio_query){.ignore = LIST("copy")});
    expect_text(folded(parsing), "main;parse 2\nmain;parse;copy 5\n");
    expect_text(folded(own), "main;parse 2\n");
    expect_text(folded(whole), "main;emit;copy 3\nmain;parse 2\nmain;parse;copy 5\n");
    const struct profio_ledger *ledger = profio_profile_event(own, 0)->ledger;
    cr_expect(ledger->read == 10 && ledger->attributed == 2 && ledger->filtered == 8);
    cr_expect_null(profio_profile_warning(whole, 0));
    expect_contains(profio_profile_warning(parsing, 0)->message, "'absent' matches no function");

    struct profio_callsites *sites;
    struct profio_callsites_options options = {.size = sizeof options, .functions = LIST("emit")};
    cr_expect_eq(profio_callsites_create(parsing, &options, &sites, NULL), PROFIO_ERROR_ABSENT);
    profio_profile_free(own);
    profio_profile_free(parsing);
    profio_profile_free(whole);
}

Test(query, inlined_functions_are_turned_on_and_off)
{
    need_library("libdw");
    const char *program = build_layers("app", X86_64, "-g");
    struct log log = clock_log(10);
    for (const struct listed_instruction *each = instructions_of(program); each->text; each++)
        log_sample(&log, 1, USER_MODE, each->address, each->address + 1);
    const char *path = log_save(&log, "log");
    struct profio_profile *whole = library_fold(
        LIST(path),
        (struct profio_image_options){.elf_files = LIST(program), .flags = PROFIO_TRUST_IMAGES},
        (struct profio_profile_options){.flags = SUMS, .interval = "0.01"});
    struct profio_profile *expanded =
                              ask(whole, (struct profio_query){.flags = PROFIO_QUERY_INLINES}),
                          *plain = ask(expanded,
                                       (struct profio_query){.flags = PROFIO_QUERY_NO_INLINES});
    expect_like_command(expanded, text("--inline --trust-images -e %s %s", program, path));
    expect_like_command(plain, text("--trust-images -e %s %s", program, path));
    expect_contains(folded(expanded), ";outer;middle");
    expect_lacks(folded(plain), "middle");
    profio_profile_free(plain);
    profio_profile_free(expanded);
    profio_profile_free(whole);
}

static void expect_refusal(const char *path, struct profio_profile_options options,
                           struct profio_query query, const char *const *pairs, const char *message)
{
    struct profio_profile *whole = library_fold(LIST(path), in_root, options), *part;
    struct profio_filter *filter = pairs ? library_filter(pairs) : NULL;
    struct profio_error error = {0};
    query.size = sizeof query;
    query.filter = filter;
    cr_expect_neq(profio_profile_query(whole, &query, &part, &error), PROFIO_OK, "%s", message);
    cr_expect_null(part);
    expect_contains(error.message, message);
    profio_filter_free(filter);
    profio_profile_free(whole);
}

Test(query, what_the_profile_has_not_kept_is_an_error)
{
    typedef struct profio_profile_options options;
    const struct profio_query plain = {0}, inlines = {.flags = PROFIO_QUERY_INLINES},
                              focus = {.focus = LIST("leaf")};
    expect_refusal(SYSTEM, (options){.flags = PROFIO_MERGE_TASKS}, plain, LIST("pid", "!1-5"),
                   "without PROFIO_MERGE_TASKS");
    expect_refusal(SYSTEM, (options){0}, plain, LIST("time", "0..1"), "with PROFIO_KEEP_SAMPLES");
    expect_refusal(SYSTEM, (options){0}, plain, LIST("mode", "user"), "with PROFIO_KEEP_SAMPLES");
    expect_refusal(SYSTEM, (options){.interval = "1"}, focus, NULL, "with PROFIO_KEEP_SAMPLES");
    expect_refusal(SYSTEM, (options){.flags = PROFIO_SKIP_ADDRESSES}, focus, NULL,
                   "without PROFIO_SKIP_ADDRESSES");
    expect_refusal(SYSTEM, (options){0}, inlines, NULL, "with PROFIO_READ_LINES");
    expect_refusal(SYSTEM, (options){.flags = PROFIO_READ_LINES, .top = 3}, inlines, NULL,
                   "a `top` of 0");
    expect_refusal(SYSTEM, (options){0}, plain, LIST("event", "cycles"),
                   "no event is named 'cycles'");
    expect_refusal(SYSTEM, (options){0}, (struct profio_query){.flags = 3}, NULL, "conflicting");
    expect_refusal(CONTAINER "/xlr.pfc", (options){.flags = PROFIO_KEEP_SAMPLES}, plain,
                   LIST("time", "0..1"), "with PROFIO_KEEP_READINGS");
    expect_refusal(BPERF "/bmips3300-be-single-k2.bin", (options){.flags = RECORDS}, plain,
                   LIST("time", "0..1"), "has no times");
}

Test(query, a_diff_compares_two_time_windows_of_one_capture)
{
    toy_kernel("k", (const char *[]){"early", "late", NULL});
    struct log log = clock_log(10);
    toy_samples(&log, 300, TOY(0));
    log.time += 2000000000;
    toy_samples(&log, 200, TOY(1));
    struct profio_profile *whole =
        library_fold(LIST(log_save(&log, "log")),
                     (struct profio_image_options){.kernel_files = LIST(scratch("k"))},
                     (struct profio_profile_options){.flags = PROFIO_KEEP_SAMPLES});
    struct profio_filter *first = library_filter(LIST("time", "..1")),
                         *second = library_filter(LIST("time", "1.."));
    struct profio_profile *before = ask(whole, (struct profio_query){.filter = first}),
                          *after = ask(whole, (struct profio_query){.filter = second});
    struct profio_diff *diff;
    cr_assert_eq(profio_diff_create(before, after, NULL, &diff, NULL), PROFIO_OK);
    const struct profio_diff_event *event = profio_diff_event(diff, 0);
    const char *rows = "";
    const struct profio_diff_row *row;
    for (size_t i = 0; (row = profio_diff_row(event, i)) != NULL; i++)
        rows = text("%s%s %s %s %d>%d; ", rows, row->function->name, row->presence, row->verdict,
                    (int)row->costs[0].self_samples, (int)row->costs[1].self_samples);
    expect_text(rows, "early gone shrank 300>0; late new grew 0>200; ");
    expect_text(event->noise, "sampling");
    cr_expect_null(profio_diff_event(diff, 1));
    cr_expect_null(profio_diff_warning(diff, 0));
    profio_diff_free(diff);
    profio_profile_free(before);
    profio_profile_free(after);
    profio_profile_free(whole);
    profio_filter_free(first);
    profio_filter_free(second);
}

static const char *warning_codes(const struct profio_profile *profile)
{
    const char *codes = "";
    for (size_t i = 0; profio_profile_warning(profile, i); i++)
        codes = text("%s%s ", codes, profio_profile_warning(profile, i)->code);
    return codes;
}

Test(query, an_empty_result_says_so_and_misses_no_image)
{
    struct profio_profile *whole =
        library_fold(LIST(PERF "/two.data"), (struct profio_image_options){.sysroot = PERF "/root"},
                     (struct profio_profile_options){0});
    expect_contains(warning_codes(whole), "missing-image");
    struct profio_filter *filter = library_filter(LIST("pid", "99999"));
    struct profio_profile *part = ask(whole, (struct profio_query){.filter = filter}),
                          *same = ask(whole, (struct profio_query){0});
    expect_text(warning_codes(part), "all-filtered ");
    expect_text(warning_codes(same), warning_codes(whole));
    profio_profile_free(same);
    profio_profile_free(part);
    profio_profile_free(whole);
    profio_filter_free(filter);
}

Test(query, an_automatic_interval_suits_the_chosen_time)
{
    const char *path = CONTAINER "/bperf.pfc";
    struct profio_profile *whole = library_fold(
        LIST(path), in_root, (struct profio_profile_options){.flags = RECORDS, .interval = "auto"});
    struct profio_filter *filter = library_filter(LIST("time", "1..3"));
    struct profio_profile *part = ask(whole, (struct profio_query){.filter = filter});
    struct sink sink = library_sink("json");
    expect_events(sink, profio_write_counters(sink.writer, part, PROFIO_COUNTERS_BY_PLACE, NULL),
                  "counters --time 1..3 --interval 0.02", path);
    profio_profile_free(part);
    profio_profile_free(whole);
    profio_filter_free(filter);
}
