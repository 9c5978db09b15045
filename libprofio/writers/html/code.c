/* The source lines and sampled instructions in the report. */
#include "writers/html/html.h"

#include "base/text.h"

enum {
    WIDEST_GAP = 12, /* of source lines with no code, that is still shown */
    MOST_SOURCES_NAMED = 4
};

struct text_key {
    uint32_t file, number;
};

/* Plus 1; 0 for none. */
static uint32_t file_number(struct html *html, const struct source_file *file)
{
    if (!file)
        return 0;
    struct source_file same = {file->path, table_intern(&html->identities, file->identity),
                               file->checksum};
    struct source_version version = source_version_of(&same);
    const char **path = table_get(&html->files, &version, sizeof version, sizeof *path, NULL);
    if (!writer_require(html->json.writer, same.identity && path))
        return 0;
    *path = *path ? *path : file->path;
    return table_index(path) + 1;
}

void html_put_file(struct html *html, const struct source_file *file)
{
    json_put_count(&html->json, file_number(html, file));
}

void html_put_function(struct html *html, const struct profio_function *function)
{
    json_put_count(&html->json, function ? html->ranking->ranks[function->id] + 1 : 0);
}

void html_put_address(struct html *html, uint64_t address)
{
    char buffer[CELL_TEXT_SIZE];
    json_put_text(&html->json,
                  cell_text(&(struct cell){NULL, CELL_HEX, {.number = address}}, buffer));
}

/* What the instructions of one line show about it. */
struct line_facts {
    bool is_inlined;              /* for any of them */
    const char *inlined_function; /* of one that has samples, or NULL */
    size_t row;                   /* in the page, once it is there */
};

struct listing {
    struct html *html;
    const struct annotated_entry *function;
    struct line_facts *facts; /* by the line's index in the function's table */
    uint32_t first, last;     /* the lines of the function's own body */
    size_t rows;
};

static void keep_text(struct html *html, const struct source_text *source, struct source_line line)
{
    struct text_key key = {file_number(html, line.file), line.number};
    const char **text = table_get(&html->texts, &key, sizeof key, sizeof *text, NULL);
    struct text_piece piece = source->lines.items[line.number - 1];
    writer_require(
        html->json.writer,
        table_intern(&html->included_sources, source->path) && text &&
            (*text || (*text = arena_copy_text(&html->texts.arena, piece.text, piece.length))));
}

/* Functions that were inlined from the same file have lines there too, outside the body. */
static void find_body(struct listing *listing)
{
    const struct annotated_entry *function = listing->function;
    const struct instruction_entry *items = function->instructions.items;
    for (size_t i = 0; i < function->instructions.count; i++) {
        const struct profio_instruction *instruction = &items[i].instruction;
        struct line_facts *facts = &listing->facts[table_index(items[i].line)];
        facts->is_inlined |= instruction->inlined_function != NULL;
        if (instruction->cost.total_samples > 0 && !facts->inlined_function)
            facts->inlined_function = instruction->inlined_function;
    }
    listing->first = function->definition.number ? function->definition.number : UINT32_MAX;
    for (size_t i = 0; i < function->instructions.count; i++) {
        const struct line_entry *line = items[i].line;
        if (!line->is_in_own_file || listing->facts[table_index(line)].is_inlined)
            continue;
        listing->last = MAX_OF(listing->last, line->where.number);
        if (!function->definition.number)
            listing->first = MIN_OF(listing->first, line->where.number);
    }
}

static bool is_in_body(const struct listing *listing, const struct line_entry *line)
{
    return line->is_in_own_file && listing->first <= line->where.number &&
           line->where.number <= listing->last;
}

/* `source` and `origin` may be NULL. */
static void put_row(struct listing *listing, const struct source_text *source,
                    struct source_line where, const char *origin)
{
    struct json *json = &listing->html->json;
    if (source)
        keep_text(listing->html, source, where);
    json_open(json, NULL, '[');
    html_put_file(listing->html, where.file);
    json_put_count(json, where.number);
    if (origin)
        json_put_text(json, origin);
    json_close(json);
    listing->rows++;
}

/* With the lines in between that have no code, where those are few. */
static void put_body(struct listing *listing)
{
    uint32_t next = listing->first;
    for (size_t i = 0; i < listing->function->lines.count; i++) {
        const struct line_entry *line = listing->function->lines.items[i];
        struct source_line where = line->where;
        if (!is_in_body(listing, line) || (!line->source && line->line.cost.total_samples == 0))
            continue;
        for (; line->source && next < where.number && where.number - next <= WIDEST_GAP; next++)
            put_row(listing, line->source, (struct source_line){where.file, next}, NULL);
        listing->facts[table_index(line)].row = listing->rows;
        put_row(listing, line->source, where, NULL);
        next = where.number + 1;
    }
}

/* Of code from elsewhere, the page holds only the sampled lines. */
static void put_other_lines(struct listing *listing)
{
    for (size_t i = 0; i < listing->function->lines.count; i++) {
        const struct line_entry *line = listing->function->lines.items[i];
        struct line_facts *facts = &listing->facts[table_index(line)];
        if (is_in_body(listing, line) || line->line.cost.total_samples == 0)
            continue;
        facts->row = listing->rows;
        put_row(listing, line->source, line->where,
                facts->inlined_function ? facts->inlined_function : "");
    }
}

static void put_instructions(const struct listing *listing, struct table *numbers)
{
    struct json *json = &listing->html->json;
    cells_count(&json->cells, "first_instruction", table_count(numbers));
    json_open(json, "instructions", '[');
    for (size_t i = 0; i < listing->function->instructions.count; i++) {
        const struct instruction_entry *entry = &listing->function->instructions.items[i];
        const void *key = entry;
        if (entry->instruction.cost.total_samples == 0)
            continue;
        writer_require(json->writer, table_get(numbers, &key, sizeof key, 0, NULL));
        json_open(json, NULL, '[');
        json_put_count(json, listing->facts[table_index(entry->line)].row);
        if (entry->instruction.cost.self_samples > 0) {
            html_put_address(listing->html, entry->instruction.address);
            json_put_text(json, entry->instruction.text);
        }
        json_close(json);
    }
    json_close(json);
}

static void put_function(struct html *html, const struct annotated_entry *function,
                         struct table *instructions)
{
    struct json *json = &html->json;
    struct listing listing = {
        .html = html,
        .function = function,
        .facts = calloc(table_count(&function->line_table) + 1, sizeof *listing.facts)};
    if (!listing.facts) {
        writer_require(json->writer, false);
        return;
    }
    find_body(&listing);
    json_open(json, NULL, '{');
    cells_count(&json->cells, "id", html->ranking->ranks[function->annotated.function->id]);
    json_open(json, "lines", '[');
    put_body(&listing);
    put_other_lines(&listing);
    json_close(json);
    put_instructions(&listing, instructions);
    json_close(json);
    free(listing.facts);
}

void html_put_code(struct html *html, const struct annotated_event *event,
                   struct table *instructions)
{
    struct json *json = &html->json;
    cells_flag(&json->cells, "has_all_code",
               event->functions.count == table_count(&event->function_table));
    json_open(json, "code", '[');
    for (size_t i = 0; i < event->functions.count; i++)
        put_function(html, event->functions.items[i], instructions);
    json_close(json);
}

void html_put_sources(struct html *html)
{
    struct json *json = &html->json;
    json_open(json, "files", '[');
    for (size_t i = 0; i < table_count(&html->files); i++)
        json_put_text(json, *(const char *const *)table_at(&html->files, i));
    json_close(json);
    json_open(json, "texts", '[');
    for (size_t i = 0; i < table_count(&html->texts); i++) {
        const char *const *text = table_at(&html->texts, i);
        const struct text_key *key = table_key(text);
        json_open(json, NULL, '[');
        json_put_count(json, key->file);
        json_put_count(json, key->number);
        json_put_text(json, *text);
        json_close(json);
    }
    json_close(json);
}

/* The files themselves if they are few, and else the folders that hold them. */
void html_warn_of_sources(struct html *html)
{
    size_t count = table_count(&html->included_sources);
    struct table places = {0};
    char list[2048] = "";
    for (size_t i = 0; i < count; i++) {
        const char *path = table_key(table_at(&html->included_sources, i));
        size_t length =
            count > MOST_SOURCES_NAMED ? (size_t)(text_base_name(path) - path) : strlen(path);
        bool added = false;
        writer_require(html->json.writer, table_get(&places, path, length, 0, &added));
        if (added && table_count(&places) <= MOST_SOURCES_NAMED)
            text_append(list, sizeof list, ", ", "%.*s%s", (int)length, path,
                        length > 0 ? "" : "./");
    }
    if (table_count(&places) > MOST_SOURCES_NAMED)
        text_append(list, sizeof list, " and ", "%zu more folder%s",
                    table_count(&places) - MOST_SOURCES_NAMED,
                    plural(table_count(&places) - MOST_SOURCES_NAMED));
    writer_require(html->json.writer,
                   count == 0 ||
                       warnings_add(&html->json.writer->warnings, "included-source", NOTICE, NULL,
                                    "the page holds source lines of %zu file%s%s %s", count,
                                    plural(count), count > MOST_SOURCES_NAMED ? ", from" : ":",
                                    list));
    table_free(&places);
}
