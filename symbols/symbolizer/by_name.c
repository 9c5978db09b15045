/* Finds the place that "symbol+offset/size" stands for. */
#include "symbols/symbolizer/symbolizer.h"

#include <inttypes.h>
#include <string.h>

#include "symbols/names/load.h"

/* The symbols that a frame's name could mean. */
struct choice {
    const struct pasted_frame *frame;
    struct image *image;
    const struct raw_symbol *symbol; /* the last that fits, or else the last that does not */
    size_t named, fitting;
    bool skips_symbols; /* the kernel may not have had them all */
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

/* Whether the size leads to a later symbol, or to the end of the module's code. A loader may round
 * that up to a page, and on ARM counts the unwind index in. */
static bool spans_functions(const struct image *image, const struct raw_symbol *symbol,
                            uint64_t size)
{
    const struct function_table *table = &image->functions;
    const struct image_code *section = image_code_at(image, symbol->address);
    uint64_t end = symbol->address + size, code_end = symbol->limit, last_end = 0;
    if (!section || size < symbol->size || end < symbol->address)
        return false;
    for (size_t i = 0; i < image->pieces.count; i++)
        code_end = MAX_OF(code_end, image->pieces.items[i].address + image->pieces.items[i].size);
    const struct function *next = functions_find(table, end);
    if (end < code_end && next && next->address == end)
        return true;
    size_t count = SORTED_UP_TO(&table->spans, start, code_end - 1);
    last_end = count > 0 ? table->spans.items[count - 1].end : code_end;
    return end >= last_end &&
           (end % USUAL_PAGE == 0 || (end - section->address) % USUAL_PAGE == 0 ||
            end <= code_end + (image->machine == &machine_arm ? USUAL_PAGE : 0));
}

/* FreeBSD names an address by the nearest symbol that it has, however far that is. */
static bool fits(const struct image *image, const struct raw_symbol *symbol,
                 const struct choice *choice)
{
    const struct pasted_frame *frame = choice->frame;
    if (choice->skips_symbols)
        return frame->offset <= frame->size && spans_functions(image, symbol, frame->size);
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
        bool fitting = fits(image, symbol, choice);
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

/* A stripped module keeps only some symbols, and the kernel then counts from the nearest one. */
static bool choose_nearest_kept(struct choice *choice, struct image *file)
{
    if (choice->fitting > 0 || choice->named == 0 || !choice->frame->has_size ||
        file->kind != IMAGE_RELOCATABLE)
        return true;
    *choice = (struct choice){.frame = choice->frame, .skips_symbols = true};
    return choose_in(choice, file, false);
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
    if (frame->has_size)
        return symbolizer_refuse_build(symbolizer,
                                       "%s has 0x%" PRIx64 " bytes in %s, and not 0x%" PRIx64, name,
                                       size, path, frame->size);
    return symbolizer_refuse_build(symbolizer,
                                   "%s is at 0x%" PRIx64 " in %s, and not at 0x%" PRIx64, name,
                                   symbol->address, path, frame->address - frame->offset);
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

static bool explain_missing_module(struct profio_symbolizer *symbolizer,
                                   const struct pasted_frame *frame)
{
    return symbolizer_explain(symbolizer, "no-image", "%.*s.ko is missing; give --module-dir DIR",
                              (int)frame->module.length, frame->module.text);
}

bool symbolizer_module_file(struct profio_symbolizer *symbolizer, const struct pasted_frame *frame,
                            struct image **file)
{
    const struct module *module =
        finder_module(&symbolizer->finder, frame->module.text, frame->module.length);
    *file = module && module->found.image && module->found.image->kind == IMAGE_RELOCATABLE
                ? module->found.image
                : NULL;
    return module && (*file || explain_missing_module(symbolizer, frame));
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
        return symbolizer_refuse_build(symbolizer, "%s has the build id %s, and not %s", file->path,
                                       file->build_id, id);
    *ranges = module->ranges.list.count > 0 ? &module->ranges : NULL;
    if (file)
        return choose_in(choice, file, false) && choose_nearest_kept(choice, file);
    return (!finder->kallsyms || choose_in(choice, finder->kallsyms, true)) &&
           (choice->named > 0 || explain_missing_module(symbolizer, frame));
}

bool symbolizer_find_by_name(struct profio_symbolizer *symbolizer, const struct pasted_frame *frame,
                             struct image *file, struct image_address *where)
{
    struct profio_symbol *result = &symbolizer->symbol;
    struct choice choice = {.frame = frame};
    const struct image_ranges *ranges = NULL;
    if (file                       ? !choose_in(&choice, file, false)
        : frame->module.length > 0 ? !choose_in_module(symbolizer, &choice, &ranges)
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
