/* The call sites, source lines and hot instructions in the report. */
#include "writers/html/html.h"

#include "base/text.h"

enum {
    SITES_OF_ONE = 384,
    FEWEST_SITES = 3,
    SITES_OF_ALL = 100000,
    MOST_SOURCES_NAMED = 4,
    HOT_CALLEES = 100 /* which keep their sites when those of the others are cut */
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

static void put_address(struct html *html, uint64_t address)
{
    char buffer[CELL_TEXT_SIZE];
    json_put_text(&html->json,
                  cell_text(&(struct cell){NULL, CELL_HEX, {.number = address}}, buffer));
}

static void put_site(struct html *html, const struct site_entry *entry)
{
    struct json *json = &html->json;
    const struct profio_site *site = &entry->site;
    json_open(json, NULL, '[');
    html_put_function(html, site->caller);
    json_put_count(json, site->kind);
    if (site->has_address)
        put_address(html, site->has_offset ? site->offset : site->address);
    else
        json_put_text(json, NULL);
    html_put_file(html, entry->file);
    json_put_count(json, (uint64_t)MAX_OF(site->line, 0));
    json_put_count(json, site->amount.samples);
    json_put_count(json, site->amount.weight);
    json_close(json);
}

static size_t sites_kept(const struct event_sites *event, size_t index, size_t limit)
{
    const struct callee_entry *callee = event->callees.items[index];
    return MIN_OF(callee->sites.count, index < HOT_CALLEES ? SITES_OF_ONE : limit);
}

/* Sites can outnumber all else in the page, so a large profile keeps each callee's heaviest. */
static size_t site_limit(const struct event_sites *event)
{
    size_t limit = SITES_OF_ONE;
    for (; limit > FEWEST_SITES; limit /= 2) {
        size_t count = 0;
        for (size_t i = 0; i < event->callees.count; i++)
            count += sites_kept(event, i, limit);
        if (count <= SITES_OF_ALL)
            break;
    }
    return limit;
}

void html_put_sites(struct html *html, const struct event_sites *event)
{
    struct json *json = &html->json;
    size_t limit = site_limit(event);
    cells_flag(&json->cells, "has_callers", event->has_callers);
    json_open(json, "callees", '[');
    for (size_t i = 0; i < event->callees.count; i++) {
        const struct callee_entry *callee = event->callees.items[i];
        json_open(json, NULL, '[');
        html_put_function(html, callee->callee.function);
        json_put_count(json, callee->sites.count);
        json_put_count(json, callee->callee.without_caller.samples);
        json_open(json, NULL, '[');
        for (size_t j = 0; j < sites_kept(event, i, limit); j++)
            put_site(html, callee->sites.items[j]);
        json_close(json);
        json_close(json);
    }
    json_close(json);
}

/* Also keeps the lines between it and `previous`. */
static void keep_text(struct html *html, const struct source_text *source, struct source_line line,
                      struct source_line previous)
{
    uint32_t file = file_number(html, line.file);
    bool is_near = previous.file && file_number(html, previous.file) == file &&
                   previous.number < line.number && line.number - previous.number <= WIDEST_GAP;
    bool ok = table_intern(&html->included_sources, source->path) != NULL;
    struct text_key key = {file, is_near ? previous.number : line.number};
    for (; ok && key.number <= line.number; key.number++) {
        const char **text = table_get(&html->texts, &key, sizeof key, sizeof *text, NULL);
        struct text_piece piece = source->lines.items[key.number - 1];
        ok = text &&
             (*text || (*text = arena_copy_text(&html->texts.arena, piece.text, piece.length)));
    }
    writer_require(html->json.writer, ok);
}

static void put_cost(struct json *json, const struct profio_cost *cost)
{
    json_put_count(json, cost->self_samples);
    json_put_count(json, cost->self);
    json_put_count(json, cost->total);
}

static void put_lines(struct html *html, const struct annotated_entry *function)
{
    struct json *json = &html->json;
    struct source_line previous =
        function->definition.number ? function->definition : (struct source_line){0};
    json_open(json, "lines", '[');
    for (size_t i = 0; i < function->lines.count; i++) {
        const struct line_entry *line = function->lines.items[i];
        /* For code that was inlined from elsewhere, the page holds only the sampled lines. */
        if (line->line.cost.total_samples == 0 && !(line->source && line->is_in_own_file))
            continue;
        if (line->source)
            keep_text(html, line->source, line->where, previous);
        previous = line->where;
        json_open(json, NULL, '[');
        html_put_file(html, line->where.file);
        json_put_count(json, line->where.number);
        put_cost(json, &line->line.cost);
        json_close(json);
    }
    json_close(json);
}

static void put_instructions(struct html *html, const struct annotated_entry *function)
{
    struct json *json = &html->json;
    json_open(json, "instructions", '[');
    for (size_t i = 0; i < function->instructions.count; i++) {
        const struct profio_instruction *instruction = &function->instructions.items[i].instruction;
        if (instruction->cost.self_samples == 0)
            continue;
        json_open(json, NULL, '[');
        put_address(html, instruction->address);
        json_put_text(json, instruction->text);
        put_cost(json, &instruction->cost);
        json_close(json);
    }
    json_close(json);
}

void html_put_code(struct html *html, const struct annotated_event *event)
{
    struct json *json = &html->json;
    cells_flag(&json->cells, "has_all_code",
               event->functions.count == table_count(&event->function_table));
    json_open(json, "code", '[');
    for (size_t i = 0; i < event->functions.count; i++) {
        const struct annotated_entry *function = event->functions.items[i];
        json_open(json, NULL, '{');
        cells_count(&json->cells, "id", html->ranking->ranks[function->annotated.function->id]);
        put_lines(html, function);
        put_instructions(html, function);
        json_close(json);
    }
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
