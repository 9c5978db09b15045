#include "formats/container/container.h"

#include <zlib.h>

#include "base/container_framing.h"
#include "base/text.h"

enum {
    MAX_FACT_BYTES = 1 << 16
};

struct walk {
    struct container *container;
    struct bytes bytes;
    struct source *source;
};

bool container_starts_at(struct bytes bytes, size_t offset)
{
    return bytes.size - offset >= CONTAINER_MAGIC_SIZE &&
           memcmp(bytes.data + offset, CONTAINER_MAGIC, CONTAINER_MAGIC_SIZE) == 0;
}

static bool has_crc(const uint8_t *data, uint32_t size, const uint8_t *expected)
{
    return (uint32_t)crc32(0, data, size) == load_u32(expected, true);
}

static bool has_chunk_header(struct bytes bytes, size_t offset)
{
    return bytes.size - offset >= CHUNK_HEADER_SIZE &&
           has_crc(bytes.data + offset, 12, bytes.data + offset + 12);
}

/* The list of facts ends with an empty string. If that is missing or comes too late, the whole
 * payload is data. */
static void split_payload(struct chunk *chunk, struct bytes payload)
{
    chunk->facts = (struct bytes){payload.data, 0};
    chunk->data = payload;
    const uint8_t *fact = payload.data, *end = payload.data + payload.size, *nul;
    const uint8_t *last = payload.data + MIN_OF(payload.size, (size_t)MAX_FACT_BYTES);
    for (; (nul = memchr(fact, 0, (size_t)(last - fact))) != NULL; fact = nul + 1) {
        if (nul == fact) {
            chunk->facts.size = (size_t)(fact - payload.data);
            chunk->data = (struct bytes){nul + 1, (size_t)(end - nul - 1)};
            return;
        }
    }
}

/* The sizes are checked again, since the file may have changed. */
size_t chunk_read_in_run(struct bytes bytes, size_t offset, size_t run_end, struct chunk *chunk)
{
    size_t start = MIN_OF(offset + CHUNK_HEADER_SIZE, run_end);
    size_t size =
        start < run_end ? MIN_OF(load_u32(bytes.data + offset + 4, true), run_end - start) : 0;
    *chunk = (struct chunk){.offset = offset, .run_end = run_end};
    memcpy(chunk->type, bytes.data + offset, MIN_OF(start - offset, 4u));
    split_payload(chunk, (struct bytes){bytes.data + start, size});
    return start + size;
}

/* Returns what is wrong with the chunk at `offset`, or NULL. */
static const char *read_chunk(struct walk *walk, size_t offset, struct chunk *chunk, bool *is_cut)
{
    struct cursor cursor = cursor_at(walk->bytes, offset, true);
    const uint8_t *header = cursor_take(&cursor, CHUNK_HEADER_SIZE);
    *is_cut = !header;
    if (!header)
        return "the file is cut inside a chunk's header";
    if (!has_chunk_header(walk->bytes, offset))
        return "a chunk's header fails its CRC";
    uint32_t size = load_u32(header + 4, true);
    const uint8_t *payload = cursor_take(&cursor, size);
    *is_cut = !payload;
    if (!payload)
        return "the file is cut inside a chunk";
    if (!has_crc(payload, size, header + 8)) {
        walk->container->wasted += MIN_OF(size, SIZE_MAX - walk->container->wasted);
        return "a chunk fails its CRC";
    }
    chunk_read_in_run(walk->bytes, offset, cursor.position, chunk);
    return NULL;
}

static bool list_chunk(struct container *container, const struct chunk *chunk)
{
    struct chunk *last =
        container->chunks.count > 0 ? &container->chunks.items[container->chunks.count - 1] : NULL;
    if (!last || last->run_end != chunk->offset || !chunk_is(last, RUN_CHUNK_TYPE) ||
        !chunk_is(chunk, RUN_CHUNK_TYPE))
        return vector_push(&container->chunks, *chunk);
    last->run_end = chunk->run_end;
    return true;
}

/* Bytes may have been dropped, so the search starts inside the bad chunk. It gives up once failed
 * CRCs have covered twice the file's size, which takes a file that was crafted to nest bad chunks.
 */
static size_t find_next_start(const struct walk *walk, size_t offset)
{
    if (walk->container->wasted / 2 > walk->bytes.size)
        return walk->bytes.size;
    do
        offset++;
    while (offset < walk->bytes.size && !has_chunk_header(walk->bytes, offset) &&
           !container_starts_at(walk->bytes, offset));
    return offset;
}

/* XMODEM pads its last block with NUL or Ctrl-Z. */
static bool is_padding(struct bytes bytes, size_t offset, size_t end)
{
    while (offset < end && (bytes.data[offset] == 0 || bytes.data[offset] == 0x1a))
        offset++;
    return offset == end;
}

static bool read_chunks(struct walk *walk, size_t offset)
{
    struct container *container = walk->container;
    bool after_gap = false, is_done = false;
    while (offset < walk->bytes.size && !container_starts_at(walk->bytes, offset)) {
        struct chunk chunk;
        bool is_cut;
        const char *fault = read_chunk(walk, offset, &chunk, &is_cut);
        size_t next = fault ? find_next_start(walk, offset)
                            : (size_t)(chunk.data.data - walk->bytes.data) + chunk.data.size;
        if (fault && !(is_done && is_padding(walk->bytes, offset, next))) {
            const char *cause = is_done ? "there are stray bytes behind the capture" : fault;
            if (!container->fault)
                container->fault_offset = offset;
            container->fault = container->fault ? container->fault : cause;
            if (!source_warn_of_damage(walk->source, is_cut && !is_done ? "truncated" : "damaged",
                                       offset, next - offset, "%s", cause))
                return false;
        }
        if (!fault) {
            chunk.after_gap = after_gap;
            is_done |= chunk_is(&chunk, "DONE");
            if (!list_chunk(container, &chunk))
                return false;
        }
        source_mark_bytes_read(walk->source, walk->bytes.data + offset, next - offset);
        after_gap = fault != NULL;
        offset = next;
    }
    container->end = offset;
    return is_done || after_gap ||
           source_warn_of_damage(walk->source, "truncated", offset, 0,
                                 "the shim did not finish the capture: it was killed, or could not "
                                 "write, or still runs");
}

enum profio_status container_read(struct container *container, struct source *source, size_t offset,
                                  struct profio_error *error)
{
    struct bytes bytes = source->bytes;
    const char *name = source->name;
    container->chunks.count = 0;
    container->done = NULL;
    container->fault = NULL;
    struct cursor cursor = cursor_at(bytes, offset + CONTAINER_MAGIC_SIZE, true);
    uint32_t version = container->version = cursor_u32(&cursor);
    if (!cursor.failed && (version == 0 || version > CONTAINER_VERSION))
        return fail_at(
            error, PROFIO_ERROR_UNSUPPORTED, name, offset + CONTAINER_MAGIC_SIZE,
            "container version %u; this profio reads up to version %d, so use a newer one",
            (unsigned)version, CONTAINER_VERSION);
    struct walk walk = {container, bytes, source};
    if (!read_chunks(&walk, MIN_OF(offset + CONTAINER_HEADER_SIZE, bytes.size)))
        return fail_memory(error);
    const struct chunk *chunks = container->chunks.items;
    if (container->chunks.count == 0 || !chunk_is(chunks, "INFO") || !chunk_text(chunks, "format"))
        return fail_at(error, PROFIO_ERROR_DAMAGED, name, offset + CONTAINER_HEADER_SIZE,
                       "the container's first chunk, which says what it holds, is cut or damaged");
    for (size_t i = 0; i < container->chunks.count; i++)
        if (chunk_is(&chunks[i], "DONE"))
            container->done = &chunks[i];
    return PROFIO_OK;
}

const char *chunk_next_fact(const struct chunk *chunk, const char *fact)
{
    const char *first = (const char *)chunk->facts.data;
    fact = fact ? fact + strlen(fact) + 1 : first;
    return fact < first + chunk->facts.size ? fact : NULL;
}

const char *chunk_text(const struct chunk *chunk, const char *key)
{
    const char *value = NULL;
    for (const char *fact = NULL; chunk && !value && (fact = chunk_next_fact(chunk, fact));)
        value = text_pair_match(fact, key);
    return value;
}

bool chunk_number(const struct chunk *chunk, const char *key, uint64_t *number)
{
    const char *text = chunk_text(chunk, key);
    uint64_t value;
    if (!text ||
        !(text_starts_with(text, "0x") ? text_to_hex : text_to_decimal)(text, strlen(text), &value))
        return false;
    *number = value;
    return true;
}

int64_t chunk_count(const struct chunk *chunk, const char *key)
{
    uint64_t number;
    return chunk_number(chunk, key, &number) && number <= INT64_MAX ? (int64_t)number
                                                                    : PROFIO_UNKNOWN;
}

struct profio_map chunk_image(const struct chunk *chunk)
{
    struct profio_map map = {.path = chunk_text(chunk, "path"),
                             .build_id = chunk_text(chunk, "build_id")};
    map.kernel = chunk_number(chunk, "kernel_start", &map.address);
    map.symbol = map.kernel ? chunk_text(chunk, "symbol") : NULL;
    if (map.kernel)
        map.anchor = PROFIO_ANCHOR_KERNEL;
    else if (chunk_number(chunk, "bias", &map.address))
        map.anchor = PROFIO_ANCHOR_BIAS;
    else if (chunk_number(chunk, "code_start", &map.address))
        map.anchor = PROFIO_ANCHOR_CODE;
    uint64_t page_size = 0;
    chunk_number(chunk, "page_size", &page_size);
    map.page_size = page_size & (page_size - 1) ? 0 : page_size;
    return map;
}

bool container_emit_image(struct source *source, const struct chunk *chunk)
{
    struct profio_map map = chunk_image(chunk);
    if (!map.path)
        return true;
    struct profio_record *record = source_draft(source, PROFIO_RECORD_MAP);
    record->pid = chunk_count(chunk, "pid");
    record->as.map = map;
    return source_emit(source);
}

bool container_warn_of_unknown_chunks(struct source *source)
{
    size_t count = 0;
    const struct chunk *first = NULL;
    for (size_t i = source->container->chunks.count; i-- > 0;) {
        const struct chunk *chunk = &source->container->chunks.items[i];
        bool may_be_known = strcspn(chunk->type, " ") == 4;
        if (may_be_known &&
            (strstr("INFO DONE", chunk->type) || strstr(source->format->chunk_types, chunk->type)))
            continue;
        first = chunk;
        count++;
    }
    return !first || source_warn(source, "unknown-records",
                                 "offset %zu: skipped %zu chunk%s of unknown type, such as '%s'",
                                 first->offset, count, plural(count), first->type);
}

bool container_start_capture(struct source *source, const struct profio_capture *draft,
                             struct detail_list *details)
{
    const struct container *container = source->container;
    if (container) {
        details_add_count(details, "container_version", container->version);
        details_add_text(details, "os_release", chunk_text(container->chunks.items, "os_release"));
    }
    struct profio_capture *capture = source_start_capture(source, draft, details);
    if (capture && container) {
        capture->start_time = chunk_count(container->chunks.items, "start_time");
        capture->duration_ns = chunk_count(container->done, "duration_ns");
    }
    return capture != NULL;
}
