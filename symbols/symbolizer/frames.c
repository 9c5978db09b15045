/* Names the frames of pasted lines and logs. */
#include "base/error.h"
#include "base/text.h"
#include "symbols/disassembly/calls.h"
#include "symbols/names/load.h"
#include "symbols/symbolizer/lookahead.h"

/* Moves a return address back into its call. A trace also holds the program counter and stale
 * function pointers. Outside a log, only the very end of a function is surely a return address. */
static uint64_t lookup_address_for(struct profio_symbolizer *symbolizer,
                                   const struct pasted_frame *frame, struct image_address where)
{
    if (frame->is_interrupted)
        symbolizer->interrupted = where;
    bool is_pc = where.image == symbolizer->interrupted.image &&
                 where.address == symbolizer->interrupted.address &&
                 (frame->is_interrupted || !frame->is_of_program);
    bool is_at_end = frame->has_size && frame->offset == frame->size;
    if (!(symbolizer->is_log || is_at_end || frame->file.length > 0) || !where.image || is_pc ||
        frame->is_inside_call || (frame->has_offset && frame->offset == 0))
        return where.address;
    uint64_t address = where.address, unused;
    if (image_code_kind(where.image, address - 1, &unused) == CODE_COMPRESSED)
        address |= 1;
    uint64_t call = image_call_address(where.image, address);
    return image_follows_call(where.image, address, !frame->is_of_program) != VERDICT_NO &&
                   (functions_find(&where.image->functions, call) ||
                    !functions_find(&where.image->functions, where.address))
               ? call
               : where.address;
}

/* Bare numbers cannot show that a file is the wrong one, but the code at the program counter can.
 */
static bool check_build(struct profio_symbolizer *symbolizer, const struct pasted_frame *frame,
                        struct image_address where)
{
    struct code_line code;
    if (frame->is_interrupted && frame->address != symbolizer->report.checked_counter &&
        !symbolizer->finder.trusts_images) {
        symbolizer->report.checked_counter = frame->address;
        if (lookahead_find_code(lookahead_start(symbolizer, true), frame->address, &code) &&
            code_line_matches(&code, where.image, where.address) == VERDICT_NO)
            symbolizer->other_build = where.image;
    }
    return where.image != symbolizer->other_build ||
           symbolizer_refuse_build(symbolizer, "%s does not have the code that the log shows",
                                   where.image->path);
}

static bool find(struct profio_symbolizer *symbolizer, struct pasted_frame *frame,
                 struct image_address *where)
{
    if (frame->is_of_program)
        return symbolizer_find_in_program(symbolizer, frame, where);
    if (frame->module_base.length > 0)
        return symbolizer_find_in_module(symbolizer, frame, where);
    if (frame->has_offset || !frame->has_address)
        return symbolizer_find_by_name(symbolizer, frame, NULL, where);
    if (!symbolizer_find(symbolizer, frame->address, symbolizer->is_log, where))
        return false;
    if (!where->image)
        *where = symbolizer_find_in_placed(symbolizer, frame->address);
    return !where->image || !symbolizer->is_log || check_build(symbolizer, frame, *where);
}

static bool answer(struct profio_symbolizer *symbolizer, struct pasted_frame *frame)
{
    struct profio_symbol *result = &symbolizer->symbol;
    symbolizer_reset(symbolizer);
    result->input = arena_copy_text(&symbolizer->scratch, frame->text.text, frame->text.length);
    result->address = frame->address;
    result->has_address = frame->has_address;
    struct image_address where = {0};
    if (!result->input || !find(symbolizer, frame, &where))
        return false;
    if (frame->is_interrupted)
        symbolizer->report.counter = result->has_address ? result->address : 0;
    if (result->reason)
        return true;
    return (!where.image || image_load_symbols(where.image)) &&
           symbolizer_name(symbolizer, where, lookup_address_for(symbolizer, frame, where));
}

void profio_symbolizer_read(struct profio_symbolizer *symbolizer, const char *line, size_t length)
{
    symbolizer->is_log = false;
    symbolizer->code.count = 0;
    symbolizer->whole_line = (struct text_piece){line, length};
    symbolizer->later_lines = (struct text_piece){0};
    symbolizer->line = pasted_line_of(symbolizer->whole_line, false);
}

enum profio_status profio_symbolizer_next(struct profio_symbolizer *symbolizer,
                                          const struct profio_symbol **symbol,
                                          struct profio_error *error)
{
    *symbol = &symbolizer->symbol;
    struct pasted_frame frame;
    while (symbolizer->line.rest.length > 0 && pasted_next(&symbolizer->line, &frame)) {
        enum profio_status status = symbolizer_check_images(symbolizer, error);
        if (status != PROFIO_OK)
            return status;
        if (!answer(symbolizer, &frame))
            return fail_memory(error);
        if (!symbolizer->is_log || !frame.is_register || symbolizer->symbol.image ||
            text_compare(symbolizer->symbol.reason, "other-build") == 0)
            return symbolizer_check_images(symbolizer, error);
    }
    return PROFIO_END;
}
