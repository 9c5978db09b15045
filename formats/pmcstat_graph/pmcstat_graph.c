/* The call graph of `pmcstat -G`: a section for each counter, with a tree of callers for each
 * sampled function. docs/profiles.md has the rules. */
#include <inttypes.h>

#include "base/text.h"
#include "formats/pmcstat_graph/names.h"
#include "formats/pmcstat_graph/tree.h"

#define NOT_SKIPPING SIZE_MAX

/* What is to be done once the nodes that a line ends have been closed. */
enum action {
    ACTION_READ,
    ACTION_ADD_NODE,
    ACTION_ADD_LOST_PARENT,
    ACTION_END_SECTION,
    ACTION_START_SECTION
};

struct graph_reader {
    struct text_file file;
    struct graph_names names;
    struct tree tree;
    bool has_callers;
    uint64_t gap; /* the location of "[missing callers]" */

    const struct profio_event *event; /* NULL ahead of the first heading */
    size_t heading_line, heading_offset;
    size_t root_indent; /* SIZE_MAX until the section has a root */

    struct graph_line line; /* the latest; GRAPH_BLANK at the end of the file */
    enum action action;
    size_t nodes_to_keep;
    size_t unread_lines;  /* since the latest node */
    size_t skipped_depth; /* lines at this depth or below have no certain parent */
    bool follows_blank;
};

static enum confidence judge(struct text_piece text)
{
    bool follows_heading = false;
    for (struct text_piece piece; lines_next(&text, &piece);) {
        enum graph_kind kind = graph_line_parse(piece).kind;
        if (follows_heading && kind == GRAPH_NODE)
            return CONFIDENCE_STRUCTURE;
        follows_heading |= kind == GRAPH_HEADING;
    }
    return follows_heading ? CONFIDENCE_GUESS : CONFIDENCE_NONE;
}

static enum confidence probe(struct bytes bytes, const struct settings *settings)
{
    (void)settings;
    return text_file_probe(bytes, judge);
}

/* Reads up to the first caller. Returns false if there is no heading. */
static bool survey(struct graph_reader *reader)
{
    bool has_heading = false;
    size_t indent = SIZE_MAX;
    for (struct text_piece piece; !reader->has_callers && text_file_next(&reader->file, &piece);) {
        struct graph_line line = graph_line_parse(piece);
        has_heading |= line.kind == GRAPH_HEADING;
        if (has_heading && line.kind == GRAPH_NODE) {
            reader->has_callers = line.indent > indent;
            indent = line.indent;
        }
    }
    text_file_rewind(&reader->file);
    return has_heading;
}

static enum profio_status open_graph(struct source *source, void *state, struct profio_error *error)
{
    struct graph_reader *reader = state;
    reader->names.file = &reader->file;
    enum profio_status status = text_file_open(&reader->file, source, error);
    if (status != PROFIO_OK)
        return status;
    if (!survey(reader))
        return fail(error, PROFIO_ERROR_FORMAT, source->name,
                    "expected the call graph of `pmcstat -G`, with a heading such as '@ "
                    "instructions [42 samples]'");
    struct profio_capture capture = {.is_text = true, .system = "FreeBSD"};
    return fail_memory_unless(source_start_capture(source, &capture, &(struct detail_list){0}),
                              error);
}

static enum profio_status emit(struct graph_reader *reader, struct tree_chain chain,
                               struct profio_error *error)
{
    struct source *source = reader->file.source;
    struct given_samples samples = {
        .event = reader->event,
        .cpu = PROFIO_UNKNOWN,
        .time_ns = PROFIO_UNKNOWN,
        .locations = chain.locations,
        .depth = chain.depth,
        .count = chain.count,
        .weight = chain.count,
        .has_callers = reader->has_callers,
        .kernel = chain.depth > 0 && given_location_is_kernels(source, chain.locations[0])};
    return given_emit(source, &samples, error);
}

/* pmcstat states the sum of the roots, so any difference is damage. */
static enum profio_status end_section(struct graph_reader *reader, struct profio_error *error)
{
    const struct tree_node *section = &reader->tree.section;
    reader->action = ACTION_START_SECTION;
    if (section->left > 0 &&
        !source_warn_of_damage(reader->file.source, "truncated", reader->heading_offset, 0,
                               "line %zu: the heading states %" PRIu64
                               " sample%s, and its trees hold "
                               "only %" PRIu64 "; the rest count as unresolved",
                               reader->heading_line, section->count, plural(section->count),
                               section->count - section->left))
        return fail_memory(error);
    return emit(reader, (struct tree_chain){&reader->gap, 0, section->left}, error);
}

static enum profio_status start_section(struct graph_reader *reader, struct profio_error *error)
{
    if (reader->line.kind != GRAPH_HEADING)
        return PROFIO_END;
    reader->action = ACTION_READ;
    reader->tree.section =
        (struct tree_node){.count = reader->line.count, .left = reader->line.count};
    reader->heading_line = reader->file.line;
    reader->heading_offset = reader->file.offset;
    reader->root_indent = SIZE_MAX;
    reader->skipped_depth = NOT_SKIPPING;
    reader->unread_lines = 0;
    reader->names.image = NULL;
    struct text_piece gap = {MISSING_CALLERS_NAME, strlen(MISSING_CALLERS_NAME)};
    enum profio_status status =
        graph_find_location(&reader->names, gap, false, &reader->gap, error);
    return status == PROFIO_OK
               ? graph_find_event(&reader->names, reader->line.name, &reader->event, error)
               : status;
}

static enum profio_status add_node(struct graph_reader *reader, struct profio_error *error)
{
    const struct graph_line *line = &reader->line;
    bool is_root = reader->tree.nodes.count == 0;
    bool is_end = !is_root && piece_is(line->name, "[no-caller]");
    uint64_t location = reader->gap;
    enum profio_status status = PROFIO_OK;
    if (!is_end && (is_root || line->name.length > 0))
        status = graph_find_location(&reader->names, line->name, is_root, &location, error);
    reader->action = ACTION_READ;
    if (status == PROFIO_OK &&
        !tree_open_node(&reader->tree, is_end ? NODE_CHAIN_END : NODE_FRAME, line->count, location))
        return fail_memory(error);
    reader->nodes_to_keep = reader->tree.nodes.count;
    return status;
}

static enum profio_status add_lost_parent(struct graph_reader *reader, struct profio_error *error)
{
    reader->action = ACTION_ADD_NODE;
    reader->nodes_to_keep++;
    return fail_memory_unless(tree_open_node(&reader->tree, NODE_LOST, 0, reader->gap), error);
}

/* Leaves out the lines from here on that are at least that deep. Their samples stay with the nodes
 * above. */
static bool skip_callers(struct graph_reader *reader, size_t depth, size_t length,
                         const char *cause)
{
    reader->skipped_depth = depth;
    reader->names.image = NULL; /* a missing line may have changed it */
    tree_mark_damage(&reader->tree);
    return text_file_skip_line(&reader->file, length, cause);
}

static bool place_node(struct graph_reader *reader, size_t depth, size_t length)
{
    size_t unread = reader->unread_lines;
    reader->unread_lines = 0;
    if (depth >= reader->skipped_depth)
        return true;
    reader->skipped_depth = NOT_SKIPPING;
    if (depth > 0 && (unread > 1 || depth > reader->tree.nodes.count + unread))
        return skip_callers(reader, 1, length,
                            "lines may be missing above, so the rest of the tree is left out");
    enum tree_place place = tree_find_place(&reader->tree, &reader->line, depth, unread > 0);
    if (place == PLACE_NONE)
        return skip_callers(reader, MAX_OF(depth, 1u), length,
                            "its count and share do not fit the lines above, so it is left out "
                            "with its callers");
    if (place == PLACE_UNCERTAIN)
        return skip_callers(reader, depth, length,
                            "it may belong to the damaged line above, so it is left out with its "
                            "callers");
    reader->action = place == PLACE_CHILD ? ACTION_ADD_NODE : ACTION_ADD_LOST_PARENT;
    reader->nodes_to_keep = place == PLACE_CHILD ? depth : depth - 1;
    return true;
}

static bool skip_line(struct graph_reader *reader, size_t length, const char *cause)
{
    reader->unread_lines++;
    reader->names.image = NULL;
    tree_mark_damage(&reader->tree);
    return text_file_skip_line(&reader->file, length, cause);
}

/* A last line without its ending may have lost part of its name. */
static bool is_cut(struct graph_reader *reader, struct text_piece piece)
{
    if (reader->file.offset + piece.length < reader->file.whole.length)
        return false;
    bool is_root = reader->line.indent <= reader->root_indent;
    return reader->tree.section.left > (is_root ? reader->line.count : 0) ||
           (is_root && reader->line.image.length == 0) ||
           !graph_ends_in_known_name(&reader->names, &reader->line);
}

static enum profio_status read_node(struct graph_reader *reader, struct text_piece piece,
                                    struct profio_error *error)
{
    const struct graph_line *line = &reader->line;
    if (!reader->event)
        return fail_memory_unless(skip_line(reader, piece.length, "expected a heading"), error);
    if (is_cut(reader, piece)) {
        tree_mark_damage(&reader->tree);
        return fail_memory_unless(source_warn_of_damage(reader->file.source, "truncated",
                                                        reader->file.offset, piece.length,
                                                        "line %zu: the file ends within it",
                                                        reader->file.line),
                                  error);
    }
    /* The whole graph may be indented, as in a bug report. */
    if (line->indent < reader->root_indent &&
        graph_line_is_share_of(line, reader->tree.section.count))
        reader->root_indent = line->indent;
    if (line->indent < reader->root_indent)
        return fail_memory_unless(
            skip_line(reader, piece.length, "expected a share of the heading's samples"), error);
    size_t depth = line->indent - reader->root_indent;
    /* One frame is kept free for "[missing callers]". */
    if (depth >= MAX_DEPTH - 1 && depth <= reader->tree.nodes.count + 1)
        return fail_at(error, PROFIO_ERROR_LIMIT, reader->file.source->name, reader->file.offset,
                       "line %zu: a stack has more frames than the limit of %d", reader->file.line,
                       MAX_DEPTH - 1);
    if (depth == 0 || line->name.length == 0)
        reader->names.image = NULL;
    if ((line->name.length == 0 &&
         !text_file_skip_line(&reader->file, 0, "expected the name of a function")) ||
        !place_node(reader, depth, piece.length))
        return fail_memory(error);
    return graph_follow_image(&reader->names, line, error);
}

/* A blank line ends each tree, so a short section without one was cut inside its last tree. */
static bool leave_section(struct graph_reader *reader)
{
    size_t cut_length = reader->line.cut_length;
    reader->action = ACTION_END_SECTION;
    reader->nodes_to_keep = 0;
    if (cut_length > 0 || (reader->tree.section.left > 0 && !reader->follows_blank))
        tree_mark_damage(&reader->tree);
    return cut_length == 0 ||
           text_file_skip_line(&reader->file, cut_length, "it is cut short by a new heading");
}

static enum profio_status read_line(struct graph_reader *reader, struct profio_error *error)
{
    struct text_piece piece = {"", 0};
    bool is_end = !text_file_next(&reader->file, &piece);
    reader->follows_blank = reader->line.kind == GRAPH_BLANK;
    reader->line = graph_line_parse(piece);
    if (is_end || reader->line.kind == GRAPH_HEADING)
        return fail_memory_unless(leave_section(reader), error);
    if (reader->line.kind == GRAPH_NODE)
        return read_node(reader, piece, error);
    if (reader->line.kind != GRAPH_OTHER)
        return PROFIO_OK;
    /* Text between two trees takes nothing from the first, which is closed ahead of it. */
    if (reader->follows_blank && reader->tree.nodes.count > 0) {
        reader->nodes_to_keep = 0;
        reader->unread_lines++;
        return fail_memory_unless(
            text_file_skip_line(&reader->file, piece.length, "expected a heading or a function"),
            error);
    }
    return fail_memory_unless(skip_line(reader, piece.length, "expected a heading or a function"),
                              error);
}

static enum profio_status step(void *state, struct profio_error *error)
{
    struct graph_reader *reader = state;
    if (reader->tree.nodes.count > reader->nodes_to_keep) {
        struct tree_chain chain;
        return tree_close_node(&reader->tree, reader->gap, &chain) ? emit(reader, chain, error)
                                                                   : fail_memory(error);
    }
    switch (reader->action) {
    case ACTION_ADD_NODE:
        return add_node(reader, error);
    case ACTION_ADD_LOST_PARENT:
        return add_lost_parent(reader, error);
    case ACTION_END_SECTION:
        return end_section(reader, error);
    case ACTION_START_SECTION:
        return start_section(reader, error);
    default:
        return read_line(reader, error);
    }
}

static void close_graph(void *state)
{
    struct graph_reader *reader = state;
    graph_names_free(&reader->names);
    tree_free(&reader->tree);
}

const struct format pmcstat_graph_format = {
    .about = {"pmcstat-graph", "the call graph that pmcstat -G prints"},
    .probe = probe,
    .state_size = sizeof(struct graph_reader),
    .open = open_graph,
    .step = step,
    .close = close_graph,
    .has_names = true,
    .passes = 1};
