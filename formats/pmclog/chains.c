#include "formats/pmclog/chains.h"

/* Returns the length of the record at `offset` if it is a plain call chain, as chains.h describes
 * them, and otherwise 0. */
static inline size_t plain_length(const struct pmclog_layout *layout, struct bytes bytes,
                                  size_t offset)
{
    const uint8_t *record = bytes.data + offset;
    uint32_t word = bytes.size - offset >= 4 ? load_u32(record, layout->big_endian) : 0;
    size_t length = word & 0xffff, head = layout->family == FAMILY_B ? 32 : 24;
    struct pmclog_header next;
    if (word >> 16 != ((uint32_t)PMCLOG_MAGIC << 8 | PMCLOG_CALLCHAIN) || length % 4 != 0 ||
        length < head || length > PMCLOG_LONGEST_KNOWN_RECORD ||
        !pmclog_read_header(layout, bytes, offset + length, &next))
        return 0;
    if (layout->family == FAMILY_B &&
        load_u32(record + head - 4, layout->big_endian) & PMCLOG_MULTIPART)
        return 0;
    bool hides_records = memchr(record + head, PMCLOG_MAGIC, length - head) &&
                         pmclog_hides_records(layout, bytes, offset, offset + length);
    return hides_records ? 0 : length;
}

/* Returns the run of plain call chains that starts at `offset`. It may be empty. */
static struct merge_stretch find_run(const struct pmclog_log *log, size_t offset, size_t limit)
{
    const struct pmclog_layout layout = log->layout;
    const struct bytes bytes = log->source->bytes;
    bool is_sorted = pmclog_is_sorted(log);
    struct merge_stretch run = merge_empty_stretch(offset);
    for (size_t length; run.end < limit && (length = plain_length(&layout, bytes, run.end)) > 0;) {
        const uint8_t *record = bytes.data + run.end;
        fetch_near(record, 2 * FETCH_AHEAD);
        uint64_t time = is_sorted ? load_u64(record + 8, layout.big_endian) : 0;
        merge_extend(&run, merge_stretch_of(run.end, length, time));
    }
    return run;
}

static bool search_piece(const void *context, size_t offset, size_t end, struct run_list *runs)
{
    const struct pmclog_log *log = context;
    while ((offset = pmclog_resume(&log->layout, log->source->bytes, offset, end)) < end) {
        struct merge_stretch run = find_run(log, offset, MIN_OF(end, offset + LONGEST_STRETCH));
        if (run.end > offset && !run_list_add(runs, &run, sizeof run))
            return false;
        offset = MAX_OF(run.end, offset + 1);
    }
    return true;
}

struct run_search pmclog_search_chains(const struct pmclog_log *log)
{
    return (struct run_search){.search = search_piece,
                               .context = log,
                               .run_size = sizeof(struct merge_stretch),
                               .jobs = log->source->jobs,
                               .start = log->identity.first_record,
                               .end = log->source->bytes.size};
}

/* A log whose start is lost takes its earliest time from every record, so none may bypass the scan.
 */
bool pmclog_take_chains(struct pmclog_log *log, struct run_search *search, size_t *offset)
{
    if (!log->identity.has_initialize)
        return true;
    for (const void *found; run_search_find(search, *offset, &found);) {
        const struct merge_stretch *run = found;
        if (!run)
            return true;
        if (!merge_add_run(&log->merge, *run))
            break;
        source_mark_read(log->source, &log->source->input, *offset, run->end - *offset);
        *offset = run->end;
    }
    return false;
}
