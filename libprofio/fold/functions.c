/* Makes the profile's functions and frames, from the images' symbols and DWARF or from the names
 * that came with the stacks. */
#include "fold/builder.h"
#include "fold/name_copies.h"
#include "symbols/image/demangle.h"
#include "symbols/names/identical_code.h"
#include "symbols/names/positions.h"
#include "symbols/unwind/unnamed.h"

/* Names and files are interned or belong to one image, so their pointers identify them. */
struct function_key {
    uint64_t image, symbol, address, file, line;
};

/* Every function here returns false when memory runs out. */
struct copier {
    const struct builder *builder;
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

static uint32_t id_of(const struct mapped_image *image)
{
    return image ? table_index(image) : NO_ID;
}

/* A function that is `added` has only its image yet. */
static bool find_function(struct copier *copier, struct function_key key, uint32_t *id, bool *added)
{
    const void *known = table_get(&copier->functions, &key, sizeof key, 0, added);
    if (!known)
        return false;
    *id = table_index(known);
    const struct profile_image *image = profile_image(copier->profile, (uint32_t)key.image);
    return !*added ||
           vector_push(&copier->profile->shared.functions,
                       (struct function_entry){
                           .function = {.id = *id,
                                        .image = image ? image->name : NULL,
                                        .kernel = image && (image->is_kernel || image->is_module)},
                           .image = (uint32_t)key.image});
}

static bool find_unresolved(struct copier *copier, uint32_t image, uint32_t *id)
{
    bool added;
    if (!find_function(copier, (struct function_key){.image = image}, id, &added))
        return false;
    struct profio_function *function = &entry_at(copier, *id)->function;
    return !added || (function->label = label_unresolved(&copier->profile->arena, function->image));
}

/* Its code is `code_size` bytes of the image's file. */
static bool find_unnamed(struct copier *copier, uint32_t image, struct function bounds,
                         uint64_t code_size, uint32_t *id)
{
    bool added;
    if (!find_function(copier, (struct function_key){image, 0, bounds.address, 0, 1}, id, &added))
        return false;
    if (!added)
        return true;
    struct profio_function *function = &entry_at(copier, *id)->function;
    entry_at(copier, *id)->code_size = code_size;
    function->has_address = true;
    function->address = bounds.address;
    function->size = bounds.end - bounds.address;
    function->label = label_unnamed(&copier->profile->arena, function->image, bounds.address);
    return function->label != NULL;
}

static uint64_t size_of_code(const struct image *file, const struct function *function)
{
    const struct image_code *code = image_code_at(file, function->address);
    return code && code->bytes
               ? MIN_OF(function->end, code->address + code->size) - function->address
               : 0;
}

/* A trace proves that a function starts at its address. */
static bool find_without_symbol(struct copier *copier, const struct resolved_address *location,
                                uint32_t *id)
{
    struct function bounds = {0};
    struct image *file = location->placed && !location->is_off_start && !location->is_ambiguous
                             ? location->image->found.image
                             : NULL;
    if (file && !image_unnamed_function(file, location->instruction, &bounds))
        return false;
    if (file && location->kind == FUNCTION_START && (bounds.address ^ location->address) > 1)
        bounds.address = bounds.end = image_instruction_address(file, location->address);
    return bounds.end ? find_unnamed(copier, id_of(location->image), bounds,
                                     size_of_code(file, &bounds), id)
                      : find_unresolved(copier, id_of(location->image), id);
}

/* Copies the names, which must not be NULL, and makes the label. */
static bool name_function(struct copier *copier, struct profio_function *function,
                          struct text_list others)
{
    bool ok = function->name && copy_name(copier, &function->name) &&
              copy_name(copier, &function->symbol);
    for (size_t i = 0; ok && i < others.count; i++)
        ok = copy_name(copier, &others.items[i]);
    function->other_names = others.items;
    function->other_name_count = others.count;
    return ok && (function->label = label_with_other_names(&copier->profile->arena, function->name,
                                                           others.items, others.count));
}

static bool describe_symbol(struct copier *copier, struct function_entry *entry, struct image *file,
                            const struct function *symbol)
{
    struct arena *arena = &copier->profile->arena;
    struct profio_function *function = &entry->function;
    entry->code_size = size_of_code(file, symbol);
    function->has_address = true;
    function->address = symbol->address;
    function->size = symbol->end - symbol->address;
    function->symbol = symbol->name;
    function->name = demangle(file->context, symbol->name);
    struct text_list others = {0};
    return image_list_other_names(file, symbol, arena, &others) &&
           name_function(copier, function, others);
}

static bool find_outer_function(struct copier *copier, const struct resolved_address *location,
                                uint32_t *id)
{
    const struct function *symbol = location->function;
    if (location->kind == MISSING_CALLERS) {
        *id = MISSING_FUNCTION;
        return true;
    }
    if (!symbol)
        return find_without_symbol(copier, location, id);
    struct function_key key = {id_of(location->image), (uintptr_t)symbol->name, symbol->address, 0,
                               0};
    bool added;
    return find_function(copier, key, id, &added) &&
           (!added ||
            describe_symbol(copier, entry_at(copier, *id), location->image->found.image, symbol));
}

/* Each unit has its own entry for a function in a header, so its name and place identify it. */
static bool find_inlined_function(struct copier *copier, uint32_t image, const char *symbol,
                                  const char *name, struct source_line declared, uint32_t *id)
{
    const struct source_file *file = declared.file;
    if (!(symbol = table_intern(&copier->profile->shared.names, symbol)) ||
        !copy_file(copier, &file))
        return false;
    struct function_key key = {image, (uintptr_t)symbol, UINT64_MAX,
                               file ? (uintptr_t)file->identity : 0, declared.number};
    bool added;
    if (!find_function(copier, key, id, &added))
        return false;
    if (!added)
        return true;
    struct profio_function *function = &entry_at(copier, *id)->function;
    function->inlined = true;
    function->symbol = symbol;
    function->name = name;
    return name && copy_name(copier, &function->name) && (function->label = function->name) &&
           define(copier, *id, declared);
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
             !find_inlined_function(copier, id_of(resolved->image), scope->symbol, scope->name,
                                    scope->declared, &frame.function)) ||
            !add_frame(copier, frame))
            return false;
        line = scope->called;
    }
    location->last_frame = (uint32_t)copier->profile->shared.frames.count;
    return find_outer_function(copier, resolved, &location->function) &&
           define(copier, location->function, definition) &&
           add_frame(copier, (struct frame){line, location->function, true});
}

/* NULL when memory runs out. */
static const char *name_of(const struct copier *copier, const struct named_function *function)
{
    struct symbol_context *context = &copier->builder->images->finder.context;
    return function->name && context->demangles ? function->name
                                                : demangle(context, function->symbol);
}

static bool find_named_function(struct copier *copier, uint32_t image,
                                const struct named_function *named, uint32_t *id)
{
    if (!named->symbol)
        return find_unnamed(
            copier, image,
            (struct function){.address = named->address, .end = named->address + named->size},
            named->code_size, id);
    const struct function *own = named_find_in_file(copier->builder, named);
    if (own)
        return find_outer_function(
            copier,
            &(struct resolved_address){.image = table_at(&copier->builder->images->by_name, image),
                                       .function = own},
            id);
    const struct source_file *file = named->has_address ? NULL : named->definition.file;
    struct function_key key = {image, (uintptr_t)named->symbol, named->address,
                               file ? (uintptr_t)file->identity : 0, 0};
    bool added;
    if (!find_function(copier, key, id, &added))
        return false;
    if (!added)
        return true;
    struct function_entry *entry = entry_at(copier, *id);
    entry->code_size = named->code_size;
    entry->function.has_address = named->has_address;
    entry->function.address = named->address;
    entry->function.size = named->size;
    entry->function.symbol = named->symbol;
    entry->function.name = name_of(copier, named);
    struct text_list others = {0};
    for (size_t i = 0; i < named->other_names.count; i++) {
        const char *name =
            demangle(&copier->builder->images->finder.context, named->other_names.items[i]);
        if (!name || !text_list_add(&others, &copier->profile->arena, name))
            return false;
    }
    return name_function(copier, &entry->function, others);
}

static bool add_named_frames(struct copier *copier, const struct named_location *named,
                             bool reads_line, struct location *location)
{
    const struct named_frame *last = &named->frames[named->frame_count - 1];
    location->first_frame = (uint32_t)copier->profile->shared.frames.count;
    for (const struct named_frame *inner = named->frames; reads_line && inner < last; inner++) {
        const struct named_function *function = inner->function;
        struct frame frame = {inner->line, NO_ID, false};
        if ((function && !find_inlined_function(copier, location->image, function->symbol,
                                                name_of(copier, function), function->definition,
                                                &frame.function)) ||
            !add_frame(copier, frame))
            return false;
    }
    location->last_frame = (uint32_t)copier->profile->shared.frames.count;
    struct source_line none = {0};
    return (last->function
                ? find_named_function(copier, location->image, last->function, &location->function)
                : find_unresolved(copier, location->image, &location->function)) &&
           define(copier, location->function,
                  last->function && reads_line ? last->function->definition : none) &&
           add_frame(copier,
                     (struct frame){reads_line ? last->line : none, location->function, true});
}

static bool add_missing_function(struct copier *copier)
{
    uint32_t id;
    bool added;
    if (!find_function(copier, (struct function_key){.image = NO_ID, .address = 1}, &id, &added))
        return false;
    struct profio_function *function = &entry_at(copier, id)->function;
    function->name = function->symbol = function->label = MISSING_CALLERS_NAME;
    function->stands_for_missing = true;
    return true;
}

bool add_functions(const struct builder *builder, const bool *reads_line)
{
    struct copier copier = {.builder = builder, .profile = builder->profile};
    struct location nowhere;
    /* These get the ids UNRESOLVED_FUNCTION and MISSING_FUNCTION. */
    bool ok = add_frames(&copier, &(struct resolved_address){0}, false, &nowhere) &&
              add_missing_function(&copier);
    for (uint32_t id = 0; ok && id < builder->profile->shared.locations.count; id++) {
        const struct resolved_address *own = location_at(&builder->locations, id);
        struct location *location = &builder->profile->shared.locations.items[id];
        ok = own->named
                 ? add_named_frames(&copier, own->named, builder->profile->has_lines, location)
                 : add_frames(&copier, own, reads_line[id], location);
        location->is_in_function =
            ok && location->function != MISSING_FUNCTION &&
            !function_is_rest(&entry_at(&copier, location->function)->function);
    }
    table_free(&copier.functions);
    table_free(&copier.names);
    table_free(&copier.files);
    return ok;
}
