#include "tests/support/blob.h"
#include "tests/support/log_builder.h"
#include "tests/support/programs.h"

#define PROCESS CAPTURES "/process.pmclog"
#define TREE "--comm tree --mode user --image tree=" ROOT "/usr/local/bin/tree " PROCESS

static uint64_t sum_of(json_t *items, const char *key)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < json_array_size(items); i++)
        sum += number_at(json_array_get(items, i), key);
    return sum;
}

static json_t *annotated(const char *options)
{
    return at(document("profio annotate %s", options), "events.0.rows");
}

Test(annotate, the_loop_of_leaf_is_its_hot_line)
{
    need_library("libdw");
    json_t *leaf = only(annotated("-r " ROOT " --function leaf " PROCESS), "function", "leaf");
    expect_text(pick(where(at(leaf, "lines"), "hot", "true"), "line text self_samples"),
                "24 \tSPIN(units); 534");
    expect_contains(output("profio annotate -r " ROOT " --function leaf " PROCESS),
                    "  >  100.00%      534  ");
}

Test(annotate, lines_and_instructions_add_up_to_the_expected_self_samples)
{
    json_t *expected = table_file(CAPTURES "/system.flat.tsv"),
           *rows = annotated("--top 0 -r " ROOT " " CAPTURES "/system.pmclog");
    size_t checked = 0;
    for (size_t i = 0; i < json_array_size(expected); i++) {
        json_t *line = json_array_get(expected, i);
        json_t *row = json_array_get(
            where(where(rows, "image", field(line, 1)), "function", field(line, 2)), 0);
        if (!row)
            continue;
        cr_expect_eq(sum_of(at(row, "lines"), "self_samples"), number_in(line, 3));
        cr_expect_eq(sum_of(at(row, "instructions"), "self_samples"), number_in(line, 3));
        cr_expect_eq(number_at(row, "total_samples"), number_in(line, 4));
        checked++;
    }
    cr_expect_gt(checked, 15);
    expect_text(output("profio annotate --function leaf --format csv " TREE
                       " | sed 's/\"[^\"]*\"//g' | awk -F, '{ n += $15 } END { print n }'"),
                "534\n");
    cr_expect_eq(json_array_size(annotated("-r " ROOT " " PROCESS)), 5);
}

Test(annotate, a_call_has_the_samples_beneath_it_once_in_a_chain)
{
    need_library("capstone");
    json_t *rows = annotated("--function descend " TREE);
    json_t *calls = where(at(rows, "0.instructions"), "target_offset", "0");
    const char *total = pick(rows, "total_samples");
    expect_text(sorted(text("%s\n%s\n", pick(at(calls, "0"), "target_function total_samples"),
                            pick(at(calls, "1"), "target_function total_samples"))),
                text("descend %s\nleaf %s\n", total, total));
}

Test(annotate, cold_stretches_are_folded_unless_asked_not_to)
{
    need_library("capstone");
    const char *folded = output("profio annotate --function leaf " TREE),
               *whole = output("profio annotate --no-fold --function leaf " TREE);
    expect_contains(folded, " instructions with no samples\n");
    expect_lacks(folded, "pushq %rbp");
    expect_contains(whole, "pushq %rbp");
    expect_contains(folded, "jne 0x201220 <leaf+0x20>\n");
    expect_lacks(whole, "with no samples");
    expect_text(output("COLUMNS=60 profio annotate " TREE " | awk 'length > 60'"), "");
}

static const char *hot_text(const char *options)
{
    return pick(
        where(at(annotated(text("--function leaf %s " TREE, options)), "0.lines"), "hot", "true"),
        "line text");
}

Test(annotate, moved_sources_are_found_and_missing_ones_leave_the_numbers)
{
    need_library("libdw");
    output("cd \"$T\"; mkdir -p empty new/src short; seq 30 >new/tree.c; seq 100 130 | sed "
           "'s/$/\r/' >new/src/tree.c; seq 3 >short/tree.c");
    expect_text(hot_text("--source-dir \"$T/empty\" --source-dir \"$T/new\""), "24 123");
    expect_text(hot_text("--source-map /usr/local/src/=\"$T/new\""), "24 24");
    expect_text(hot_text("--source-map /usr/loc=\"$T/new\" -r \"$T/empty\""), "24 -");
    expect_text(hot_text("--source-dir \"$T/short\""), "24 -");
    expect_contains(shell("profio annotate --source-dir \"$T/short\" " TREE).err,
                    "short/tree.c has 3 lines, so it is not the /usr/local/src/tree.c");
    struct result result = shell("profio annotate --strict -r \"$T/empty\" --function leaf " TREE);
    expect_text(result.err, "profio: warning: missing the source /usr/local/src/tree.c in the "
                            "sysroot; give --source-dir DIR or --source-map OLD=NEW\n");
    expect_contains(result.out, "tree.c:24\n");
    cr_expect(result.status == 0 && (strstr(result.out, "movl") || !has_library("capstone")));
}

Test(annotate, control_characters_in_a_source_stay_text)
{
    need_library("libdw");
    output("cd \"$T\"; seq 30 | sed 's/^/\033[2J/' >tree.c");
    expect_contains(output("profio annotate --function leaf --source-dir \"$T\" " TREE),
                    "\\x1b[2J24");
}

Test(annotate, a_name_with_no_samples_is_an_error_that_suggests_others)
{
    expect_failure(shell("profio annotate --function lea " TREE), 1,
                   "no function named 'lea' has samples; these do: leaf");
    expect_failure(shell("profio annotate --function folded " TREE), 1, "if it was inlined");
    expect_failure(shell("profio annotate " BPERF "/bmips3300-be-single-k2.bin"), 1,
                   "a trace times whole functions");
}

/* One sample at the start of each function. */
static json_t *annotate_all(const char *path, const char *options)
{
    struct log log = clock_log(10);
    for (const struct listed_symbol *symbol = symbols_of(path); symbol->name; symbol++)
        if (strchr("TtW", symbol->type) && symbol->size > 0)
            log_sample(&log, 1, USER_MODE, 0x10000000 + symbol->address);
    return annotated(
        text("--top 0 -e '%s@+10000000' %s '%s'", path, options, log_save(&log, "log")));
}

Test(annotate, a_cxx_function_is_named_with_or_without_its_parameters)
{
    need_program("g++");
    need_library("libiberty");
    output("g++ -O1 -g " PROGRAMS "/shapes.cc -o \"$T/shapes\"");
    const char *names[] = {"total", "'shapes::total<shapes::Circle>'",
                           "_ZN6shapes5totalINS_6CircleEEEiRKSt6vectorIT_SaIS3_EE"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        expect_text(
            pick(annotate_all(scratch("shapes"), text("--function %s", names[i])), "symbol"),
            names[2]);
}

/* Every instruction starts where llvm-objdump has one, and a branch leads where it says. */
static void check_disassembly(const char *target, const char *path)
{
    json_t *rows = annotate_all(path, "");
    const struct listed_instruction *listed = instructions_of(path);
    size_t branches = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *instructions = at(json_array_get(rows, i), "instructions"), *instruction;
        const struct listed_instruction *theirs = listed;
        while (theirs->text && theirs->address != number_at(instructions, "0.address"))
            theirs++;
        for (size_t j = 0; (instruction = json_array_get(instructions, j)) != NULL; j++, theirs++) {
            cr_assert(theirs->text && theirs->address == number_at(instruction, "address"),
                      "%s: %s", target, pick(instruction, "address text"));
            expect_lacks(pick(instruction, "text"), "unknown");
            if (strcmp(pick(instruction, "target"), "-") == 0)
                continue;
            uint64_t offset = number_at(instruction, "target_offset");
            expect_contains(text("%s %s", target, theirs->text),
                            text("<%s%s%s>", pick(instruction, "target_function"),
                                 offset ? "+" : "", offset ? hex(offset) : ""));
            branches++;
        }
    }
    cr_expect_geq(branches, 7, "%s: %zu", target, branches);
}

static const char *const targets[] = {X86_64,
                                      "i386-linux-gnu",
                                      "armv7-linux-gnueabihf",
                                      "thumbv7-linux-gnueabihf -mthumb",
                                      "aarch64-linux-gnu",
                                      "aarch64_be-linux-gnu",
                                      MIPS,
                                      "mips64el-linux-gnuabi64 -mno-abicalls",
                                      "powerpc-linux-gnu",
                                      "powerpc64le-linux-gnu"};

Test(annotate, each_machine_is_disassembled_as_llvm_does)
{
    need_library("capstone");
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        check_disassembly(targets[i], build_layers("program", targets[i], ""));
}

Test(annotate, branches_in_the_upper_half_keep_their_targets)
{
    need_library("capstone");
    check_disassembly("mips64", build_layers("kernel", "mips64-linux-gnuabi64",
                                             "-mno-abicalls -Wl,-Ttext=0xffffffff80100000"));
    check_disassembly("mips", build_layers("kernel", MIPS, "-mno-abicalls -Wl,-Ttext=0x80100000"));
    check_disassembly("aarch64",
                      build_layers("kernel", "aarch64-linux-gnu", "-Wl,-Ttext=0xffff800008000000"));
}

static const char *callees_in(json_t *rows, const char *function)
{
    json_t *instructions = at(only(rows, "function", function), "instructions"), *instruction;
    const char *callees = "";
    for (size_t i = 0; (instruction = json_array_get(instructions, i)) != NULL; i++)
        if (!strstr(text("-%s", function), pick(instruction, "target_function")))
            callees = text("%s %s", callees, pick(instruction, "target_function"));
    return callees;
}

Test(annotate, a_modules_calls_are_named_by_their_relocations)
{
    need_library("capstone");
    for (size_t i = 0; i <= COUNT_OF(targets); i++) {
        const char *target = i < COUNT_OF(targets)
                                 ? targets[i]
                                 : "powerpc64-linux-gnu"; /* ELFv1, which lld cannot link */
        const char *path = build_layers("demo.ko", target, "-c -DMODULE");
        json_t *places = records("profio symbolize -e '%s' report set_up outer", path);
        struct log log = clock_log(10);
        for (size_t j = 0; j < json_array_size(places); j++)
            log_sample(&log, 1, USER_MODE,
                       0x10000000 + number_at(json_array_get(places, j), "address"));
        json_t *rows =
            annotated(text("-e '%s' '%s'", text("%s@+10000000", path), log_save(&log, "log")));
        expect_text(text("%s%s%s", target, callees_in(rows, "report"), callees_in(rows, "outer")),
                    text("%s printk hidden", target));
    }
}

Test(annotate, another_machine_gets_its_source_lines_alone)
{
    need_library("libdw");
    const char *path = build_layers("program", "riscv64-linux-gnu", "-mno-relax");
    json_t *row = only(annotate_all(path, "--function outer"), "function", "outer");
    expect_contains(pick(row, "no_disassembly"), has_library("capstone")
                                                     ? "no disassembler for its machine"
                                                     : "without Capstone");
    cr_expect_eq(sum_of(at(row, "lines"), "self_samples"), 1);
    expect_contains(output("profio annotate --function outer -e '%s@+10000000' \"$T/log\"", path),
                    "layers.c:24      middle(); /* line 24 */\n");
}

Test(annotate, a_section_that_lies_inside_a_function_does_no_harm)
{
    output("cd \"$T\"; echo a >part; objcopy --add-section .over=part --set-section-flags "
           ".over=alloc,code --change-section-address .over=0x201210 \"$OLDPWD/" ROOT
           "/usr/local/bin/tree\" tree");
    json_t *rows = annotated("--function leaf --image \"tree=$T/tree\" " PROCESS);
    cr_expect_eq(sum_of(at(rows, "0.instructions"), "self_samples"), 534);
}

Test(annotate, a_file_with_no_lines_says_so_and_shows_instructions)
{
    need_library("capstone");
    output("objcopy --strip-debug " ROOT "/usr/local/bin/tree \"$T/tree\"");
    json_t *result = document("profio annotate --function leaf --comm tree --mode user --image "
                              "\"tree=$T/tree\" " PROCESS);
    expect_text(warnings_of(result), "no-lines");
    expect_text(pick(at(result, "events.0.rows.0.lines"), "file self_samples"), "- 534");
    expect_text(pick(where(at(result, "events.0.rows.0.instructions"), "self_samples", "534"),
                     "address text"),
                "0x201220 movl -4(%rbp), %ecx");
}
