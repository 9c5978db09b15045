/* The exports by their own bytes. tests/consumers feeds them to the real programs. */
#include "tests/support/library.h"
#include "tests/support/toy.h"

#define PROCESS "-r " ROOT " " CAPTURES "/process.pmclog"
#define TWO_EVENTS "-r " ROOT " " CAPTURES "/two-events-U.pmclog"
#define FIXTURES "tests/testdata/container/version-1"

Test(exports, folded_stacks_go_from_the_root_and_hold_every_sample)
{
    const char *folded = output("profio export --to folded " PROCESS);
    expect_contains(folded, "\n_start;begin;main;heavy;leaf 336\n");
    expect_contains(folded, "\n[unresolved in libthr.so.3];blend_thread;mix_blend 71\n");
    expect_text(
        output("profio export --to folded " PROCESS " | awk '{ n += $NF } END { print n }'"),
        "1679\n");
    if (has_library("libdw"))
        expect_contains(output("profio export --to folded --inline " PROCESS),
                        ";main;medium;folded ");
}

Test(exports, an_awkward_name_stays_one_frame)
{
    const char *capture = awkward_capture();
    expect_text(output("profio export --to folded --samples %s", capture),
                "main;(7) x 6\nmain;<!-- 8\nmain;</script><b> 1\nmain;=1+1 7\nmain;a:b 2\n"
                "main;bad\\xff\\x1b[2J 5\nmain;say \"hi\\ 4\nmain;worker_12 3\n");
    expect_contains(output("profio export --to prometheus %s", capture),
                    "function=\"say \\\"hi\\\\\"");
    const char *page = output("profio export --to html %s", capture);
    expect_contains(page, "\\u003c/script>\\u003cb>");
    expect_lacks(page, "<b>");
    expect_lacks(page, "<!--");
}

Test(exports, a_format_of_one_event_says_which_it_took)
{
    struct result result = shell("profio export --to folded " TWO_EVENTS);
    expect_contains(result.err,
                    "here CLOCK.HARD; --event chooses among the others: PAGE_FAULT.ALL");
    result = shell("profio export --to folded --event PAGE_FAULT.ALL " TWO_EVENTS
                   " | awk '/touch_pages/ { n += $NF } END { print n }'");
    expect_text(result.out, "256\n");
    expect_lacks(result.err, "one event");
    expect_contains(shell("profio export --to grafana " FIXTURES "/bperf.pfc").err, "here time;");
}

Test(exports, ndjson_has_each_captures_rows_with_the_same_keys)
{
    json_t *lines =
        json_lines(output("profio export --to ndjson --label board=a --label board=b " PROCESS
                          " " CAPTURES "/system.pmclog " SB1250 "/vxworks-be-stream.bin"));
    for (size_t i = 0; i < json_array_size(lines); i++)
        cr_assert_eq(json_object_size(json_array_get(lines, i)),
                     json_object_size(json_array_get(lines, 0)));
    expect_text(pick(where(where(lines, "function", "leaf"), "image", "/usr/local/bin/tree"),
                     "capture self_samples labels.board"),
                CAPTURES "/process.pmclog 534 b; " CAPTURES "/system.pmclog 959 b");
    const char *keys = "function image address self total self_share";
    expect_text(pick(where(lines, "capture", CAPTURES "/process.pmclog"), keys),
                pick(at(document("profio report " PROCESS), "events.0.rows"), keys));
    expect_text(pick(json_lines(output("profio export --to ndjson --by process " CAPTURES
                                       "/attach-timed.pmclog")),
                     "pid comm self_samples"),
                "15 resident 21");
}

Test(exports, a_trace_has_each_sample_and_counters_that_add_up)
{
    static const char *const steps[] = {"", "--interval 0.5"};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        json_t *events =
            at(parsed(output("profio export --to trace %s " PROCESS, steps[i])), "traceEvents");
        json_t *counter = where(events, "name", "CLOCK.HARD samples");
        cr_expect_eq(sum_at(counter, "args.kernel") + sum_at(counter, "args.user"), 1679);
        cr_expect_eq(json_array_size(counter), i ? 6 : 103); /* 2.038 s, and a last one of 0 */
        cr_expect_eq(json_array_size(where(where(events, "ph", "i"), "name", "leaf")), 534);
    }
    json_t *events =
        at(parsed(output("profio export --to trace " CAPTURES "/counting.pmclog")), "traceEvents");
    cr_expect_eq(
        sum_at(where(where(events, "name", "CLOCK.HARD, mixer"), "pid", "25"), "args.value"), 316);
    expect_failure(shell("profio export --to trace " SB1250 "/vxworks-be-stream.bin"), 1,
                   "has no times");
}

Test(exports, prometheus_merges_namesakes_and_keeps_a_remainder)
{
    struct log log = clock_log(10);
    toy_samples(&log, 4, TOY(0), TOY(1));
    toy_samples(&log, 3, TOY(1));
    toy_samples(&log, 2, TOY(2));
    toy_samples(&log, 1, TOY(3));
    const char *options =
        text("%s %s", toy_kernel("k", (const char *[]){"init", "init", "a", "b", NULL}),
             log_save(&log, "log"));
    expect_text(
        output("profio export --to prometheus --top 1 --label board=x %s | grep ^profio_function | "
               "sed 's/,image=\"[^\"]*\"//'",
               options),
        "profio_function_self_samples{event=\"CLOCK.HARD\",function=\"init\",board=\"x\"} 7\n"
        "profio_function_self_samples{event=\"CLOCK.HARD\",function=\"[other]\",board=\"x\"} 3\n"
        "profio_function_self_weight{event=\"CLOCK.HARD\",function=\"init\",board=\"x\"} 7000\n"
        "profio_function_self_weight{event=\"CLOCK.HARD\",function=\"[other]\",board=\"x\"} 3000\n"
        "profio_function_self_ratio{event=\"CLOCK.HARD\",function=\"init\",board=\"x\"} 0.7\n"
        "profio_function_self_ratio{event=\"CLOCK.HARD\",function=\"[other]\",board=\"x\"} 0.3\n"
        "profio_function_inclusive_ratio{event=\"CLOCK.HARD\",function=\"init\",board=\"x\"} "
        "0.7\n");
    expect_text(output("profio export --to prometheus %s $T/log | grep -c "
                       "'^profio_function_self_samples.*\"\\\\\\\\xff'",
                       toy_kernel("odd", (const char *[]){"\xff", "\\xff", NULL})),
                "1\n");
    expect_failure(shell("profio export --to prometheus --label git.commit=1 %s", options), 2,
                   "letters, digits");
    expect_failure(shell("profio export --to prometheus --label event=1 %s", options), 2,
                   "one of that name");
}

Test(exports, gmon_is_one_image_or_a_folder_of_them)
{
    expect_contains(shell("profio export --to gmon -o $T/gmon.out " PROCESS).err,
                    "for /usr/local/bin/tree; give --only-image");
    output("profio export --to gmon --only-image mixer -o $T/mixer.out " PROCESS
           "; profio export --to gmon -o $T/all/ " PROCESS);
    output("cmp $T/gmon.out $T/all/CLOCK.HARD/tree.gmon && cmp $T/mixer.out "
           "$T/all/CLOCK.HARD/mixer.gmon");
    expect_contains(shell("profio export --to gmon --only-image one.so -o $T/one " PROCESS).err,
                    "will not show plugin_run");
    expect_failure(shell("profio export --to gmon -o $T/none/ " CAPTURES "/process.pmclog"), 1,
                   "no image has named samples");
    expect_failure(shell("profio export --to gmon --only-image spin.ko -r " ROOT " " CAPTURES
                         "/system.pmclog"),
                   1, "cannot place the sections");
}

Test(exports, names_from_a_capture_do_not_lead_out_of_the_folder)
{
    struct log log = clock_log(10);
    toy_samples(&log, 1, TOY(0));
    output("profio export --to gmon --event-name CLOCK.HARD=../out -o $T/all/ %s %s",
           toy_kernel("k", (const char *[]){"main", NULL}), log_save(&log, "log"));
    expect_text(output("ls $T/all"), "_._out\n");
    expect_text(output("profio export --to gmon --event-name CLOCK.HARD=a/b --event-name "
                       "PAGE_FAULT.ALL=a_b -o $T/two/ " TWO_EVENTS " && ls $T/two"),
                "a_b\na_b~001\n");
}

Test(exports, each_kind_takes_each_format_and_gives_the_same_bytes_twice)
{
    static const char *const captures[] = {TWO_EVENTS,
                                           FIXTURES "/xlr.pfc",
                                           FIXTURES "/sb1250-drain.pfc",
                                           "--image demux=" FIXTURES "/demux.nm " FIXTURES
                                           "/bperf.pfc",
                                           BPERF "/bmips3300-btrc.txt",
                                           "--pid 1 " PROCESS};
    const char *const *kinds = library_exports(true);
    for (size_t i = 0; kinds[i]; i++) {
        for (size_t j = 0; j < COUNT_OF(captures); j++) {
            struct result result =
                shell("profio export --to %s -o $T/out %s", kinds[i], captures[j]);
            bool may_refuse =
                j > 0 && (strcmp(kinds[i], "gmon") == 0 || strcmp(kinds[i], "trace") == 0);
            if (may_refuse && result.status == 1)
                cr_expect(strstr(result.err, "no times") || strstr(result.err, "for gprof"), "%s",
                          result.err);
            else
                cr_expect_eq(result.status, 0, "%s of %s: %s", kinds[i], captures[j], result.err);
            if (j == 0)
                output("profio export --to %s %s | cmp - $T/out", kinds[i], captures[j]);
        }
    }
}

Test(exports, the_page_loads_nothing_from_outside)
{
    const char *page = output("profio export --to html " PROCESS);
    expect_contains(page, "default-src 'none'");
    expect_lacks(page, "src=\"");
    expect_lacks(page, "url(");
    expect_lacks(page, "\nimport ");
    if (has_library("libdw"))
        expect_contains(page, "SPIN(units);");
    expect_lacks(output("profio export --to html --no-lines " PROCESS), "SPIN(units);");
}
