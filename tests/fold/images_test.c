/* Load addresses. The function addresses are those that nm gives for the files in testdata. */
#include "tests/support/log_builder.h"

#define BIN ROOT "/usr/local/bin"
#define SEGMENTS SYMBOLS "/segments.elf" /* entry and hot at 0x1240, cold at 0x9280 */
#define AS_LINKER "-r " ROOT " --image ld-elf.so.1=" SEGMENTS

static const char *warnings_of(const char *options)
{
    return pick(at(document("profio report %s \"$T/log\"", options), "warnings"), "code");
}

Test(images, version_10_places_a_pie_and_its_linker)
{
    struct log log = clock_log(10);
    log_exec(&log, 1, 0x800600000, 0x1021000, "/usr/local/bin/mixer");
    log_sample(&log, 1, USER_MODE, 0x800601244, 0x1022830);
    expect_text(log_rows(&log, AS_LINKER " --no-repair", "function image address"),
                "hot /libexec/ld-elf.so.1 0x1240; main /usr/local/bin/mixer 0x1820");
}

Test(images, older_versions_place_the_linker_by_its_entry_and_never_guess_a_pie)
{
    for (unsigned major = 3; major <= 9; major += 6) {
        struct log log = clock_log(major);
        log_exec(&log, 1, 0x800601240, 0, "/usr/local/bin/mixer");
        log_sample(&log, 1, USER_MODE, 0x800609284, 0x1022830, 0x1830);
        expect_text(log_rows(&log, AS_LINKER, "function image"),
                    "cold /libexec/ld-elf.so.1; - /usr/local/bin/mixer");
        expect_text(warnings_of(AS_LINKER), "unplaced-image");
        expect_text(log_rows(&log, AS_LINKER " --no-repair --image mixer=" BIN "/mixer@0x1021000",
                             "function"),
                    "cold; main; -");
    }
}

Test(images, a_static_program_is_placed_by_its_own_entry)
{
    struct log log = clock_log(3);
    log_exec(&log, 1, 0x2011f0, 0, "/usr/local/bin/tree");
    log_sample(&log, 1, USER_MODE, 0x201204);
    log_exec(&log, 1, 0x40001240, 0, "/bin/static-pie");
    log_sample(&log, 1, USER_MODE, 0x40009284);
    expect_text(log_rows(&log, "-r " ROOT " --image static-pie=" SEGMENTS, "function"),
                "cold; leaf");
}

Test(images, a_32_bit_program_on_a_64_bit_kernel_has_its_own_linker)
{
    struct log log = clock_log(10);
    log_exec(&log, 1, 0x20400000, 0, "/usr/local/bin/tree32");
    log_sample(&log, 1, USER_MODE, 0x20401244);
    expect_text(log_rows(&log, AS_LINKER, "function image"), "- /libexec/ld-elf32.so.1");
    expect_text(log_rows(&log, "--image ld-elf.so.1=" SEGMENTS, "function image"), "- -");
}

Test(images, a_file_that_cannot_have_run_there_gives_no_names)
{
    struct log log = clock_log(3);
    log_exec(&log, 1, 0x201100, 0, "/usr/local/bin/tree");
    log_sample(&log, 1, USER_MODE, 0x201204);
    log_map(&log, 2, 0x100000, "/usr/local/bin/tree");
    log_sample(&log, 2, USER_MODE, 0x201204);
    expect_text(log_rows(&log, "-r " ROOT, "function self_samples"), "- 2");
    expect_text(warnings_of("-r " ROOT), "mismatched-image");
}

Test(images, each_executable_segment_may_have_its_own_record)
{
    struct log log = clock_log(10);
    for (int repeat = 0; repeat < 2; repeat++) {
        log_map(&log, 1, 0x700001000, "/lib/two-segments.so");
        log_map(&log, 1, 0x700009000, "/lib/two-segments.so");
        log_sample(&log, 1, USER_MODE, 0x700009284, 0x700001250);
    }
    log_unmap(&log, 1, 0x700000000, 0x700002000);
    log_sample(&log, 1, USER_MODE, 0x700009284, 0x700001250);
    expect_text(log_rows(&log, "--image two-segments.so=" SEGMENTS, "function total_samples"),
                "cold 3; hot 2; - 1");
}

Test(images, a_logged_page_size_is_used)
{
    struct log log = clock_log(10);
    log_map(&log, 1, 0x700000000, "/lib/a.so");
    log.data[log.record_start + 20] = 14;
    log_sample(&log, 1, USER_MODE, 0x700001244);
    expect_text(log_rows(&log, "--image a.so=" SEGMENTS, "function"), "hot");
}

Test(images, libraries_come_and_go_and_a_child_keeps_its_copy)
{
    struct log log = clock_log(10);
    log_map(&log, 1, 0x5001000, "/usr/local/lib/one.so");
    log_fork(&log, 1, 2);
    log_unmap(&log, 1, 0x5000000, 0x5003000);
    log_sample(&log, 1, USER_MODE, 0x50012a4);
    log_map(&log, 1, 0x5001000, "/usr/local/lib/two.so");
    for (int32_t pid = 1; pid <= 2; pid++)
        log_sample(&log, pid, USER_MODE, 0x50012a4);
    expect_text(log_rows(&log, "-r " ROOT " --pid 1", "function image"),
                "grind /usr/local/lib/two.so; - -");
    expect_text(log_rows(&log, "-r " ROOT " --pid 2", "function image"),
                "plugin_run /usr/local/lib/one.so");
    log_exec(&log, 2, 0, 0, "/usr/local/bin/tree");
    log_sample(&log, 2, USER_MODE, 0x50012a4);
    expect_text(log_rows(&log, "-r " ROOT " --comm tree", "function image"), "- -");
}

Test(images, the_interrupted_user_address_is_not_taken_for_a_return_address)
{
    struct log log = clock_log(10);
    log_map(&log, KERNEL, 0xffffffff81000000, "/boot/kernel/kernel");
    log_exec(&log, 1, 0, 0, "/usr/local/lib/libmix.so.1");
    /* mix_blend calls mix_inner at 0x1315, and ends at 0x1320, where that starts. */
    log_sample(&log, 1, KERNEL_MODE, 0xffffffff81000200, 0xffffffff81000200, 0x1320, 0x131a);
    expect_text(log_rows(&log, "-r " ROOT " -k " SYMBOLS "/System.map", "function self_samples"),
                "helper 1; mix_blend 0; mix_inner 0; timer_irq 0");
}

Test(images, a_32_bit_chain_leaves_the_kernel_at_the_first_address_outside_it)
{
    struct log log = {.major = 9, .big_endian = true, .address_bytes = 4, .cpu_type = CPU_GENERIC};
    log_start(&log);
    log_allocate(&log, 0xb00, 0x11300, 0x180, 1000, NULL);
    log_map(&log, KERNEL, 0x80100000, "kernel");
    log_exec(&log, 1, 0x401150, 0, "/usr/local/bin/tree32");
    log_sample(&log, 1, KERNEL_MODE, 0x80100010, 0x401174);
    expect_text(log_rows(&log, "-r " ROOT " -k " SYMBOLS "/mips32.elf", "function"), "f; leaf");
    expect_text(log_rows(&log, "-r " ROOT " -k " SYMBOLS "/mips64.elf", "function"), "f; leaf");
    expect_text(log_rows(&log, "", "image"), "kernel; /usr/local/bin/tree32");
}

Test(images, return_addresses_are_looked_up_inside_the_call)
{
    /* In Thumb code `a` ends at 0x8010; in the MIPS file `f` ends at 0x80100040. */
    const struct {
        const char *file;
        uint64_t return_address;
        const char *caller;
    } cases[] = {{"thumb.elf", 0x8011, "a"},
                 {"thumb.elf", 0x8015, "b"},
                 {"mips64.elf", 0xffffffff80100044, "f"},
                 {"mips64.elf", 0xffffffff80100045, "micro"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct log log = clock_log(10);
        log_sample(&log, 1, USER_MODE, 0x10, cases[i].return_address);
        expect_text(log_rows(&log, text("-e " SYMBOLS "/%s", cases[i].file), "function"),
                    text("-; %s", cases[i].caller));
    }
}

Test(images, a_powerpc_kernel_is_relocated)
{
    struct log log = {.major = 10, .big_endian = true, .address_bytes = 4, .cpu_type = 0x300};
    log_start(&log);
    log_map(&log, KERNEL, 0xc0100000, "/boot/kernel/kernel");
    log_sample(&log, 0, KERNEL_MODE, 0xc0100010);
    expect_text(log_rows(&log, "-k " SYMBOLS "/powerpc.elf", "function address"), "f 0x100000");
}

Test(images, version_1_resolves_an_attached_program_and_a_named_kernel)
{
    struct log log = {.major = 1, .address_bytes = 8, .cpu_type = CPU_K8};
    log_start(&log);
    log_allocate(&log, 0xff020201, 0xc7, 0, 0, NULL);
    log_open(&log, 6);
    log_word(&log, log.pmcid);
    log_word(&log, 9);
    log_path(&log, "/usr/local/bin/tree");
    log_close(&log);
    log_sample(&log, 9, USER_MODE, 0x201204);
    log_sample(&log, 9, KERNEL_MODE, 0xffffffff81000210);
    expect_text(log_rows(&log, "-r " ROOT " -k " SYMBOLS "/System.map", "function image"),
                "helper kernel; leaf /usr/local/bin/tree");
    expect_text(log_rows(&log, "", "function image"), "- /usr/local/bin/tree; - kernel");
}

static uint64_t mips_address(const char *function)
{
    return strtoull(output("mips-linux-gnu-nm \"$T/nest\" | grep ' T %s$'", function), NULL, 16);
}

/* The address behind the delay slot of the call to `callee`. */
static uint64_t mips_return_address(const char *callee)
{
    return strtoull(output("mips-linux-gnu-objdump -d \"$T/nest\" | grep 'jal.*<%s>'", callee),
                    NULL, 16) +
           8;
}

Test(images, a_big_endian_mips_log_resolves_against_a_cross_built_program)
{
    build_for_mips("nest", "-static -fno-pic -mno-abicalls");
    uint64_t start = mips_address("start"), inner = mips_address("inner"),
             spin = mips_address("spin");
    uint64_t from_outer = mips_return_address("inner"), from_finish = mips_return_address("spin");
    cr_assert_eq(from_finish, mips_address("after_finish"));
    const unsigned majors[] = {2, 3, 9, 10};
    for (size_t i = 0; i < COUNT_OF(majors); i++) {
        struct log log = {
            .major = majors[i], .big_endian = true, .address_bytes = 4, .cpu_type = CPU_MIPS_24K};
        log_start(&log);
        log_allocate(&log, log_pmcid(&log, 0, 0, 11, 0), 0x11300, 0x80, 65536, NULL);
        log_exec(&log, 40, majors[i] == 10 ? 0 : start, 0, "/nest");
        log_map(&log, 41, 0x400000, "/nest");
        for (int32_t pid = 40; pid <= 41; pid++)
            log_sample(&log, pid, USER_MODE, inner + 8, from_outer, mips_return_address("outer"));
        log_sample(&log, 40, USER_MODE, spin, from_finish, mips_return_address("finish"));
        expect_text(log_rows(&log, "--strict -r \"$T\"", "function self_samples total_samples"),
                    "inner 2 2; spin 1 1; start 0 3; outer 0 2; finish 0 1");
    }
}

Test(images, a_file_for_another_architecture_gives_no_names)
{
    struct log log = {.major = 3, .big_endian = true, .address_bytes = 4, .cpu_type = CPU_MIPS_24K};
    log_start(&log);
    log_map(&log, 1, 0x401000, "/usr/local/bin/tree32");
    log_sample(&log, 1, USER_MODE, 0x401174);
    log_sample(&log, 2, USER_MODE, 0x201204);
    expect_text(log_rows(&log, "-r " ROOT " -e " BIN "/tree", "function"), "-; -");
    expect_text(warnings_of("-r " ROOT " -e " BIN "/tree"),
                "mismatched-image; mismatched-image; unnamed-event");
    expect_failure(
        shell("profio report --strict -r " ROOT " \"$T/log\""), 3,
        "tree32 is for 32-bit little-endian x86, but the capture is from 32-bit big-endian mips");
}

Test(images, a_kernel_that_holds_no_sample_is_called_out)
{
    expect_failure(shell("profio report --strict --mode kernel -k " BIN "/tree " CAPTURES
                         "/attach-unclosed.pmclog"),
                   3,
                   "tree holds none of the sampled kernel addresses, such as 0xffffffff805213da");
}

Test(images, an_unmapped_32_bit_mips_kernel_serves_sign_extended_addresses)
{
    struct log log = {.major = 3, .big_endian = true, .address_bytes = 8, .cpu_type = CPU_OCTEON};
    log_start(&log);
    log_sample(&log, 0, KERNEL_MODE, 0xffffffff80100010);
    expect_text(log_rows(&log, "-k " SYMBOLS "/mips32.elf", "function"), "f");
    /* The linker leaves this one's headers in a segment at 0x400000. */
    build_for_mips("kernel", "-static -fno-pic -mno-abicalls -Wl,-Ttext=0x80100000");
    expect_text(log_rows(&log, "-k \"$T/kernel\"", "function"), "inner");
}

Test(images, a_static_mips64_program_is_not_taken_for_the_linker)
{
    struct log log = {.major = 3, .big_endian = true, .address_bytes = 8, .cpu_type = CPU_OCTEON};
    log_start(&log);
    log_exec(&log, 1, 0x120000100, 0, "/bin/static");
    log_sample(&log, 1, USER_MODE, 0x120000200);
    expect_text(log_rows(&log, "", "image"), "/bin/static");
}

Test(images, a_listing_serves_only_where_its_place_is_certain)
{
    output("printf '1200 T first\\n1300 T second\\n1400 T _etext\\n' >\"$T/map\"");
    struct log log = clock_log(9);
    log_exec(&log, 1, 0x800601240, 0, "/bin/pie");
    log_sample(&log, 1, USER_MODE, 0x1022304);
    log_map(&log, 2, 0x1022000, "/bin/pie");
    log_sample(&log, 2, USER_MODE, 0x1022304);
    expect_text(log_rows(&log, "--image \"pie=$T/map\"", "function self_samples"), "- 2");
    expect_contains(shell("profio report --image \"pie=$T/map\" \"$T/log\"").err,
                    "map@+SLIDE would name 2 samples");
    expect_text(log_rows(&log, "--image \"pie=$T/map@+1021000\"", "function self_samples"),
                "second 2");
    expect_failure(shell("profio report --image \"pie=$T/map@1021000\" \"$T/log\""), 1,
                   "give @+SLIDE");

    log = (struct log){.major = 10, .big_endian = true, .address_bytes = 4, .cpu_type = 0x300};
    log_start(&log);
    log_map(&log, KERNEL, 0x2000, "kernel");
    log_sample(&log, 0, KERNEL_MODE, 0x2304);
    expect_text(log_rows(&log, "-k \"$T/map\"", "function image"), "- kernel");
}

/* Old powerpc64 kernels size a record for a wide address and write a narrow one. */
static void pad_record(struct log *log)
{
    log_word(log, 0xa5a5a5a5);
    log_close(log);
}

Test(images, cut_addresses_that_two_images_share_get_no_name)
{
    struct log log = {.major = 9, .big_endian = true, .address_bytes = 4, .cpu_type = CPU_GENERIC};
    log_start(&log);
    log_map(&log, 1, 0x10001000, "/lib/two-segments.so");
    pad_record(&log);
    log_map(&log, 1, 0x10009000, "/usr/local/lib/one.so");
    pad_record(&log);
    const uint64_t pcs[] = {0x10001244, 0x100092a4, 0x100092d0};
    for (size_t i = 0; i < COUNT_OF(pcs); i++) {
        log_sample(&log, 1, USER_MODE, pcs[i]);
        pad_record(&log);
    }
    const char *options = "--by address -r " ROOT " --image two-segments.so=" SEGMENTS;
    expect_text(log_rows(&log, options, "function address"),
                "hot 0x1244; plugin_run 0x12d0; - 0x100092a4");
    expect_contains(warnings_of(options), "overlapping-images");
}
