#include "tests/fuzz/targets.h"

#include <limits.h>
#include <stdlib.h>

#include "base/input.h"
#include "base/lines.h"
#include "base/signature.h"
#include "tests/fuzz/mending.h"
#include "tests/fuzz/results.h"
#include "tests/fuzz/sampling.h"

#define DATA "tests/testdata/"
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define IMAGES(...)                                                                                \
    (&(struct profio_image_options){sizeof(struct profio_image_options), __VA_ARGS__})
#define READING(...)                                                                               \
    (&(struct profio_reader_options){sizeof(struct profio_reader_options), __VA_ARGS__})

/* The last bytes also choose the result, so that a finding is a plain file. */
static unsigned choice_of(struct bytes input)
{
    return input.size < 2 ? 0 : load_u16(input.data + input.size - 2, false);
}

/* Returns `path`, which gets the file's name after `prefix`. */
static const char *save(struct bytes input, const char *folder, const char *prefix, char *path)
{
    snprintf(path, PATH_MAX, "%s%s/input", prefix, folder);
    FILE *file = fopen(path + strlen(prefix), "wb");
    if (!file || (input.size && fwrite(input.data, input.size, 1, file) != 1) || fclose(file) != 0)
        abort();
    return path;
}

/* For a target whose input is not the capture. */
static bool read_fixture(const char *path, const struct profio_reader_options *reading,
                         const struct profio_image_options *images, unsigned choice)
{
    struct input capture;
    if (input_open(&capture, path, NULL, NULL) != PROFIO_OK)
        abort();
    bool is_taken = fuzz_capture(capture.bytes, reading, images, choice);
    input_close(&capture);
    return is_taken;
}

static bool run_pmclog(struct bytes input, const char *folder)
{
    (void)folder;
    return fuzz_capture(input, READING(.format = "pmclog"), IMAGES(.sysroot = DATA "freebsd/root"),
                        choice_of(input));
}

static bool run_perf(struct bytes input, const char *folder)
{
    (void)folder;
    return fuzz_capture(
        input, READING(.format = "perf"),
        IMAGES(.sysroot = DATA "perf/root", .kernel_files = LIST(DATA "symbols/System.map")),
        choice_of(input));
}

/* With no settings, and then with each of the given ones. A NULL format is told from the bytes. */
static bool read_with(struct bytes input, const char *format, const char *const *const *settings)
{
    const struct profio_image_options *images =
        IMAGES(.sysroot = DATA "freebsd/root",
               .elf_files = LIST(DATA "container/version-1/demux.nm"));
    bool is_taken = fuzz_capture(input, READING(.format = format), images, choice_of(input));
    for (; settings && *settings; settings++)
        is_taken |= fuzz_capture(input, READING(.format = format, .settings = *settings), images,
                                 choice_of(input));
    return is_taken;
}

#define SETTINGS(...) ((const char *const *const[]){__VA_ARGS__, NULL})

static bool run_sb1250(struct bytes input, const char *folder)
{
    char request[PATH_MAX];
    if (input.size < 256)
        return read_fixture(DATA "sb1250/vxworks-be-stream.bin",
                            READING(.settings = LIST(save(input, folder, "request=", request))),
                            NULL, 0);
    return read_with(
        input, "sb1250",
        SETTINGS(LIST("state=running", "request=" DATA "sb1250/vxworks-be-stream.request.bin")));
}

static bool run_xlr(struct bytes input, const char *folder)
{
    (void)folder;
    return read_with(input, "xlr", SETTINGS(LIST("form=drain", "byte_order=big", "clock_hz=1")));
}

static bool run_bperf(struct bytes input, const char *folder)
{
    (void)folder;
    return read_with(
        input, "bperf",
        SETTINGS(LIST("core=bmips4380", "mode=dcache", "abi=o32", "clock_hz=1"),
                 LIST("core=mips34k", "abi=n64", "counters=2", "variant=threaded"),
                 LIST("core=bmips5000", "mode=idle", "byte_order=big", "form=snapshots"),
                 LIST("core=bmips3300", "byte_order=little", "form=pairs")));
}

static bool run_btrc(struct bytes input, const char *folder)
{
    (void)folder;
    return read_with(input, "btrc", SETTINGS(LIST("core=mips34k", "clock_hz=1")));
}

static bool run_detection(struct bytes input, const char *folder)
{
    (void)folder;
    return read_with(input, NULL, NULL);
}

static bool run_mended(struct bytes input, const char *folder, void (*mend)(uint8_t *, size_t),
                       bool (*run)(struct bytes, const char *))
{
    uint8_t *data = malloc(input.size + 1);
    if (!data)
        abort();
    memcpy(data, input.data, input.size);
    mend(data, input.size);
    bool is_taken = run((struct bytes){data, input.size}, folder);
    free(data);
    return is_taken;
}

static bool run_container(struct bytes input, const char *folder)
{
    return run_mended(input, folder, fuzz_mend_container, run_detection);
}

static bool run_saved(struct bytes input, const char *folder)
{
    (void)folder;
    return fuzz_capture((struct bytes){input.data, fuzz_container_size(input)},
                        READING(.format = "profio"), NULL, choice_of(input));
}

static bool run_pprof(struct bytes input, const char *folder)
{
    (void)folder;
    return fuzz_capture(input, READING(.format = "pprof"), IMAGES(.sysroot = DATA "pprof/root"),
                        choice_of(input));
}

/* Text ends in the same few bytes, so its length helps to choose the result. */
static bool read_text(struct bytes input, const char *format)
{
    return fuzz_capture(input, READING(.format = format), NULL,
                        choice_of(input) + (unsigned)input.size);
}

static bool run_folded(struct bytes input, const char *folder)
{
    (void)folder;
    return read_text(input, "folded");
}

static bool run_perf_script(struct bytes input, const char *folder)
{
    (void)folder;
    return read_text(input, "perf-script");
}

static bool run_pmcstat_graph(struct bytes input, const char *folder)
{
    (void)folder;
    return read_text(input, "pmcstat-graph");
}

/* As a capture with its images and pmcpack's facts, and as the sysroot of another. */
static bool read_pack(struct bytes input, const char *folder)
{
    char path[PATH_MAX];
    unsigned choice = choice_of(input);
    bool is_taken = fuzz_capture(input, READING(.format = NULL), NULL, choice);
    if (choice % 2)
        read_fixture(DATA "freebsd/attach-unclosed.pmclog", READING(.format = NULL),
                     IMAGES(.sysroot = save(input, folder, "", path), .debug_dirs = LIST(path),
                            .module_dirs = LIST(path)),
                     choice / 2);
    return is_taken;
}

static bool run_pack(struct bytes input, const char *folder)
{
    return run_mended(input, folder, fuzz_mend_tar, read_pack);
}

static struct bytes text_of(const char *text)
{
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

/* As a kernel's listing or a JIT's map, alone and then with a capture or a kernel's ELF file. */
static bool run_listing(struct bytes input, const char *folder)
{
    char path[PATH_MAX];
    struct bytes asked =
        text_of("ffffffff81000108 ffffffffc0001010 400a10 helper+0x4/0x100 [spin]");
    unsigned choice = choice_of(input);
    save(input, folder, "", path);
    if (choice % 2)
        read_fixture(DATA "freebsd/attach-unclosed.pmclog", READING(.format = NULL),
                     IMAGES(.kernel_files = LIST(path), .elf_files = LIST(path)), choice / 2);
    else
        fuzz_symbolize(asked, IMAGES(.kernel_files = LIST(DATA "symbols/segments.elf", path)),
                       choice);
    return fuzz_symbolize(asked, IMAGES(.kernel_files = LIST(path)), choice);
}

static bool run_pasted(struct bytes input, const char *folder)
{
    (void)folder;
    return fuzz_symbolize(input,
                          IMAGES(.kernel_files = LIST(DATA "fuzz/listing/kallsyms"),
                                 .elf_files = LIST(DATA "freebsd/root/usr/local/bin/tree"),
                                 .module_dirs = LIST(DATA "freebsd/root/boot")),
                          choice_of(input));
}

/* With the module that a router's log names. */
static bool run_oops(struct bytes input, const char *folder)
{
    (void)folder;
    return fuzz_symbolize(input, IMAGES(.module_dirs = LIST(DATA "oops/arm/no-kallsyms")),
                          choice_of(input));
}

/* As the program or module of a capture, and on its own. */
static bool run_elf(struct bytes input, const char *folder)
{
    char path[PATH_MAX];
    save(input, folder, "tree=", path);
    unsigned choice = choice_of(input);
    if (choice % 2)
        read_fixture(DATA "freebsd/hardware-events.pmclog", READING(.format = NULL),
                     IMAGES(.sysroot = folder, .named_files = LIST(path)), choice / 2);
    return fuzz_symbolize(
        text_of("0 10 40 1010 1300 1400 2012e0 201300 201500 401200 80001010 leaf spin_loop+4"),
        IMAGES(.sysroot = folder, .elf_files = LIST(path + strlen("tree="))), choice);
}

/* The tables and the code of an image.  */
static bool run_unwind(struct bytes input, const char *folder)
{
    char path[PATH_MAX];
    unsigned choice = choice_of(input);
    return fuzz_capture(
        fuzz_sample_image(input, choice), READING(.format = "perf"),
        IMAGES(.sysroot = folder, .named_files = LIST(save(input, folder, "image=", path))),
        choice / 2);
}

/* Each line is a demangled name, which is shortened with marks at places that its bytes choose. */
static bool run_signature(struct bytes input, const char *folder)
{
    (void)folder;
    bool is_taken = false;
    struct text_piece rest = {(const char *)input.data, input.size}, line;
    while (lines_next(&rest, &line)) {
        char *name = strndup(line.text, line.length);
        const char *body = name ? signature_body(name) : NULL;
        char *form = body ? malloc(signature_room(body)) : NULL;
        for (size_t count = 0; form && count < 3; count++) {
            size_t length = strlen(body), offsets[] = {choice_of(input) % (length + 1), length};
            signature_shorten(body, (struct signature_marks){offsets, count}, form);
            is_taken |= signature_has_form(name, form);
        }
        free(form);
        free(name);
    }
    return is_taken;
}

const struct fuzz_target fuzz_targets[] = {
    {"pmclog", run_pmclog, "freebsd/*.pmclog", NULL},
    {"perf", run_perf, "perf/[agpstz]*.data perf/dwarf.data", NULL},
    {"sb1250", run_sb1250, "sb1250/*.bin", NULL},
    {"xlr", run_xlr, "xlr/*.bin", NULL},
    {"bperf", run_bperf, "bperf/*.bin", NULL},
    {"btrc", run_btrc, "bperf/*.txt", NULL},
    {"container", run_container, "container/*/*.pfc", NULL},
    {"detection", run_detection, "xlr/*.bin bperf/*.bin bperf/*.txt container/*/[bx]*.pfc", NULL},
    {"listing", run_listing, "symbols/System.map container/*/*.nm perf/root/tmp/*", NULL},
    {"pasted", run_pasted, "symbols/expected.tsv", NULL},
    {"oops", run_oops, "oops/*/*.log", NULL},
    {"signature", run_signature, "fuzz/signature/names", NULL},
    {"elf", run_elf, "symbols/*.elf freebsd/root/*/modules/* freebsd/root/usr/local/[bl]*/*", NULL},
    {"unwind", run_unwind, "unwind/*.so", NULL},
    {"stripped", run_unwind, "unwind/bare/*.so", NULL},
    {"go", run_elf, "go/*.elf", NULL},
    {"saved", run_saved, "saved/*/*.profio", fuzz_change_saved},
    {"pprof", run_pprof, "pprof/*/*.pb.gz", NULL},
    {"folded", run_folded, "folded/*.folded", NULL},
    {"perf-script", run_perf_script, "perf_script/*.txt*", NULL},
    {"pmcstat-graph", run_pmcstat_graph, "pmcstat_graph/*.graph", NULL},
    {"pack", run_pack, "pmcpack/*/*.tar.gz", NULL},
    {0},
};
