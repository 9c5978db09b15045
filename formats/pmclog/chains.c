#include "formats/pmclog/chains.h"

#include "base/workers.h"

/* Pieces grow with the log, since it may end at any record. They do not depend on the number of
 * threads, so that no result does. */
enum {
    SMALLEST_PIECE = 1 << 14,
    LARGEST_PIECE = 1 << 23
};

/* Its length, or 0 if it is no such call chain. */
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

/* It is empty if none starts at `offset`. */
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

static void search_piece(void *context, size_t item)
{
    struct pmclog_chains *chains = context;
    const struct pmclog_log *log = chains->log;
    struct pmclog_piece *piece = &chains->pieces[item];
    piece->runs.count = 0;
    for (size_t offset = piece->start; (offset = pmclog_resume(&log->layout, log->source->bytes,
                                                               offset, piece->end)) < piece->end;) {
        struct merge_stretch run =
            find_run(log, offset, MIN_OF(piece->end, offset + LONGEST_STRETCH));
        piece->failed |= run.end > offset && !vector_push(&piece->runs, run);
        offset = MAX_OF(run.end, offset + 1);
    }
}

static void search_ahead(struct pmclog_chains *chains)
{
    struct source *source = chains->log->source;
    size_t first = chains->log->identity.first_record, size;
    chains->end = MAX_OF(chains->end, first);
    chains->piece_count = chains->next_piece = chains->next_run = 0;
    do {
        struct pmclog_piece *piece = &chains->pieces[chains->piece_count++];
        size = MAX_OF(MIN_OF(chains->end - first, (size_t)LARGEST_PIECE), (size_t)SMALLEST_PIECE);
        piece->start = chains->end;
        piece->end = chains->end += MIN_OF(size, source->bytes.size - chains->end);
    } while (size == LARGEST_PIECE && chains->end < source->bytes.size &&
             chains->piece_count < workers_count(source->jobs, MOST_PIECES));
    workers_run(source->jobs, chains->piece_count, search_piece, chains);
    for (size_t i = 0; i < chains->piece_count; i++)
        source->failed |= chains->pieces[i].failed;
}

/* The first that does not start below `offset`; NULL if none starts there or in the same piece. */
static const struct merge_stretch *next_run(struct pmclog_chains *chains, size_t offset)
{
    while (offset >= chains->end)
        search_ahead(chains);
    for (; offset >= chains->pieces[chains->next_piece].end; chains->next_piece++)
        chains->next_run = 0;
    const struct pmclog_piece *piece = &chains->pieces[chains->next_piece];
    while (chains->next_run < piece->runs.count &&
           piece->runs.items[chains->next_run].first.offset < offset)
        chains->next_run++;
    return chains->next_run < piece->runs.count ? &piece->runs.items[chains->next_run] : NULL;
}

/* Without its start, a log learns its first time from every record. */
size_t pmclog_take_chains(struct pmclog_chains *chains, size_t offset)
{
    struct pmclog_log *log = chains->log;
    struct source *source = log->source;
    for (const struct merge_stretch *run;
         log->identity.has_initialize && offset < source->bytes.size &&
         (run = next_run(chains, offset)) != NULL && run->first.offset == offset;
         offset = run->end) {
        source->failed |= !merge_add_run(&log->merge, *run);
        source_pass(source, &source->input, offset, run->end - offset);
    }
    return offset;
}

void pmclog_chains_free(struct pmclog_chains *chains)
{
    for (size_t i = 0; i < MOST_PIECES; i++)
        free(chains->pieces[i].runs.items);
}
