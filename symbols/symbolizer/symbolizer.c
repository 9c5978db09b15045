#include "symbols/symbolizer/symbolizer.h"

#include <time.h>

#include "base/error.h"
#include "base/labels.h"
#include "symbols/image/demangle.h"
#include "symbols/listing/listing.h"
#include "symbols/names/identical_code.h"
#include "symbols/names/load.h"
#include "symbols/names/positions.h"
#include "symbols/unwind/unnamed.h"

enum {
    NS_BETWEEN_CHECKS = 1000000
};

static enum profio_status load(struct profio_symbolizer *symbolizer,
                               const struct profio_image_options *options,
                               struct profio_error *error)
{
    struct finder *finder = &symbolizer->finder;
    symbolizer->is_restorer = VERDICT_NO;
    finder->context.fetches_debug_files = true;
    enum profio_status status = finder_open(finder, options, error);
    if (status == PROFIO_OK && finder->kernel_fault)
        status = listing_check_addresses(finder->kallsyms, error);
    if (status == PROFIO_OK && finder->kernel)
        status = image_set_add(&finder->unmapped, finder->kernel, error);
    for (size_t i = 0; status == PROFIO_OK && i < finder->unmapped.list.count; i++) {
        struct image *image = finder->unmapped.list.items[i].image;
        if (!image_load_symbols(image) ||
            !image_warn_of_symbols(image, NULL, &finder->context.warnings))
            return fail_memory(error);
        if (image == finder->kernel || (!symbolizer->kernel && image->functions.has_text_symbol))
            symbolizer->kernel = image;
    }
    if (symbolizer->kernel && !image_pinned_bias(symbolizer->kernel, &symbolizer->given_slide))
        return fail_memory(error);
    symbolizer->slide = symbolizer->given_slide;
    return status;
}

enum profio_status profio_symbolizer_open(const struct profio_image_options *options,
                                          struct profio_symbolizer **symbolizer,
                                          struct profio_error *error)
{
    *symbolizer = calloc(1, sizeof **symbolizer);
    enum profio_status status =
        *symbolizer ? load(*symbolizer, options, error) : fail_memory(error);
    if (status != PROFIO_OK) {
        profio_symbolizer_close(*symbolizer);
        *symbolizer = NULL;
    }
    return status;
}

static int64_t steady_time_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

enum profio_status symbolizer_check_images(struct profio_symbolizer *symbolizer,
                                           struct profio_error *error)
{
    if (steady_time_ns() - symbolizer->checked_ns < NS_BETWEEN_CHECKS)
        return PROFIO_OK;
    enum profio_status status = context_check_images(&symbolizer->finder.context, error);
    symbolizer->checked_ns = status == PROFIO_OK ? steady_time_ns() : 0;
    return status;
}

void symbolizer_reset(struct profio_symbolizer *symbolizer)
{
    symbolizer->symbol = (struct profio_symbol){.line = PROFIO_UNKNOWN};
    arena_clear(&symbolizer->scratch);
}

bool symbolizer_explain(struct profio_symbolizer *symbolizer, const char *reason,
                        const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    symbolizer->symbol.reason = reason;
    symbolizer->symbol.message = arena_format_list(&symbolizer->scratch, format, arguments);
    va_end(arguments);
    return symbolizer->symbol.message != NULL;
}

bool symbolizer_refuse_build(struct profio_symbolizer *symbolizer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_format_list(&symbolizer->scratch, format, arguments);
    va_end(arguments);
    bool warns = symbolizer->is_log && !symbolizer->has_warned_of_build;
    symbolizer->has_warned_of_build |= warns;
    return message && symbolizer_explain(symbolizer, "other-build", "%s", message) &&
           (!warns || warnings_add(&symbolizer->finder.context.warnings, "mismatched-image", SEVERE,
                                   NULL, "the log is from another build: %s", message));
}

bool symbolizer_find(struct profio_symbolizer *symbolizer, uint64_t address, bool is_run_time,
                     struct image_address *where)
{
    struct finder *finder = &symbolizer->finder;
    *where = image_set_find(&finder->unmapped, address, is_run_time);
    /* If a log has moved the kernel, the kallsyms is from another boot and cannot place modules. */
    bool is_moved = symbolizer->slide != symbolizer->given_slide;
    if (is_moved && where->image == finder->kallsyms && where->image) {
        const struct function *function = functions_find(&where->image->functions, where->address);
        where->image = function && function->module ? NULL : where->image;
    }
    return is_moved || (where->image && where->image != finder->kallsyms) ||
           finder_find_in_modules(finder, where->image ? where->address : address, where);
}

static bool explain_gap(struct profio_symbolizer *symbolizer, struct image_address where)
{
    const struct image *image = where.image, *kernel = symbolizer->kernel;
    if (!image)
        return symbolizer_explain(symbolizer, "no-image", "no image covers it%s",
                                  kernel && kernel->functions.has_text_symbol && kernel->elf &&
                                          symbolizer->slide == 0
                                      ? "; a moved kernel needs @ADDR or its kallsyms"
                                      : "");
    if (image->elf && !image_code_at(image, where.address))
        return symbolizer_explain(symbolizer, "no-function", "it is not in code");
    if (!image_is_stripped(image))
        return symbolizer_explain(symbolizer, "no-function", "no symbol covers it");
    return symbolizer_explain(symbolizer, "no-function",
                              "the file is stripped; give its debug file with --debug-dir DIR%s",
                              context_fetching_advice(image->context, image->build_id));
}

static bool bound_function(struct profio_symbolizer *symbolizer, struct image_address where,
                           uint64_t lookup_address)
{
    struct profio_symbol *symbol = &symbolizer->symbol;
    struct function function;
    if (!image_unnamed_function(where.image, lookup_address, &function))
        return false;
    if (!function.end)
        return true;
    symbol->function_address = function.address;
    symbol->offset = where.address - function.address;
    symbol->unnamed_function = label_unnamed(&symbolizer->scratch, symbol->image, function.address);
    return symbol->unnamed_function != NULL;
}

static bool list_inlined(struct profio_symbolizer *symbolizer, const struct scope *scope)
{
    const struct profio_inlined **link = &symbolizer->symbol.inlined;
    for (; scope_is_inlined(scope); scope = scope->outer) {
        struct profio_inlined *inlined = arena_alloc(&symbolizer->scratch, sizeof *inlined);
        if (!inlined)
            return false;
        *inlined = (struct profio_inlined){scope->name, source_line_path(scope->called),
                                           source_line_number(scope->called), NULL};
        *link = inlined;
        link = &inlined->outer;
    }
    return true;
}

bool symbolizer_name(struct profio_symbolizer *symbolizer, struct image_address where,
                     uint64_t lookup_address)
{
    struct profio_symbol *symbol = &symbolizer->symbol;
    if (!where.image)
        return explain_gap(symbolizer, where);
    symbol->image = where.image->path;
    struct position position = {0};
    if (!image_load_symbols(where.image) ||
        (!symbolizer->finder.skips_lines &&
         !image_position(where.image, lookup_address, &position)))
        return false;
    if (symbolizer->is_log && position.line.file &&
        !symbolizer_list_source_roots(symbolizer, where.image, lookup_address))
        return false;
    symbol->file = source_line_path(position.line);
    symbol->line = source_line_number(position.line);
    const struct function *function = functions_find(&where.image->functions, lookup_address);
    function = function ? function : position_function(&position);
    if (!function)
        return explain_gap(symbolizer, where) &&
               bound_function(symbolizer, where, lookup_address) &&
               list_inlined(symbolizer, position.scope);
    if (!position.line.file && where.image->elf && !symbolizer->finder.skips_lines &&
        !image_warn_of_lines(where.image, &where.image->context->warnings))
        return false;
    symbol->symbol = function->name;
    symbol->function = demangle(where.image->context, function->name);
    symbol->function_address = function->address;
    symbol->offset = where.address - function->address;
    struct text_list others = {0};
    if (!image_list_other_names(where.image, function, &symbolizer->scratch, &others))
        return false;
    symbol->other_names = others.items;
    symbol->other_name_count = others.count;
    return symbol->function && list_inlined(symbolizer, position.scope);
}

enum profio_status profio_symbolizer_expect(struct profio_symbolizer *symbolizer, uint64_t address,
                                            struct profio_error *error)
{
    enum profio_status status = symbolizer_check_images(symbolizer, error);
    if (status != PROFIO_OK)
        return status;
    struct image_address where = {0};
    bool ok = symbolizer->finder.skips_lines || symbolizer_find(symbolizer, address, false, &where);
    return fail_memory_unless(
        ok && (!where.image || image_expect_position(where.image, where.address)), error);
}

enum profio_status profio_symbolizer_lookup(struct profio_symbolizer *symbolizer, uint64_t address,
                                            const struct profio_symbol **symbol,
                                            struct profio_error *error)
{
    symbolizer_reset(symbolizer);
    symbolizer->symbol.address = address;
    symbolizer->symbol.has_address = true;
    *symbol = &symbolizer->symbol;
    enum profio_status status = symbolizer_check_images(symbolizer, error);
    if (status != PROFIO_OK)
        return status;
    struct image_address where;
    return symbolizer_find(symbolizer, address, false, &where) &&
                   symbolizer_name(symbolizer, where, where.address)
               ? symbolizer_check_images(symbolizer, error)
               : fail_memory(error);
}

const struct profio_warning *profio_symbolizer_warning(const struct profio_symbolizer *symbolizer,
                                                       size_t index)
{
    return warnings_at(&symbolizer->finder.context.warnings, index);
}

void profio_symbolizer_close(struct profio_symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    for (size_t i = 0; i < table_count(&symbolizer->modules); i++)
        free(((struct logged_module *)table_at(&symbolizer->modules, i))->placed.ranges.list.items);
    table_free(&symbolizer->modules);
    table_free(&symbolizer->module_keys);
    table_free(&symbolizer->programs);
    free(symbolizer->code.items);
    arena_free(&symbolizer->code_arena);
    finder_close(&symbolizer->finder);
    arena_free(&symbolizer->scratch);
    free(symbolizer);
}
