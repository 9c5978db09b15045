#include "formats/perf_script/chain.h"

#include "formats/perf_script/frame.h"

struct known_line {
    struct script_frame frame; /* its pieces point into the file */
    bool is_valid, is_kernels;
    const struct named_image *image;
    /* Of this line alone, as a sampled address and as a caller; plus 1, or 0 if not yet made. */
    uint64_t locations[2];
};

/* Some lines of a chain, from the innermost. */
struct line_run {
    void *const *lines;
    size_t count;
};

static const struct known_line *line_at(struct line_run run, size_t index)
{
    return run.lines[index];
}

static enum profio_status push_frame(struct script_chain *chain, struct known_line *line,
                                     struct profio_error *error)
{
    struct text_file *file = chain->file;
    if (chain->frames.count == MAX_DEPTH)
        return fail_at(error, PROFIO_ERROR_LIMIT, file->source->name, file->offset,
                       "line %zu: a stack has more frames than the limit of %d", file->line,
                       MAX_DEPTH);
    return fail_memory_unless(vector_push(&chain->frames, line), error);
}

enum profio_status script_chain_add_gap(struct script_chain *chain, struct profio_error *error)
{
    bool follows_gap = chain->frames.count > 0 && !chain->frames.items[chain->frames.count - 1];
    return follows_gap ? PROFIO_OK : push_frame(chain, NULL, error);
}

static enum profio_status learn_line(struct text_file *file, struct text_piece text,
                                     struct text_piece source_line, struct known_line *line,
                                     struct profio_error *error)
{
    line->is_valid = script_frame_parse(text, source_line, &line->frame);
    if (!line->is_valid)
        return PROFIO_OK;
    enum profio_status status = given_image(file->source, line->frame.image, (struct text_piece){0},
                                            file->offset, &line->image, error);
    /* Linux keeps the upper half of a 64-bit address space for itself. */
    line->is_kernels =
        line->image ? line->image->is_kernel || line->image->is_module : line->frame.address >> 63;
    return status;
}

enum profio_status script_chain_add(struct script_chain *chain, struct text_piece text,
                                    struct text_piece source_line, enum frame_demand demand,
                                    struct profio_error *error)
{
    struct text_file *file = chain->file;
    size_t length = source_line.length > 0
                        ? (size_t)(source_line.text - text.text) + source_line.length
                        : text.length;
    bool added;
    struct known_line *line = table_get(&chain->lines, text.text, length, sizeof *line, &added);
    enum profio_status status = !line   ? fail_memory(error)
                                : added ? learn_line(file, text, source_line, line, error)
                                        : PROFIO_OK;
    if (!line || status != PROFIO_OK)
        return status;
    /* Without an image to end it, a last line that is new may have lost part of its name. */
    bool may_be_cut = added && text.text + text.length == file->whole.text + file->whole.length;
    if (line->is_valid &&
        (script_frame_has_ending(&line->frame) || (demand == FRAME_ANY && !may_be_cut)))
        return push_frame(chain, line, error);
    return text_file_skip_line(file, text.length, "expected a whole frame")
               ? script_chain_add_gap(chain, error)
               : fail_memory(error);
}

static bool is_same_address(const struct known_line *a, const struct known_line *b)
{
    return b && a->frame.address == b->frame.address && a->frame.offset == b->frame.offset;
}

static bool repeats_every(struct line_run run, size_t step)
{
    return run.count % step == 0 &&
           memcmp(run.lines, run.lines + step, (run.count - step) * sizeof *run.lines) == 0;
}

/* perf prints a line for each inlined call at an address, and then one for the function that holds
 * them. The marks alone do not show where that ends. perf marks the last line too if its name in
 * DWARF is not its symbol. It may also print the holder, unmarked, in place of the innermost call.
 * But an address gives the same lines each time, so in a recursion they repeat. */
static size_t lines_of_one_address(struct line_run run)
{
    size_t step = 1;
    while (!repeats_every(run, step))
        step++;
    return step;
}

/* Two images may have the same address, and so an unmarked line ends a location unless it only
 * stands in for an inlined call. */
static size_t lines_of_first_location(struct line_run run)
{
    const struct known_line *last = line_at(run, run.count - 1);
    for (size_t i = 0; i + 1 < run.count; i++) {
        const struct known_line *line = line_at(run, i);
        bool stands_in =
            line->image == last->image && pieces_are_equal(line->frame.name, last->frame.name);
        if (!line->frame.is_inlined && !stands_in)
            return i + 1;
    }
    return run.count;
}

static enum profio_status make_location(struct script_chain *chain, struct line_run run,
                                        bool is_caller, uint64_t *id, struct profio_error *error)
{
    chain->calls.count = 0;
    for (size_t i = 0; i < run.count; i++) {
        const struct script_frame *frame = &line_at(run, i)->frame;
        /* A line that stands in for an inlined call does not have its name. */
        size_t length = frame->is_inlined || i + 1 == run.count ? frame->name.length : 0;
        if (!vector_push(&chain->calls, (struct given_frame){.name = {frame->name.text, length},
                                                             .file = frame->file,
                                                             .line = frame->line}))
            return fail_memory(error);
    }
    const struct known_line *holder = line_at(run, run.count - 1);
    struct given_location location = {.image = holder->image,
                                      .kind = is_caller ? RETURN_ADDRESS : INTERRUPTED,
                                      .address = holder->frame.address,
                                      .frames = chain->calls.items,
                                      .frame_count = chain->calls.count};
    return given_location(chain->file->source, &location, chain->file->offset, id, error);
}

/* Returns NULL when memory runs out. */
static uint64_t *find_cached_locations(struct script_chain *chain, struct line_run run)
{
    if (run.count == 1)
        return ((struct known_line *)run.lines[0])->locations;
    chain->key.count = 0;
    for (size_t i = 0; i < run.count; i++)
        if (!vector_push(&chain->key, table_index(run.lines[i])))
            return NULL;
    return table_get(&chain->inlined_calls, chain->key.items, run.count * sizeof *chain->key.items,
                     2 * sizeof(uint64_t), NULL);
}

static enum profio_status add_location(struct script_chain *chain, struct line_run run,
                                       bool is_caller, struct profio_error *error)
{
    uint64_t *cached = find_cached_locations(chain, run);
    if (!cached)
        return fail_memory(error);
    uint64_t id = cached[is_caller] - 1;
    enum profio_status status =
        cached[is_caller] ? PROFIO_OK : make_location(chain, run, is_caller, &id, error);
    cached[is_caller] = id + 1;
    return status == PROFIO_OK ? fail_memory_unless(vector_push(&chain->locations, id), error)
                               : status;
}

/* The lines all have one address. */
static enum profio_status add_run(struct script_chain *chain, struct line_run run, bool is_caller,
                                  struct profio_error *error)
{
    size_t step = run.count == 1 ? 1 : lines_of_one_address(run);
    enum profio_status status = PROFIO_OK;
    for (size_t done = 0; status == PROFIO_OK && done < run.count;) {
        struct line_run part = {run.lines + done, step - done % step};
        part.count = lines_of_first_location(part);
        status = add_location(chain, part, is_caller || done > 0, error);
        done += part.count;
    }
    return status;
}

/* Ahead of a lost line, inlined calls that follow an unmarked line may belong with it, and are then
 * not its callers. */
static size_t lines_without_loose_calls(struct line_run run)
{
    size_t count = run.count;
    while (count > 0 && line_at(run, count - 1)->frame.is_inlined)
        count--;
    return count > 0 ? count : run.count;
}

static enum profio_status add_lost_frame(struct script_chain *chain, struct profio_error *error)
{
    struct given_frame gap = {.name = {MISSING_CALLERS_NAME, strlen(MISSING_CALLERS_NAME)}};
    struct given_location location = {.kind = NO_ADDRESS, .frames = &gap, .frame_count = 1};
    uint64_t id;
    enum profio_status status =
        given_location(chain->file->source, &location, chain->file->offset, &id, error);
    return status == PROFIO_OK ? fail_memory_unless(vector_push(&chain->locations, id), error)
                               : status;
}

enum profio_status script_chain_finish(struct script_chain *chain, struct profio_error *error)
{
    struct line_run all = {chain->frames.items, chain->frames.count};
    chain->frames.count = chain->locations.count = 0;
    chain->is_in_kernel = all.count > 0 && line_at(all, 0) && line_at(all, 0)->is_kernels;
    enum profio_status status = PROFIO_OK;
    for (size_t start = 0, end = 1; status == PROFIO_OK && start < all.count; start = end++) {
        const struct known_line *line = line_at(all, start),
                                *callee = start > 0 ? line_at(all, start - 1) : NULL;
        while (line && end < all.count && is_same_address(line, line_at(all, end)))
            end++;
        /* The first address of user code is where the kernel was entered. */
        bool is_caller = start > 0 && !(line && callee && callee->is_kernels && !line->is_kernels);
        struct line_run run = {all.lines + start, end - start};
        if (line && end < all.count && !line_at(all, end))
            run.count = lines_without_loose_calls(run);
        status = line ? add_run(chain, run, is_caller, error) : add_lost_frame(chain, error);
    }
    return status;
}

void script_chain_free(struct script_chain *chain)
{
    table_free(&chain->lines);
    table_free(&chain->inlined_calls);
    free(chain->frames.items);
    free(chain->locations.items);
    free(chain->key.items);
    free(chain->calls.items);
}
