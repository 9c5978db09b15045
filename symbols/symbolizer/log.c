/* Follows the kernel's slide and reports through a log, which may hold several boots. */
#include "symbols/symbolizer/lookahead.h"

#include "base/error.h"
#include "base/text.h"

enum {
    LOOKAHEAD_FACTOR = 16,
    LEAST_LOOKAHEAD = 1 << 22 /* bytes */
};

bool symbolizer_move_kernel(struct profio_symbolizer *symbolizer, uint64_t slide)
{
    symbolizer->slide = slide;
    return image_set_move(&symbolizer->finder.unmapped, symbolizer->kernel, slide);
}

/* Linux ends a panic with "Kernel Offset: 0x17200000 from 0xffffffff81000000", or with "Kernel
 * Offset: disabled". A listing may be slid already, so it is placed by the sum. */
static bool take_slide(struct profio_symbolizer *symbolizer, struct text_piece line,
                       struct text_piece rest)
{
    struct text_piece words;
    while ((words = after_words(line, "Kernel", "Offset:")).text == NULL)
        if (!lines_next(&rest, &line) || starts_boot(line))
            return true;
    struct text_piece word = lines_next_word(&words);
    uint64_t slide, base;
    if (!text_to_hex(word.text, word.length, &slide))
        return symbolizer_move_kernel(symbolizer,
                                      symbolizer->kernel->elf ? 0 : symbolizer->given_slide);
    lines_next_word(&words);
    word = lines_next_word(&words);
    const struct image *kernel = symbolizer->kernel;
    if (!kernel->elf && kernel->functions.has_text_symbol &&
        text_to_hex(word.text, word.length, &base))
        slide += base - kernel->functions.text_symbol;
    return symbolizer_move_kernel(symbolizer, slide);
}

enum profio_status profio_symbolizer_read_log(struct profio_symbolizer *symbolizer, const char *log,
                                              size_t size, size_t offset, size_t length,
                                              struct profio_error *error)
{
    if (offset > size || length > size - offset)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "the line lies outside the log");
    struct text_piece line = {log + offset, length},
                      rest = {log + offset + length, size - offset - length};
    symbolizer->is_log = true;
    symbolizer->was_restorer = symbolizer->is_restorer;
    symbolizer->is_restorer = VERDICT_NO;
    symbolizer->line = pasted_line_of(line, true);
    symbolizer->whole_line = line;
    symbolizer->later_lines = rest;
    symbolizer->lookahead_budget = (offset == 0 ? LEAST_LOOKAHEAD : symbolizer->lookahead_budget) +
                                   (uint64_t)LOOKAHEAD_FACTOR * length;
    bool is_boot = starts_boot(line);
    if (is_boot || ends_report(line)) {
        symbolizer_forget_modules(symbolizer, is_boot);
        symbolizer->report = (struct logged_report){0};
        symbolizer->other_build = is_boot ? NULL : symbolizer->other_build;
    }
    symbolizer_note_machine(symbolizer, line);
    if (!symbolizer_read_code(symbolizer, line))
        return fail_memory(error);
    if (!symbolizer->kernel)
        return PROFIO_OK;
    bool looks_ahead = offset == 0 || is_boot || !symbolizer->has_looked_ahead;
    symbolizer->has_looked_ahead = after_words(line, "Kernel", "Offset:").text == NULL;
    bool ok = (!is_boot || symbolizer_move_kernel(symbolizer, symbolizer->given_slide)) &&
              (!looks_ahead || take_slide(symbolizer, line, rest));
    return fail_memory_unless(ok, error);
}
