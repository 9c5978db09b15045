/* Samples calls.c on each machine, and compares its stacks with calls.txt. The samples come from
 * recorder.c, not from Linux. */
#include "tests/support/programs.h"

#define SAMPLES ((uint64_t)800)

#define TABLES "-O2 -g -fasynchronous-unwind-tables"
#define NO_TABLES "-O2 -fno-asynchronous-unwind-tables -fno-unwind-tables"
#define DEBUG_FRAME NO_TABLES " -g"
#define POINTERS "-O2 -fno-omit-frame-pointer"
#define NO_POINTERS "-O2 -fomit-frame-pointer"

struct machine {
    const char *target, *emulator, *flags;
};

/* qemu-user's signal frames for PowerPC are not Linux's, and recorder.c knows no i386 vdso. */
static const struct machine x86_64 = {X86_64, NULL, ""},
                            i386_ = {"i686-linux-gnu", NULL, "-DNO_SIGNALS -static"},
                            aarch64 = {"aarch64-linux-gnu", "qemu-aarch64", ""},
                            arm = {"arm-linux-gnueabihf", "qemu-arm", "-marm"},
                            thumb = {"arm-linux-gnueabihf", "qemu-arm", "-mthumb"},
                            mips_ = {MIPS, "qemu-mips", ""},
                            mips64el = {"mips64el-linux-gnuabi64", "qemu-mips64el", ""},
                            riscv = {"riscv64-linux-gnu", "qemu-riscv64", ""},
                            powerpc = {"powerpc64le-linux-gnu", "qemu-ppc64le", "-DNO_SIGNALS"};

/* Returns the options and the capture for profio. */
static const char *record(const struct machine *machine, const char *compiler, const char *flags,
                          const char *environment)
{
    const char *gcc = text("%s-gcc", machine->target);
    need_program(gcc);
    need_program(compiler);
    if (machine->emulator)
        need_program(machine->emulator);
    else if (strcmp(output("uname -sm"), "Linux x86_64\n") != 0)
        skip("it needs Linux on x86-64");
    output("%s %s %s -fPIE -c " PROGRAMS "/calls.c -o $T/calls.o",
           strcmp(compiler, "gcc") == 0 ? gcc : text("clang -w --target=%s", machine->target),
           flags, machine->flags);
    output("test -f $T/recorder.o || %s -O1 -w -fPIC -c " PROGRAMS "/recorder.c -o $T/recorder.o",
           gcc);
    output("%s %s $T/calls.o $T/recorder.o -pthread -o $T/app", gcc, machine->flags);
    /* Without single steps, an emulator takes signals only between blocks. */
    output("QEMU_SINGLESTEP=1 QEMU_ONE_INSN_PER_TB=1 RECORDING=$T/capture SAMPLES=%d %s %s $T/app",
           (int)SAMPLES, environment,
           machine->emulator ? text("%s -L /usr/%s", machine->emulator, machine->target) : "");
    return text("--image app=$T/app %s $T/capture",
                machine->emulator ? text("-r /usr/%s", machine->target)
                                  : "--image libc.so.6=/lib/" X86_64 "/libc.so.6");
}

/* calls.txt has a caller and then its callees on each line, with '>' ahead of a tail call. */
struct truth {
    json_t *callees; /* by caller, an object that tells whether each is reached by a tail call */
    json_t *own;
};

static struct truth read_truth(void)
{
    struct truth truth = {parsed("{}"), parsed("{}")};
    char *lines = text("%s", (const char *)read_file("tests/testdata/unwind/calls.txt").data),
         *rest, *words;
    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        const char *caller = strtok_r(line, " ", &words);
        if (!json_object_get(truth.callees, caller))
            json_object_set_new(truth.callees, caller, json_object());
        for (const char *word; (word = strtok_r(NULL, " ", &words)) != NULL;) {
            const char *callee = word + (*word == '>');
            json_object_set_new(json_object_get(truth.callees, caller), callee,
                                json_boolean(*word == '>'));
            json_object_set_new(truth.own, callee, json_true());
        }
    }
    return truth;
}

/* The compiler and the linker add calls of these. */
static bool is_helper(const char *name)
{
    static const char *const parts[] = {"thunk", "vdso",   "plt",     "_gpr",
                                        "aeabi", "mips16", "ld-linux"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(name, parts[i]))
            return true;
    return false;
}

static const char *name_in(const struct truth *truth, const char *frame)
{
    const char *name = text("%.*s", (int)strcspn(frame, "."), frame);
    return json_object_get(truth->own, name) ? name : "LIBRARY";
}

/* No stack holds a function that left by a tail call. A repair puts it back, unless it was called
 * through a pointer. */
static bool is_true_call(const struct truth *truth, const char *outer, const char *inner,
                         bool is_repaired)
{
    const char *caller = name_in(truth, outer), *callee = name_in(truth, inner), *between;
    json_t *callees = json_object_get(truth->callees, caller), *unused;
    if (strstr(outer, "[missing") || strstr(inner, "[missing") || is_helper(inner) ||
        json_object_get(callees, callee))
        return true;
    json_object_foreach(callees, between, unused)
    {
        if (json_is_true(json_object_get(json_object_get(truth->callees, between), callee)))
            return !is_repaired || strcmp(caller, "dispatch") == 0;
    }
    return false;
}

struct tally {
    uint64_t with_false_call, rooted, stacks;
    const char *example;
};

static struct tally tally_of(const char *arguments, bool is_repaired)
{
    struct truth truth = read_truth();
    struct tally tally = {.example = ""};
    char *lines =
             text("%s",
                  output("touch $T/names; profio export --to folded --samples %s | sed -f $T/names",
                         arguments)),
         *rest;
    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char *count = strrchr(line, ' '), *frames;
        *count++ = '\0';
        const char *whole = text("%s", line), *outer = strtok_r(line, ";", &frames), *inner;
        bool is_true = true;
        for (; (inner = strtok_r(NULL, ";", &frames)) != NULL; outer = inner)
            is_true &= is_true_call(&truth, outer, inner, is_repaired);
        tally.stacks++;
        tally.with_false_call += is_true ? 0 : strtoull(count, NULL, 10);
        tally.example = is_true ? tally.example : whole;
        if (strstr(whole, ";main;") || strstr(whole, "in_thread"))
            tally.rooted += strtoull(count, NULL, 10);
    }
    return tally;
}

static uint64_t whole_chains(const char *arguments)
{
    return number_at(document("profio report %s", arguments), "events.0.chains.whole");
}

static void check_copies(const struct machine *machine, const char *compiler, const char *flags)
{
    const char *arguments = record(machine, compiler, flags, "COPY_SIZE=12288");
    struct tally tally = tally_of(arguments, false);
    cr_expect(tally.with_false_call * 200 <= SAMPLES, "%s %s: %s", compiler, flags, tally.example);
    cr_expect(tally.stacks > 20 && tally.rooted * 100 >= SAMPLES * 90,
              "%s %s: %d stacks, %d rooted", compiler, flags, (int)tally.stacks, (int)tally.rooted);
    cr_expect_geq(whole_chains(arguments) * 100, SAMPLES * 98, "%s %s", compiler, flags);
}

/* Of the program from the latest check. $T/names gives each function its name back. */
static void check_stripped(const struct machine *machine)
{
    FILE *names = fopen(scratch("names"), "w");
    for (const struct listed_symbol *symbol = symbols_of(scratch("app")); symbol->name; symbol++)
        if (symbol->size > 0)
            fprintf(names, "s/app+%s\\([; ]\\)/%s\\1/g\n", hex(symbol->address & ~(uint64_t)1),
                    symbol->name);
    cr_assert_eq(fclose(names), 0);
    output("%s-strip $T/app", machine->target);
    const char *arguments = text("--image app=$T/app -r /usr/%s $T/capture", machine->target);
    struct tally tally = tally_of(arguments, false);
    cr_expect(tally.with_false_call * 100 <= SAMPLES, "%s", tally.example);
    cr_expect_geq(tally.rooted * 100, SAMPLES * 90);
    cr_expect_geq(whole_chains(arguments) * 100, SAMPLES * 90);
}

static const char *check_walks(const struct machine *machine, const char *compiler,
                               const char *flags)
{
    const char *arguments = record(machine, compiler, flags, "");
    struct tally tally = tally_of(arguments, true);
    cr_expect(tally.with_false_call * 200 <= SAMPLES, "%s %s: %s", compiler, flags, tally.example);
    cr_expect_gt(tally.stacks, 15, "%s %s", compiler, flags);
    return arguments;
}

Test(known_calls, x86_64_stack_copies)
{
    check_copies(&x86_64, "gcc", TABLES);
    check_copies(&x86_64, "clang", DEBUG_FRAME);
    check_copies(&x86_64, "gcc", NO_TABLES);
}

Test(known_calls, i386_stack_copies)
{
    check_copies(&i386_, "gcc", TABLES);
    check_copies(&i386_, "clang", NO_TABLES);
}

Test(known_calls, aarch64_stack_copies)
{
    check_copies(&aarch64, "gcc", TABLES " -mbranch-protection=standard");
    check_copies(&aarch64, "clang", NO_TABLES);
    check_stripped(&aarch64);
}

Test(known_calls, arm_stack_copies)
{
    check_copies(&arm, "gcc", "-O2 -funwind-tables");
    check_copies(&arm, "clang", NO_TABLES);
}

Test(known_calls, thumb_stack_copies)
{
    check_copies(&thumb, "clang", "-O2 -funwind-tables");
    check_copies(&thumb, "gcc", NO_TABLES);
    check_stripped(&thumb);
}

Test(known_calls, mips_stack_copies)
{
    check_copies(&mips_, "clang", DEBUG_FRAME);
    check_copies(&mips_, "gcc", NO_TABLES " -mips16 -minterlink-mips16");
    check_copies(&mips_, "gcc", NO_TABLES);
    check_stripped(&mips_);
}

Test(known_calls, mips64_stack_copies)
{
    check_copies(&mips64el, "gcc", TABLES);
    check_copies(&mips64el, "clang", NO_TABLES);
}

Test(known_calls, riscv_stack_copies)
{
    check_copies(&riscv, "gcc", TABLES);
    check_copies(&riscv, "clang", NO_TABLES);
}

Test(known_calls, powerpc_stack_copies)
{
    check_copies(&powerpc, "gcc", TABLES);
    check_copies(&powerpc, "clang", NO_TABLES);
}

Test(known_calls, x86_walks_are_repaired)
{
    check_walks(&x86_64, "clang", POINTERS);
    const char *arguments = check_walks(&x86_64, "gcc", POINTERS);
    cr_expect_geq(whole_chains(arguments) * 100, SAMPLES * 85);
    cr_expect_gt(tally_of(text("--no-repair %s", arguments), false).with_false_call * 10, SAMPLES,
                 "the recorded chains have false calls, and the test sees them");
    cr_expect_lt(whole_chains(check_walks(&x86_64, "gcc", NO_POINTERS)) * 10, SAMPLES);
}

Test(known_calls, i386_walks_are_repaired)
{
    check_walks(&i386_, "gcc", POINTERS);
    check_walks(&i386_, "clang", NO_POINTERS);
}

Test(known_calls, walks_with_a_link_register_are_repaired)
{
    cr_expect_geq(whole_chains(check_walks(&aarch64, "gcc", POINTERS)) * 100, SAMPLES * 95);
    check_walks(&aarch64, "clang", NO_POINTERS);
}

Test(known_calls, riscv_walks_are_repaired)
{
    check_walks(&riscv, "gcc", POINTERS);
}

Test(known_calls, powerpc_walks_are_repaired)
{
    cr_expect_geq(whole_chains(check_walks(&powerpc, "gcc", "-O2")) * 100, SAMPLES * 95);
}
