#include "formats/pmclog/chains.h"

/* Returns the run of plain call chains that starts at `offset`. It may be empty. */
static struct merge_stretch find_run(const struct pmclog_log *log, size_t offset, size_t limit)
{
    const struct bytes bytes = log->source->bytes;
    const bool order = log->layout.big_endian, is_family_b = log->layout.family == FAMILY_B;
    const size_t head = is_family_b ? 32 : 24, header_size = pmclog_header_size(log->layout.family);
    const uint64_t time_mask = pmclog_is_sorted(log) ? UINT64_MAX : 0;
    const uint32_t multipart = is_family_b ? PMCLOG_MULTIPART : 0;
    struct merge_stretch run = merge_empty_stretch(offset);
    uint32_t word = bytes.size - offset >= 4 ? load_u32(bytes.data + offset, order) : 0;
    while (run.end < limit) {
        const uint8_t *record = bytes.data + run.end;
        fetch_near(record, 2 * FETCH_AHEAD);
        size_t length = word - ((uint32_t)PMCLOG_MAGIC << 24 | PMCLOG_CALLCHAIN << 16);
        if (length % 4 != 0 || length - head > PMCLOG_LONGEST_KNOWN_RECORD - head ||
            bytes.size - run.end < length + 4)
            break;
        word = load_u32(record + length, order);
        if ((word & 0xff000003) != (uint32_t)PMCLOG_MAGIC << 24 || (word & 0xffff) < header_size ||
            load_u32(record + head - 4, order) & multipart ||
            (memchr(record + head, PMCLOG_MAGIC, length - head) &&
             pmclog_hides_records(&log->layout, bytes, run.end, run.end + length)))
            break;
        merge_extend(&run,
                     merge_stretch_of(run.end, length, load_u64(record + 8, order) & time_mask));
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
