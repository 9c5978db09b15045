/* What all records of a perf.data share. */
#ifndef FORMATS_PERF_RECORD_H
#define FORMATS_PERF_RECORD_H

#include <profio/common.h>

#include "base/cursor.h"
#include "base/macros.h"
#include "formats/perf/layout.h"

struct perf;

struct perf_record {
    uint32_t type;
    uint16_t misc;
    size_t size;        /* as its header claims */
    size_t offset;      /* counted through all parts */
    struct cursor body; /* what follows the header; failed if that is not all there */
};

/* Who caused one of the kernel's records, and when. */
struct perf_origin {
    struct perf_event *event; /* NULL if its id is unknown */
    int64_t pid, tid, cpu;
    uint64_t time; /* 0 if there is none, as in the records that perf synthesizes */
};

static ALWAYS_INLINE struct perf_record perf_record_in(struct bytes bytes, size_t offset,
                                                       bool big_endian)
{
    struct perf_record record = {.offset = offset, .body = {NULL, 0, 0, big_endian, true}};
    if (offset > bytes.size || bytes.size - offset < RECORD_HEADER_SIZE)
        return record;
    const uint8_t *header = bytes.data + offset;
    record.type = load_u32(header, big_endian);
    record.misc = load_u16(header + 4, big_endian);
    record.size = load_u16(header + 6, big_endian);
    if (record.size >= RECORD_HEADER_SIZE && record.size <= bytes.size - offset)
        record.body = (struct cursor){header + RECORD_HEADER_SIZE, record.size - RECORD_HEADER_SIZE,
                                      0, big_endian, false};
    return record;
}

static inline enum perf_mode perf_mode_of(const struct perf_record *record)
{
    return (enum perf_mode)(record->misc & MISC_MODE);
}

/* Converts the id of a process, thread or CPU. The kernel writes -1 for none. */
static inline int64_t perf_id_of(uint32_t id)
{
    return id == UINT32_MAX ? PROFIO_UNKNOWN : (int64_t)id;
}

static inline int64_t perf_load_id(const uint8_t *field, bool big_endian)
{
    return perf_id_of(load_u32(field, big_endian));
}

static inline int64_t perf_take_id(struct cursor *cursor)
{
    return perf_id_of(cursor_u32(cursor));
}

/* Reads a NUL-terminated string from a field of `room` bytes. Returns "" on failure. */
static inline const char *perf_take_text(struct cursor *cursor, size_t room)
{
    const uint8_t *text = cursor_take(cursor, room);
    cursor->failed |= !text || !memchr(text, 0, room);
    return cursor->failed ? "" : (const char *)text;
}

static inline const char *perf_take_last_text(struct cursor *cursor)
{
    return perf_take_text(cursor, cursor_left(cursor));
}

/* Steps over `count` items. */
static inline const uint8_t *perf_take_array(struct cursor *cursor, uint64_t count, size_t size)
{
    return cursor_take(cursor, count > cursor_left(cursor) / size ? UINT64_MAX : count * size);
}

#endif
