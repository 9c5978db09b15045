/* What people pass on holds neither the recorded command line nor the host's name. */
#include "tests/support/library.h"
#include "tests/support/perf_builder.h"

static const char *capture_with_secrets(void)
{
    struct recording *recording = recording_new();
    recording->host = "decoy-host";
    recording->command = (const char *[]){"perf", "record", "./app", "--password=decoy-word", NULL};
    record_comm(recording, "app", true);
    record_sample(recording, IN_USER, 0x1000, WORDS(TO_USER, 0x1000, 0x2000));
    return recording_save(recording);
}

Test(privacy, no_report_or_export_has_them)
{
    static const char *const commands[] = {"report",          "callsites",       "callgraph",
                                           "timeline",        "counters",        "dump --symbolize",
                                           "diff $T/capture", "trend $T/capture"},
                             *const formats[] = {"text", "json", "csv"};
    const char *capture = capture_with_secrets();
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        for (size_t j = 0; j < COUNT_OF(formats); j++)
            expect_lacks(output("profio %s --format %s %s 2>&1", commands[i], formats[j], capture),
                         "decoy");
    for (const char *const *kind = library_exports(false); *kind; kind++)
        expect_lacks(output("profio export --to %s %s 2>&1", *kind, capture), "decoy");
    expect_lacks(output("profio diff --to html %s %s", capture, capture), "decoy");
    expect_lacks(output("profio export --to pprof %s | gzip -dc | tr -d '\\000'", capture),
                 "decoy");
}

Test(privacy, a_saved_profile_has_neither)
{
    need_program("python3");
    output("profio save -o $T/saved %s", capture_with_secrets());
    const char *unpacked =
        output("python3 -c 'import re, sys, zlib\n"
               "data = sys.stdin.buffer.read()\n"
               "for fact in re.finditer(rb\"size=\\d+\\0\\0\", data):\n"
               "    print(data, zlib.decompressobj().decompress(data[fact.end():]))' <$T/saved");
    expect_contains(unpacked, "app");
    expect_lacks(unpacked, "decoy");
}

Test(privacy, info_and_dump_have_them)
{
    const char *capture = capture_with_secrets(),
               *expected = "decoy-host perf record ./app --password=decoy-word";
    expect_text(pick(at(document("profio info %s", capture), "captures"), "host command"),
                expected);
    expect_text(pick(where(records("profio dump %s", capture), "type", "capture"), "host command"),
                expected);
}

Test(privacy, a_file_that_a_capture_maps_is_not_quoted)
{
    output("yes KEY=decoy | head >$T/.env");
    struct recording *recording = recording_new();
    record_map(recording, IN_USER, 0x1000, 0x1000, 0, "/.env");
    record_hit(recording, IN_USER, 0x1000);
    const char *report =
        output("profio info --format json -r $T %s 2>&1", recording_save(recording));
    expect_contains(report, "neither an ELF file nor a symbol listing");
    expect_lacks(report, "decoy");
    expect_failure(shell("profio symbolize -e $T/.env 0"), 1, "it starts with 'KEY=decoy'");
}
