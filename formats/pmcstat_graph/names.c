#include "formats/pmcstat_graph/names.h"

#include "base/text.h"

/* pmcstat prints nothing or stray bytes for a software event. Two such sections may be of two
 * events, so they add up only if the user gives them one name. */
static bool label_section(struct graph_names *names, struct profio_event *draft)
{
    struct source *source = names->file->source;
    const char *label = arena_format(&source->arena, "section%zu", ++names->unnamed_sections);
    draft->name = NULL;
    for (const char *const *pair = source->event_names; label && *pair && !draft->name; pair++)
        draft->name = text_pair_match(*pair, label);
    draft->unnamed = !draft->name;
    draft->name = draft->name ? draft->name : label;
    return label && (!draft->unnamed || names->unnamed_sections != 2 ||
                     source_warn(source, "doubtful-event",
                                 "its sections have no event names, and are kept apart; to add up "
                                 "those of one event, give --event-name section1=NAME --event-name "
                                 "section2=NAME and so on"));
}

enum profio_status graph_find_event(struct graph_names *names, struct text_piece name,
                                    const struct profio_event **event, struct profio_error *error)
{
    struct source *source = names->file->source;
    struct profio_event draft = {.unit = "samples", .sampled = true};
    name.length = text_is_plain(name.text, name.length) ? name.length : 0;
    enum profio_status status = given_text(source, name, names->file->offset, &draft.name, error);
    if (status != PROFIO_OK)
        return status;
    if (!draft.name && !label_section(names, &draft))
        return fail_memory(error);
    struct profio_event **known =
        table_get(&names->events, draft.name, strlen(draft.name), sizeof *known, NULL);
    if (!known)
        return fail_memory(error);
    if (!*known)
        status = source_emit_event(source, &draft, NULL, known, error);
    *event = *known;
    return status;
}

enum profio_status graph_follow_image(struct graph_names *names, const struct graph_line *line,
                                      struct profio_error *error)
{
    if (line->image.length == 0)
        return PROFIO_OK;
    bool added;
    const struct named_image **image =
        table_get(&names->images, line->image.text, line->image.length, sizeof *image, &added);
    if (!image)
        return fail_memory(error);
    enum profio_status status =
        added ? given_image(names->file->source, line->image, (struct text_piece){0},
                            names->file->offset, image, error)
              : PROFIO_OK;
    names->image = *image;
    return status;
}

static bool make_key(struct graph_names *names, struct text_piece name)
{
    uint32_t image = names->image ? table_index(names->image) : UINT32_MAX;
    size_t size = sizeof image + name.length;
    while (names->key.capacity < size) {
        names->key.count = names->key.capacity;
        if (!vector_push(&names->key, 0))
            return false;
    }
    names->key.count = size;
    memcpy(names->key.items, &image, sizeof image);
    memcpy(names->key.items + sizeof image, name.text, name.length);
    return true;
}

static bool read_hex(struct text_piece text, uint64_t *number)
{
    return piece_starts_with(text, "0x") && text_to_hex(text.text, text.length, number);
}

/* `pmcstat -I` asks for "name+0x1c". */
static struct text_piece without_offset(struct text_piece name)
{
    size_t plus = piece_find(name, "+0x");
    return plus > 0 && plus < name.length &&
                   read_hex(piece_part(name, plus + 1, name.length), &(uint64_t){0})
               ? piece_part(name, 0, plus)
               : name;
}

enum profio_status graph_find_location(struct graph_names *names, struct text_piece name,
                                       bool is_root, uint64_t *id, struct profio_error *error)
{
    struct source *source = names->file->source;
    struct given_location location = {.image = names->image, .kind = NO_ADDRESS};
    if (read_hex(name, &location.address)) {
        location.kind = is_root ? INTERRUPTED : RETURN_ADDRESS;
        return given_location(source, &location, names->file->offset, id, error);
    }
    bool added;
    uint64_t *known = make_key(names, name) ? table_get(&names->functions, names->key.items,
                                                        names->key.count, sizeof *known, &added)
                                            : NULL;
    if (!known)
        return fail_memory(error);
    enum profio_status status = PROFIO_OK;
    if (added) {
        struct given_frame frame = {.name = without_offset(name)};
        location.frames = &frame;
        location.frame_count = 1;
        status = given_location(source, &location, names->file->offset, known, error);
    }
    *id = *known;
    return status;
}

bool graph_ends_in_known_name(struct graph_names *names, const struct graph_line *line)
{
    if (line->image.length > 0)
        return table_find(&names->images, line->image.text, line->image.length);
    return make_key(names, line->name) &&
           table_find(&names->functions, names->key.items, names->key.count);
}

void graph_names_free(struct graph_names *names)
{
    table_free(&names->events);
    table_free(&names->images);
    table_free(&names->functions);
    free(names->key.items);
}
