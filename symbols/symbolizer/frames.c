/* Names the frames of pasted lines and logs. */
#include "symbols/symbolizer/symbolizer.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "symbols/disassembly/calls.h"
#include "symbols/names/load.h"

/* The symbols that a frame's name could mean. */
struct choice {
    const struct pasted_frame *frame;
    struct image *image;
    const struct raw_symbol *symbol; /* the last that fits, or else the last that does not */
    size_t named, fitting;
};

/* Linux prints the distance to the next symbol as the size, so that includes padding. After the
 * last symbol of a section, the distance depends on the loader. */
static bool has_size(const struct function_table *table, const struct raw_symbol *symbol,
                     uint64_t size)
{
    size_t next = SORTED_UP_TO(&table->raw, address, symbol->address);
    if (size == symbol->size || next == table->raw.count ||
        table->raw.items[next].address >= symbol->limit)
        return size >= symbol->size;
    uint64_t labels_end = symbol->address + MIN_OF(size, symbol->size);
    while (next + 1 < table->raw.count && table->raw.items[next].address < labels_end)
        next++;
    return table->raw.items[next].address == symbol->address + size;
}

static bool is_on_same_page_offset(const struct pasted_frame *frame,
                                   const struct raw_symbol *symbol)
{
    return (frame->address - frame->offset - symbol->address) % USUAL_PAGE <= 1;
}

/* FreeBSD names an address by the nearest symbol that it has, however far that is. */
static bool fits(const struct image *image, const struct raw_symbol *symbol,
                 const struct pasted_frame *frame)
{
    if (frame->has_size)
        return frame->offset <= frame->size && has_size(&image->functions, symbol, frame->size);
    if (frame->has_address && image->kind != IMAGE_RELOCATABLE)
        return is_on_same_page_offset(frame, symbol);
    const struct function *function = functions_find(&image->functions, symbol->address);
    return frame->offset <= (function ? function->end - symbol->address : 0);
}

/* Looks either at the symbols of modules in a listing, or at all others. */
static bool choose_in(struct choice *choice, struct image *image, bool in_modules)
{
    const struct pasted_frame *frame = choice->frame;
    if (choice->fitting > 0)
        return true;
    if (!image_index_symbols(image))
        return false;
    size_t confirmed = 0, dot = image->machine->has_function_descriptors &&
                                frame->name.length > 1 && frame->name.text[0] == '.';
    for (const struct raw_symbol *symbol =
             functions_named(&image->functions, frame->name.text + dot, frame->name.length - dot);
         symbol; symbol = symbol->next_same_name) {
        if (symbol->kind == SYMBOL_BOUNDARY || (symbol->module != NULL) != in_modules ||
            (in_modules && frame->module.length > 0 && !piece_is(frame->module, symbol->module)))
            continue;
        bool fitting = fits(image, symbol, frame);
        bool is_confirmed = fitting && frame->has_address && is_on_same_page_offset(frame, symbol);
        if (is_confirmed || (confirmed == 0 && (fitting || choice->fitting == 0))) {
            choice->image = image;
            choice->symbol = symbol;
        }
        choice->named++;
        choice->fitting += fitting;
        confirmed += is_confirmed;
    }
    choice->fitting = confirmed > 0 ? confirmed : choice->fitting;
    return true;
}

/* Searches for a name with no "[module]". Linux would have printed that, so modules come last. */
static bool choose_anywhere(struct finder *finder, struct choice *choice)
{
    for (int pass = 0; pass < 2 && choice->named == 0; pass++) {
        for (size_t i = 0; i < finder->unmapped.list.count; i++) {
            struct image *image = finder->unmapped.list.items[i].image;
            if ((image->kind == IMAGE_RELOCATABLE) == pass && !choose_in(choice, image, false))
                return false;
        }
    }
    return choice->named > 0 || !finder->kallsyms || choose_in(choice, finder->kallsyms, true);
}

static bool warn_of_other_build(struct profio_symbolizer *symbolizer)
{
    if (!symbolizer->is_log || symbolizer->has_warned_of_build)
        return true;
    symbolizer->has_warned_of_build = true;
    return warnings_add(&symbolizer->finder.context.warnings, "mismatched-image", SEVERE, NULL,
                        "the log is from another build: %s", symbolizer->symbol.message);
}

static bool explain_mismatch(struct profio_symbolizer *symbolizer, const struct choice *choice)
{
    const struct pasted_frame *frame = choice->frame;
    const struct raw_symbol *symbol = choice->symbol;
    const struct function *function = functions_find(&choice->image->functions, symbol->address);
    uint64_t size = function ? function->end - symbol->address : 0;
    const char *name = symbol->name, *path = choice->image->path;
    if (frame->has_size ? frame->offset > frame->size : !frame->has_address)
        return symbolizer_explain(symbolizer, "no-function",
                                  "that is past the end of %s, which has 0x%" PRIx64 " bytes in %s",
                                  name, size, path);
    bool ok = frame->has_size
                  ? symbolizer_explain(symbolizer, "other-build",
                                       "%s has 0x%" PRIx64 " bytes in %s, and not 0x%" PRIx64, name,
                                       size, path, frame->size)
                  : symbolizer_explain(symbolizer, "other-build",
                                       "%s is at 0x%" PRIx64 " in %s, and not at 0x%" PRIx64, name,
                                       symbol->address, path, frame->address - frame->offset);
    return ok && warn_of_other_build(symbolizer);
}

static bool explain_choice(struct profio_symbolizer *symbolizer, const struct choice *choice)
{
    const struct pasted_frame *frame = choice->frame;
    int length = (int)frame->name.length;
    if (choice->fitting > 1)
        return symbolizer_explain(symbolizer, "ambiguous-symbol",
                                  "%zu functions in %s have the name %.*s%s", choice->fitting,
                                  choice->image->path, length, frame->name.text,
                                  frame->has_size ? " and that size" : "");
    if (choice->symbol)
        return explain_mismatch(symbolizer, choice);
    if (!frame->has_offset)
        return symbolizer_explain(symbolizer, "not-an-address",
                                  "'%s' is not a hex address, nor a function's name",
                                  symbolizer->symbol.input);
    return symbolizer_explain(symbolizer, "unknown-symbol", "no image has a function %.*s", length,
                              frame->name.text);
}

/* Leaves a reason in the result if the module is missing or wrong. */
static bool choose_in_module(struct profio_symbolizer *symbolizer, struct choice *choice,
                             const struct image_ranges **ranges)
{
    const struct pasted_frame *frame = choice->frame;
    struct finder *finder = &symbolizer->finder;
    const struct module *module = finder_module(finder, frame->module.text, frame->module.length);
    const char *id =
        frame->build_id.length > 0
            ? arena_copy_text(&symbolizer->scratch, frame->build_id.text, frame->build_id.length)
            : "";
    if (!module || !id)
        return false;
    struct image *file = module->found.image;
    if (file && *id && image_is_other_build(file, id))
        return symbolizer_explain(symbolizer, "other-build", "%s has the build id %s, and not %s",
                                  file->path, file->build_id, id) &&
               warn_of_other_build(symbolizer);
    *ranges = module->ranges.list.count > 0 ? &module->ranges : NULL;
    if (file)
        return choose_in(choice, file, false);
    return (!finder->kallsyms || choose_in(choice, finder->kallsyms, true)) &&
           (choice->named > 0 ||
            symbolizer_explain(symbolizer, "no-image", "%.*s.ko is missing; give --module-dir DIR",
                               (int)frame->module.length, frame->module.text));
}

/* Leaves a reason in the result unless exactly one symbol fits. */
static bool find_by_name(struct profio_symbolizer *symbolizer, const struct pasted_frame *frame,
                         struct image_address *where)
{
    struct profio_symbol *result = &symbolizer->symbol;
    struct choice choice = {.frame = frame};
    const struct image_ranges *ranges = NULL;
    if (frame->module.length > 0 ? !choose_in_module(symbolizer, &choice, &ranges)
                                 : !choose_anywhere(&symbolizer->finder, &choice))
        return false;
    if (result->reason || choice.fitting != 1 || !choice.symbol)
        return result->reason || explain_choice(symbolizer, &choice);
    *where = (struct image_address){choice.image, choice.symbol->address + frame->offset};
    if (frame->has_address) {
        bool shows_slide = symbolizer->is_log && where->image == symbolizer->kernel &&
                           !choice.symbol->module && is_on_same_page_offset(frame, choice.symbol);
        return !shows_slide ||
               symbolizer_move_kernel(symbolizer, (frame->address - where->address) & ~(uint64_t)1);
    }
    ranges = ranges ? ranges : image_set_ranges(&symbolizer->finder.unmapped, where->image);
    if (!ranges || !image_ranges_locate(ranges, choice.symbol->address, &result->address))
        result->address = choice.symbol->address;
    result->address += frame->offset;
    result->has_address = true;
    return true;
}

/* Moves a return address back into its call. A trace also holds the program counter and stale
 * function pointers. Outside a log, only the very end of a function is surely a return address. */
static uint64_t lookup_address_for(struct profio_symbolizer *symbolizer,
                                   const struct pasted_frame *frame, struct image_address where)
{
    if (frame->is_interrupted)
        symbolizer->interrupted = where;
    bool is_pc = where.image == symbolizer->interrupted.image &&
                 where.address == symbolizer->interrupted.address;
    bool is_at_end = frame->has_size && frame->offset == frame->size;
    if (!(symbolizer->is_log || is_at_end) || !where.image || is_pc ||
        (frame->has_offset && frame->offset == 0))
        return where.address;
    uint64_t address = where.address, unused;
    if (image_code_kind(where.image, address - 1, &unused) == CODE_COMPRESSED)
        address |= 1;
    uint64_t call = image_call_address(where.image, address);
    return image_follows_call(where.image, address, true) != VERDICT_NO &&
                   functions_find(&where.image->functions, call)
               ? call
               : where.address;
}

static bool answer(struct profio_symbolizer *symbolizer, const struct pasted_frame *frame)
{
    struct profio_symbol *result = &symbolizer->symbol;
    symbolizer_reset(symbolizer);
    result->input = arena_copy_text(&symbolizer->scratch, frame->text.text, frame->text.length);
    result->address = frame->address;
    result->has_address = frame->has_address;
    struct image_address where = {0};
    bool is_named = frame->has_offset || !frame->has_address;
    if (!result->input ||
        !(is_named ? find_by_name(symbolizer, frame, &where)
                   : symbolizer_find(symbolizer, frame->address, symbolizer->is_log, &where)))
        return false;
    if (result->reason)
        return true;
    return (!where.image || image_load_symbols(where.image)) &&
           symbolizer_name(symbolizer, where, lookup_address_for(symbolizer, frame, where));
}

void profio_symbolizer_read(struct profio_symbolizer *symbolizer, const char *line, size_t length)
{
    symbolizer->is_log = false;
    symbolizer->line = pasted_line_of((struct text_piece){line, length}, false);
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
        if (!symbolizer->is_log || !frame.is_register || symbolizer->symbol.image)
            return symbolizer_check_images(symbolizer, error);
    }
    return PROFIO_END;
}
