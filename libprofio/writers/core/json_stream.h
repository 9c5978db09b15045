/* Writes JSON as it goes, so that a large document needs no memory. jansson encodes reals, and
 * text that needs escapes. */
#ifndef WRITERS_CORE_JSON_STREAM_H
#define WRITERS_CORE_JSON_STREAM_H

#include "writers/core/writer.h"

enum json_style {
    JSON_LINES, /* each object or array on a line of its own */
    JSON_ONE_LINE,
    JSON_IN_SCRIPT /* the same, with no '<' that could end an HTML script */
};

/* Closing the outermost value ends the line. */
struct json {
    struct profio_writer *writer;
    enum json_style style;
    struct cells cells; /* members that the open object is still to get */
    size_t depth;
    bool has_member, follows_container;
    char closers[16];
};

static inline struct json json_start(struct profio_writer *writer, enum json_style style)
{
    return (struct json){.writer = writer, .style = style};
}

/* `key` is NULL in an array and at the top. `bracket` is '{' or '['. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json);

/* Writes `cells`, and empties them. */
void json_flush(struct json *json);

/* Items of the open array. A NULL text is null. */
void json_put_count(struct json *json, uint64_t count);
void json_put_real(struct json *json, double real);
void json_put_text(struct json *json, const char *text);

/* Writes one object, whose members the call to `describe` adds to `json->cells`. */
#define JSON_OBJECT_OF(json, key, describe)                                                        \
    (json_open(json, key, '{'), (describe), json_close(json))

#endif
