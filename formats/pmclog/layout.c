#include "formats/pmclog/layout.h"

#include "base/macros.h"

enum {
    PREAMBLE_MAGIC = 0x504d434c,
    LONGEST_INITIALIZE = 256, /* of any version, past or future */
    LONGEST_WITH_NAME = 128,  /* of the records that have a field of fixed size for one */
    HIGHEST_PATCH = 15,
    CHAIN = PMCLOG_LONGEST_KNOWN_RECORD,
    PATH = PMCLOG_LONGEST_PATH + 40
};

/* The shortest and longest length of each type, in family A and then in family B. */
static const struct {
    uint16_t shortest, longest;
} usual_lengths[PMCLOG_TYPE_COUNT][2] = {
    [PMCLOG_CLOSELOG] = {{12, 12}, {16, 16}},       [PMCLOG_DROPNOTIFY] = {{12, 12}, {16, 32}},
    [PMCLOG_INITIALIZE] = {{20, 20}, {104, 112}},   [PMCLOG_PCSAMPLE] = {{24, 32}, {0, 0}},
    [PMCLOG_PMCALLOCATE] = {{24, 24}, {40, 40}},    [PMCLOG_PMCATTACH] = {{24, PATH}, {28, PATH}},
    [PMCLOG_PMCDETACH] = {{20, 20}, {24, 24}},      [PMCLOG_PROCCSW] = {{28, 28}, {40, 40}},
    [PMCLOG_PROCEXEC] = {{20, PATH}, {32, PATH}},   [PMCLOG_PROCEXIT] = {{28, 28}, {32, 32}},
    [PMCLOG_PROCFORK] = {{20, 20}, {24, 24}},       [PMCLOG_SYSEXIT] = {{16, 16}, {24, 24}},
    [PMCLOG_USERDATA] = {{16, 16}, {24, 24}},       [PMCLOG_MAP_IN] = {{24, PATH}, {32, PATH}},
    [PMCLOG_MAP_OUT] = {{24, 32}, {32, 40}},        [PMCLOG_CALLCHAIN] = {{24, CHAIN}, {32, CHAIN}},
    [PMCLOG_PMCALLOCATEDYN] = {{88, 88}, {96, 96}}, [PMCLOG_THR_CREATE] = {{0, 0}, {52, 52}},
    [PMCLOG_THR_EXIT] = {{0, 0}, {24, 24}},         [PMCLOG_PROC_CREATE] = {{0, 0}, {44, 44}},
    [PMCLOG_MAPPINGCHANGE] = {{32, PATH}, {0, 0}},
};

bool pmclog_length_is_usual(enum pmclog_family family, const struct pmclog_header *header)
{
    return header->length >= usual_lengths[header->type][family].shortest &&
           header->length <= usual_lengths[header->type][family].longest;
}

static bool is_initialize(struct bytes bytes, size_t offset, struct pmclog_layout *layout,
                          uint32_t *version)
{
    struct pmclog_header header;
    if (!pmclog_read_header(layout, bytes, offset, &header) || header.type != PMCLOG_INITIALIZE)
        return false;
    struct cursor cursor = cursor_at(bytes, offset, layout->big_endian);
    cursor_take(&cursor, pmclog_header_size(layout->family));
    *version = cursor_u32(&cursor);
    layout->major = *version >> 24;

    /* The same type numbers are DROPNOTIFY and MAPPINGCHANGE in the other family. */
    if (pmclog_length_is_usual(layout->family, &header))
        return true;
    if (header.length > LONGEST_INITIALIZE || (*version & 0xffff) > HIGHEST_PATCH)
        return false;
    if (layout->family == FAMILY_A)
        return header.length > 32 && layout->major >= 4 && layout->major <= 8;
    return layout->major >= 4 && layout->major <= PMCLOG_HIGHEST_LIKELY_MAJOR;
}

bool pmclog_read_initialize(struct bytes bytes, size_t offset, struct pmclog_layout *layout,
                            uint32_t *version)
{
    for (unsigned choice = 0; choice < 4; choice++) {
        *layout = (struct pmclog_layout){.big_endian = choice & 1,
                                         .family = choice & 2 ? FAMILY_B : FAMILY_A};
        if (is_initialize(bytes, offset, layout, version))
            return true;
    }
    return false;
}

bool pmclog_starts_preamble(struct bytes bytes, size_t offset, bool *big_endian)
{
    *big_endian = offset < bytes.size && bytes.data[offset] == PREAMBLE_MAGIC >> 24;
    struct cursor cursor = cursor_at(bytes, offset, *big_endian);
    uint32_t magic = cursor_u32(&cursor);
    uint16_t version = cursor_u16(&cursor), machine = cursor_u16(&cursor);
    /* Small numbers rule out text that happens to spell the magic. */
    return !cursor.failed && magic == PREAMBLE_MAGIC && version < 256 && machine < 256;
}

bool pmclog_starts_log(struct bytes bytes, size_t offset)
{
    struct pmclog_layout layout;
    uint32_t version;
    return pmclog_read_initialize(bytes, offset, &layout, &version) ||
           pmclog_starts_preamble(bytes, offset, &layout.big_endian);
}

/* Whether a header could be stale data inside another record. The kernel leaves old records in a
 * header's spare word and after names. */
static bool may_be_stale(const struct pmclog_layout *layout, struct bytes bytes, size_t offset)
{
    for (size_t back = 4; back <= MIN_OF(offset, (size_t)LONGEST_WITH_NAME); back += 4) {
        struct pmclog_header outer;
        if (pmclog_read_header(layout, bytes, offset - back, &outer) && outer.length > back &&
            pmclog_length_is_usual(layout->family, &outer) &&
            (back == 4 || outer.type != PMCLOG_CALLCHAIN))
            return true;
    }
    return false;
}

/* Noise passes for one usual header about once in 100,000 bytes, so a record counts only when a
 * second header, or the end of the file, stands right behind it. */
static bool is_valid(const struct pmclog_layout *layout, struct bytes bytes, size_t offset)
{
    struct pmclog_header header;
    if (!pmclog_read_header(layout, bytes, offset, &header) ||
        !pmclog_length_is_usual(layout->family, &header) || header.length > bytes.size - offset)
        return false;
    size_t end = offset + header.length;
    if (bytes.size - end < 4 || pmclog_starts_log(bytes, end))
        return !may_be_stale(layout, bytes, offset);
    return pmclog_read_header(layout, bytes, end, &header) &&
           pmclog_length_is_usual(layout->family, &header);
}

/* A cheap test that any record or log passes, in either byte order. */
static bool may_start_at(struct bytes bytes, size_t offset)
{
    const uint8_t *word = bytes.data + offset;
    return bytes.size - offset >= 4 &&
           (word[0] == PMCLOG_MAGIC || word[3] == PMCLOG_MAGIC || word[0] == 'P' || word[3] == 'P');
}

/* Addresses can look like headers, so this asks for one whose record ends exactly at `end`. */
bool pmclog_hides_records(const struct pmclog_layout *layout, struct bytes bytes, size_t offset,
                          size_t end)
{
    for (offset += 8; offset < end; offset++) {
        struct pmclog_header header;
        if (!may_start_at(bytes, offset))
            continue;
        if (pmclog_starts_log(bytes, offset) ||
            (pmclog_read_header(layout, bytes, offset, &header) &&
             pmclog_length_is_usual(layout->family, &header) && offset + header.length == end))
            return true;
    }
    return false;
}

size_t pmclog_resume(const struct pmclog_layout *layout, struct bytes bytes, size_t start,
                     size_t limit)
{
    for (size_t offset = start; offset < limit && bytes.size - offset >= 4; offset++) {
        if (may_start_at(bytes, offset) &&
            (is_valid(layout, bytes, offset) || pmclog_starts_log(bytes, offset)))
            return offset;
    }
    return limit;
}
