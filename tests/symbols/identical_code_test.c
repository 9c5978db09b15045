/* Functions that the linker folded into one. */
#include "tests/support/perf_builder.h"
#include "tests/support/programs.h"

#define SOURCE                                                                                     \
    "volatile int g;\n#define NOINLINE __attribute__((noinline))\n"                                \
    "NOINLINE void audit(void) { g = g * 3 + 1; }\n"                                               \
    "NOINLINE void crunch(void) { g = g * 3 + 1; }\n"                                              \
    "NOINLINE void copy(void) { g = 7; }\n"                                                        \
    "void __libc_copy(void) __attribute__((alias(\"copy\")));\n"                                   \
    "void _start(void) { audit(); crunch(); copy(); g = 0; }\n"

/* Builds $T/SIDE/app, and saves $T/SIDE.data with 600 samples in `crunch` and 400 in `copy`. */
static const char *record_side(const char *side, const char *folding)
{
    output("mkdir $T/%s", side);
    const char *app =
        build_source(text("%s/app", side), X86_64,
                     text("-g -O1 -static -ffunction-sections -Wl,--icf=%s", folding), SOURCE);
    uint64_t crunch = address_of(app, "crunch"), copy = address_of(app, "copy"),
             caller = instruction_with(app, "_start", "call")[2].address;
    struct recording *recording = recording_new();
    record_load(recording, app, "/app", 0, 0);
    for (int i = 0; i < 1000; i++)
        record_sample(recording, IN_USER, i < 600 ? crunch : copy, WORDS(TO_USER, caller));
    output("mv %s $T/%s.data", recording_save(recording), side);
    return text("--no-repair -r $T/%s $T/%s.data", side, side);
}

Test(identical_code, a_row_lists_the_other_names_but_no_other_spelling_of_its_own)
{
    const char *input = record_side("folded", "all");
    json_t *rows = at(document("profio report %s", input), "events.0.rows");
    expect_text(pick(rows, "function self_samples"), "audit 600; copy 400; _start 0");
    expect_text(pick(at(rows, "0"), "other_names"), "[\"crunch\"]");
    cr_expect_null(json_object_get(at(rows, "1"), "other_names"));
    expect_text(pick(at(document("profio callsites --function crunch %s", input), "events.0.rows"),
                     "callee callee_other_names samples"),
                "audit [\"crunch\"] 600");
}

Test(identical_code, every_output_marks_the_row)
{
    static const char *const commands[] = {"report",
                                           "report --format csv",
                                           "report --by address",
                                           "callgraph",
                                           "callsites",
                                           "annotate",
                                           "export --to folded",
                                           "export --to callgrind",
                                           "export --to html",
                                           "export --to speedscope",
                                           "export --to prometheus"};
    const char *input = record_side("folded", "all");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        cr_expect(strstr(output("profio %s %s", commands[i], input), "(or crunch)"), "%s",
                  commands[i]);
    expect_contains(output("profio symbolize -e $T/folded/app crunch+0"), "audit+0x0 (or crunch)");
}

Test(identical_code, a_diff_takes_them_as_one_on_both_sides)
{
    record_side("folded", "all");
    record_side("apart", "none");
    json_t *diff = document("profio diff --per run --fail-above 1 --before-sysroot $T/apart "
                            "-r $T/folded $T/apart.data $T/folded.data");
    expect_text(
        pick(only(at(diff, "events.0.rows"), "before_samples", "600"), "after_samples significant"),
        "600 false");
}

Test(identical_code, names_that_only_resemble_each_other_are_different_functions)
{
    static const struct {
        const char *first, *second;
        bool is_folded;
    } pairs[] = {{"_read_lock", "_write_lock", true},
                 {"__tcp_init", "__udp_init", true},
                 {"parse", "_parse_header", true},
                 {"get", "_budget", true},
                 {"malloc", "__libc_malloc", false},
                 {"strlen", "__GI_strlen", false},
                 {"__x64_sys_sync", "__ia32_sys_sync", false},
                 {"mutex_lock", "__pthread_mutex_lock", false}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        const char *answer = output("printf '401000 10 t %s\\n401000 10 t %s\\n' >$T/listing; "
                                    "profio symbolize -e $T/listing 401004",
                                    pairs[i].first, pairs[i].second);
        cr_expect_eq(strstr(answer, "(or ") != NULL, pairs[i].is_folded, "%s", answer);
    }
}

Test(identical_code, a_listing_without_sizes_shows_them_too)
{
    expect_contains(output("printf '401000 T _stext\\n401000 T audit\\n401000 T crunch\\n' "
                           ">$T/listing; profio symbolize -e $T/listing 401004"),
                    "audit+0x4 (or crunch) ");
}
