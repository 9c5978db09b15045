/* Follows the kernel's slide through a log, which may hold several boots. */
#include "symbols/symbolizer/symbolizer.h"

#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "base/text.h"

enum {
    NEAR = 64
};

bool symbolizer_move_kernel(struct profio_symbolizer *symbolizer, uint64_t slide)
{
    symbolizer->slide = slide;
    return image_set_move(&symbolizer->finder.unmapped, symbolizer->kernel, slide);
}

/* Finds two adjacent words in any case, and returns the rest of the line. Its text is NULL if
 * absent. */
static struct text_piece after(struct text_piece line, const char *first, const char *second)
{
    size_t length = strlen(first);
    for (size_t i = 0; i + length <= line.length; i++) {
        if ((line.text[i] | 0x20) != (*first | 0x20) ||
            strncasecmp(line.text + i, first, length) != 0)
            continue;
        struct text_piece rest = {line.text + i + length, line.length - i - length};
        /* Looking only this far for the second word keeps long lines fast. */
        struct text_piece near = {rest.text, MIN_OF(rest.length, (size_t)NEAR)};
        if (piece_is_in_any_case(lines_next_word(&near), second))
            return (struct text_piece){near.text, rest.length - (size_t)(near.text - rest.text)};
    }
    return (struct text_piece){0};
}

static bool starts_boot(struct text_piece line)
{
    return after(line, "Linux", "version").text != NULL;
}

/* Linux ends a panic with "Kernel Offset: 0x17200000 from 0xffffffff81000000", or with "Kernel
 * Offset: disabled". A listing may be slid already, so it is placed by the sum. */
static bool take_slide(struct profio_symbolizer *symbolizer, struct text_piece line,
                       struct text_piece rest)
{
    struct text_piece words;
    while ((words = after(line, "Kernel", "Offset:")).text == NULL)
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
    symbolizer->line = pasted_line_of(line, true);
    if (!symbolizer->kernel)
        return PROFIO_OK;
    bool is_boot = starts_boot(line),
         looks_ahead = offset == 0 || is_boot || !symbolizer->has_looked_ahead;
    symbolizer->has_looked_ahead = after(line, "Kernel", "Offset:").text == NULL;
    bool ok = (!is_boot || symbolizer_move_kernel(symbolizer, symbolizer->given_slide)) &&
              (!looks_ahead || take_slide(symbolizer, line, rest));
    return fail_memory_unless(ok, error);
}
