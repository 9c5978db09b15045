/* The rules that profio reads from tables or finds in code, against other readers of the tables. */
#include "symbols/files/open.h"
#include "symbols/locate/finder.h"
#include "symbols/names/load.h"
#include "symbols/unwind/epilogue.h"
#include "symbols/unwind/exidx.h"
#include "symbols/unwind/unwinder.h"
#include "tests/support/programs.h"

struct subject {
    struct finder finder;
    struct image *image;
    struct unwinder *unwinder;
};

static void open_subject(struct subject *subject, const char *path)
{
    static const char *no_folders[] = {NULL};
    if (shell("test -f %s", path).status != 0)
        skip(text("there is no %s", path));
    *subject = (struct subject){.finder.context = {.debug_dirs = no_folders}};
    cr_assert_eq(image_open(&subject->finder.context, path, true, &subject->image, NULL),
                 PROFIO_OK);
    cr_assert(image_load_symbols(subject->image));
    cr_assert_not_null(subject->unwinder = unwinder_open(subject->image));
}

static void close_subject(struct subject *subject)
{
    unwinder_close(subject->unwinder);
    finder_close(&subject->finder);
}

static bool rule_in_table(const struct subject *subject, uint64_t address, struct frame_rule *rule)
{
    struct cfi_entry entry;
    return cfi_tables_find(&subject->unwinder->tables, &subject->unwinder->code, address,
                           CFI_TABLE_COUNT, &entry) &&
           cfi_rule(&entry, address, rule);
}

/* Some thousands of lines of real code, with a .debug_frame. */
static const char *build_sample(const char *target, const char *flags)
{
    need_program(text("%s-gcc", target));
    output("%s-gcc -O2 -g -fno-asynchronous-unwind-tables -fno-unwind-tables %s -fPIC -shared "
           "shims/sb1250/client.c shims/sb1250/plan.c shims/common/command.c "
           "shims/common/container.c -o $T/sample.so",
           target, flags);
    return scratch("sample.so");
}

#ifndef WITHOUT_libdw

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <unistd.h>

/* Whether both have the register at the same distance from the CFA, or neither has it there. */
static bool is_saved_alike(Dwarf_Frame *frame, int number, const struct recipe *recipe)
{
    Dwarf_Op room[3], *steps;
    size_t count;
    cr_assert_eq(dwarf_frame_register(frame, number, room, &steps, &count), 0);
    bool is_saved = count > 0 && steps == room && steps[0].atom == DW_OP_call_frame_cfa &&
                    steps[count - 1].atom != DW_OP_stack_value;
    if (!recipe || recipe->kind != RECIPE_LOADED || recipe->base != BASE_CFA)
        return !is_saved;
    return is_saved && (int32_t)(count > 1 ? steps[1].number : 0) == recipe->offset;
}

static bool is_alike(Dwarf_Frame *frame, const struct frame_rule *rule,
                     const struct convention *convention)
{
    Dwarf_Op *cfa;
    size_t count;
    bool is_signal;
    int column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    cr_assert_eq(dwarf_frame_cfa(frame, &cfa, &count), 0);
    bool alike = count == 1 && cfa->atom == DW_OP_bregx
                     ? rule->cfa.kind == RECIPE_SUM &&
                           rule->cfa.base == dwarf_register(convention, cfa->number) &&
                           rule->cfa.offset == (int32_t)cfa->number2
                     : rule->cfa.kind == RECIPE_EXPRESSION;
    for (int i = 0; i < (int)convention->dwarf_registers.size; i++) {
        unsigned number = dwarf_register(convention, (uint64_t)i);
        if (convention->preserved >> number & 1)
            alike &= is_saved_alike(frame, i, rule_recipe(rule, number));
    }
    return alike && is_signal == !!(rule->flags & RULE_INTERRUPTED) &&
           is_saved_alike(frame, column, &rule->return_address);
}

static void compare_with_libdw(const char *path, bool is_debug_frame, unsigned stride)
{
    struct subject subject;
    open_subject(&subject, path);
    int fd = open(path, O_RDONLY);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    Dwarf *dwarf = is_debug_frame ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    Dwarf_CFI *table = is_debug_frame ? dwarf_getcfi(dwarf) : dwarf_getcfi_elf(elf);
    cr_assert_not_null(table);
    struct stretch code = section_of(path, ".text");
    size_t compared = 0;
    for (uint64_t address = code.start; address < code.start + code.size; address += stride) {
        Dwarf_Frame *frame;
        struct frame_rule rule;
        if (dwarf_cfi_addrframe(table, address, &frame) != 0)
            continue;
        cr_assert(rule_in_table(&subject, address, &rule) &&
                      is_alike(frame, &rule, subject.unwinder->code.convention),
                  "%s at %s", path, hex(address));
        compared++;
        free(frame);
    }
    cr_expect_gt(compared, 1000, "%s", path);
    if (is_debug_frame)
        dwarf_end(dwarf);
    else
        dwarf_cfi_end(table);
    elf_end(elf);
    close(fd);
    close_subject(&subject);
}

Test(unwind_tables, the_c_libraries_agree_with_libdw)
{
    static const char *const libraries[] = {
        "/lib/x86_64-linux-gnu/libc.so.6", "/usr/i686-linux-gnu/lib/libc.so.6",
        "/usr/aarch64-linux-gnu/lib/libc.so.6", "/usr/riscv64-linux-gnu/lib/libc.so.6",
        "/usr/powerpc64le-linux-gnu/lib/libc.so.6"};
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        compare_with_libdw(libraries[i], false, 28);
}

Test(unwind_tables, debug_frame_agrees_with_libdw)
{
    compare_with_libdw(build_sample("arm-linux-gnueabihf", ""), true, 2);
    compare_with_libdw(build_sample(X86_64, "-gdwarf64 -gz -fno-dwarf2-cfi-asm"), true, 1);
}

#endif

/* readelf prints a row for each change, with the CFA first and the return address last. */
Test(unwind_tables, mips_agrees_with_readelf)
{
    struct subject subject;
    const char *path = build_sample(MIPS, "");
    open_subject(&subject, path);
    json_t *rows = table(
        output("readelf -wF %s | awk 'BEGIN { print 0 } / (CIE|FDE)/ { on = /FDE/; end = "
               "substr($NF, 14) } "
               "on && $1 \"\" != end && $2 ~ /^r[0-9]+[+]/ { print \"0x\" $1 \"\\t\" $2 \" \" "
               "(NF > 2 ? $NF : \"u\") }'",
               path));
    cr_assert_gt(json_array_size(rows), 100);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        struct frame_rule rule;
        cr_assert(rule_in_table(&subject, number_in(row, 0), &rule), "%s", field(row, 0));
        expect_text(text("r%d%+d %s", rule.cfa.base, rule.cfa.offset,
                         rule.return_address.kind == RECIPE_LOADED
                             ? text("c%+d", rule.return_address.offset)
                             : "u"),
                    field(row, 1));
    }
    close_subject(&subject);
}

struct score {
    size_t agreed, contradicted;
};

static int64_t return_offset(const struct frame_rule *rule)
{
    const struct recipe *link = &rule->return_address;
    return link->offset - (link->base == BASE_CFA ? 0 : rule->cfa.offset);
}

/* Rules that start from different registers cannot be compared. */
static void score_rule(struct score *score, const struct frame_rule *rule,
                       const struct frame_rule *table)
{
    if (!rule || rule->cfa.kind != RECIPE_SUM || rule->cfa.base != table->cfa.base)
        return;
    bool agrees = rule->cfa.offset == table->cfa.offset &&
                  rule->return_address.kind == table->return_address.kind &&
                  return_offset(rule) == return_offset(table);
    *(agrees ? &score->agreed : &score->contradicted) += 1;
}

/* The compiler's table is the truth at each call. */
static void compare_code_with_table(const char *target, const char *flags)
{
    struct subject subject;
    open_subject(&subject, build_sample(target, flags));
    struct code *code = &subject.unwinder->code;
    struct score prologues = {0}, epilogues = {0}, exidx = {0};
    size_t calls = 0;
    for (size_t i = 0; i < subject.image->functions.spans.count; i++) {
        const struct function *function = &subject.image->functions.spans.items[i].function;
        struct step step = {.next = code_with_mode(code, function->address)};
        while (step.next < function->end) {
            code_read(code, step.next, &step);
            uint64_t call =
                unwinder_instruction(subject.unwinder, (struct code_place){step.next, false});
            struct frame_rule table, other;
            if (step.operation.flow != FLOW_CALL ||
                !rule_in_table(&subject, code_plain_address(code, call), &table) ||
                table.cfa.kind != RECIPE_SUM)
                continue;
            calls++;
            const struct frame_row *row = unwinder_row(subject.unwinder, call);
            score_rule(&prologues, row ? row->rule : NULL, &table);
            struct epilogue epilogue = epilogue_search(code, step.next, false, (struct extent){0});
            score_rule(&epilogues, epilogue.is_doubtful ? NULL : epilogue.rule, &table);
            if (exidx_rule(subject.image, code_plain_address(code, call), &other))
                score_rule(&exidx, &other, &table);
        }
    }
    cr_expect(calls > 100 && prologues.agreed * 10 >= calls * 9 && prologues.contradicted == 0,
              "%s: %zu calls, %zu and %zu", target, calls, prologues.agreed,
              prologues.contradicted);
    cr_expect(epilogues.agreed * 2 >= calls && epilogues.contradicted * 50 <= calls,
              "%s: %zu calls, %zu and %zu", target, calls, epilogues.agreed,
              epilogues.contradicted);
    cr_expect(!strstr(flags, "-funwind-tables") ||
                  (exidx.agreed * 10 >= calls * 9 && exidx.contradicted == 0),
              "%zu calls, %zu and %zu", calls, exidx.agreed, exidx.contradicted);
    close_subject(&subject);
}

Test(unwind_tables, x86_code_shows_what_its_table_says)
{
    compare_code_with_table(X86_64, "");
    compare_code_with_table("i686-linux-gnu", "");
}

Test(unwind_tables, arm_code_and_exidx_show_what_the_table_says)
{
    compare_code_with_table("arm-linux-gnueabihf", "-mthumb -funwind-tables");
    compare_code_with_table("arm-linux-gnueabihf", "-marm");
    compare_code_with_table("aarch64-linux-gnu", "");
}

Test(unwind_tables, mips_and_riscv_code_shows_what_its_table_says)
{
    compare_code_with_table(MIPS, "");
    compare_code_with_table("mips64el-linux-gnuabi64", "");
    compare_code_with_table("riscv64-linux-gnu", "");
}
