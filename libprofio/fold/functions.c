/* Makes the profile's functions and frames from the images' symbols and DWARF. */
#include "fold/builder.h"
#include "fold/name_copies.h"
#include "symbols/image/demangle.h"
#include "symbols/names/identical_code.h"
#include "symbols/names/positions.h"

/* Names and files are interned or belong to one image, so their pointers identify them. */
struct function_key {
    uint64_t image, symbol, address, file, line;
};

/* Every function here returns false when memory runs out. */
struct copier {
    struct profio_profile *profile;
    struct table functions; /* whose indexes are the ids */
    struct table names, files;
};

static bool copy_name(struct copier *copier, const char **name)
{
    return name_copy(&copier->names, &copier->profile->arena, name);
}

static bool copy_file(struct copier *copier, const struct source_file **file)
{
    if (!*file)
        return true;
    struct profio_profile *profile = copier->profile;
    struct source_file **copy = table_get(&copier->files, file, sizeof *file, sizeof *copy, NULL);
    if (copy && !*copy) {
        if (!(*copy = arena_alloc(&profile->arena, sizeof **copy + MD5_SIZE)))
            return false;
        **copy = (struct source_file){
            (*file)->path, table_intern(&profile->shared.names, (*file)->identity),
            (*file)->checksum ? memcpy(*copy + 1, (*file)->checksum, MD5_SIZE) : NULL};
        if (!(*copy)->identity || !text_keep(&profile->arena, &(*copy)->path))
            return false;
    }
    return copy && (*file = *copy);
}

static struct function_entry *entry_at(const struct copier *copier, uint32_t id)
{
    return &copier->profile->shared.functions.items[id];
}

/* The first definition that is known stays. */
static bool define(struct copier *copier, uint32_t id, struct source_line definition)
{
    struct function_entry *entry = entry_at(copier, id);
    if (entry->file)
        return true;
    if (!copy_file(copier, &definition.file))
        return false;
    entry->file = definition.file;
    entry->function.file = source_line_path(definition);
    entry->function.line = source_line_number(definition);
    return true;
}

/* A function that is `added` has only its image yet. */
static bool find_function(struct copier *copier, const struct mapped_image *image,
                          struct function_key key, uint32_t *id, bool *added)
{
    const void *known = table_get(&copier->functions, &key, sizeof key, 0, added);
    if (!known)
        return false;
    *id = table_index(known);
    return !*added || vector_push(&copier->profile->shared.functions,
                                  (struct function_entry){
                                      .function = {.id = *id,
                                                   .image = image ? image->counted->name : NULL,
                                                   .kernel = image && image->role != ROLE_USER},
                                      .image = image ? table_index(image) : NO_ID});
}

static bool describe_symbol(struct copier *copier, struct function_entry *entry, struct image *file,
                            const struct function *symbol)
{
    struct arena *arena = &copier->profile->arena;
    struct profio_function *function = &entry->function;
    const struct image_code *code = image_code_at(file, symbol->address);
    entry->code_size =
        code && code->bytes ? MIN_OF(symbol->end, code->address + code->size) - symbol->address : 0;
    function->has_address = true;
    function->address = symbol->address;
    function->size = symbol->end - symbol->address;
    function->symbol = symbol->name;
    function->name = demangle(file->context, symbol->name);
    struct text_list others = {0};
    bool ok = function->name && copy_name(copier, &function->name) &&
              copy_name(copier, &function->symbol) &&
              image_list_other_names(file, symbol, arena, &others);
    for (size_t i = 0; ok && i < others.count; i++)
        ok = copy_name(copier, &others.items[i]);
    function->other_names = others.items;
    function->other_name_count = others.count;
    return ok && (function->label =
                      label_with_other_names(arena, function->name, others.items, others.count));
}

static bool find_outer_function(struct copier *copier, const struct resolved_address *location,
                                uint32_t *id)
{
    const struct function *symbol = location->function;
    if (location->kind == MISSING_CALLERS) {
        *id = MISSING_FUNCTION;
        return true;
    }
    struct function_key key = {.image = (uintptr_t)location->image,
                               .symbol = symbol ? (uintptr_t)symbol->name : 0,
                               .address = symbol ? symbol->address : 0};
    bool added;
    if (!find_function(copier, location->image, key, id, &added))
        return false;
    struct function_entry *entry = entry_at(copier, *id);
    if (added && !symbol)
        return (entry->function.label =
                    label_unresolved(&copier->profile->arena, entry->function.image)) != NULL;
    return !added || describe_symbol(copier, entry, location->image->found.image, symbol);
}

/* Each unit has its own entry for a function in a header, so its name and place identify it. */
static bool find_inlined_function(struct copier *copier, const struct mapped_image *image,
                                  const struct scope *scope, uint32_t *id)
{
    const char *symbol = table_intern(&copier->profile->shared.names, scope->symbol);
    const struct source_file *file = scope->declared.file;
    struct function_key key = {(uintptr_t)image, (uintptr_t)symbol, UINT64_MAX,
                               file ? (uintptr_t)file->identity : 0, scope->declared.number};
    bool added;
    if (!symbol || !find_function(copier, image, key, id, &added))
        return false;
    if (!added)
        return true;
    struct profio_function *function = &entry_at(copier, *id)->function;
    function->inlined = true;
    function->symbol = symbol;
    function->name = scope->name;
    return copy_name(copier, &function->name) && (function->label = function->name) &&
           define(copier, *id, scope->declared);
}

static bool add_frame(struct copier *copier, struct frame frame)
{
    return copier->profile->shared.frames.count < NO_ID && copy_file(copier, &frame.line.file) &&
           vector_push(&copier->profile->shared.frames, frame);
}

static bool read_position(const struct resolved_address *location, struct position *position,
                          struct source_line *definition)
{
    struct image *file = location->image->found.image;
    if (!image_position(file, location->instruction, position) ||
        (location->function && !image_definition(file, location->function, position, definition)))
        return false;
    /* A traced address stands for the whole function, not for what was inlined at its start. */
    if (location->kind == FUNCTION_START)
        *position = (struct position){.line = *definition};
    if (location->kind == UNKNOWN_SITE)
        *position = (struct position){0};
    return true;
}

static bool add_frames(struct copier *copier, const struct resolved_address *resolved,
                       bool reads_line, struct location *location)
{
    struct position position = {0};
    struct source_line definition = {0};
    if (reads_line && !read_position(resolved, &position, &definition))
        return false;
    location->first_frame = (uint32_t)copier->profile->shared.frames.count;
    struct source_line line = position.line;
    for (const struct scope *scope = position.scope; scope_is_inlined(scope);
         scope = scope->outer) {
        struct frame frame = {line, NO_ID, false};
        if ((scope->symbol &&
             !find_inlined_function(copier, resolved->image, scope, &frame.function)) ||
            !add_frame(copier, frame))
            return false;
        line = scope->called;
    }
    location->last_frame = (uint32_t)copier->profile->shared.frames.count;
    return find_outer_function(copier, resolved, &location->function) &&
           define(copier, location->function, definition) &&
           add_frame(copier, (struct frame){line, location->function, true});
}

static bool add_missing_function(struct copier *copier)
{
    uint32_t id;
    bool added;
    if (!find_function(copier, NULL, (struct function_key){.address = 1}, &id, &added))
        return false;
    struct profio_function *function = &entry_at(copier, id)->function;
    function->name = function->symbol = function->label = MISSING_CALLERS_NAME;
    function->stands_for_missing = true;
    return true;
}

bool add_functions(const struct builder *builder, const bool *reads_line)
{
    struct copier copier = {.profile = builder->profile};
    struct location nowhere;
    /* These get the ids UNRESOLVED_FUNCTION and MISSING_FUNCTION. */
    bool ok = add_frames(&copier, &(struct resolved_address){0}, false, &nowhere) &&
              add_missing_function(&copier);
    for (uint32_t id = 0; ok && id < builder->profile->shared.locations.count; id++)
        ok = add_frames(&copier, location_at(&builder->locations, id), reads_line[id],
                        &builder->profile->shared.locations.items[id]);
    table_free(&copier.functions);
    table_free(&copier.names);
    table_free(&copier.files);
    return ok;
}
