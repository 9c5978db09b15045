/* The header of a perf.data, and the sections that it points to. */
#include "formats/perf/header.h"

#include <inttypes.h>

#include "base/error.h"

enum {
    MAGIC_SIZE = 8,
    PIPE_HEADER_SIZE = 16,
    OLD_HEADER_SIZE = 72, /* without features */
    HEADER_SIZE = 104,
    SECTION_SIZE = 16,
    EVENT_TYPE_SIZE = 72
};

struct section {
    uint64_t offset, size;
};

struct header {
    uint64_t size, attr_size;
    struct section attrs, data, event_types;
    uint32_t features[FEATURE_COUNT / 32];
};

bool perf_starts_at(struct bytes bytes, size_t offset)
{
    return bytes_hold(bytes, offset, "PERFILE2") || bytes_hold(bytes, offset, "2ELIFREP") ||
           bytes_hold(bytes, offset, "PERFFILE");
}

static struct section take_section(struct cursor *cursor)
{
    uint64_t offset = cursor_u64(cursor);
    return (struct section){offset, cursor_u64(cursor)};
}

static struct cursor cursor_of(const struct perf *perf, struct section section)
{
    struct bytes bytes = bytes_part(perf->source->bytes, section.offset, section.size);
    return (struct cursor){bytes.data, bytes.size, 0, perf->big_endian,
                           !bytes.data && section.size > 0};
}

static bool has_feature(const struct header *header, size_t feature)
{
    return header->features[feature / 32] >> feature % 32 & 1;
}

/* The feature bits are an array of longs, whose size depends on the writer. Nearly all features are
 * among the first 32, which shows whether a big-endian writer's longs had 64 bits. */
static void take_feature_bits(struct cursor *cursor, struct header *header)
{
    uint32_t words[COUNT_OF(header->features)];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = cursor_u32(cursor);
    bool is_swapped =
        cursor->big_endian && __builtin_popcount(words[1]) > __builtin_popcount(words[0]);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        header->features[i] = words[i ^ is_swapped];
}

static enum profio_status read_attrs(struct perf *perf, const struct header *header,
                                     struct profio_error *error)
{
    const char *name = perf->source->name;
    if (header->attr_size < FIRST_ATTR_SIZE + SECTION_SIZE || header->attrs.size == 0 ||
        header->attrs.size % header->attr_size != 0)
        return fail_at(error, PROFIO_ERROR_DAMAGED, name, PIPE_HEADER_SIZE,
                       "the header gives %" PRIu64 " bytes of events, each of %" PRIu64,
                       header->attrs.size, header->attr_size);
    struct cursor attrs = cursor_of(perf, header->attrs);
    if (attrs.failed)
        return fail_at(error, PROFIO_ERROR_DAMAGED, name, perf->source->bytes.size,
                       "the file ends before its list of events does");
    enum profio_status status = PROFIO_OK;
    while (status == PROFIO_OK && cursor_left(&attrs) > 0) {
        size_t size = (size_t)header->attr_size - SECTION_SIZE;
        struct bytes attr = {cursor_take(&attrs, size), size};
        status = perf_add_event(perf, attr, cursor_of(perf, take_section(&attrs)), error);
    }
    struct cursor types = cursor_of(perf, header->event_types);
    while (status == PROFIO_OK && cursor_left(&types) >= EVENT_TYPE_SIZE && !types.failed)
        status = fail_memory_unless(perf_name_by_config(perf, &types), error);
    return status;
}

/* The table of features follows the data, at `start`. */
static bool read_features(struct perf *perf, const struct header *header, uint64_t start)
{
    struct source *source = perf->source;
    struct cursor table = cursor_at(source->bytes, start, perf->big_endian);
    uint64_t end = start;
    for (size_t feature = 0; feature < FEATURE_COUNT; feature++) {
        if (!has_feature(header, feature))
            continue;
        struct section section = take_section(&table);
        struct cursor content = cursor_of(perf, section);
        if (table.failed || content.failed)
            return source_warn_of_damage(
                source, "truncated", source->bytes.size, 0,
                "the file ends within the facts that follow its samples, so "
                "build ids and the names of events or the host may be missing");

        if (section.size > 0 && !perf_read_feature(perf, feature, &content))
            return false;
        if (content.failed &&
            !source_warn_of_damage(source, "damaged", (size_t)section.offset, (size_t)section.size,
                                   "feature %zu of the header is too short for its content",
                                   feature))
            return false;
        end = MAX_OF(end, section.size > 0 ? section.offset + section.size : 0);
    }
    return !perf_starts_at(source->bytes, (size_t)end) ||
           source_warn_of_damage(source, "damaged", (size_t)end, source->bytes.size - (size_t)end,
                                 "another perf.data follows; give each as a file of its own");
}

/* perf writes the size of the data last. With no data at all, the table of features follows at
 * once, and its first entry points right behind it. */
static bool is_unfinished(const struct perf *perf, const struct header *header)
{
    uint64_t table_size = 0;
    for (size_t feature = 0; feature < FEATURE_COUNT; feature++)
        table_size += has_feature(header, feature) ? SECTION_SIZE : 0;
    struct cursor table = cursor_at(perf->source->bytes, header->data.offset, perf->big_endian);
    return header->data.size == 0 && cursor_u64(&table) != header->data.offset + table_size;
}

static enum profio_status read_file(struct perf *perf, const struct header *header,
                                    struct profio_error *error)
{
    struct source *source = perf->source;
    enum profio_status status = read_attrs(perf, header, error);
    if (status != PROFIO_OK)
        return status;
    if (header->data.offset < header->size)
        return fail_at(error, PROFIO_ERROR_DAMAGED, source->name, 0,
                       "the header says that the data starts inside itself");
    perf->is_folder = has_feature(header, FEATURE_FOLDER);
    struct perf_part part = {.bytes = source->bytes,
                             .start = (size_t)MIN_OF(header->data.offset, source->bytes.size),
                             .name = source->name};
    if (header->data.offset > source->bytes.size ||
        header->data.size > source->bytes.size - part.start) {
        part.end_reason = "the file is cut short, and has lost its build ids and the host's name";
    } else if (is_unfinished(perf, header)) {
        part.end_reason = "the recording was never finished, so it has no build ids or host name";
    } else {
        part.bytes.size = part.start + (size_t)header->data.size;
        if (!read_features(perf, header, part.bytes.size))
            return fail_memory(error);
    }
    return perf_add_part(perf, part, error);
}

enum profio_status perf_read_header(struct perf *perf, struct profio_error *error)
{
    struct source *source = perf->source;
    if (!perf_starts_at(source->bytes, 0))
        return fail_at(error, PROFIO_ERROR_FORMAT, source->name, 0,
                       "not a perf.data, which starts with PERFILE2");
    /* The oldest magic reads the same in both orders, and the size behind it does not. */
    struct cursor cursor = cursor_at(source->bytes, MAGIC_SIZE, false);
    perf->big_endian = cursor_u32(&cursor) == 0;
    cursor = cursor_at(source->bytes, MAGIC_SIZE, perf->big_endian);
    struct header header = {.size = cursor_u64(&cursor)};
    perf->is_pipe = header.size == PIPE_HEADER_SIZE;
    if (perf->is_pipe)
        return perf_add_part(perf,
                             (struct perf_part){.bytes = source->bytes,
                                                .start = PIPE_HEADER_SIZE,
                                                .name = source->name},
                             error);
    if (!cursor.failed && header.size != OLD_HEADER_SIZE && header.size < HEADER_SIZE)
        return fail_at(error, PROFIO_ERROR_DAMAGED, source->name, MAGIC_SIZE,
                       "a header of %" PRIu64 " bytes; expected 16, 72 or 104", header.size);
    header.attr_size = cursor_u64(&cursor);
    header.attrs = take_section(&cursor);
    header.data = take_section(&cursor);
    header.event_types = take_section(&cursor);
    if (header.size >= HEADER_SIZE)
        take_feature_bits(&cursor, &header);
    if (cursor.failed)
        return fail_at(error, PROFIO_ERROR_DAMAGED, source->name, source->bytes.size,
                       "the file ends within its header");
    return read_file(perf, &header, error);
}
