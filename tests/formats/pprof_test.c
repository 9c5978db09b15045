#include <inttypes.h>
#include <stdlib.h>

#include "tests/support/blob.h"

#define PPROF "tests/testdata/pprof"

static void add_varint(struct blob *blob, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        blob_add(blob, (value & 0x7f) | 0x80, 1);
    blob_add(blob, value, 1);
}

static uint64_t take_number(const char **notation)
{
    char *end;
    uint64_t number = strtoull(*notation, &end, 0);
    cr_assert(end != *notation, "expected a number at: %.40s", end);
    *notation = end;
    return number;
}

/* Puts the length ahead of the bytes from `start` on. */
static void insert_length(struct blob *blob, size_t start)
{
    uint8_t room[10];
    struct blob length = {room, 0, false};
    add_varint(&length, blob->size - start);
    cr_assert(blob->size + length.size <= BLOB_ROOM);
    memmove(blob->data + start + length.size, blob->data + start, blob->size - start);
    memcpy(blob->data + start, room, length.size);
    blob->size += length.size;
}

/* Writes a message. A field is FIELD:NUMBER, FIELD'TEXT' or FIELD{...}. A number alone is a varint
 * with no key, as in a packed list. */
static const char *saved(const char *notation)
{
    struct blob blob = blob_new(false);
    size_t starts[8] = {0}, depth = 0;
    while (*(notation += strspn(notation, " "))) {
        if (*notation == '}') {
            cr_assert_gt(depth, 0);
            insert_length(&blob, starts[--depth]);
            notation++;
            continue;
        }
        uint64_t number = take_number(&notation);
        char mark = *notation;
        bool has_bytes = mark == '{' || mark == '\'', is_key = has_bytes || mark == ':';
        add_varint(&blob, is_key ? number << 3 | (has_bytes ? 2 : 0) : number);
        notation += is_key;
        if (mark == '{') {
            cr_assert_lt(depth, COUNT_OF(starts));
            starts[depth++] = blob.size;
        } else if (has_bytes) {
            size_t length = strcspn(notation, "'");
            add_varint(&blob, length);
            blob_add_bytes(&blob, notation, length);
            notation += length + 1;
        }
    }
    return blob_save(&blob);
}

/* Strings 0 to 6, and the functions and locations 1 (leaf) and 2 (root). */
#define STRINGS "6'' 6'samples' 6'count' 6'cpu' 6'nanoseconds' 6'leaf' 6'root' "
#define CODE "5{1:1 2:5} 5{1:2 2:6} 4{1:1 4{1:1}} 4{1:2 4{1:2}} "
#define COUNTS "1{1:1 2:2} " STRINGS CODE
#define TIMES "1{1:1 2:2} 1{1:3 2:4} " STRINGS CODE

static json_t *report(const char *arguments)
{
    return document("profio report --format json %s", arguments);
}

static const char *folded(const char *arguments)
{
    return sorted(output("profio export --to folded %s", arguments));
}

static const char *events_of(const char *arguments)
{
    return pick(at(report(arguments), "events"), "name unit period weight ledger.read");
}

static bool has_intervals(json_t *event)
{
    return !json_is_null(at(event, "rows.0.self_ci95"));
}

static void expect_refused(const char *notation, const char *message)
{
    expect_failure(shell(CAPPED "profio report --from pprof %s", saved(notation)), 1, message);
}

static const char *many(const char *piece, size_t count)
{
    return repeated(piece, count * strlen(piece));
}

Test(pprof, totals_and_functions_are_those_of_go_tool_pprof)
{
    json_t *rows = table_file(PPROF "/top.tsv"), *event = NULL;
    cr_assert_gt(json_array_size(rows), 100);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const char *function = field(row, 3);
        if (strcmp(function, "(total)") == 0) {
            json_t *all =
                report(text("-r " PPROF "/root %s " PPROF "/%s",
                            strcmp(field(row, 2), "true") == 0 ? "" : "--inline", field(row, 0)));
            event = only(at(all, "events"), "name", field(row, 1));
            expect_text(pick(event, "weight"), field(row, 4));
        } else if (function[0] != '[') {
            expect_text(pick(only(at(event, "rows"), "function", function), "self total"),
                        text("%s %s", field(row, 4), field(row, 5)));
        }
    }
}

Test(pprof, a_cpu_profile_is_one_event_with_its_period_times_and_labels)
{
    json_t *all = report("--strict --by tags " PPROF "/go1.19/cpu.pb.gz");
    expect_text(
        pick(at(all, "events"), "name unit period ledger.read ledger.lost chains.unchecked"),
        "cpu ns 10000000 45 - 45");
    expect_text(pick(at(all, "captures"), "format start_time byte_order"),
                "pprof 2026-12-31T21:12:06Z -");
    cr_expect_eq(number_at(all, "captures.0.duration_ns") / 1000000, 609);
    expect_text(pick(at(all, "events.0.rows"), "tags self"),
                "job=heavy\ntenant=b 340000000; job=light\ntenant=a 110000000");
    expect_text(pick(at(report("--tag tenant=a " PPROF "/go1.19/cpu.pb.gz"), "events"), "weight"),
                "110000000");
}

Test(pprof, a_heap_has_the_samples_that_the_runtime_took)
{
    const char *versions[] = {"go1.19", "go1.26"};
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        json_t *taken = table_file(text(PPROF "/%s/heap-samples.tsv", versions[i]));
        const char *alloc = fact(taken, "alloc"), *in_use = fact(taken, "inuse");
        json_t *events = at(report(text(PPROF "/%s/heap.pb.gz", versions[i])), "events");
        expect_text(pick(events, "name unit period ledger.read"),
                    text("inuse_space bytes - %s; alloc_objects events - %s; "
                         "alloc_space bytes - %s; inuse_objects events - %s",
                         in_use, alloc, alloc, in_use));
        cr_expect(has_intervals(at(events, "0")));
    }
}

Test(pprof, scaled_values_and_a_census_are_not_taken_for_samples_even_after_an_export)
{
    const char *names[] = {"mutex", "block", "goroutine"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *path = text(PPROF "/go1.26/%s.pb.gz", names[i]);
        output("profio export --to pprof -o $T/again %s", path);
        json_t *event = at(report(path), "events.0"), *again = at(report("$T/again"), "events.0");
        cr_expect(!has_intervals(event) && !has_intervals(again), "%s", names[i]);
        expect_text(pick(again, "name weight"), pick(event, "name weight"));
    }
}

#define HEAP                                                                                       \
    "1{1:7 2:2} 1{1:8 2:9} 11{1:8 2:9} " STRINGS CODE "6'inuse_objects' 6'inuse_space' 6'bytes' "

/* At the rate 1000, three samples of 1000 bytes stand for 3000 / (1 - 1/e) = 4745.9 bytes. */
Test(pprof, heap_counts_are_unknown_unless_the_scaling_fits_every_sample)
{
    const char *fitting = HEAP "12:1000 2{1:1 2{4 4745} 3{1:9 3:1000}}";
    expect_text(events_of(saved(fitting)),
                "inuse_space bytes - 4745 3; inuse_objects events - 4 3");
    const char *others[] = {text("%s 2{1:1 2{4 4000} 3{1:9 3:1000}}", fitting),
                            text("%s 2{1:1 2{4 4745}}", fitting),
                            HEAP "12:1 2{1:1 2{4 4000} 3{1:9 3:1000}}"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        cr_expect(!has_intervals(at(report(saved(others[i])), "events.0")), "case %zu", i);
}

Test(pprof, sample_types_become_events)
{
    static const char *const cases[][2] = {
        {COUNTS "2{1:1 2:7} 2{1:2 2:0}", "samples samples - 7 7"},
        {TIMES "11{1:3 2:4} 12:10 2{1:1 2{3 30}}", "cpu ns 10 30 3"},
        {TIMES "11{1:3 2:4} 12:10 2{1:1 2{3 30}} 2{1:2 2{1 11}}", "cpu ns - 41 4"},
        /* A weight with no samples shows that the first column does not count them. */
        {TIMES "2{1:1 2{3 30}} 2{1:2 2{0 11}}", "cpu ns - 41 2"},
        {"1{1:3 2:4} 11{1:3 2:4} 12:10 " STRINGS CODE "2{1:1 2:30}", "cpu ns 10 30 3"},
        {"1{1:3 2:4} 11{1:3 2:4} 12:10 " STRINGS CODE "2{1:1 2:31}", "cpu ns - 31 1"},
        {"1{1:7 2:2} 1{1:8 2:2} " STRINGS CODE "6'cycles_sample' 6'cycles_event' 2{1:1 2{2 900}}",
         "cycles events - 900 2"},
        {"1{1:5 2:7} 1{1:6 2:8} " STRINGS CODE "6'joules' 6'a\"b' 2{1:1 2{2 9}}",
         "root units - 9 1; leaf joules - 2 1"},
        {"1{1:3 2:2} 1{1:5 2:2} 1{1:6 2:2} 14:5 " STRINGS CODE "2{1:1 2{2 9 0}}",
         "leaf events - 9 1; cpu events - 2 1; root events - 0 0"},
        {TIMES, "cpu ns - 0 0"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_text(events_of(saved(cases[i][0])), cases[i][1]);
}

Test(pprof, fields_come_in_any_order_packed_or_not_with_sparse_ids_and_unknown_fields)
{
    /* 809 and 813 are the keys of field 101 with 64 and 32 bits. */
    const char *path = saved("2{2:2 1:0xffffffffffffffff 9'x' 1{1 2}} 100'unknown' "
                             "809 1 2 3 4 5 6 7 8 813 1 2 3 4 " STRINGS
                             "4{4{1:70} 1:2 8:1} 4{1:1 4{1:9} 4{1:70}} 5{2:6 1:70} 5{1:9 2:3} "
                             "4{1:0xffffffffffffffff 4{1:8 3:4}} 5{1:8 3:5} 2{1{2} 2{5}} 2{2:1} "
                             "13{1 2} 13:1 1{2:2 1:1 3:1}");
    expect_text(folded(text("--strict --inline %s", path)),
                sorted("[unresolved] 1\nroot 5\nroot;root;cpu;leaf 2\n"));
    expect_text(folded(path), sorted("[unresolved] 1\nroot 5\nroot;root;leaf 2\n"));
}

Test(pprof, labels_give_the_task_and_the_rest_are_sorted_tags)
{
    const char *path = saved(
        COUNTS
        "6'pid' 6'tid' 6'comm' 6'thread_name' 6'12' 6'a=b' 6'x\ny=z' 6'bytes' "
        "2{1:1 2:3 3{1:7 2:11} 3{1:8 3:13} 3{1:3 3:0} 3{1:9 2:6} 3{1:10 2:5}} "
        "2{1:1 2:2 3{1:7 2:5} 3{1:6 3:-4 4:14} 3{1:12 2:13} 3{1:12 2:13} 3{1:5} 3{1:3 3:-1}}");
    expect_text(pick(at(report(text("--by thread --cpu 0 %s", path)), "events.0.rows"),
                     "pid tid comm thread_name self"),
                "12 13 root leaf 3");
    expect_text(pick(at(report(text("--by tags %s", path)), "events.0.rows"), "tags self"),
                "- 3; a_b=x_y=z\ncpu=-1\npid=leaf\nroot=-4 bytes 2");
}

static void expect_same_rows(const char *capture, const char *options, const char *keys)
{
    json_t *before = at(report(text("%s %s", options, capture)), "events"),
           *after = at(report(text("--strict %s $T/export", options)), "events");
    cr_assert_gt(json_array_size(before), 0);
    cr_expect_eq(json_array_size(after), json_array_size(before), "%s", capture);
    for (size_t i = 0; i < json_array_size(before); i++) {
        json_t *both[] = {json_array_get(before, i), NULL};
        both[1] = only(after, "name", pick(both[0], "name"));
        const char *texts[2];
        for (size_t side = 0; side < 2; side++) {
            json_t *rows = at(both[side], "rows");
            const char *lines =
                text("%s\n", pick(both[side], "weight ledger.read ledger.unresolved"));
            for (size_t row = 0; row < json_array_size(rows); row++)
                lines = text("%s%s\n", lines,
                             pick(json_array_get(rows, row),
                                  text("%s self_samples total_samples self total", keys)));
            texts[side] = sorted(lines);
        }
        expect_text(texts[1], texts[0]);
    }
}

Test(pprof, exports_read_back_with_equal_counts)
{
    const char *captures[] = {"-r " ROOT " " CAPTURES "/two-events-U.pmclog",
                              "-r " PERF "/root " PERF "/two.data",
                              "-r " PERF "/root " PERF "/group.data",
                              SB1250 "/vxworks-be-stream.bin", PPROF "/go1.26/heap.pb.gz"};
    for (size_t i = 0; i < COUNT_OF(captures); i++) {
        output("profio export --to pprof -o $T/export %s", captures[i]);
        expect_same_rows(captures[i], "", "function image");
    }
}

Test(pprof, exports_keep_inlined_calls_tasks_and_labels)
{
    const char *capture = "-r " PERF "/root " PERF "/threads.data";
    output("profio export --to pprof --inline --label board=7 -o $T/export %s", capture);
    expect_same_rows(capture, "--inline", "function image inlined");
    expect_same_rows(capture, "", "function image");
    expect_same_rows(capture, "--by thread", "pid tid comm thread_name");
    expect_text(pick(at(report("--by tags $T/export"), "events.0.rows"), "tags"), "board=7");
    capture = CAPTURES "/system.pmclog";
    output("profio export --to pprof -o $T/export %s", capture);
    expect_same_rows(capture, "--by cpu", "cpu");
}

Test(pprof, the_export_of_a_trace_reads_back_without_intervals)
{
    output("awk 'NR > 1 { printf \"%%s %%08x T %%s\\n\", substr($1, 3), $2, $3 }' " BPERF
           "/bmips3300-be-single-k2.symbols.tsv >$T/demux.nm");
    const char *capture = "-e $T/demux.nm " BPERF "/bmips3300-be-single-k2.bin";
    output("profio export --to pprof -o $T/export %s", capture);
    expect_same_rows(capture, "", "function");
    cr_expect(!has_intervals(only(at(report("$T/export"), "events"), "name", "calls")));
    expect_text(events_of(saved(TIMES "2{1:1 2{3 30}} 2{1:2 2{4 0}}")), "cpu ns - 30 7");
}

Test(pprof, raw_addresses_are_unresolved_in_their_image_until_it_is_given)
{
    const char *path = PPROF "/gperftools/pie.pb.gz";
    struct result bare = shell("profio report --format json %s", path);
    expect_contains(bare.err, "missing /opt/spin-pie, which would name 50 samples");
    expect_text(pick(at(parsed(bare.out), "events.0.rows.0"), "function image self_samples"),
                "- /opt/spin-pie 50");
    cr_expect_eq(json_array_size(at(document("profio info --format json %s", path), "images")), 2);
    const char *options[] = {"-e ", "--image spin-pie="};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        expect_contains(folded(text("%s" PPROF "/root/opt/spin-pie %s", options[i], path)),
                        ";main;heavy;spin 340000000\n");
    expect_contains(
        shell("profio report --image spin-pie=" PPROF "/root/opt/spin-no-pie %s", path).err,
        "another build");
}

/* By readelf, light starts at 0x6c9 in spin-pie and at 0x400556 in spin-no-pie, and heavy starts at
 * 0x6e6 and at 0x400573. */
#define PROGRAMS "1{1:1 2:2} " STRINGS "6'/opt/spin-pie' 6'/opt/spin-no-pie' "
#define BOTH_AT_ONE_ADDRESS                                                                        \
    PROGRAMS "3{1:1 2:0x400000 3:0x401000 5:7} 3{1:2 2:0x400000 3:0x401000 5:8} "                  \
             "4{1:1 2:1 3:0x4006c9} 4{1:2 2:2 3:0x400573} "

static const char *resolved(const char *notation)
{
    return folded(text("-r " PPROF "/root %s", saved(notation)));
}

Test(pprof, a_raw_address_is_named_only_from_its_own_mapping)
{
    expect_text(resolved(BOTH_AT_ONE_ADDRESS "2{1:1 2:1} 2{1:2 2:10} 2{1:1 2:100}"),
                "heavy 10\nlight 101\n");
    expect_text(resolved(BOTH_AT_ONE_ADDRESS "2{1{2 1} 2:1}"),
                "[unresolved in spin-pie];heavy 1\n");
    expect_text(resolved(BOTH_AT_ONE_ADDRESS "3{1:3 2:0x1000 3:0x2000 5:7} 4{1:3 2:3 3:0x400573} "
                                             "4{1:4 3:0x400573} 2{1{2 3 4} 2:1}"),
                "[unresolved];[unresolved in spin-pie];heavy 1\n");
}

Test(pprof, a_caller_is_looked_up_at_its_own_address)
{
    /* A return address would be moved back, out of heavy and into light. */
    expect_text(resolved(BOTH_AT_ONE_ADDRESS "2{1{2 2} 2:1}"), "heavy;heavy 1\n");
}

Test(pprof, a_mapping_says_whether_and_from_which_build_to_resolve)
{
    static const char *const cases[][3] = {{"", "4{1:1}", "heavy 1\n"},
                                           {"6:10", "", "heavy 1\n"},
                                           {"6:9", "", "[unresolved in spin-no-pie] 1\n"},
                                           {"7:1", "", "[unresolved in spin-no-pie] 1\n"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_text(
            resolved(text(PROGRAMS "6'0123abcd' 6'no/hex' 3{1:1 2:0x400000 3:0x401000 5:8 %s} "
                                   "5{1:1} 4{1:1 2:1 3:0x400573 %s} 2{1:1 2:1}",
                          cases[i][0], cases[i][1])),
            cases[i][2]);
    expect_text(folded(text("-e " PPROF "/root/opt/spin-no-pie %s",
                            saved(PROGRAMS "4{1:1 3:0x400573} 2{1:1 2:1}"))),
                "heavy 1\n");
}

/* Go writes the strings last. Only the paths of mappings that no sample uses can be spared. */
Test(pprof, every_cut_of_a_go_profile_is_refused_or_loses_nothing)
{
    output("gzip -dc " PPROF "/go1.19/mutex.pb.gz >$T/whole");
    struct bytes whole = read_file(scratch("whole"));
    for (size_t size = 1; size < whole.size; size++) {
        struct result result =
            shell("exec profio export --to folded --inline %s%s", size < 64 ? "--from pprof " : "",
                  write_file("cut", whole.data, size));
        if (result.status == 0)
            expect_text(result.out, "main.hold;sync.(*Mutex).Unlock 191313260\n");
        else
            expect_failure(result, 1, "cut: offset ");
    }
}

Test(pprof, whole_samples_ahead_of_a_cut_or_damage_count)
{
    const char *start = COUNTS "2{1{1 2} 2:3} ";
    size_t end = read_file(saved(start)).size;
    struct bytes whole = read_file(saved(text("%s 2{1{1 2} 2:4}", start)));
    for (size_t size = end + 1; size < whole.size; size++) {
        json_t *all = report(write_file("cut", whole.data, size));
        expect_text(warnings_of(all), "truncated");
        expect_contains(pick(at(all, "warnings"), "message"), text("offset %zu: ", end));
        expect_text(pick(at(all, "events"), "weight"), "3");
    }
    const char *endings[] = {"0 0", "15", "2:4"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        expect_text(warnings_of(report(saved(text("%s %s", start, endings[i])))), "damaged");
}

Test(pprof, bad_ids_and_values_are_refused)
{
    static const char *const cases[][2] = {
        {"2{1:3 2:1} " COUNTS, "offset 0: location 3 is missing"},
        {COUNTS "2{1:0 2:1}", "location 0 is missing"},
        {COUNTS "4{1:3 4{1:9}} 2{1:3 2:1}", "function 9 is missing"},
        {COUNTS "4{1:3 2:9} 2{1:3 2:1}", "mapping 9 is missing"},
        {COUNTS "5{1:3 2:7} 4{1:3 4{1:3}} 2{1:3 2:1}", "string 7 is missing"},
        {COUNTS "2{1:1 2:1 3{1:1 2:-1}}", "string 18446744073709551615 is missing"},
        {COUNTS "4{3:5}", "a location has no id"},
        {COUNTS COUNTS, "a second function has the id 1"},
        {"6'x' " COUNTS, "the first string is not empty"},
        {COUNTS "2{1:1 2{1 2}}", "too many values"},
        {TIMES "2{1:1 2:1}", "too few values"},
        {TIMES "2{1:1 2{-1 -10}}", "a negative value"},
        {COUNTS "2{2:1 10 5}", "a sample is malformed"},
        {COUNTS "2{2:1 3:1}", "a label is malformed"},
        {COUNTS "4{1:3 4:1} 2{1:3 2:1}", "a line is malformed"},
        {COUNTS "18 9", "cut in a field, ahead of the first sample"},
        {STRINGS, "found no sample type"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_refused(cases[i][0], cases[i][1]);
}

Test(pprof, limits_are_kept)
{
    expect_text(events_of(saved(text(COUNTS "2{1{%s} 2:1}", many("1 ", 16384)))),
                "samples samples - 1 1");
    expect_refused(text(COUNTS "2{1{%s} 2:1}", many("1 ", 16385)), "more frames than the limit");
    expect_refused(text(STRINGS "%s", many("1{1:3 2:4} ", 4097)), "more than 4096 events");
    expect_refused(text(COUNTS "4{1:3 %s} 2{1:3 2:1}", many("4{1:1} ", 1025)),
                   "more inlined calls than the limit");
    expect_refused(text(COUNTS "2{2:1 %s}", many("3{1:1 2:1} ", 1025)), "more labels than");
    expect_refused(text(COUNTS "6'%s' 2{2:1 3{1:1 2:7}}", many("x", 8193)),
                   "longer than the limit");
    expect_refused(COUNTS "2{1:1 2:0x7fffffffffffffff} 2{1:1 2:1}", "more than 2^63");
}

Test(pprof, a_small_file_cannot_stand_for_a_huge_profile)
{
    const char *message = "expand to more than the limit";
    expect_refused(text(STRINGS CODE "%s 2{1{%s} 2{%s}}", many("1{1:3 2:4} ", 4000),
                        many("1 ", 16000), many("1 ", 4000)),
                   message);
    expect_refused(text(COUNTS "6'%s' 5{1:3 2:7} 4{1:3 %s} 2{1:3 2:1}", many("x", 500000),
                        many("4{1:3} ", 1000)),
                   message);
    expect_refused(text(COUNTS "6'%s' %s", many("x", 8000), many("2{2:1 3{1:1 2:7}} ", 10000)),
                   message);
}

Test(pprof, other_files_are_not_claimed)
{
    const char *texts[] = {"\nmain;parse 42\n", "\n\nmain;a 1\n", "2\n2;b 1\n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        expect_text(
            pick(at(report(write_file("text", texts[i], strlen(texts[i]))), "captures"), "format"),
            "folded");
    const char *messages[] = {"1'name' 2:5 6''", "1{1:1} 6'x' 6''", STRINGS};
    for (size_t i = 0; i < COUNT_OF(messages); i++) {
        struct result result = shell("profio report %s", saved(messages[i]));
        expect_failure(result, 1, "unknown format");
    }
}

Test(pprof, a_legacy_profile_gets_advice)
{
    for (size_t i = 0; i < 4; i++) {
        struct blob blob = blob_new(i & 1);
        const uint64_t words[] = {0, 3, 0, 10000, 0, 5, 1, 0x400500, 0, 1, 0};
        for (size_t word = 0; word < COUNT_OF(words); word++)
            blob_add(&blob, words[word], i & 2 ? 8 : 4);
        expect_failure(shell("profio report %s", blob_save(&blob)), 1, "pprof -proto");
    }
    expect_failure(shell("echo 'heap profile: 1: 8 [1: 8] @ heapprofile' | profio report -"), 1,
                   "pprof -proto");
}
