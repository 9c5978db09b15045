/* Resolves the frames of a program's own backtrace, which name their files. */
#include "base/text.h"
#include "symbols/disassembly/calls.h"
#include "symbols/files/debuginfod_cache.h"
#include "symbols/names/load.h"
#include "symbols/symbolizer/lookahead.h"

/* A file that the log names, with the build id that it may give. */
struct logged_file {
    struct found_image found;
    bool is_other_build;
};

/* A sanitizer steps back from a return address by a fixed amount. On some machines that depends on
 * the mode, and then this gives 0. */
static uint64_t return_address_of(const struct image *file, const struct pasted_frame *frame)
{
    const struct machine *machine = file->machine;
    uint64_t distance = !frame->is_inside_call        ? 0
                        : machine->has_unaligned_code ? 1
                        : machine == &machine_mips    ? 8
                                                      : 4;
    return frame->is_inside_call && (machine == &machine_arm || machine == &machine_riscv)
               ? 0
               : frame->file_address + distance;
}

/* glibc's symbol must be in the file, at the same place in its page. */
static bool lacks_symbol(const struct image *file, const struct pasted_frame *frame)
{
    const struct raw_symbol *symbol =
        functions_named(&file->functions, frame->name.text, frame->name.length);
    while (symbol && (frame->address - frame->offset - symbol->address) % USUAL_PAGE > 1)
        symbol = symbol->next_same_name;
    return !symbol;
}

static enum verdict is_return_address(const struct image *file, const struct pasted_frame *frame)
{
    uint64_t address = return_address_of(file, frame);
    if (frame->is_interrupted || !address || image_has_trampoline_at(file, address))
        return VERDICT_UNKNOWN;
    return image_code_at(file, address - 1) ? image_follows_call(file, address, false) : VERDICT_NO;
}

/* Without a build id, only the frames can show that it is the wrong file. One that follows no call
 * may have been interrupted by a signal, but not if it has called the same file. A sanitizer's
 * frames may also be junk. */
static bool looks_like_other_build(struct profio_symbolizer *symbolizer, const struct image *file,
                                   struct text_piece path)
{
    size_t failures = 0, calls = 0;
    uint64_t failed = 0;
    bool has_called_file = false;
    struct lookahead ahead = lookahead_start(symbolizer, false);
    for (struct pasted_frame frame; lookahead_next_frame(&ahead, &frame);) {
        bool is_own = pieces_are_equal(frame.file, path);
        enum verdict verdict = !is_own            ? VERDICT_UNKNOWN
                               : frame.has_offset ? VERDICT_YES
                                                  : is_return_address(file, &frame);
        if ((is_own && frame.has_offset && lacks_symbol(file, &frame)) ||
            (verdict == VERDICT_NO && has_called_file && !frame.is_inside_call))
            return true;
        has_called_file = verdict != VERDICT_UNKNOWN;
        calls += verdict == VERDICT_YES;
        failures += verdict == VERDICT_NO && frame.file_address != failed;
        failed = verdict == VERDICT_NO ? frame.file_address : failed;
    }
    return failures >= 2 && failures > calls;
}

static bool find_file(struct profio_symbolizer *symbolizer, const struct pasted_frame *frame,
                      const char *path, const char *id, struct logged_file *logged)
{
    struct finder *finder = &symbolizer->finder;
    struct image_request request = {.path = path, .build_id = id, .role = ROLE_USER};
    if (!finder_find(finder, &request, &logged->found))
        return false;
    struct image *file = logged->found.image, *fetched = NULL;
    if ((!file || image_is_other_build(file, id)) &&
        (!debuginfod_cache_fill(&finder->context, finder->context.fetcher,
                                (struct download){DOWNLOAD_DEBUG_FILE, id, path}, &fetched)))
        return false;
    if (!(file = logged->found.image = fetched ? fetched : file))
        return true;
    if (!image_index_symbols(file))
        return false;
    logged->is_other_build = id && file->build_id
                                 ? image_is_other_build(file, id)
                                 : !finder->trusts_images && file->elf &&
                                       looks_like_other_build(symbolizer, file, frame->file);
    return true;
}

bool symbolizer_program_file(struct profio_symbolizer *symbolizer, const struct pasted_frame *frame,
                             struct image **file)
{
    const char *path = arena_copy_text(&symbolizer->scratch, frame->file.text, frame->file.length),
               *id = arena_copy_text(&symbolizer->scratch,
                                     frame->build_id.length ? frame->build_id.text : "",
                                     frame->build_id.length),
               *key = path && id ? arena_format(&symbolizer->scratch, "%s %s", id, path) : NULL;
    bool added;
    struct logged_file *logged =
        key ? table_get(&symbolizer->programs, key, strlen(key), sizeof *logged, &added) : NULL;
    *file = NULL;
    if (!logged || (added && !find_file(symbolizer, frame, path, *id ? id : NULL, logged)))
        return false;
    const struct image *found = logged->found.image;
    if (logged->found.fault && !found)
        return symbolizer_explain(symbolizer, "no-image", "%s", logged->found.fault);
    if (!found)
        return symbolizer_explain(
            symbolizer, "no-image", "%s is missing; give it with -e FILE%s%s", text_base_name(path),
            path[0] == '/' ? ", or its tree with -r DIR" : "",
            context_fetching_advice(&symbolizer->finder.context, *id ? id : NULL));
    if (logged->is_other_build && *id && found->build_id)
        return symbolizer_refuse_build(symbolizer, "%s has the build id %s, and not %s",
                                       found->path, found->build_id, id);
    if (logged->is_other_build)
        return symbolizer_refuse_build(symbolizer, "the log's frames do not fit the code of %s",
                                       found->path);
    *file = logged->found.image;
    return true;
}
