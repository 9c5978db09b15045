#include "formats/pmclog/identify.h"

#include <string.h>

#include "base/error.h"

enum {
    SEARCH_BYTES = 1 << 16, /* for the first record, when the start of the log is lost */
    MAX_BLOCKS = 256,       /* in a preamble */
    CHAIN_NEEDED = 3,
    CHAIN_COMPARED = 64,
    YEAR_2005 = 1104537600,
    SECONDS_A_DAY = 86400
};

enum block_type {
    BLOCK_END,
    BLOCK_SYSTEM,
    BLOCK_EVENT
};

/* Returns the offset behind the preamble. If there is no whole one, it returns `offset` and clears
 * `result`. */
static size_t read_preamble(struct bytes bytes, size_t offset, struct pmclog_preamble *result)
{
    bool big_endian;
    struct pmclog_preamble preamble = *result = (struct pmclog_preamble){0};
    if (!pmclog_starts_preamble(bytes, offset, &big_endian))
        return offset;
    struct cursor cursor = cursor_at(bytes, offset + 6, big_endian);
    preamble.machine = cursor_u16(&cursor);
    for (unsigned i = 0; i < MAX_BLOCKS; i++) {
        uint8_t type = cursor_u8(&cursor);
        cursor_take(&cursor, 1);
        uint16_t size = cursor_u16(&cursor);
        cursor_take(&cursor, 4);
        const uint8_t *payload = cursor_take(&cursor, size);
        if (!payload)
            return offset;
        struct cursor block = cursor_at((struct bytes){payload, size}, 0, big_endian);
        if (type == BLOCK_END) {
            *result = preamble;
            return cursor.position;
        }
        if (type == BLOCK_SYSTEM) {
            pmclog_read_name(&block, 64, preamble.cpu_model);
            pmclog_read_name(&block, 64, preamble.os_release);
            pmclog_read_name(&block, 64, preamble.kernel_build_id);
        } else if (type == BLOCK_EVENT && cursor_take(&block, 8)) {
            pmclog_read_name(&block, MIN_OF(cursor_left(&block), 64u), preamble.event);
        }
    }
    return offset;
}

struct chain {
    unsigned records;
    bool reaches_end;
    bool dated; /* every header would be a date of one day in family A */
};

static struct chain follow_chain(const struct pmclog_layout *layout, struct bytes bytes,
                                 size_t offset)
{
    struct chain chain = {.dated = true};
    struct pmclog_header header;
    uint32_t first_seconds = 0;
    while (chain.records < CHAIN_COMPARED && pmclog_read_header(layout, bytes, offset, &header) &&
           pmclog_length_is_usual(layout->family, &header) &&
           header.length <= bytes.size - offset) {
        uint32_t seconds = load_u32(bytes.data + offset + 4, layout->big_endian);
        uint32_t nanoseconds = load_u32(bytes.data + offset + 8, layout->big_endian);
        if (layout->family == FAMILY_A && nanoseconds >> 28)
            break;
        if (chain.records++ == 0)
            first_seconds = seconds;
        chain.dated &=
            seconds >= YEAR_2005 && seconds <= INT32_MAX && seconds - first_seconds < SECONDS_A_DAY;
        offset += header.length;
    }
    chain.reaches_end = chain.records > 0 && offset == bytes.size;
    return chain;
}

/* Whether records with no INITIALIZE start at `offset`. `may_be_short` accepts a whole file of
 * one or two. */
static bool guess_framing(struct bytes bytes, size_t offset, bool may_be_short,
                          const struct settings *settings, struct pmclog_layout *layout)
{
    bool big_endian = bytes.data[offset] == PMCLOG_MAGIC;
    if (!settings_allow_order(settings, big_endian))
        return false;
    struct pmclog_layout as_a = {.big_endian = big_endian, .family = FAMILY_A};
    struct pmclog_layout as_b = {.big_endian = big_endian, .family = FAMILY_B};
    struct chain a = follow_chain(&as_a, bytes, offset), b = follow_chain(&as_b, bytes, offset);
    bool is_a = a.records != b.records ? a.records > b.records : a.dated;
    struct chain best = is_a ? a : b;
    *layout = is_a ? as_a : as_b;
    return best.records >= CHAIN_NEEDED || (may_be_short && best.reaches_end);
}

static bool find_first_record(struct bytes bytes, size_t start, const struct settings *settings,
                              struct pmclog_identity *identity, uint32_t *version)
{
    size_t offset = identity->preamble_end = read_preamble(bytes, start, &identity->preamble);
    for (; offset < bytes.size && offset - identity->preamble_end < SEARCH_BYTES; offset++) {
        bool in_place = offset == identity->preamble_end, big_endian;
        /* A further preamble gets a search of its own, or at the file's start replaces the first.
         */
        if (offset > start && pmclog_starts_preamble(bytes, offset, &big_endian)) {
            if (start > 0)
                return false;
            read_preamble(bytes, offset, &identity->preamble);
        }
        identity->first_record = offset;
        /* Away from the start, one header is too little evidence: it needs a second record. */
        identity->has_initialize =
            pmclog_read_initialize(bytes, offset, &identity->layout, version) &&
            (in_place || follow_chain(&identity->layout, bytes, offset).records >= 2);
        if (identity->has_initialize ||
            guess_framing(bytes, offset, in_place, settings, &identity->layout))
            return true;
    }
    return false;
}

enum confidence pmclog_probe(struct bytes bytes, const struct settings *settings)
{
    if (pmclog_starts_log(bytes, 0))
        return CONFIDENCE_MAGIC;
    struct pmclog_identity identity;
    uint32_t version;
    if (!find_first_record(bytes, 0, settings, &identity, &version))
        return CONFIDENCE_NONE;
    return identity.first_record == 0 ? CONFIDENCE_STRUCTURE : CONFIDENCE_GUESS;
}

static enum profio_status check_initialize(const struct source *source,
                                           const struct pmclog_identity *identity, uint32_t version,
                                           struct profio_error *error)
{
    const struct pmclog_layout *layout = &identity->layout;
    size_t offset = identity->first_record, left = source->bytes.size - offset;
    struct pmclog_header header;
    pmclog_read_header(layout, source->bytes, offset, &header);
    if (header.length > left)
        return fail_at(error, PROFIO_ERROR_DAMAGED, source->name, offset,
                       "the log is cut inside its first record, which needs %zu bytes; %zu remain",
                       header.length, left);
    bool known = layout->family == FAMILY_A ? layout->major >= 1 && layout->major <= 3
                                            : layout->major >= 9 && header.length >= 104;
    if (!known)
        return fail_at(
            error, PROFIO_ERROR_UNSUPPORTED, source->name, offset,
            "unsupported pmclog version %u.%u (0x%08x); profio reads 1, 2, 3, 9 and 10%s",
            layout->major, (unsigned)(version >> 16 & 0xff), (unsigned)version,
            layout->major >= 4 && layout->major <= 8 ? ", and no FreeBSD release wrote 4 to 8"
                                                     : "");
    if (!settings_allow_order(&source->settings, layout->big_endian))
        return fail_at(error, PROFIO_ERROR_FORMAT, source->name, offset,
                       "the log is %s-endian, against the byte_order that was set",
                       byte_order_name(layout->big_endian));
    return PROFIO_OK;
}

enum profio_status pmclog_identify(const struct source *source, size_t offset,
                                   struct pmclog_identity *identity, struct profio_error *error)
{
    memset(identity, 0, sizeof *identity);
    uint32_t version = 0;
    if (!find_first_record(source->bytes, offset, &source->settings, identity, &version))
        return fail_at(error, PROFIO_ERROR_DAMAGED, source->name, identity->preamble_end,
                       "no pmclog records found");
    return identity->has_initialize ? check_initialize(source, identity, version, error)
                                    : PROFIO_OK;
}
