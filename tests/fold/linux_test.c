/* Which file names an address of a Linux capture. */
#include <inttypes.h>
#include <sys/stat.h>

#include "tests/support/perf_builder.h"
#include "tests/support/programs.h"

#define THREADS PERF "/root/usr/local/bin/threads"
#define ID_A "aa00000000000000000000000000000000000001"
#define TEXT 0xffffffff81000000
#define SLIDE 0x1200000
#define MODULES 0xffffffffc0000000

static json_t *report_of(const struct recording *recording, const char *options)
{
    return document("profio report --format json --no-lines --no-demangle %s %s", options,
                    recording_save(recording));
}

static const char *build_id_of(const char *path)
{
    need_program("llvm-readelf");
    return output("llvm-readelf -n %s | awk '/Build ID/ { printf \"%%s\", $3 }'", path);
}

/* Copies the program to $T/name, and starts a recording on this host that has the copy's inode. */
static struct recording *recording_of_copy(const char *name)
{
    struct stat file;
    output("cp " THREADS " $T/%s", name);
    stat(scratch(name), &file);
    struct recording *recording = recording_new();
    recording_claim_this_host(recording);
    recording->inode = file.st_ino;
    return recording;
}

/* Its code is one page, whose offset and address are 0x1000. */
static void hit_main(struct recording *recording, uint64_t start, const char *path)
{
    record_map(recording, IN_USER, start, 0x1000, 0x1000, path);
    record_hit(recording, IN_USER, start - 0x1000 + address_of(THREADS, "main"));
}

Test(linux_images, a_host_file_needs_the_build_id_or_the_host_and_release)
{
    output("cp " THREADS " $T/program");
    for (unsigned has = 0; has < 12; has++) {
        struct recording *recording = recording_new();
        recording_claim_this_host(recording);
        recording->host = has & 1 ? recording->host : "elsewhere";
        recording->release = has & 2 ? recording->release : "0.1";
        if (has >= 4)
            record_build_id(recording, IN_USER, scratch("program"),
                            has < 8 ? build_id_of(THREADS) : ID_A);
        hit_main(recording, 0x555000, scratch("program"));
        expect_text(own_rows(report_of(recording, "")), has >= 3 && has < 8 ? "main 1\n" : "- 1\n");
        expect_text(own_rows(report_of(recording, "-r tests")), "- 1\n");
        expect_text(own_rows(report_of(recording, "-r /")), has < 8 ? "main 1\n" : "- 1\n");
    }
}

Test(linux_images, a_host_file_that_changed_or_shared_its_path_names_nothing)
{
    struct recording *recording = recording_of_copy("program");
    recording->inode++;
    hit_main(recording, 0x555000, scratch("program"));
    recording->inode--;
    hit_main(recording, 0x666000, scratch("program"));
    recording->generation = 1;
    hit_main(recording, 0x777000, scratch("program"));
    recording->generation = 2;
    record_map(recording, IN_USER, 0x888000, 0x1000, 0x1000, scratch("program"));
    json_t *report = report_of(recording, "");
    expect_text(own_rows(report), "- 1\n- 1\nmain 1\n");
    expect_contains(pick(at(report, "warnings"), "message"), "had another inode");
    expect_contains(pick(at(report, "warnings"), "message"), "program (deleted)");
}

Test(linux_images, each_capture_judges_a_host_file_for_itself)
{
    output("cp " THREADS " $T/program");
    struct recording *recording = recording_new();
    recording_claim_this_host(recording);
    hit_main(recording, 0x555000, scratch("program"));
    hit_main(recording, 0x666000, "/opt/gone");
    output("cp %s $T/old && touch -t 200101010000 $T/old", recording_save(recording));
    record_comm(recording, "second", false);
    output("cp %s $T/new", recording_save(recording));
    record_comm(recording, "third", false);
    recording_save(recording);
    static const char *const orders[] = {"$T/old $T/new $T/capture", "$T/capture $T/new $T/old"};
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        json_t *report = document("profio report --format json %s", orders[i]);
        expect_text(own_rows(report), "- 1\n- 3\nmain 2\n");
        expect_contains(pick(only(at(report, "warnings"), "code", "mismatched-image"), "message"),
                        "was changed after it ran");
    }
}

Test(linux_images, the_build_id_of_a_file_that_was_replaced_during_the_recording_is_not_trusted)
{
    output("cp " THREADS " $T/program");
    struct recording *recording = recording_new();
    recording_claim_this_host(recording);
    record_build_id(recording, IN_USER, scratch("program"), build_id_of(THREADS));
    recording->inode = 1;
    hit_main(recording, 0x555000, scratch("program"));
    recording->time += 3600000000000;
    record_comm(recording, "later", false);
    expect_contains(pick(at(report_of(recording, ""), "warnings"), "message"),
                    "was replaced during the recording");
    /* The same build, installed anew after it. */
    expect_text(
        own_rows(document(
            "touch -t 200101010000 $T/capture; profio report --strict --format json $T/capture")),
        "main 1\n");
}

Test(linux_images, trusting_the_images_overrides_a_files_time_but_never_its_build_id)
{
    output("cp " THREADS " $T/program");
    struct recording *recording = recording_new();
    recording_claim_this_host(recording);
    hit_main(recording, 0x555000, scratch("program"));
    output("touch -t 200101010000 %s", recording_save(recording));
    expect_text(own_rows(document("profio report $T/capture")), "- 1\n");
    expect_text(own_rows(document("profio report --trust-images $T/capture")), "main 1\n");
    record_build_id(recording, IN_USER, scratch("program"), ID_A);
    expect_text(own_rows(report_of(recording, "--trust-images")), "- 1\n");
}

Test(linux_images, an_image_of_perf_inject_is_written_after_the_recording)
{
    struct recording *recording = recording_of_copy("jitted-7-1.so");
    recording->generation = 1;
    hit_main(recording, 0x555000, scratch("jitted-7-1.so"));
    recording->time += 3600000000000;
    record_comm(recording, "later", false);
    expect_text(own_rows(report_of(recording, "--strict")), "main 1\n");
}

/* The program seems to be younger than its mapping only if the file's time is the recording's. */
Test(linux_images, a_rewritten_captures_time_does_not_refuse_a_file_with_its_build_id)
{
    struct recording *recording = recording_of_copy("program");
    record_build_id(recording, IN_USER, scratch("program"), build_id_of(THREADS));
    hit_main(recording, 0x555000, scratch("program"));
    recording->time += 3600000000000;
    record_comm(recording, "later", false);
    expect_text(own_rows(report_of(recording, "")), "- 1\n");
    recording->command = (const char *[]){"perf", "inject", "-b", NULL};
    expect_text(own_rows(report_of(recording, "--strict")), "main 1\n");
}

Test(linux_images, a_library_that_ran_from_inside_an_archive_needs_its_address)
{
    const char *library = build_source("l.so", X86_64, "-O1 -shared -fPIC",
                                       "#define F(name) void name(void) { __asm__(\".fill 4096, "
                                       "1, 0x90\"); }\nF(first) F(second) F(third) F(fourth)");
    static const char *const holders[] = {"/base.apk", "/bundle.bin"};
    for (size_t i = 0; i < COUNT_OF(holders); i++) {
        struct recording *recording = recording_new();
        record_load(recording, library, holders[i], 0x7000000, 0x1000);
        record_hit(recording, IN_USER, 0x7000000 + address_of(library, "second") + 64);
        json_t *report = report_of(recording, text("--image %s=%s", holders[i], library));
        expect_text(own_rows(report), "- 1\n");
        expect_text(warnings_of(report), "unplaced-image");
        expect_text(
            own_rows(report_of(recording, text("--image %s=%s@7000000", holders[i], library))),
            "second 1\n");
    }
}

Test(linux_images, a_forked_childs_generated_code_is_its_own)
{
    output("mkdir $T/tmp; printf '1000 10 shared\n1010 10 parents\n' >$T/tmp/perf-7.map; echo "
           "'1010 10 childs' >$T/tmp/perf-9.map");
    struct recording *recording = recording_new();
    record_map(recording, IN_USER, 0x1000, 0x1000, 0x1000, "//anon");
    record_hit(recording, IN_USER, 0x1010);
    recording->pid = recording->tid = 9;
    record_fork(recording, 7, 7);
    record_hit(recording, IN_USER, 0x1000);
    record_hit(recording, IN_USER, 0x1010);
    expect_text(own_rows(report_of(recording, "-r $T")), "childs 1\nparents 1\nshared 1\n");
}

Test(linux_images, a_build_id_finds_the_file_in_a_cache_or_under_another_name)
{
    const char *id = build_id_of(THREADS);
    struct recording *recording = recording_new();
    record_build_id(recording, IN_USER, "/opt/gone", id);
    hit_main(recording, 0x555000, "/opt/gone");
    expect_text(own_rows(report_of(recording, "")), "- 1\n");
    expect_text(own_rows(report_of(recording, "-e " THREADS)), "main 1\n");
    output("mkdir -p $T/.debug/.build-id/%.2s/%s && cp " THREADS " $T/.debug/.build-id/%.2s/%s/elf",
           id, id + 2, id, id + 2);
    expect_text(own_rows(report_of(recording, "")), "main 1\n");
    expect_text(own_rows(report_of(recording, "-r tests")), "- 1\n");
    expect_text(own_rows(report_of(recording, "-r tests --debug-dir $T/.debug")), "main 1\n");
    expect_text(own_rows(report_of(recording, "-r $T")), "main 1\n");
    /* A debug file has no offsets to go by. */
    output("rm -r $T/.debug/.build-id/%.2s/* && objcopy --only-keep-debug " THREADS
           " $T/.debug/.build-id/%.2s/%s.debug",
           id, id, id + 2);
    expect_text(own_rows(report_of(recording, "--debug-dir $T/.debug")), "main 1\n");
}

/* lld's code starts within the file's first page, and at an address within the second. */
Test(linux_images, a_mapping_goes_by_its_file_offset)
{
    const char *program = build_layers("layers", X86_64, "-fpic -shared");
    uint64_t offset =
        strtoull(output("llvm-readelf -l %s | awk '/LOAD.* E /{ print $2 }'", program), NULL, 16);
    uint64_t address =
        strtoull(output("llvm-readelf -l %s | awk '/LOAD.* E /{ print $3 }'", program), NULL, 16);
    cr_assert_neq(offset, address);
    uint64_t start = address_of(program, "start") - address + offset;
    struct recording *recording = recording_new();
    record_map(recording, IN_USER, 0x70000000, 0x2000, 0, "/layers");
    record_map(recording, IN_USER, 0x90000000, 0x10, start, "/layers");
    record_hit(recording, IN_USER, 0x70000000 + start);
    record_hit(recording, IN_USER, 0x90000000);
    record_hit(recording, IN_USER, 0x90000010);
    record_map(recording, IN_USER | 0x2000, 0x70000000, 0x2000, 0, "/data");
    record_hit(recording, IN_USER, 0x70000000 + start);
    expect_text(own_rows(report_of(recording, "-r $T")), "- 2\nstart 2\n");
}

Test(linux_images, each_sample_sees_the_mappings_and_names_of_its_moment)
{
    uint64_t main = 0x554000 + address_of(THREADS, "main");
    struct recording *recording = recording_new();
    /* One CPU's buffer lies first, and holds what came last. */
    recording->pid = recording->tid = 9;
    recording->time = 9000000;
    record_comm(recording, "other", true);
    record_sample(recording, IN_KERNEL, TEXT, WORDS(TO_KERNEL, TEXT, TO_USER, main));
    record_hit(recording, IN_USER, main);
    recording->time = 7000000;
    record_fork(recording, 7, 8);
    record_hit(recording, IN_USER, main);
    recording->time = 1000000;
    recording->pid = recording->tid = 7;
    record_comm(recording, "first", true);
    hit_main(recording, 0x555000, "/usr/local/bin/threads");
    recording->tid = 8;
    record_fork(recording, 7, 7);
    record_hit(recording, IN_USER, main);
    record_comm(recording, "helper", false);

    json_t *rows = at(report_of(recording, "-r " PERF "/root"), "events.0.rows");
    expect_text(pick(only(rows, "function", "main"), "self_samples total_samples"), "3 4");
    expect_text(pick(at(report_of(recording, "--by thread"), "events.0.rows"),
                     "pid tid comm thread_name self_samples"),
                "9 9 other other 2; 7 7 first first 1; 7 8 first first 1; 9 9 helper helper 1");
}

Test(linux_images, generated_code_is_named_unless_its_list_has_two_names)
{
    output("mkdir $T/tmp; printf '%%s\r\n' '1000 b a' '1010 20 JS:*old x.js:1' '0x1020 20 JS:*new "
           "x.js:2' '1010 8 JS:*old x.js:1' >$T/tmp/perf-7.map");
    struct recording *recording = recording_new();
    record_map(recording, IN_USER, 0x1000, 0x1000, 0x1000, "//anon");
    recording->pid = recording->tid = 9;
    record_fork(recording, 7, 7);
    static const uint64_t hits[] = {0x1000, 0x100b, 0x1010, 0x101f, 0x1020, 0x102f, 0x1030, 0x1800};
    for (size_t i = 0; i < COUNT_OF(hits); i++)
        record_hit(recording, IN_USER, hits[i]);
    const char *rows = "- 4\nJS:*new x.js:2 1\nJS:*old x.js:1 2\na 1\n";
    json_t *report = report_of(recording, "-r $T");
    expect_text(own_rows(report), rows);
    expect_text(pick(at(report, "warnings"), "code samples"), "overlapping-functions 2");
    expect_text(own_rows(document("mv $T/tmp/perf-7.map $T/list; profio report --format json "
                                  "--image perf-7.map=$T/list $T/capture")),
                rows);
}

static void record_ksymbol(struct recording *recording, uint64_t start, const char *name,
                           bool is_removed)
{
    size_t opened = record_open(recording, 17, 0);
    blob_add(&recording->data, start, 8);
    blob_add_words(&recording->data, 0x100, (uint32_t)is_removed << 16 | 1);
    record_text(recording, name);
    record_close(recording, opened);
}

static struct recording *kernel_recording(uint64_t text_address)
{
    struct recording *recording = recording_new();
    record_build_id(recording, IN_KERNEL, "/boot/vmlinux", ID_A);
    record_map(recording, IN_KERNEL, text_address, 0x10000, text_address, "[kernel.kallsyms]_text");
    record_map(recording, IN_KERNEL, MODULES, 0x2000, 0, "/lib/modules/6.1.0-board/snd-pcm.ko.xz");
    record_map(recording, IN_KERNEL, MODULES + 0x4000, 0x2000, 0, "[moved]");
    static const uint64_t hits[] = {TEXT + SLIDE + 0x110, MODULES + 0x10, MODULES + 0x4010,
                                    MODULES + 0x9010};
    for (size_t i = 0; i < COUNT_OF(hits); i++)
        record_hit(recording, IN_KERNEL, hits[i]);
    return recording;
}

static void write_kallsyms(const char *folder, uint64_t start)
{
    output("mkdir -p %s && printf '%%s\n' '%" PRIx64 " T _text' '%" PRIx64 " T schedule' '%" PRIx64
           " T _etext' "
           "'ffffffffc0000000 t pcm_open\t[snd_pcm]' 'ffffffffc0004000 t stale\t[other]' "
           "'ffffffffc0007000 t moved_work\t[moved]' 'ffffffffc0009000 t bpf_prog_stale\t[bpf]' "
           ">%s/kallsyms",
           folder, start, start + 0x100, start + 0x200, folder);
}

Test(linux_images, a_cached_kallsyms_of_another_boot_names_only_what_has_not_moved)
{
    struct recording *recording = kernel_recording(TEXT + SLIDE);
    expect_text(own_rows(report_of(recording, "")), "- 1\n- 1\n- 1\n- 1\n");
    write_kallsyms(text("$T/.debug/.build-id/aa/%s", &ID_A[2]), TEXT);
    const char *rows = "- 1\n- 1\npcm_open 1\nschedule 1\n";
    expect_text(own_rows(report_of(recording, "")), rows);
    write_kallsyms("$T/root/proc", TEXT + SLIDE);
    expect_text(own_rows(report_of(recording, "-r $T/root")), rows);
    write_kallsyms("$T/folder/kcore_dir", TEXT + SLIDE);
    expect_text(
        own_rows(document(
            "cp $T/capture $T/folder/data; profio report --format json -r tests $T/folder")),
        rows);
}

Test(linux_images, a_kernel_or_module_is_not_named_from_anothers_listing)
{
    struct recording *recording = kernel_recording(TEXT + SLIDE);
    record_build_id(recording, IN_KERNEL, "/lib/modules/6.1.0-board/snd-pcm.ko.xz", "bb01");
    write_kallsyms(text("$T/.debug/.build-id/aa/%s", &ID_A[2]), TEXT);
    expect_lacks(own_rows(report_of(recording, "")), "pcm_open");
    write_kallsyms(text("$T/.debug/.build-id/bb/01%036d", 0), TEXT);
    expect_contains(own_rows(report_of(recording, "")), "pcm_open");

    recording->build_ids.size = 0;
    write_kallsyms("$T/boot", TEXT);
    output("mv $T/boot/kallsyms $T/boot/System.map-6.1.0-board; mv %s $T/first",
           recording_save(recording));
    recording->release = "6.2.0-board";
    expect_contains(own_rows(report_of(recording, "-r $T $T/first")), "schedule 1\n");
}

Test(linux_images, a_vmlinux_is_moved_by_the_recorded_symbol_or_not_used)
{
    const char *kernel = build_layers("vmlinux-6.1.0-board", X86_64,
                                      "-mcmodel=kernel -Wl,--build-id=0x" ID_A
                                      ",--image-base=0xffffffff81000000,--defsym=_text=start");
    uint64_t start = address_of(kernel, "start");
    output("mkdir $T/boot && cp %s $T/boot", kernel);
    for (int is_hidden = 0; is_hidden < 2; is_hidden++) {
        struct recording *recording = recording_new();
        record_build_id(recording, IN_KERNEL, "[kernel.kallsyms]", ID_A);
        record_map(recording, IN_KERNEL, 0, UINT64_MAX, is_hidden ? 0 : start + SLIDE,
                   "[kernel.kallsyms]_text");
        record_hit(recording, IN_KERNEL, start + SLIDE);
        record_hit(recording, 4, start + SLIDE); /* in a guest */
        json_t *report = report_of(recording, "-r $T");
        expect_text(own_rows(report), is_hidden ? "- 1\n- 1\n" : "- 1\nstart 1\n");
        expect_text(warnings_of(report), is_hidden ? "unplaced-image" : "");
        expect_text(own_rows(report_of(recording, text("-k %s@+%x", kernel, SLIDE))),
                    "- 1\nstart 1\n");
    }
}

Test(linux_images, the_kernels_generated_functions_come_and_go)
{
    struct recording *recording = recording_new();
    record_ksymbol(recording, MODULES, "bpf_prog_first", false);
    record_hit(recording, IN_KERNEL, MODULES + 0xff);
    record_ksymbol(recording, MODULES, "bpf_prog_first", true);
    record_hit(recording, IN_KERNEL, MODULES + 0x10);
    record_ksymbol(recording, MODULES, "bpf_prog_second", false);
    record_hit(recording, IN_KERNEL, MODULES + 0x10);
    expect_text(own_rows(report_of(recording, "")), "- 1\nbpf_prog_first 1\nbpf_prog_second 1\n");
}
