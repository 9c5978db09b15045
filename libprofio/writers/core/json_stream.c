#include "writers/core/json_stream.h"

#include <jansson.h>
#include <math.h>

#include "writers/core/line.h"

/* ASCII keeps the control characters beyond it escaped, wherever the output goes. */
#define ENCODING (JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15) | JSON_ENCODE_ANY)

enum {
    DEL = 0x7f
};

static int put_piece(const char *piece, size_t size, void *context)
{
    line_put_bytes(((const struct json *)context)->writer, piece, size);
    return 0;
}

/* jansson leaves DEL as it is. */
static int put_text_piece(const char *piece, size_t size, void *context)
{
    const struct json *json = context;
    size_t start = 0;
    for (size_t i = 0; i < size; i++) {
        if (piece[i] != DEL && (piece[i] != '<' || json->style != JSON_IN_SCRIPT))
            continue;
        line_put_bytes(json->writer, piece + start, i - start);
        line_put_hex(json->writer, "\\u00", (uint64_t)piece[i]);
        start = i + 1;
    }
    line_put_bytes(json->writer, piece + start, size - start);
    return 0;
}

/* Takes over `value`. */
static void encode(struct json *json, json_t *value)
{
    json_dump_callback_t put = json_is_string(value) ? put_text_piece : put_piece;
    writer_require(json->writer, value && json_dump_callback(value, put, json, ENCODING) == 0);
    json_decref(value);
}

static void put_string(struct json *json, const char *text)
{
    size_t length = strcspn(text, "\"\\<");
    if (text[length] || !text_is_plain(text, length)) {
        encode(json, json_string_nocheck(writer_escape(json->writer, text, ESCAPE_INVALID)));
        return;
    }
    line_put(json->writer, "\"");
    line_put_bytes(json->writer, text, length);
    line_put(json->writer, "\"");
}

static void put_address(struct json *json, uint64_t address)
{
    line_put_hex(json->writer, "\"0x", address);
    line_put(json->writer, "\"");
}

/* A page has no use for the spaces. */
static void put_separator(struct json *json, const char *mark_and_space)
{
    line_put_bytes(json->writer, mark_and_space, json->style == JSON_IN_SCRIPT ? 1 : 2);
}

static void put_list(struct json *json, const struct cell *cell)
{
    size_t count = cell->kind == CELL_INTERVAL    ? 2
                   : cell->kind == CELL_ADDRESSES ? cell->as.addresses.count
                                                  : cell->as.texts.count;
    line_put(json->writer, "[");
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            put_separator(json, ", ");
        if (cell->kind == CELL_INTERVAL)
            encode(json, isnan(cell->as.reals[i]) ? json_null() : json_real(cell->as.reals[i]));
        else if (cell->kind == CELL_ADDRESSES)
            put_address(json, cell->as.addresses.items[i]);
        else
            put_string(json, cell->as.texts.items[i]);
    }
    line_put(json->writer, "]");
}

static void put_value(struct json *json, const struct cell *cell)
{
    char buffer[CELL_TEXT_SIZE];
    switch (cell->kind) {
    case CELL_NULL:
        line_put(json->writer, "null");
        break;
    case CELL_SIGNED:
        line_put_decimal(json->writer, cell->as.integer < 0 ? "-" : "",
                         cell->as.integer < 0 ? -cell->as.number : cell->as.number);
        break;
    case CELL_COUNT: /* many parsers refuse an integer past the signed ones */
        if (cell->as.number <= INT64_MAX)
            line_put_decimal(json->writer, "", cell->as.number);
        else
            encode(json, json_real((double)cell->as.number));
        break;
    case CELL_HEX:
        put_address(json, cell->as.number);
        break;
    case CELL_REAL:
        encode(json, json_real(cell->as.reals[0]));
        break;
    case CELL_FLAG:
        line_put(json->writer, cell_text(cell, buffer));
        break;
    case CELL_INTERVAL:
    case CELL_ADDRESSES:
    case CELL_TEXTS:
        put_list(json, cell);
        break;
    default:
        put_string(json, cell_text(cell, buffer));
    }
}

static void break_line(const struct json *json)
{
    line_end(json->writer);
    for (size_t i = 0; i < json->depth; i++)
        line_put(json->writer, "  ");
}

static void start_member(struct json *json, bool is_container)
{
    line_drain(json->writer);
    if (json->has_member)
        line_put(json->writer, ",");
    if (json->style == JSON_LINES && json->depth > 0 && (is_container || json->follows_container))
        break_line(json);
    else if (json->has_member && json->style != JSON_IN_SCRIPT)
        line_put(json->writer, " ");
    json->has_member = true;
    json->follows_container = false;
}

void json_flush(struct json *json)
{
    for (size_t i = 0; i < json->cells.count && !json->writer->error_number; i++) {
        start_member(json, false);
        put_string(json, json->cells.items[i].name);
        put_separator(json, ": ");
        put_value(json, &json->cells.items[i]);
    }
    json->cells.count = 0;
}

void json_open(struct json *json, const char *key, char bracket)
{
    json_flush(json);
    start_member(json, true);
    if (key) {
        put_string(json, key);
        line_put(json->writer, ": ");
    }
    line_put_bytes(json->writer, &bracket, 1);
    json->closers[json->depth++] = bracket == '{' ? '}' : ']';
    json->has_member = false;
}

void json_close(struct json *json)
{
    json_flush(json);
    json->depth--;
    if (json->style == JSON_LINES && json->follows_container)
        break_line(json);
    line_put_bytes(json->writer, &json->closers[json->depth], 1);
    json->has_member = json->follows_container = json->depth > 0;
    if (json->depth == 0)
        line_end(json->writer);
}

void json_put_count(struct json *json, uint64_t count)
{
    line_drain(json->writer);
    line_put_decimal(json->writer, json->has_member ? "," : "", count);
    json->has_member = true;
}

void json_put_real(struct json *json, double real)
{
    start_member(json, false);
    encode(json, json_real(real));
}

void json_put_text(struct json *json, const char *text)
{
    start_member(json, false);
    if (!json->writer->error_number)
        put_value(json, &(struct cell){NULL, text ? CELL_TEXT : CELL_NULL, {.text = text}});
}
