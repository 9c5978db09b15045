#include "symbols/listing.h"

#include <string.h>

#include "base/error.h"
#include "base/lines.h"
#include "base/sort.h"
#include "base/text.h"
#include "symbols/jit_map.h"
#include "symbols/modules.h"

#define NEITHER "neither an ELF file nor a symbol listing: "

enum {
    LINES_TO_TELL = 64,
    SHORTEST_PADDED = 8, /* digits of an address as nm prints it */
    MOST_PREFIX_WORDS = 12,
    QUOTED_LENGTH = 40,
    USUAL_START = sizeof "ffffffff81000000 T " - 1
};

struct line {
    uint64_t address, size;
    char type;
    struct text_piece name, module;
};

struct listing {
    struct image *image;
    const char *module; /* of the previous symbol; kallsyms groups symbols by module */
    size_t group_start; /* the first raw symbol of that module */
    size_t symbols, placed_symbols, bad_lines, first_bad_line;
    struct text_piece first_line; /* that is not blank */
    bool has_gap;                 /* a bad line follows the latest symbol */
};

static bool read_hex(struct text_piece word, uint64_t *value)
{
    return text_to_hex(word.text, word.length, value);
}

static bool take_start(struct text_piece *rest, struct line *line)
{
    struct text_piece first = lines_next_word(rest);
    if (!read_hex(first, &line->address))
        return false;
    struct text_piece word = lines_next_word(rest);
    bool follows_line_number = first.length < SHORTEST_PADDED && word.length >= SHORTEST_PADDED;
    if (word.length > 1 && !follows_line_number && read_hex(word, &line->size))
        word = lines_next_word(rest);
    if (word.length == 1)
        line->type = word.text[0];
    return word.length == 1;
}

/* The same, and faster, for the columns of a 64-bit kallsyms. */
static bool take_usual_start(struct text_piece *rest, struct line *line)
{
    const char *text = rest->text;
    if (rest->length < USUAL_START || text[USUAL_START - 3] != ' ' ||
        text[USUAL_START - 2] <= ' ' || text[USUAL_START - 1] != ' ' ||
        !text_to_hex(text, USUAL_START - 3, &line->address))
        return false;
    line->type = text[USUAL_START - 2];
    *rest = (struct text_piece){text + USUAL_START, rest->length - USUAL_START};
    return true;
}

/* ADDRESS [SIZE] TYPE NAME [<tab>[MODULE] or <tab>FILE:LINE]. A demangled name may hold spaces. */
static bool parse_line(struct text_piece rest, struct line *line)
{
    *line = (struct line){0};
    if (!take_usual_start(&rest, line) && !take_start(&rest, line))
        return false;
    rest = lines_trim(rest);
    if (rest.length == 0 || !strchr("TtAaBbCcDdGgIiNnpRrSsUuVvWw?-", line->type))
        return false;
    const char *tab = memchr(rest.text, '\t', rest.length);
    size_t length = tab ? (size_t)(tab - rest.text) : rest.length;
    /* A paste turns the tab ahead of "[module]" into spaces. */
    size_t last_word = rest.text[rest.length - 1] == ']' ? rest.length : 0;
    while (last_word > 0 && rest.text[last_word - 1] != ' ' && rest.text[last_word - 1] != '\t')
        last_word--;
    if (last_word > 0 && rest.text[last_word] == '[' && rest.length - last_word > 2) {
        line->module = (struct text_piece){rest.text + last_word + 1, rest.length - last_word - 2};
        length = MIN_OF(length, last_word);
    }
    line->name = lines_trim((struct text_piece){rest.text, length});
    return true;
}

/* A console may put a time, a line number or a prompt ahead of it. */
static bool parse_after_prefix(struct text_piece rest, struct line *line)
{
    for (int i = 0; i < MOST_PREFIX_WORDS && lines_next_word(&rest).length > 0; i++) {
        struct text_piece ahead = rest;
        if (lines_next_word(&ahead).length >= SHORTEST_PADDED && parse_line(rest, line))
            return true;
    }
    return false;
}

static int compare_addresses(const void *left, const void *right)
{
    const struct raw_symbol *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(b->kind, a->kind);
}

/* Nothing says where the last symbol of the listing, or of a module, ends: it gets the rest of its
 * page. nm calls weak data 'W' like weak code, and a data symbol beside it gives it away. */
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

static bool add_line(struct listing *listing, const struct line *line)
{
    /* The bad line may have been the symbol that ended the one before. */
    struct function_table *table = &listing->image->functions;
    if (listing->has_gap && table->raw.count > 0)
        table->raw.items[table->raw.count - 1].limit = 0;
    listing->has_gap = false;
    listing->symbols++;
    listing->placed_symbols += line->address != 0;
    if (line->address > UINT32_MAX)
        listing->image->address_bytes = 8;
    struct image *image = listing->image;
    const void *entry = line->module.length > 0 ? table_get(&image->modules, line->module.text,
                                                            line->module.length, 0, NULL)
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

/* nm leaves out the address of an undefined symbol, and heads each file's part with its name. A
 * comment is harmless too. */
static bool is_harmless(struct text_piece line)
{
    for (struct text_piece rest = line, word; (word = lines_next_word(&rest)).length > 0;) {
        bool is_undefined = word.length == 1 && strchr("Uwv", word.text[0]);
        if (is_undefined)
            return true;
        if (word.length >= SHORTEST_PADDED && read_hex(word, &(uint64_t){0}))
            return false;
    }
    return line.length == 0 || line.text[0] == '#' || line.text[line.length - 1] == ':';
}

static bool read_lines(struct listing *listing, struct text_piece text)
{
    struct text_piece piece;
    for (size_t number = 1; lines_next(&text, &piece); number++) {
        struct line line;
        piece = lines_trim(piece);
        if (listing->first_line.length == 0)
            listing->first_line = piece;
        if (parse_line(piece, &line) || parse_after_prefix(piece, &line)) {
            if (!add_line(listing, &line))
                return false;
        } else if (listing->symbols > 0 && !is_harmless(piece)) {
            listing->has_gap = true;
            listing->first_bad_line = listing->bad_lines++ ? listing->first_bad_line : number;
        }
    }
    close_group(listing);
    return true;
}

static enum profio_status check(const struct listing *listing, struct profio_error *error)
{
    const struct image *image = listing->image;
    const char *hint = input_packing_hint(image->input.bytes);
    if (hint)
        return fail(error, PROFIO_ERROR_FORMAT, image->path, NEITHER "%s", hint);
    if (listing->symbols <= listing->bad_lines)
        return fail(error, PROFIO_ERROR_FORMAT, image->path,
                    NEITHER "expected lines of address, type and name, as nm prints them, and it "
                            "starts with '%.*s'",
                    (int)MIN_OF(listing->first_line.length, (size_t)QUOTED_LENGTH),
                    listing->first_line.length ? listing->first_line.text : "");
    return PROFIO_OK;
}

enum profio_status listing_check_addresses(const struct image *image, struct profio_error *error)
{
    if (!image->hides_addresses)
        return PROFIO_OK;
    return fail(
        error, PROFIO_ERROR_FORMAT, image->path,
        "every address is 0; copy /proc/kallsyms as root, with kernel.kptr_restrict below 2");
}

/* Its one piece reaches from its first function to its last. */
static bool span_functions(struct image *image)
{
    size_t count = image->functions.spans.count;
    image->symbols_loaded = true;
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
        image->fault =
            arena_format(&image->arena, "line %zu is not a symbol; skipped %zu such line%s",
                         listing->first_bad_line, listing->bad_lines, plural(listing->bad_lines));
        if (!image->fault)
            return false;
    }
    image->hides_addresses = listing->placed_symbols == 0 && listing->symbols > 1;
    return functions_build(&image->functions) && span_functions(image);
}

/* Some lines could be of either kind, such as "1000 b f". */
static bool is_jit_map(const char *path, struct text_piece text)
{
    size_t symbols = 0, entries = 0;
    struct text_piece line;
    for (size_t i = 0; i < LINES_TO_TELL && lines_next(&text, &line); i++) {
        symbols += parse_line(lines_trim(line), &(struct line){0}) ||
                   parse_after_prefix(line, &(struct line){0});
        entries += jit_map_is_line(line);
    }
    bool has_its_name =
        text_starts_with(text_base_name(path), "perf-") && text_ends_with(path, ".map");
    return entries > 0 && (has_its_name || entries > 2 * symbols);
}

enum profio_status listing_read(struct image *image, struct profio_error *error)
{
    image->kind = IMAGE_LISTING;
    image->address_bytes = 4;
    struct listing listing = {.image = image};
    struct text_piece text;
    enum profio_status status =
        lines_decode(image->input.bytes, image->path, &image->arena, &text, error);
    if (status != PROFIO_OK)
        return status;
    if (is_jit_map(image->path, text))
        return jit_map_read(image, text) && span_functions(image) ? PROFIO_OK : fail_memory(error);
    if (!read_lines(&listing, text))
        return fail_memory(error);
    status = check(&listing, error);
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

bool listing_holds_module(const struct image *listing, const char *path, uint64_t address,
                          uint64_t *end)
{
    const struct function_span *spans = listing->functions.spans.items;
    size_t count = listing->functions.spans.count;
    size_t first = address > 0 ? SORTED_UP_TO(&listing->functions.spans, start, address - 1) : 0;
    const char *module = first < count ? spans[first].function.module : NULL;
    if (!module || spans[first].start - address >= USUAL_PAGE || !is_file_of_module(path, module) ||
        (first > 0 && spans[first - 1].function.module == module))
        return false;
    for (size_t i = first; end && i < count && spans[i].function.module == module; i++)
        *end = spans[i].end;
    return true;
}
