/* Functions that have no symbol, against the symbols of the same file before it was stripped. */
#include "tests/support/perf_builder.h"
#include "tests/support/programs.h"

enum {
    STRIDE = 28, /* between the addresses that are asked for */
    BIAS = 0x400000
};

struct shares {
    double right, wrong;
};

/* The largest symbol at an address is the function. */
static struct shares compare(const char *whole, const char *stripped)
{
    FILE *asked = fopen(scratch("asked"), "w");
    json_t *starts = parsed("[]");
    uint64_t end = 0;
    for (const struct listed_symbol *symbol = symbols_of(whole); symbol->name; symbol++) {
        uint64_t start = strstr(whole, "x86") ? symbol->address : symbol->address & ~(uint64_t)1;
        if (!strchr("TtWi", symbol->type) || start < end)
            continue;
        end = start + symbol->size;
        for (uint64_t address = start; address < end; address += STRIDE) {
            fprintf(asked, "%s\n", hex(address));
            json_array_append_new(starts, json_string(hex(start)));
        }
    }
    cr_assert_eq(fclose(asked), 0);
    json_t *answers = records("profio symbolize -e %s --format json <$T/asked", stripped);
    struct shares shares = {0};
    size_t count = json_array_size(starts);
    cr_assert(count > 300 && json_array_size(answers) == count, "%zu addresses", count);
    for (size_t i = 0; i < count; i++) {
        json_t *start = json_object_get(json_array_get(answers, i), "function_address");
        if (!json_is_null(start))
            *(json_equal(start, json_array_get(starts, i)) ? &shares.right : &shares.wrong) +=
                1.0 / (double)count;
    }
    return shares;
}

/* A static program holds some hundred functions of glibc. */
static struct shares compare_with_libc(const char *target, const char *removed)
{
    need_program(text("%s-gcc", target));
    const char *whole = scratch(target);
    output("test -f %s || echo 'int main(void) { return 0; }' | %s-gcc -static -x c - -o %s", whole,
           target, whole);
    output("%s-strip %s -o $T/stripped %s", target, removed, whole);
    return compare(whole, scratch("stripped"));
}

#define NO_TABLES "-R .eh_frame -R .eh_frame_hdr -R .pdr"

Test(unnamed, tables_bound_nearly_all_of_a_real_library)
{
    const char *cases[][2] = {{X86_64, ""}, {MIPS, ""}, {MIPS, "-R .eh_frame -R .eh_frame_hdr"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct shares shares = compare_with_libc(cases[i][0], cases[i][1]);
        cr_expect_geq(shares.right, 0.99, "%s %s: %f", cases[i][0], cases[i][1], shares.right);
    }
}

/* Some of the addresses are those of literals, which belong to no function. */
Test(unnamed, the_code_bounds_most_of_a_real_library_and_is_seldom_wrong)
{
    const char *targets[] = {"arm-linux-gnueabihf", MIPS};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        struct shares shares = compare_with_libc(targets[i], NO_TABLES);
        cr_expect(shares.right >= 0.9 && shares.wrong <= 0.01, "%s: %f right, %f wrong", targets[i],
                  shares.right, shares.wrong);
    }
}

Test(unnamed, each_mode_of_a_machine_is_divided)
{
    const char *builds[][2] = {{X86_64, "-O2"},
                               {"i686-linux-gnu", "-O2"},
                               {"arm-linux-gnueabihf", "-O2 -marm"},
                               {MIPS, "-Os -mips16 -minterlink-mips16"}};
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        const char *whole = scratch(i < 2 ? "x86" : "other");
        need_program(text("%s-gcc", builds[i][0]));
        output("%s-gcc %s -w -fno-asynchronous-unwind-tables -fPIC -shared -fvisibility=hidden "
               "-iquote . -iquote libprofio symbols/machines/[at]*_decoder.c "
               "symbols/machines/[mx]*_decoder.c -o %s",
               builds[i][0], builds[i][1], whole);
        output("%s-strip " NO_TABLES " -o $T/stripped %s", builds[i][0], whole);
        struct shares shares = compare(whole, scratch("stripped"));
        cr_expect(shares.right >= 0.85 && shares.wrong <= 0.01, "%s %s: %f right, %f wrong",
                  builds[i][0], builds[i][1], shares.right, shares.wrong);
    }
}

Test(unnamed, an_x86_module_calls_the_tracer_before_each_prologue)
{
    const char *whole = scratch("x86.ko");
    need_program(X86_64 "-gcc");
    output(X86_64 "-gcc -O2 -w -r -pg -mfentry -mcmodel=kernel -fno-pic -mgeneral-regs-only "
                  "-mpreferred-stack-boundary=3 -fno-reorder-functions "
                  "-fno-reorder-blocks-and-partition -fno-asynchronous-unwind-tables -iquote . "
                  "-iquote libprofio symbols/machines/[amx]*_decoder.c -o %s",
           whole);
    output(X86_64 "-strip --strip-unneeded -o $T/stripped %s", whole);
    struct shares shares = compare(whole, scratch("stripped"));
    cr_expect(shares.right >= 0.85 && shares.wrong <= 0.01, "%f right, %f wrong", shares.right,
              shares.wrong);
}

#define APART "static __attribute__((noinline)) "
#define PROGRAM                                                                                    \
    "volatile int g;\n" APART "void inner(void) { g *= 3; }\n" APART                               \
    "void outer(void) { inner(); g++; }\nvoid start(void) { outer(); g--; }\n"

/* Three samples in `inner` and one in `outer`, as $T/capture. Returns the file with its symbols. */
static const char *record_stripped(const char *target, const char *flags, const char *padding)
{
    const char *whole = build_source(
        "whole", target, text("-O1 -fno-omit-frame-pointer -static-pie -fPIE %s", flags),
        text("%s" PROGRAM, padding));
    output("llvm-strip -o $T/app %s", whole);
    struct recording *recording = recording_new();
    recording->machine = strcmp(target, X86_64) == 0 ? "x86_64" : "armv7l";
    recording->attrs[0].fields &= ~(uint64_t)S_CHAIN;
    record_load(recording, scratch("app"), "/bin/app", BIAS, 0);
    for (int i = 0; i < 4; i++)
        record_hit(recording, IN_USER,
                   BIAS + (address_of(whole, i < 3 ? "inner" : "outer") & ~(uint64_t)1));
    recording_save(recording);
    return whole;
}

static const char *label_of(const char *whole, const char *function)
{
    return text("app+%s", hex(address_of(whole, function) & ~(uint64_t)1));
}

#define CAPTURE "--image app=$T/app $T/capture"

Test(unnamed, each_has_a_row_and_stays_unresolved)
{
    const char *whole = record_stripped(X86_64, "-fasynchronous-unwind-tables", "");
    const char *rows =
        text("- %s 3; - %s 1", hex(address_of(whole, "inner")), hex(address_of(whole, "outer")));
    output("profio save -o $T/saved " CAPTURE " && profio export --to pprof -o $T/pprof " CAPTURE);
    const char *inputs[] = {CAPTURE, "$T/saved", "$T/pprof"};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        json_t *event = at(document("profio report %s", inputs[i]), "events.0");
        expect_text(pick(at(event, "rows"), "function address self_samples"), rows);
        expect_text(pick(at(event, "ledger"), "attributed unresolved"), "0 4");
    }
    expect_contains(output("profio report " CAPTURE), text("  %s  ", label_of(whole, "inner")));
    expect_text(sorted(output("profio export --to folded --samples " CAPTURE)),
                sorted(text("%s 3\n%s 1\n", label_of(whole, "inner"), label_of(whole, "outer"))));
}

Test(unnamed, an_annotation_has_its_code_and_names_its_callees)
{
    need_library("capstone");
    const char *targets[][2] = {{X86_64, "-fasynchronous-unwind-tables"},
                                {"armv7-linux-gnueabihf", "-mthumb"}};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        const char *whole = record_stripped(targets[i][0], targets[i][1], "");
        output("profio save -o $T/saved " CAPTURE);
        for (int is_saved = 0; is_saved < 2; is_saved++) {
            const char *listing = output("profio annotate --function %s %s",
                                         label_of(whole, "outer"), is_saved ? "$T/saved" : CAPTURE);
            expect_contains(listing, "push");
            expect_contains(listing, text("<%s>", label_of(whole, "inner")));
        }
    }
}

Test(unnamed, a_diff_pairs_none_by_its_address)
{
    record_stripped(X86_64, "-fasynchronous-unwind-tables", "");
    output("profio save -o $T/before " CAPTURE
           "; profio export --to pprof -o $T/before.pb " CAPTURE);
    record_stripped(X86_64, "-fasynchronous-unwind-tables", "int first(int x) { return x * x; }\n");
    output("profio save -o $T/after " CAPTURE "; profio export --to pprof -o $T/after.pb " CAPTURE);
    for (int is_pprof = 0; is_pprof < 2; is_pprof++) {
        const char *ending = is_pprof ? ".pb" : "";
        json_t *rows = at(document("profio diff --top 0 $T/before%s $T/after%s", ending, ending),
                          "events.0.rows");
        expect_text(pick(rows, "function image"), "- /bin/app");
    }
}

Test(unnamed, recursion_collapses_unless_the_frames_may_be_several_functions)
{
    const char *lines = "main;app+0x1a2b0;app+0x1a2b0;app+0x2c000;app+0x1a2b0 4\n"
                        "main;[unknown];f;[unknown] 1\n";
    json_t *graph = document("profio callgraph --collapse-recursion --format json %s",
                             write_file("stacks", lines, strlen(lines)));
    expect_text(pick(at(graph, "events.0.rows"), "depth total self"),
                "0 5 0; 1 4 4; 1 1 0; 2 1 0; 3 1 1");
}

Test(unnamed, a_folded_frame_with_a_small_offset_is_still_a_name)
{
    const char *lines = "main+0x1c 2\nlibz.so.1+0x10 3\napp+0x1a2b0 4\nkernel`copy+0x1a2b0 5\n";
    json_t *report = document("profio report %s", write_file("stacks", lines, strlen(lines)));
    expect_text(pick(at(report, "events.0.rows"), "function image address"),
                "copy+0x1a2b0 kernel -; - app 0x1a2b0; - libz.so.1 0x10; main+0x1c - -");
}
