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
    while (symbol && !is_on_same_page_offset(frame, symbol))
        symbol = symbol->next_same_name;
    return !symbol;
}

static enum verdict is_return_address(const struct image *file, const struct pasted_frame *frame)
{
    uint64_t address = return_address_of(file, frame);
    if (frame->is_interrupted || !address || image_has_trampoline_at(file, address))
        return VERDICT_UNKNOWN;
    if (!image_code_at(file, address - 1))
        return VERDICT_NO;
    /* ARM's backtrace() clears the bit that marks Thumb code. */
    enum verdict verdict = image_follows_call(file, address, false);
    return verdict == VERDICT_NO && file->machine == &machine_arm
               ? image_follows_call(file, address | 1, false)
               : verdict;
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
        bool is_own = frame.is_of_program && pieces_are_equal(frame.file, path);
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
    struct image_request request = {
        .path = path, .build_id = id, .role = ROLE_USER, .prefers_given = true};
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

/* Leaves a reason in the result if there is no usable file. */
static bool choose_file(struct profio_symbolizer *symbolizer, const struct pasted_frame *frame,
                        const char *path, struct image **file)
{
    const char *id = arena_copy_text(&symbolizer->scratch,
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

/* A static program's frames name no file, and neither does a signal's restorer in a page of the
 * kernel's. */
static bool find_without_file(struct profio_symbolizer *symbolizer,
                              const struct pasted_frame *frame, struct image_address *where)
{
    struct image *file;
    if (!symbolizer_find(symbolizer, frame->address, true, where))
        return false;
    return !where->image || where->address != frame->address || !symbolizer->is_log ||
           choose_file(symbolizer, frame, where->image->path, &file);
}

static bool find_in_file(struct profio_symbolizer *symbolizer, const struct pasted_frame *frame,
                         struct image_address *where)
{
    struct image *file;
    const char *path = arena_copy_text(&symbolizer->scratch, frame->file.text, frame->file.length);
    if (!choose_file(symbolizer, frame, path, &file) || !file)
        return symbolizer->symbol.reason != NULL;
    *where = (struct image_address){file, frame->file_address};
    if (frame->has_offset && !symbolizer_find_by_name(symbolizer, frame, file, where))
        return false;
    /* glibc counts from the symbol's value, which has the bit that marks Thumb code. */
    where->address += frame->has_offset && (frame->address ^ where->address) & 1;
    where->address = image_instruction_address(file, where->address);
    return true;
}

static enum verdict is_restorer(const struct pasted_frame *frame, struct image_address where)
{
    if (!where.image && (frame->file.length == 0 || piece_starts_with(frame->file, "linux-vdso") ||
                         piece_starts_with(frame->file, "linux-gate")))
        return VERDICT_YES;
    if (!where.image)
        return frame->has_offset || frame->is_inside_call ? VERDICT_NO : VERDICT_UNKNOWN;
    uint64_t address =
        frame->is_inside_call ? return_address_of(where.image, frame) : where.address;
    return image_has_trampoline_at(where.image, address) ? VERDICT_YES : VERDICT_NO;
}

/* A return address is a function's start only behind a call that never returns. Such a function of
 * another file is exported, so that glibc would have named it in the frame before. */
static bool follows_restorer(const struct profio_symbolizer *symbolizer, struct image_address where)
{
    const struct function *function =
        where.image ? functions_find(&where.image->functions, where.address) : NULL;
    return symbolizer->was_restorer == VERDICT_UNKNOWN
               ? function && function->address == where.address
               : symbolizer->was_restorer == VERDICT_YES;
}

bool symbolizer_find_in_program(struct profio_symbolizer *symbolizer, struct pasted_frame *frame,
                                struct image_address *where)
{
    if (!(frame->file.length > 0 ? find_in_file : find_without_file)(symbolizer, frame, where) ||
        (where->image && !image_load_symbols(where->image)))
        return false;
    bool was_interrupted =
        symbolizer->is_log && !frame->is_interrupted && follows_restorer(symbolizer, *where);
    frame->is_interrupted |= was_interrupted;
    symbolizer->is_restorer =
        symbolizer->is_log && !frame->is_interrupted ? is_restorer(frame, *where) : VERDICT_NO;
    if (!where->image || !frame->is_inside_call || symbolizer->symbol.reason)
        return true;
    if (was_interrupted && return_address_of(where->image, frame))
        where->address = return_address_of(where->image, frame);
    return symbolizer->finder.trusts_images ||
           (frame->build_id.length > 0 && where->image->build_id) ||
           is_return_address(where->image, frame) != VERDICT_NO ||
           symbolizer_explain(symbolizer, "no-function",
                              "%s has no call there, so it is another build or the frame is false",
                              where->image->path);
}
