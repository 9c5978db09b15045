#include "formats/pmclog/survey.h"

#include "base/macros.h"
#include "formats/pmclog/catalog.h"
#include "formats/pmclog/entry.h"

enum {
    MAX_RECORDS = 1 << 20,
    ENOUGH_VOTES = 8 /* more than one, so that a damaged record cannot decide */
};

enum width {
    NARROW,
    WIDE,
    NARROW_PADDED, /* powerpc64 before FreeBSD 14: narrow fields in records sized for wide ones */
    WIDTH_COUNT
};

struct evidence {
    unsigned votes[WIDTH_COUNT];
    unsigned hint;                      /* 4, 8 or 0; it counts only when nothing votes */
    size_t high_words, wide_high_words; /* in call chains, were they wide */
    bool has_version_2_records;
};

/* A path ends its record, so where it starts shows the size of the addresses ahead of it. */
static void vote_by_path(struct evidence *evidence, const struct pmclog_layout *layout,
                         struct bytes record, size_t fixed_bytes, size_t addresses)
{
    int after_narrow = pmclog_bytes_after_path(record, fixed_bytes + addresses * 4);
    if (after_narrow == 0)
        evidence->votes[NARROW]++;
    else if (pmclog_bytes_after_path(record, fixed_bytes + addresses * 8) == 0 &&
             (after_narrow != 4 || !layout->big_endian))
        evidence->votes[WIDE]++;
    else if (after_narrow == (int)addresses * 4 && layout->big_endian)
        evidence->votes[NARROW_PADDED]++;
}

static void examine_exec(struct evidence *evidence, const struct pmclog_layout *layout,
                         struct bytes record)
{
    if (layout->family == FAMILY_A) {
        bool is_early = layout->major <= 1 && pmclog_exec_is_early(record);
        if (!is_early)
            vote_by_path(evidence, layout, record, 20, 1);
    } else if (layout->major != 0) {
        vote_by_path(evidence, layout, record, 24, layout->major >= 10 ? 2 : 1);
    }
}

static void examine_pcsample(struct evidence *evidence, const struct pmclog_layout *layout,
                             struct bytes record)
{
    /* At 28 bytes the last word is a mode flag in a narrow record and a pmcid in an early wide one.
     */
    bool wide =
        record.size == 28 ? load_u32(record.data + 24, layout->big_endian) > 1 : record.size > 28;
    evidence->votes[wide ? WIDE : NARROW]++;
}

/* The high half of a real 64-bit address is small, or has its top bits set. */
static void examine_callchain(struct evidence *evidence, const struct pmclog_layout *layout,
                              struct bytes record)
{
    size_t start = layout->family == FAMILY_A ? 24 : 32;
    if ((record.size - start) % 8 != 0)
        evidence->votes[NARROW]++;
    if (record.size - start >= 8) {
        uint32_t high = load_u32(record.data + start + 4, layout->big_endian);
        evidence->high_words++;
        evidence->wide_high_words += high <= 0xffff || high >= 0xffff0000 || high == 0xc0000000;
    }
}

static void examine(struct evidence *evidence, const struct pmclog_layout *layout,
                    enum pmclog_type type, struct bytes record)
{
    size_t header = pmclog_header_size(layout->family);
    size_t mapping_start = layout->family == FAMILY_A ? 16 : 24;
    evidence->has_version_2_records |= type >= PMCLOG_MAP_IN && type != PMCLOG_MAPPINGCHANGE;
    switch (type) {
    case PMCLOG_INITIALIZE:
        evidence->hint =
            pmclog_cpu_address_bytes(load_u32(record.data + header + 4, layout->big_endian));
        if (record.size == 104)
            evidence->votes[NARROW] = ENOUGH_VOTES;
        break;
    case PMCLOG_MAP_IN:
        vote_by_path(evidence, layout, record, mapping_start, 1);
        break;
    case PMCLOG_MAP_OUT:
        /* A long one does not tell wide from compressed, so it is only a hint. */
        if (record.size == mapping_start + 8)
            evidence->votes[NARROW]++;
        else
            evidence->hint = 8;
        break;
    case PMCLOG_PROCEXEC:
        examine_exec(evidence, layout, record);
        break;
    case PMCLOG_PCSAMPLE:
        examine_pcsample(evidence, layout, record);
        break;
    case PMCLOG_CALLCHAIN:
        examine_callchain(evidence, layout, record);
        break;
    default:
        break;
    }
}

static enum width leading_width(const struct evidence *evidence)
{
    enum width best = evidence->votes[WIDE] > evidence->votes[NARROW] ? WIDE : NARROW;
    return evidence->votes[NARROW_PADDED] > evidence->votes[best] ? NARROW_PADDED : best;
}

static enum width choose_width(const struct evidence *evidence)
{
    enum width best = leading_width(evidence);
    if (evidence->votes[best] > 0)
        return best;
    if (evidence->hint)
        return evidence->hint == 8 ? WIDE : NARROW;
    return evidence->wide_high_words * 2 >= evidence->high_words ? WIDE : NARROW;
}

/* Steps to the next usual record of the log that starts at `first`; false at its end. */
static bool next_record(const struct pmclog_layout *layout, struct bytes bytes, size_t first,
                        size_t *offset, struct pmclog_header *header)
{
    while (*offset < bytes.size && (*offset == first || !pmclog_starts_log(bytes, *offset))) {
        if (!pmclog_read_header(layout, bytes, *offset, header) ||
            header->length > bytes.size - *offset)
            *offset = pmclog_resume(layout, bytes, *offset + 1, bytes.size);
        else if (pmclog_length_is_usual(layout->family, header))
            return true;
        else
            *offset += header->length;
    }
    return false;
}

/* Only PROCEXEC tells version 9 from 10, and only once the address size is known: a narrow
 * version 10 record looks like a wide version 9 one. */
static unsigned guess_family_b_major(const struct pmclog_layout *layout, struct bytes bytes,
                                     size_t first)
{
    struct pmclog_header header;
    for (size_t offset = first; next_record(layout, bytes, first, &offset, &header);
         offset += header.length) {
        if (header.type != PMCLOG_PROCEXEC)
            continue;
        int left = pmclog_bytes_after_path((struct bytes){bytes.data + offset, header.length},
                                           24 + layout->address_bytes);
        return left == (int)(layout->address_room - layout->address_bytes) ? 9 : 10;
    }
    return 10;
}

void pmclog_survey(struct bytes bytes, size_t offset, unsigned address_bytes,
                   struct pmclog_layout *layout)
{
    struct evidence evidence = {0};
    struct pmclog_header header;
    size_t first = offset;
    for (size_t seen = 0; seen < MAX_RECORDS && next_record(layout, bytes, first, &offset, &header);
         seen++, offset += header.length) {
        examine(&evidence, layout, header.type, (struct bytes){bytes.data + offset, header.length});
        if (evidence.votes[leading_width(&evidence)] >= ENOUGH_VOTES)
            break;
    }
    enum width width = address_bytes == 8 ? WIDE : choose_width(&evidence);
    if (address_bytes == 4 && width == WIDE)
        width = NARROW;
    layout->address_bytes = width == WIDE ? 8 : 4;
    layout->address_room = width == NARROW ? 4 : 8;

    if (layout->major == 0 && layout->family == FAMILY_A)
        layout->major = evidence.has_version_2_records ? 3 : 1;
    else if (layout->major == 0)
        layout->major = guess_family_b_major(layout, bytes, first);
}
