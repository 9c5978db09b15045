#include "views/flat/code_rows.h"

static struct code_row *row_for_key(struct code_rows *code, struct code_key key, bool *added)
{
    struct code_row *entry = table_get(&code->rows, &key, sizeof key, sizeof *entry, added);
    if (entry && *added)
        entry->row = (struct profio_row){.image = key.image,
                                         .address = key.address,
                                         .has_address = key.has_address,
                                         .line = PROFIO_UNKNOWN};
    return entry;
}

static void name_row(struct profio_row *row, const struct profio_function *function)
{
    row->code = function_is_rest(function) ? NULL : function;
    row->function = function->name;
    row->symbol = function->symbol;
    row->other_names = function->other_names;
    row->other_name_count = function->other_name_count;
}

static struct code_row *describe(struct code_row *entry, const struct profio_function *function,
                                 struct source_line line)
{
    name_row(&entry->row, function);
    entry->row.file = source_line_path(line);
    entry->row.line = source_line_number(line);
    return entry;
}

struct code_row *code_rows_function(struct code_rows *code, const struct profio_function *function)
{
    bool added;
    if (!(code->keys->set & CODE_KEYS))
        return row_for_key(code, (struct code_key){0}, &added);
    enum profio_by by = keys_code(code->keys);
    uint32_t rank = code->ranking ? code->ranking->ranks[function->id] : 0;
    function = code->ranking ? ranking_at(code->ranking, rank) : function;
    struct code_key key = {
        .image = function->image,
        .function = by != PROFIO_BY_IMAGE && !function_is_rest(function) ? function : NULL};
    key.has_address = key.function && function->has_address;
    key.address = key.has_address ? function->address : 0;
    struct code_row *entry = row_for_key(code, key, &added);
    if (!entry)
        return NULL;
    entry->function = function;
    entry->rank = rank;
    if (!added || !key.function)
        return entry;
    entry->row.inlined = function->inlined;
    return describe(entry, function,
                    by == PROFIO_BY_LINE ? (struct source_line){0} : function_definition(function));
}

static struct code_row *address_row(struct code_rows *code, const struct location *location)
{
    const struct profio_function *function = location_function(code->profile, location);
    struct code_key key = {.image = function->image,
                           .function = function_is_rest(function) ? NULL : function,
                           .has_address = location_has_address(location)};
    key.address = key.has_address ? location->address : 0;
    bool added;
    struct code_row *entry = row_for_key(code, key, &added);
    if (!entry || !key.function)
        return entry;
    /* As a return address it has the line of the call ahead of it, so its own line wins. */
    struct source_line line = location_line(code->profile, location);
    if (!added && entry->row.file && (!line.file || location->kind >= entry->line_kind))
        return entry;
    entry->line_kind = location->kind;
    entry->row.has_offset = key.has_address && function->has_address;
    entry->row.offset = function->has_address ? location->address - function->address : 0;
    return describe(entry, function, line);
}

static struct code_row *line_row(struct code_rows *code, const struct profio_function *function,
                                 struct source_line line)
{
    if (!source_line_is_known(line))
        return code_rows_function(code, function);
    struct code_key key = {.file = line.file->identity,
                           .line = line.number,
                           .function = keys_have(code->keys, PROFIO_BY_FUNCTION) ? function : NULL,
                           .image =
                               keys_have(code->keys, PROFIO_BY_IMAGE) ? function->image : NULL};
    bool added;
    struct code_row *entry = row_for_key(code, key, &added);
    if (!entry)
        return NULL;
    if (added) {
        describe(entry, function, line)->row.image = function->image;
        entry->first_function = function;
    }
    if (strcmp(line.file->path, entry->row.file) < 0)
        entry->row.file = line.file->path;
    if (entry->first_function != function)
        name_row(&entry->row, profile_function(code->profile, UNRESOLVED_FUNCTION));
    if (entry->row.image != function->image)
        entry->row.image = NULL;
    return entry;
}

/* Adds a row to the end of a location's list, which `last` leads to. */
static bool add_link(struct code_rows *code, struct link **last, const struct code_row *entry)
{
    if (!entry)
        return false;
    if ((*last)->row) {
        (*last)->next = (uint32_t)code->further_links.count + 1;
        if (!vector_push(&code->further_links, (struct link){0}))
            return false;
        *last = &code->further_links.items[code->further_links.count - 1];
    }
    (*last)->row = table_index(entry) + 1;
    return true;
}

bool code_rows_link(struct code_rows *code, uint32_t number, struct link *last)
{
    const struct profio_profile *profile = code->profile;
    const struct location *location = profile_location(profile, number);
    enum profio_by by = keys_code(code->keys);
    if (location->kind == MISSING_CALLERS) {
        last->row = NO_ROW;
        return true;
    }
    if (by == PROFIO_BY_ADDRESS)
        return add_link(code, &last, address_row(code, location));
    if (by != PROFIO_BY_LINE) {
        for (const struct frame *frame = location_frames(profile, location); frame;
             frame = frame_outer(frame))
            if (!add_link(code, &last, code_rows_function(code, frame_function(profile, frame))))
                return false;
        return true;
    }
    /* Even an inlined function without a name has a line from which it was called. */
    uint32_t last_frame =
        profile->flags & PROFIO_EXPAND_INLINES ? location->last_frame : location->first_frame;
    for (uint32_t id = location->first_frame; id <= last_frame; id++)
        if (!add_link(code, &last,
                      line_row(code, location_function(profile, location),
                               profile->shared.frames.items[id].line)))
            return false;
    return true;
}

void code_rows_free(struct code_rows *code)
{
    table_free(&code->rows);
    location_map_free(&code->links);
    free(code->further_links.items);
}
