/* Real recordings, against what perf itself read from them. */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "tests/support/blob.h"

static const char *const names[] = {"threads", "build", "node", "two",
                                    "group",   "zstd",  "pipe", "folder"};

static bool can_read(const char *name)
{
    return has_library("zstd") || (strcmp(name, "zstd") != 0 && strcmp(name, "folder") != 0);
}

/* The dump is in time order, so a thread's latest name is the one that it had. */
static void check_samples(const char *stem)
{
    json_t *dump = records("profio dump --strict --format json %s.data", stem),
           *threads = parsed("{}");
    uint64_t zero = number_at(dump, "0.time_zero_ns"), last = 0;
    FILE *file = fopen(scratch("samples"), "w");
    for (size_t i = 0; i < json_array_size(dump); i++) {
        json_t *record = json_array_get(dump, i);
        if (strcmp(pick(record, "type"), "name") == 0)
            json_object_set(threads, pick(record, "tid"), at(record, "name"));
        if (strcmp(pick(record, "type"), "sample") != 0)
            continue;
        cr_assert_geq(number_at(record, "time_ns"), last);
        last = number_at(record, "time_ns");
        fprintf(file, "%s %" PRIu64 " %s %s %s\n", pick(record, "event pid tid"), zero + last,
                pick(record, "weight"), json_string_value(at(record, "pcs.0")),
                pick(threads, pick(record, "tid")));
    }
    fclose(file);
    cr_assert_gt(last, 0);
    expect_text(output("sort $T/samples"),
                output("gzip -dc %s.samples.gz | tr '\t' ' ' | sort", stem));
}

static const char *image_of(json_t *row)
{
    const char *image = text_base_name(pick(row, "image"));
    return text_starts_with(image, "perf-") ? text("[JIT] tid %lu", strtoul(image + 5, NULL, 10))
                                            : image;
}

/* With `any_symbol`, sums the whole image. */
static void sum_rows(json_t *report, json_t *wanted, bool any_symbol, double *self, double *total)
{
    json_t *rows = at(only(at(report, "events"), "name", field(wanted, 0)), "rows");
    *self = *total = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        if ((any_symbol || strcmp(pick(row, "symbol"), field(wanted, 2)) == 0) &&
            strcmp(image_of(row), field(wanted, 1)) == 0) {
            *self += (double)number_at(row, "self_samples");
            *total += 100 * json_number_value(at(row, "total_share"));
        }
    }
}

/* Functions of the workloads must agree by name. Elsewhere aliases differ, so images must. */
static void check_report(const char *stem, const char *options)
{
    json_t *report = document("profio report --format json --no-lines %s %s.data", options, stem);
    json_t *flat = table(output(
        "echo header; gzip -dc %s.flat.gz | awk -F '\t' -v OFS='\t' '"
        "$2 == \"spin\" || $2 == \"threads\" && $3 ~ /work|^main/ || $3 ~ /words\\.js/ "
        "{ key = $1 OFS $2 OFS $3; own[key] += $4; all[key] += $5; known[key] = $5 != \"-\" }"
        "$4 > 0 && $2 != \"[unknown]\" { own[$1 OFS $2 OFS \"*\"] += $4 }"
        "END { for (key in own) print key, own[key], known[key] ? all[key] : \"-\" }'",
        stem));
    size_t functions = 0;
    for (size_t i = 0; i < json_array_size(flat); i++) {
        json_t *row = json_array_get(flat, i);
        bool is_image = strcmp(field(row, 2), "*") == 0;
        double self, total;
        sum_rows(report, row, is_image, &self, &total);
        functions += !is_image;
        cr_expect_eq(self, (double)number_in(row, 3), "%s: %s %s has %.0f samples, not %s", stem,
                     field(row, 1), field(row, 2), self, field(row, 3));
        if (strcmp(field(row, 4), "-") != 0)
            cr_expect_leq(fabs(total - strtod(field(row, 4), NULL)), 0.03,
                          "%s: %s totals %.2f%%, not %s", stem, field(row, 2), total,
                          field(row, 4));
    }
    cr_expect_gt(functions, 0, "%s", stem);
}

Test(perf_recordings, samples_and_functions_are_perfs)
{
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!can_read(names[i]))
            continue;
        check_samples(text(PERF "/%s", names[i]));
        check_report(text(PERF "/%s", names[i]), "-r " PERF "/root");
    }
}

Test(perf_recordings, so_are_those_of_big_endian_and_32_bit_machines)
{
    static const char *const machines[][2] = {{"s390x", "big 8"}, {"armhf", "little 4"}};
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        const char *stem = text(PERF "/%s", machines[i][0]);
        check_samples(stem);
        check_report(stem, text("-e " PERF "/root/usr/local/bin/spin-%s", machines[i][0]));
        expect_text(pick(at(document("profio info --format json %s.data", stem), "captures.0"),
                         "byte_order address_bytes"),
                    machines[i][1]);
    }
}

static void need_recorder(void)
{
    if (shell("cd $T && perf record -e cpu-clock -g -o probe.data true").status != 0)
        skip("perf cannot record here");
}

static void record_here(const char *name)
{
    need_recorder();
    need_program("c++");
    output("cp -R " PERF "/root/usr/local/src $T && scripts/record-perf $T $T %s", name);
}

Test(perf_recordings, a_fresh_one_is_named_from_this_host_with_no_options)
{
    need_native_profio();
    record_here("threads pipe");
    const char *const fresh[] = {scratch("threads"), scratch("pipe")};
    for (size_t i = 0; i < COUNT_OF(fresh); i++) {
        check_samples(fresh[i]);
        check_report(fresh[i], "--strict");
        /* The same without perf's cache, from the running kernel. */
        const char *kernel = "--format csv --no-lines --mode kernel | awk -F , '$4 == "
                             "\"[kernel.kallsyms]\" && $3 != \"\" && $6 > 0 { print $6 }' | sort";
        expect_text(output("HOME=/nowhere profio report --strict %s.data %s", fresh[i], kernel),
                    output("gzip -dc %s.flat.gz | awk -F '\t' '$2 == \"[kernel.kallsyms]\" && $3 "
                           "!~ /^0x/ && $4 > 0 { print $4 }' | sort",
                           fresh[i]));
    }
}

/* The C library keeps no frame pointers, and whether its inner functions have names varies. */
Test(perf_recordings, the_readmes_program_gets_its_callers_through_the_c_library)
{
    need_native_profio();
    need_recorder();
    output("cd $T; cc -O2 -g -o sort_words $OLDPWD/examples/sort_words.c && "
           "HOME=$T perf record -F 500 --call-graph dwarf -o perf.data ./sort_words");
    const char *stacks = "cd $T; profio export --to folded | grep compare_words";
    expect_text(
        output("%s | sed -E 's/.*;main;(__GI___|__)?qsort.*;compare_words[; ].*/true/' | sort -u",
               stacks),
        "true\n");
}

Test(perf_recordings, a_rebuilt_program_comes_from_perfs_cache_or_names_nothing)
{
    record_here("threads pipe");
    output("cd $T && sed -i s/descend/wrong/ src/threads.cc && c++ -pthread -o bin/threads "
           "src/threads.cc");
    check_report(scratch("threads"), "--strict");
    struct result result = shell("profio report --top 0 $T/pipe.data");
    expect_contains(result.err, "bin/threads ");
    expect_lacks(result.out, "work::");
    cr_expect_eq(shell("profio report --strict $T/pipe.data").status, 3);
}

Test(perf_recordings, a_list_of_generated_code_that_is_older_than_the_code_names_nothing)
{
    need_recorder();
    static const char source[] =
        "#include <stdio.h>\n#include <string.h>\n#include <sys/mman.h>\n#include <unistd.h>\n"
        "int main(void) {\n"
        "    char *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), path[64];\n"
        "    snprintf(path, sizeof path, \"/tmp/perf-%d.map\", getpid());\n"
        "    fprintf(fopen(path, \"w\"), \"%lx 1000 generated\\n\", (long)code);\n"
        "    printf(\"%s\", path);\n"
        "    memcpy(code, \"\\xb9\\0\\0\\0\\x10\\xff\\xc9\\x75\\xfc\\xc3\", 10);\n"
        "    ((void (*)(void))code)();\n"
        "}\n";
    if (strcmp(output("uname -m"), "x86_64\n") != 0)
        skip("the generated code is for x86-64");
    const char *list = output("cd $T && cc %s -o jit && perf record -q -e cpu-clock -o t ./jit",
                              write_file("jit.c", source, sizeof source - 1));
    bool knows_birth = strcmp(output("stat -c %%W $T/t"), "0\n") != 0;
    const char *fresh = output("profio report $T/t");
    struct result stale = shell("touch -d yesterday %s; profio report $T/t; rm %s", list, list);
    expect_contains(fresh, "generated");
    if (!knows_birth)
        skip("the file system keeps no time of birth");
    expect_lacks(stale.out, "generated");
    expect_contains(stale.err, "an earlier process of that id wrote it");
}

Test(perf_recordings, another_hosts_capture_is_not_named_from_this_ones_files)
{
    json_t *info = document("profio info --format json " PERF "/pipe.data");
    expect_text(pick(at(info, "captures.0"), "format form host architecture"),
                "perf pipe board x86");
    cr_expect_eq(number_at(info, "events.0.ledger.attributed"), 0);
    cr_expect_eq(json_array_size(where(at(info, "images"), "status", "missing")),
                 json_array_size(at(info, "images")));
}

Test(perf_recordings, pipes_packed_files_and_a_folders_main_file_read_the_same)
{
    need_library("zstd");
    const char *report = "profio report --format csv -r " PERF "/root";
    expect_text(output("cat " PERF "/pipe.data | %s -", report),
                output("%s " PERF "/pipe.data", report));
    expect_text(output("gzip <" PERF "/two.data | %s -", report),
                output("%s " PERF "/two.data", report));
    expect_text(output("%s " PERF "/folder.data/data", report),
                output("%s " PERF "/folder.data/", report));
    expect_failure(shell("%s --strict - <" PERF "/folder.data/data", report), 3,
                   "give the whole folder");
    output("cp -R " PERF "/folder.data $T/copy");
    expect_failure(shell("%s -o $T/copy/data.1 $T/copy", report), 2, "input");
    expect_failure(shell("rm $T/copy/data.0 && %s --strict $T/copy", report), 3,
                   "some are missing");
}

Test(perf_recordings, a_function_has_one_row_whether_or_not_a_capture_has_its_build_id)
{
    json_t *report = document("profio report --format json --no-demangle -r " PERF "/root " PERF
                              "/threads.data " PERF "/pipe.data");
    cr_expect_eq(number_at(only(at(report, "events.0.rows"), "function", "_ZN4work4spinIlEEvT_"),
                           "self_samples"),
                 22 + 55);
}

Test(perf_recordings, a_cut_or_killed_one_yields_every_whole_sample)
{
    struct blob whole = blob_of_file(PERF "/threads.data", false);
    size_t start = (size_t)load_u64(whole.data + 40, false),
           end = start + (size_t)load_u64(whole.data + 48, false);
    uint64_t seed = 6;
    for (int trial = 0; trial < 24; trial++) {
        struct blob part = blob_of_file(PERF "/threads.data", false);
        part.size = trial < 2 ? end : start + draw(&seed, (uint32_t)(end - start));
        if (trial % 2)
            blob_set(&part, 48, 0, 8);
        uint64_t samples = 0;
        for (size_t offset = start, size;
             offset + 8 <= part.size &&
             offset + (size = load_u32(whole.data + offset + 4, false) >> 16) <= part.size;
             offset += size)
            samples += load_u32(whole.data + offset, false) == 9;
        json_t *info = document("profio counters --format json %s", blob_save(&part));
        expect_text(warnings_of(info), "truncated");
        info = document("profio info --format json $T/capture");
        expect_text(pick(at(info, "events.0"), "name ledger.read"),
                    text("cpu-clock %" PRIu64, samples));
    }
    expect_failure(shell("head -c 200 " PERF "/threads.data | profio report -"), 1,
                   "offset 200: the file ends before its list of events");
    expect_failure(shell("head -c 50 " PERF "/threads.data | profio report -"), 1,
                   "within its header");
    expect_failure(shell("head -c 15000 " PERF "/threads.data | profio dump --strict -"), 3,
                   "within the facts");
    expect_failure(shell("cat " PERF "/threads.data " PERF "/two.data | profio dump --strict -"), 3,
                   "another perf.data follows");
}

Test(perf_recordings, stat_files_are_readings)
{
    json_t *counters = document("profio counters --strict --format json " PERF "/stat.data");
    json_t *totals = table(
        output("awk -v OFS='\t' 'NR > 1 { last[$7 OFS $1] = $3 } END { print \"header\"; for (key "
               "in last) print key, last[key] }' " PERF "/stat.txt"));
    cr_assert_eq(json_array_size(totals), 4);
    for (size_t i = 0; i < 4; i++) {
        json_t *total = json_array_get(totals, i),
               *event = only(at(counters, "events"), "name", field(total, 0));
        expect_text(pick(only(at(event, "rows"), "cpu", field(total, 1)), "total"),
                    field(total, 2));
    }
    expect_text(pick(at(counters, "events"), "name unit sampled"),
                "task-clock ns false; page-faults events false");
    expect_text(pick(json_array_get(where(records("profio dump --format json " PERF "/stat.data"),
                                          "type", "reading"),
                                    0),
                     "time_ns duration_ns value"),
                "23392717 27786704 27787265");
}

/* The target's C library is not among the fixtures, so each stack ends there. */
Test(perf_recordings, stack_copies_are_unwound_as_far_as_the_images_are_there)
{
    json_t *report = document("profio report --format json -r " PERF "/root " PERF "/dwarf.data");
    expect_contains(pick(only(at(report, "warnings"), "code", "incomplete-chains"), "message"),
                    "end in a missing image");
    expect_contains(
        output("profio export --to folded --no-demangle -r " PERF "/root " PERF "/dwarf.data"),
        "\nmain;_ZN4work7descendEi;_ZN4work7descendEi;_ZN4work4spinIlEEvT_ ");
}

Test(perf_recordings, every_command_and_export_names_the_hottest_function)
{
    need_library("libiberty");
    static const char *const commands[] = {"report --by address",
                                           "callsites",
                                           "callgraph",
                                           "annotate",
                                           ("diff --top 0 " PERF "/threads.data"),
                                           "export --to folded",
                                           "export --to callgrind",
                                           "export --to speedscope",
                                           "export --to trace",
                                           "export --to ndjson",
                                           "export --to prometheus",
                                           "export --to grafana",
                                           "export --to html"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        expect_contains(output("profio %s -r " PERF "/root " PERF "/two.data", commands[i]),
                        "work::spin");
    output("profio export --to pprof -r " PERF "/root " PERF
           "/two.data | gzip -dc | grep -a work::spin");
    expect_contains(output("profio export --to gmon -o $T/gmon/ -r " PERF "/root " PERF
                           "/two.data; ls -R $T/gmon"),
                    "threads");
}
