#include "symbols/listing/listing.h"

#include <string.h>

#include "base/error.h"
#include "base/lines.h"
#include "base/sort.h"
#include "base/text.h"
#include "symbols/image/file_names.h"
#include "symbols/image/symbol_runs.h"
#include "symbols/listing/first_column.h"
#include "symbols/listing/perf_jit_map.h"

#define NEITHER "neither an ELF file nor a symbol listing: "
#define EXPECTED "expected lines of address, type and name, as nm prints them"

enum {
    SURVEYED_LINES = 64,
    FEWEST_SURVEYED_SYMBOLS = 4,
    QUOTED_LENGTH = 40
};

/* Counts the kinds of the first lines. Some, such as "1000 b f", fit both nm and a JIT map. */
struct survey {
    size_t symbols, padded, prefixed;
    size_t jit_entries;
};

struct listing {
    struct image *image;
    struct survey survey;
    struct listing_column column;
    const char *module; /* of the previous symbol; kallsyms groups symbols by module */
    size_t group_start; /* the first raw symbol of that module */
    size_t symbols, bad_lines, first_bad_line;
    struct text_piece first_line; /* the first that is not blank */
    bool has_gap;                 /* a bad line follows the latest symbol */
    size_t run_length;            /* of the plain functions that end with the latest symbol */
    uint64_t highest;             /* address outside the modules */
    bool is_irregular;            /* such addresses are not in order, or a symbol has a size */
};

static int compare_addresses(const void *left, const void *right)
{
    const struct raw_symbol *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(b->kind, a->kind);
}

/* Ends the symbols of one module, or of the kernel. The last one has no known end, so it gets the
 * rest of its page. nm marks weak data 'W' like weak code; data at the same address reveals it. */
static void close_group(struct listing *listing)
{
    size_t count = listing->image->functions.raw.count - listing->group_start;
    if (count == 0)
        return;
    struct raw_symbol *symbols = listing->image->functions.raw.items + listing->group_start;
    sort_by_number(symbols, count, sizeof *symbols, offsetof(struct raw_symbol, address),
                   compare_addresses);
    uint64_t limit = MIN_OF(symbols[count - 1].address | (USUAL_PAGE - 1), UINT64_MAX - 1) + 1;
    const struct raw_symbol *data = NULL;
    for (size_t i = 0; i < count; i++) {
        symbols[i].limit = MIN_OF(symbols[i].limit, limit);
        if (symbols[i].limit == 0)
            data = &symbols[i];
        else if (symbols[i].binding == BINDING_WEAK && data && data->address == symbols[i].address)
            symbols[i].limit = 0;
    }
    listing->group_start += count;
}

static bool add_line(struct listing *listing, const struct listing_line *line)
{
    /* The bad line may have been the symbol that ended the one before. */
    struct function_table *table = &listing->image->functions;
    if (listing->has_gap && table->raw.count > 0)
        table->raw.items[table->raw.count - 1].limit = 0;
    listing->has_gap = false;
    listing->symbols++;
    listing->is_irregular |=
        line->size > 0 || (line->module.length == 0 && line->address < listing->highest);
    listing->highest = line->module.length == 0 ? line->address : listing->highest;
    if (line->address > UINT32_MAX)
        listing->image->address_bytes = 8;
    struct image *image = listing->image;
    const void *entry =
        line->module.length > 0
            ? table_get(&image->functions.modules, line->module.text, line->module.length, 0, NULL)
            : NULL;
    const char *module = entry ? table_key(entry) : NULL;
    if (module != listing->module)
        close_group(listing);
    listing->module = module;

    const char *name = arena_copy_text(&image->arena, line->name.text, line->name.length);
    if (!name || (line->module.length > 0 && !module))
        return false;
    bool is_weak = (line->type | 0x20) == 'w';
    bool is_code = (line->type | 0x20) == 't' || is_weak || line->type == 'i';
    listing_column_add(&listing->column, line, name, is_code);
    bool has_no_place = !is_code && strchr("AaCcNnUu-", line->type) && strcmp(name, "_text") != 0;
    if (is_assembler_label(name) || has_no_place)
        return true;
    struct raw_symbol symbol = {
        .address = line->address,
        .size = line->size,
        .limit = is_code ? UINT64_MAX : 0,
        .name = name,
        .kind = is_code ? SYMBOL_UNTYPED : SYMBOL_BOUNDARY,
        .binding = line->type == 't' ? BINDING_LOCAL
                   : is_weak         ? BINDING_WEAK
                                     : BINDING_GLOBAL,
        .module = module,
    };
    return functions_add(&image->functions, symbol);
}

/* Adds a line of listing_line_take_usual, which may continue a run of plain functions. */
static bool add_usual_line(struct listing *listing, const struct listing_line *line)
{
    struct function_table *table = &listing->image->functions;
    bool rises = line->address > listing->highest && !listing->is_irregular;
    /* Labels do not become symbols. */
    if (line->name.text[0] == '$' || line->name.text[0] == '.')
        rises = false;
    if (rises && listing->run_length > 0 && !symbol_runs_take(table, listing->run_length == 1))
        return false;
    if (!add_line(listing, line))
        return false;
    bool is_plain = rises && table->raw.items[table->raw.count - 1].kind == SYMBOL_UNTYPED;
    listing->run_length = is_plain ? listing->run_length + 1 : 0;
    return true;
}

/* Refuses a line whose form differs from the rest. An address that lost a digit would move its
 * symbol, and a garbled one would be read as a console's prefix, with the size as the address. */
static bool is_like_the_others(const struct listing *listing, const struct listing_line *line)
{
    const struct survey *survey = &listing->survey;
    if (survey->symbols < FEWEST_SURVEYED_SYMBOLS)
        return true;
    return (line->is_padded || 4 * survey->padded < 3 * survey->symbols) &&
           (!line->has_prefix || listing->symbols == 0 || 4 * survey->prefixed > survey->symbols);
}

static bool read_lines(struct listing *listing, struct text_piece text)
{
    struct text_piece piece;
    for (size_t number = 1; text.length > 0; number++) {
        struct listing_line line;
        if (listing->symbols > 0 && listing_line_take_usual(&text, &line)) {
            if (!add_usual_line(listing, &line))
                return false;
            continue;
        }
        listing->run_length = 0;
        lines_next(&text, &piece);
        piece = lines_trim(piece);
        if (listing->first_line.length == 0)
            listing->first_line = piece;
        bool is_symbol = listing_line_parse(piece, &line);
        if (is_symbol && is_like_the_others(listing, &line)) {
            if (!add_line(listing, &line))
                return false;
        } else if (is_symbol || (listing->symbols > 0 && !listing_line_is_harmless(piece))) {
            listing->has_gap = true;
            listing->first_bad_line = listing->bad_lines++ ? listing->first_bad_line : number;
        } else {
            listing->column.has_undefined |= listing_line_is_undefined(piece);
        }
    }
    close_group(listing);
    return true;
}

static enum profio_status check(const struct listing *listing, bool may_quote,
                                struct profio_error *error)
{
    const struct image *image = listing->image;
    if (is_pack(image->input.bytes))
        return fail(error, PROFIO_ERROR_FORMAT, image->path,
                    NEITHER "it is an archive, which goes after -r or --debug-dir");
    if (listing->symbols <= listing->bad_lines && !may_quote)
        return fail(error, PROFIO_ERROR_FORMAT, image->path, NEITHER EXPECTED);
    if (listing->symbols <= listing->bad_lines)
        return fail(error, PROFIO_ERROR_FORMAT, image->path,
                    NEITHER EXPECTED ", and it starts with '%.*s'",
                    (int)MIN_OF(listing->first_line.length, (size_t)QUOTED_LENGTH),
                    listing->first_line.length ? listing->first_line.text : "");
    if (listing_column_holds_sizes(&listing->column))
        return fail(error, PROFIO_ERROR_FORMAT, image->path,
                    "its first column seems to hold sizes, as `nm --size-sort` prints them, and no "
                    "addresses; give the whole output of `nm -S`");
    if (listing_column_is_decimal(&listing->column))
        return fail(error, PROFIO_ERROR_FORMAT, image->path,
                    "its addresses seem to be decimal or octal, as `nm -t` prints them; give the "
                    "output of `nm -S`");
    return PROFIO_OK;
}

enum profio_status listing_check_addresses(const struct image *image, struct profio_error *error)
{
    if (!image->functions.hides_addresses)
        return PROFIO_OK;
    return fail(
        error, PROFIO_ERROR_FORMAT, image->path,
        "every address is 0; copy /proc/kallsyms as root, with kernel.kptr_restrict below 2");
}

/* Gives the image one piece, from its first function to its last. */
static bool span_functions(struct image *image)
{
    size_t count = image->functions.spans.count;
    image->functions.is_loaded = true;
    if (count == 0)
        return true;
    const struct function_span *spans = image->functions.spans.items;
    image->lowest = spans[0].start;
    return vector_push(
        &image->pieces,
        (struct image_piece){image->lowest, spans[count - 1].end - image->lowest, 1, true, 0});
}

static bool finish(const struct listing *listing)
{
    struct image *image = listing->image;
    if (listing->bad_lines > 0) {
        image->functions.fault =
            arena_format(&image->arena, "line %zu is not a symbol; skipped %zu such line%s",
                         listing->first_bad_line, listing->bad_lines, plural(listing->bad_lines));
        if (!image->functions.fault)
            return false;
    }
    image->functions.hides_addresses = listing->column.values == 0 && listing->symbols > 1;
    return (!listing->is_irregular || symbol_runs_expand(&image->functions)) &&
           functions_build(&image->functions) && symbol_runs_finish(&image->functions) &&
           span_functions(image);
}

static struct survey survey_of(struct text_piece text)
{
    struct survey survey = {0};
    struct text_piece piece;
    for (size_t i = 0; i < SURVEYED_LINES && lines_next(&text, &piece); i++) {
        struct listing_line line;
        survey.jit_entries += jit_map_is_line(piece);
        if (!listing_line_parse(lines_trim(piece), &line))
            continue;
        survey.symbols++;
        survey.padded += line.is_padded;
        survey.prefixed += line.has_prefix;
    }
    return survey;
}

enum profio_status listing_read(struct image *image, bool may_quote, struct profio_error *error)
{
    image->kind = IMAGE_LISTING;
    image->address_bytes = 4;
    struct listing listing = {.image = image};
    struct text_piece text;
    enum profio_status status =
        lines_decode(image->input.bytes, image->path, &image->arena, &text, error);
    if (status != PROFIO_OK)
        return status;
    listing.survey = survey_of(text);
    if (jit_map_is_file(image->path, listing.survey.jit_entries, listing.survey.symbols))
        return fail_memory_unless(jit_map_read(image, text) && span_functions(image), error);
    if (!read_lines(&listing, text))
        return fail_memory(error);
    status = check(&listing, may_quote, error);
    input_release(&image->input, 0, image->input.bytes.size);
    if (status == PROFIO_OK && !finish(&listing))
        return fail_memory(error);
    return status;
}

bool listing_of_function(struct image *image, uint64_t size)
{
    image->kind = IMAGE_LISTING;
    image->address_bytes = 4;
    image->is_generated = true;
    struct raw_symbol symbol = {.size = size, .name = image->path, .kind = SYMBOL_FUNCTION};
    return functions_add(&image->functions, symbol) && functions_build(&image->functions) &&
           span_functions(image);
}

/* How far from the start of a module of that size its first function may lie. Most loaders can put
 * stubs before it. */
static uint64_t largest_gap_before_code(const struct profio_capture *capture, uint64_t size)
{
    const struct machine *machine = machine_named(capture ? capture->architecture : NULL, 0);
    return machine->modules_start_with_code ? USUAL_PAGE : MAX_OF(size, (uint64_t)USUAL_PAGE);
}

const char *listing_find_module(const struct image *listing, const struct profio_capture *capture,
                                const char *path, uint64_t address, uint64_t size, uint64_t *end)
{
    const struct function_span *spans = listing->functions.spans.items;
    size_t count = listing->functions.spans.count;
    size_t first = address > 0 ? SORTED_UP_TO(&listing->functions.spans, start, address - 1) : 0;
    const char *module = first < count ? spans[first].function.module : NULL;
    if (!module || spans[first].start - address >= largest_gap_before_code(capture, size) ||
        !is_file_of_module(path, module) ||
        (first > 0 && spans[first - 1].function.module == module))
        return NULL;
    for (size_t i = first; end && i < count && spans[i].function.module == module; i++)
        *end = spans[i].end;
    return module;
}
