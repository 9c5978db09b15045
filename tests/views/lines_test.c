/* Rows for lines and for inlined code. tree.c says how its time is divided. */
#include "tests/support/blob.h"
#include "tests/support/log_builder.h"
#include "tests/support/programs.h"

#define REPORT "profio report -r " ROOT " " CAPTURES "/process.pmclog"

static json_t *rows_of(const char *options)
{
    need_library("libdw");
    json_t *rows = at(document(REPORT " %s", options), "events.0.rows");
    uint64_t sum = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        sum += number_at(json_array_get(rows, i), "self_samples");
    cr_expect_eq(sum, 1679);
    return where(rows, "image", "/usr/local/bin/tree");
}

/* Of medium's 165 samples, 3 parts in 4 are in `folded`, and 75 more are in its call to leaf. */
Test(lines, inlined_code_gets_a_row_only_on_request)
{
    const char *keys = "self_samples total_samples line hot_line hot_samples inlined";
    expect_text(pick(only(rows_of(""), "function", "medium"), keys), "165 240 38 29 130 false");
    cr_expect_eq(json_array_size(where(rows_of(""), "function", "folded")), 0);
    expect_text(pick(only(rows_of("--inline"), "function", "medium"), keys),
                "35 240 38 40 35 false");
    expect_text(pick(only(rows_of("--inline"), "function", "folded"), keys),
                "130 130 27 29 130 true");
    expect_text(pick(only(rows_of("--no-lines"), "function", "medium"), "file line hot_line"),
                "- - -");
    expect_contains(output(REPORT " --inline"), "folded (inlined)");
}

Test(lines, a_call_counts_in_the_total_of_its_own_line)
{
    json_t *rows = rows_of("--by line");
    expect_text(pick(only(rows, "line", "24"), "file function self_samples"),
                "/usr/local/src/tree.c leaf 534");
    expect_text(pick(only(rows, "line", "42"), "self_samples total_samples"), "0 75");
    cr_expect_eq(json_array_size(where(rows, "line", "41")), 0);
    expect_text(
        pick(only(rows_of("--by line --inline"), "line", "41"), "self_samples total_samples"),
        "0 130");
    expect_text(pick(only(rows_of("--by address"), "address", "0x2012ff"), "line"), "42");
}

Test(lines, a_header_line_is_one_row_however_its_path_is_spelt)
{
    need_library("libdw");
    output("mkdir \"$T/a\" \"$T/b\"; cp " PROGRAMS
           "/layers.h \"$T\"; cd \"$T\"; for unit in a b; do "
           "printf '#include \"../layers.h\"\\nvoid %%s(void) { innermost(); }\\n' $unit "
           ">$unit/$unit.c; done;"
           "echo 'volatile unsigned sink;' >c.c; ${CC:-cc} -O1 -g -static -nostdlib -Wl,-e,a a/a.c "
           "b/b.c c.c -o program");
    struct log log = clock_log(10);
    log_sample(&log, 1, USER_MODE, instruction_with(scratch("program"), "a", "0x1111")->address);
    log_sample(&log, 1, USER_MODE, instruction_with(scratch("program"), "b", "0x1111")->address);
    expect_text(log_rows(&log, "--by line -e \"$T/program\"", "line function self_samples"),
                "8 - 2");
    expect_text(log_rows(&log, "--inline -e \"$T/program\"", "function self_samples total_samples"),
                "innermost 2 2; a 0 1; b 0 1");
}

Test(lines, an_image_without_them_is_warned_of_only_where_they_are_needed)
{
    output("objcopy --strip-debug " ROOT "/usr/local/bin/tree \"$T/tree\"");
    const char *report = "profio report --comm tree --mode user --image \"tree=$T/tree\" " CAPTURES
                         "/process.pmclog";
    expect_text(warnings_of(document("%s", report)), "");
    json_t *result = document("%s --by line", report);
    expect_contains(pick(only(at(result, "warnings"), "code", "no-lines"), "message"),
                    "the debug file of build f1600c94ad168fa7b2aeb1ca762895c0416b8014");
    expect_text(pick(at(result, "events.0.rows.0"), "file line function self_samples"),
                "- - leaf 534");
}

Test(lines, a_stripped_library_says_how_many_names_it_lacks)
{
    output("strip " ROOT "/usr/local/lib/libmix.so.1 -o \"$T/libmix\"");
    expect_contains(shell(REPORT " --image \"libmix.so.1=$T/libmix\"").err,
                    "libmix is stripped, and has no names for 157 samples");
}
