#include "writers/json_stream.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

/* ASCII keeps every control character escaped, wherever the output goes. */
#define ENCODING (JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15) | JSON_ENCODE_ANY)

static json_t *string_of(struct profio_writer *writer, const char *text)
{
    return json_string_nocheck(writer_escape(writer, text, ESCAPE_INVALID));
}

/* jansson accepts NULL wherever a value goes, and then fails. */
static json_t *list_of(struct profio_writer *writer, const struct cell *cell)
{
    json_t *array = json_array();
    int faults = 0;
    for (size_t i = 0; cell->kind == CELL_INTERVAL && i < 2; i++)
        faults |= json_array_append_new(array, json_real(cell->as.reals[i]));
    for (size_t i = 0; cell->kind == CELL_ADDRESSES && i < cell->as.addresses.count; i++) {
        char buffer[CELL_TEXT_SIZE];
        struct cell address = {NULL, CELL_HEX, {.number = cell->as.addresses.items[i]}};
        faults |= json_array_append_new(array, json_string_nocheck(cell_text(&address, buffer)));
    }
    for (size_t i = 0; cell->kind == CELL_TEXTS && i < cell->as.texts.count; i++)
        faults |= json_array_append_new(array, string_of(writer, cell->as.texts.items[i]));
    writer->failed |= faults != 0;
    return array;
}

static json_t *value_of(struct profio_writer *writer, const struct cell *cell)
{
    char buffer[CELL_TEXT_SIZE];
    switch (cell->kind) {
    case CELL_NULL:
        return json_null();
    case CELL_SIGNED:
        return json_integer(cell->as.integer);
    case CELL_COUNT: /* jansson's integers are signed */
        return cell->as.number <= INT64_MAX ? json_integer((json_int_t)cell->as.number)
                                            : json_real((double)cell->as.number);
    case CELL_REAL:
        return json_real(cell->as.reals[0]);
    case CELL_FLAG:
        return json_boolean(cell->as.number);
    case CELL_INTERVAL:
    case CELL_ADDRESSES:
    case CELL_TEXTS:
        return list_of(writer, cell);
    default:
        return string_of(writer, cell_text(cell, buffer));
    }
}

static int write_piece(const char *piece, size_t size, void *context)
{
    const struct json *json = context;
    FILE *stream = json->writer->stream;
    for (const char *end; json->style == JSON_IN_SCRIPT && (end = memchr(piece, '<', size));
         piece = end + 1) {
        fwrite(piece, 1, (size_t)(end - piece), stream);
        fputs("\\u003c", stream);
        size -= (size_t)(end + 1 - piece);
    }
    fwrite(piece, 1, size, stream);
    return 0;
}

/* Takes over `value`. */
static void write_value(struct json *json, json_t *value, size_t flags)
{
    flags |= ENCODING | (json->style == JSON_IN_SCRIPT ? JSON_COMPACT : 0);
    json->writer->failed |= !value || json_dump_callback(value, write_piece, json, flags) != 0;
    json_decref(value);
}

static void break_line(const struct json *json)
{
    fprintf(json->writer->stream, "\n%*s", 2 * (int)json->depth, "");
}

static void start_member(struct json *json, bool is_container)
{
    if (json->has_member)
        fputc(',', json->writer->stream);
    if (json->style == JSON_LINES && json->depth > 0 && (is_container || json->follows_container))
        break_line(json);
    else if (json->has_member && json->style != JSON_IN_SCRIPT)
        fputc(' ', json->writer->stream);
    json->has_member = true;
    json->follows_container = false;
}

void json_flush(struct json *json)
{
    if (json->cells.count == 0)
        return;
    json_t *object = json_object();
    for (const struct cell *cell = json->cells.items; cell < json->cells.items + json->cells.count;
         cell++)
        json->writer->failed |=
            json_object_set_new_nocheck(object, cell->name, value_of(json->writer, cell)) != 0;
    json->cells.count = 0;
    start_member(json, false);
    write_value(json, object, JSON_EMBED);
}

void json_open(struct json *json, const char *key, char bracket)
{
    json_flush(json);
    start_member(json, true);
    if (key)
        fprintf(json->writer->stream, "\"%s\": ", key);
    fputc(bracket, json->writer->stream);
    json->closers[json->depth++] = bracket == '{' ? '}' : ']';
    json->has_member = false;
}

void json_close(struct json *json)
{
    json_flush(json);
    json->depth--;
    if (json->style == JSON_LINES && json->follows_container)
        break_line(json);
    fputc(json->closers[json->depth], json->writer->stream);
    json->has_member = json->follows_container = json->depth > 0;
    if (json->depth == 0)
        fputc('\n', json->writer->stream);
}

void json_put_count(struct json *json, uint64_t count)
{
    fprintf(json->writer->stream, "%s%" PRIu64, json->has_member ? "," : "", count);
    json->has_member = true;
}

void json_put_real(struct json *json, double real)
{
    start_member(json, false);
    write_value(json, json_real(real), 0);
}

void json_put_text(struct json *json, const char *text)
{
    start_member(json, false);
    write_value(json, text ? string_of(json->writer, text) : json_null(), 0);
}

void json_put_labels(struct json *json)
{
    json_open(json, "labels", '{');
    for (size_t i = 0; i < table_count(&json->writer->labels); i++) {
        struct label label = writer_label(json->writer, i);
        cells_text(&json->cells, label.key, label.value);
        json_flush(json);
    }
    json_close(json);
}

void json_put_ledger(struct json *json, const struct profio_ledger *ledger)
{
    JSON_OBJECT_OF(json, "ledger", describe_ledger(&json->cells, ledger));
}

/* Items of the open array. `side` is NULL but in a diff. */
static void put_captures(struct json *json, const struct profio_profile *profile, const char *side)
{
    const struct profio_capture *capture;
    for (size_t i = 0; (capture = profio_profile_capture(profile, i)) != NULL; i++) {
        json_open(json, NULL, '{');
        if (side)
            cells_text(&json->cells, "side", side);
        describe_capture(&json->cells, capture);
        json_close(json);
    }
}

static void put_warnings(struct json *json, const struct warnings *warnings, const char *side)
{
    for (size_t i = 0; warnings_at(warnings, i); i++) {
        json_open(json, NULL, '{');
        if (side)
            cells_text(&json->cells, "side", side);
        describe_warning(&json->cells, warnings_at(warnings, i));
        json_close(json);
    }
}

void json_put_captures(struct json *json, const struct profio_profile *profile)
{
    json_open(json, "captures", '[');
    put_captures(json, profile, NULL);
    json_close(json);
}

void json_put_warnings(struct json *json, const struct profio_profile *profile,
                       const struct warnings *further)
{
    json_open(json, "warnings", '[');
    put_warnings(json, &profile->warnings, NULL);
    put_warnings(json, further, NULL);
    json_close(json);
}

void json_put_diff_captures(struct json *json, const struct diff *diff)
{
    json_open(json, "captures", '[');
    for (enum side side = BEFORE; side < SIDES; side++)
        put_captures(json, diff->profiles[side], side_name(side));
    json_close(json);
}

void json_put_diff_warnings(struct json *json, const struct diff *diff)
{
    json_open(json, "warnings", '[');
    for (enum side side = BEFORE; side < SIDES; side++)
        put_warnings(json, &diff->profiles[side]->warnings, side_name(side));
    put_warnings(json, diff->warnings, NULL);
    json_close(json);
}
