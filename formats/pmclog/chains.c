#include "formats/pmclog/chains.h"

#include "base/workers.h"

/* Pieces grow with the log, since it may end at any record. They do not depend on the number of
 * threads, so that no result does. */
enum {
    SMALLEST_PIECE = 1 << 14,
    LARGEST_PIECE = 1 << 23
};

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
    struct merge_stretch run = {{UINT64_MAX, offset}, 0, offset, true};
    for (size_t length; run.end < limit && (length = plain_length(&layout, bytes, run.end)) > 0;) {
        const uint8_t *record = bytes.data + run.end;
        fetch_near(record, FETCH_AHEAD);
        uint64_t time = is_sorted ? load_u64(record + 8, layout.big_endian) : 0;
        merge_extend(&run, merge_stretch_of(run.end, length, time));
    }
    return run;
}

static bool search_piece(const struct pmclog_log *log, struct pmclog_piece *piece)
{
    piece->runs.count = 0;
    for (size_t offset = piece->start; (offset = pmclog_resume(&log->layout, log->source->bytes,
                                                               offset, piece->end)) < piece->end;) {
        struct merge_stretch run =
            find_run(log, offset, MIN_OF(piece->end, offset + LONGEST_STRETCH));
        if (run.end > offset && !vector_push(&piece->runs, run))
            return false;
        offset = MAX_OF(run.end, offset + 1);
    }
    return true;
}

static void work(void *context, size_t item)
{
    struct pmclog_chains *chains = context;
    chains->pieces[item].result = search_piece(chains->log, &chains->pieces[item]);
}

static bool search_ahead(struct pmclog_chains *chains)
{
    struct source *source = chains->log->source;
    size_t first = chains->log->identity.first_record, size;

    chains->piece_count = chains->next_piece = chains->next_run = 0;
    do {
        struct pmclog_piece *piece = &chains->pieces[chains->piece_count++];
        size = MAX_OF(MIN_OF(chains->end - first, (size_t)LARGEST_PIECE), (size_t)SMALLEST_PIECE);
        piece->start = chains->end;
        piece->end = chains->end += MIN_OF(size, source->bytes.size - chains->end);
    } while (size == LARGEST_PIECE && chains->end < source->bytes.size &&
             chains->piece_count < workers_count(source->jobs, MAX_PIECES));
    workers_run(source->jobs, chains->piece_count, work, chains);
    for (size_t i = 0; i < chains->piece_count; i++)
        if (!chains->pieces[i].result)
            return false;
    return true;
}

/* Returns the first run that starts at or after `offset` in the same piece, or NULL. */
static const struct merge_stretch *next_run(struct pmclog_chains *chains, size_t offset)
{

    for (; offset >= chains->pieces[chains->next_piece].end; chains->next_piece++)
        chains->next_run = 0;
    const struct pmclog_piece *piece = &chains->pieces[chains->next_piece];
    while (chains->next_run < piece->runs.count &&
           piece->runs.items[chains->next_run].first.offset < offset)
        chains->next_run++;
    return chains->next_run < piece->runs.count ? &piece->runs.items[chains->next_run] : NULL;
}

/* A log whose start is lost takes its earliest time from every record, so none may bypass the scan.
 */
bool pmclog_take_chains(struct pmclog_chains *chains, size_t *offset)
{
    struct pmclog_log *log = chains->log;
    struct source *source = log->source;
    while (log->identity.has_initialize && *offset < source->bytes.size) {
        while (*offset >= chains->end)
            if (!search_ahead(chains))
                return false;
        const struct merge_stretch *run = next_run(chains, *offset);
        if (!run || run->first.offset != *offset)
            break;
        if (!merge_add_run(&log->merge, *run))
            return false;
        source_mark_read(source, &source->input, *offset, run->end - *offset);
        *offset = run->end;
    }
    return true;
}

void pmclog_chains_free(struct pmclog_chains *chains)
{
    for (size_t i = 0; i < MAX_PIECES; i++)
        free(chains->pieces[i].runs.items);
}
