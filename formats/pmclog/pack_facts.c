#include "formats/pmclog/pack_facts.h"

#include "base/text.h"
#include "formats/pmclog/catalog.h"

enum {
    NEWEST_VERSION = 1
};

struct facts_reader {
    struct pack_facts *facts;
    struct source *source;
    const char *path;
    bool is_of_other_log;
};

/* These return false when memory runs out. */

static bool add_event(struct facts_reader *reader, struct text_piece line)
{
    struct text_piece id = lines_next_word(&line), name = lines_trim(line);
    uint64_t number;
    if (!text_to_hex(id.text, id.length, &number) || number > UINT32_MAX || name.length == 0 ||
        name.length > PMCLOG_LONGEST_EVENT_NAME)
        return true;
    uint32_t pmcid = (uint32_t)number;
    bool added;
    const char **known =
        table_get(&reader->facts->event_names, &pmcid, sizeof pmcid, sizeof *known, &added);
    if (known && added)
        return (*known = arena_copy_text(&reader->source->arena, name.text, name.length)) != NULL;
    if (known && *known && !piece_is(name, *known))
        *known = NULL;
    return known != NULL;
}

static bool add_checksum(struct facts_reader *reader, struct text_piece line)
{
    const struct mount *mount = mounts_find(&reader->source->mounts, reader->path);
    struct text_piece digits = lines_next_word(&line), name = lines_trim(line);
    if (!mount || digits.length != 2 * (size_t)MD5_SIZE || name.length >= PATH_MAX)
        return true;
    const char *inside = reader->path + strlen(mount->path);
    const char *path =
        arena_format(&reader->source->arena, "%.*s%.*s", (int)(text_base_name(inside) - inside),
                     inside, (int)name.length, name.text);
    uint8_t *checksum = path ? arena_take(&mount->pack->nodes.arena, MD5_SIZE) : NULL;
    if (!checksum)
        return false;
    for (size_t i = 0; i < MD5_SIZE; i++) {
        uint64_t byte;
        if (!text_to_hex(digits.text + 2 * i, 2, &byte))
            return true;
        checksum[i] = (uint8_t)byte;
    }
    struct pack_node *file = pack_find(mount->pack, path, true);
    if (file)
        file->checksum = checksum;
    return true;
}

static bool add_line(struct facts_reader *reader, struct text_piece line)
{
    struct text_piece key = lines_next_word(&line), value = lines_trim(line);
    uint64_t size;
    if (piece_is(key, "log_size") && !mounts_find(&reader->source->mounts, reader->path))
        reader->is_of_other_log =
            !text_to_decimal(value.text, value.length, &size) || size != reader->source->bytes.size;
    if (piece_is(key, "release"))
        return (reader->facts->release = arena_copy_text(&reader->source->arena, value.text,
                                                         MIN_OF(value.length, (size_t)MAX_NAME)));
    return piece_is(key, "event") ? add_event(reader, value)
                                  : !piece_is(key, "md5") || add_checksum(reader, value);
}

/* A log that was recorded anew over the unpacked one may have other events under the same ids. */
static bool add_lines(struct facts_reader *reader, struct text_piece text)
{
    for (struct text_piece line; lines_next(&text, &line);)
        if (!add_line(reader, line))
            return false;
    if (!reader->is_of_other_log)
        return true;
    pack_facts_free(reader->facts);
    return source_warn(reader->source, "doubtful-event",
                       "%s is for a log of another size, and is not used", reader->path);
}

static enum profio_status read_text(struct facts_reader *reader, struct bytes bytes,
                                    struct profio_error *error)
{
    struct text_piece text, first = {0};
    enum profio_status status =
        lines_decode(bytes, reader->path, &reader->source->arena, &text, error);
    if (status != PROFIO_OK)
        return status;
    lines_next(&text, &first);
    struct text_piece magic = lines_next_word(&first), digits = lines_next_word(&first);
    uint64_t version;
    if (!piece_is(magic, "pmcpack") || !text_to_decimal(digits.text, digits.length, &version))
        return fail_at(error, PROFIO_ERROR_FORMAT, reader->path, 0,
                       "expected 'pmcpack' and a version");
    if (version > NEWEST_VERSION)
        return fail_at(
            error, PROFIO_ERROR_UNSUPPORTED, reader->path, 0,
            "pmcpack version %.*s; this profio reads up to version %d, so use a newer one",
            (int)digits.length, digits.text, NEWEST_VERSION);
    return fail_memory_unless(add_lines(reader, text), error);
}

enum profio_status pack_facts_read(struct pack_facts *facts, struct source *source,
                                   struct profio_error *error)
{
    if (!source->path)
        return PROFIO_OK;
    struct facts_reader reader = {
        facts, source, arena_format(&source->arena, "%s" PACK_FACTS_ENDING, source->path), false};
    if (!reader.path || !files_is_plain(&source->mounts, reader.path))
        return fail_memory_unless(reader.path, error);
    struct input input;
    enum profio_status status = files_open(&source->mounts, reader.path, NULL, &input, error);
    if (status == PROFIO_OK)
        status = read_text(&reader, input.bytes, error);
    input_close(&input);
    return status;
}

void pack_facts_free(struct pack_facts *facts)
{
    table_free(&facts->event_names);
    facts->release = NULL;
}
