#include "fold/named_stacks.h"

#include "base/text.h"
#include "fold/builder.h"
#include "fold/chain_marks.h"
#include "fold/image_reader.h"

/* Returns the builder's id, or NO_ID when memory runs out. */
static uint32_t add_location(struct builder *builder, const struct named_location *location)
{
    struct named_stacks *named = &builder->named;
    size_t index = table_index(location);
    while (named->location_ids.count <= index)
        if (!vector_push(&named->location_ids, 0))
            return NO_ID;
    uint32_t id = named->location_ids.items[index] - 1;
    if (id == NO_ID && location->kind == MISSING_CALLERS)
        id = locations_find_gap(&builder->locations, &id) ? id : NO_ID;
    else if (id == NO_ID)
        id = locations_add_named(&builder->locations, location);
    named->location_ids.items[index] = id + 1;
    return id;
}

static bool find_location(struct builder *builder, const struct process *process, uint64_t index,
                          uint32_t *id)
{
    const struct named_location *location =
        table_at(&builder->named.tables->locations, (size_t)index);
    if (location->is_raw) {
        struct process_view view =
            process_view_of(&builder->locations, builder->images, process, false, 0);
        return locations_find(&view, location->address, location->kind, id);
    }
    if (location->call_site && !builder->locations.keeps_sites)
        location = location->without_site;
    if (location->call_site && (add_location(builder, location->call_site) == NO_ID ||
                                add_location(builder, location->without_site) == NO_ID))
        return false;
    return (*id = add_location(builder, location)) != NO_ID;
}

/* The innermost frame is no caller, so where a file has a gap there the sample is unresolved. False
 * when memory runs out. */
static bool replace_sampled_gap(struct named_tables *tables, uint64_t *index)
{
    const struct named_location *location = table_at(&tables->locations, (size_t)*index);
    if (location->kind != MISSING_CALLERS)
        return true;
    location =
        named_add_location(tables, &(struct named_location){.kind = NO_ADDRESS,
                                                            .naming = NO_IMAGE,
                                                            .frames = &(struct named_frame){0},
                                                            .frame_count = 1});
    *index = location ? table_index(location) : 0;
    return location != NULL;
}

bool named_make_key(struct builder *builder, const struct queued_sample *queued,
                    struct stack_key *key)
{
    const struct named_stacks *named = &builder->named;
    key->ending = queued->ending;
    key->marks = (uint8_t)(MARK_NAMED | queued->marks << NAMED_MARKS_SHIFT);
    builder->has_named_marks = true;
    for (size_t i = 0; i < queued->sample.depth; i++) {
        uint64_t index = queued->sample.pcs[i];
        if (i == 0 && !replace_sampled_gap(named->tables, &index))
            return false;
        uint32_t known = index < named->location_ids.count ? named->location_ids.items[index] : 0;
        key->locations[i] = known - 1;
        if (!known && !find_location(builder, queued->process, index, &key->locations[i]))
            return false;
    }
    return true;
}

/* Whether a capture's image is the one that a saved profile had. */
static bool is_same_image(const struct builder *builder, const struct mapped_image *own,
                          const struct named_image *saved, bool *is_same)
{
    const struct image_facts *facts = saved->facts;
    struct image *file = own->found.image;
    *is_same = facts && own->was_searched && !own->original &&
               strcmp(own->name, saved->path) == 0 &&
               text_compare(image_status(own), facts->report.status) == 0;
    if (!*is_same || !file || !facts->file.path) {
        *is_same = *is_same && !file && !facts->file.path &&
                   text_compare(own->build_id, saved->build_id) == 0;
        return true;
    }
    struct image_source *source = &builder->reader->source;
    const struct symbol_hashes *hashes;
    if (!source->hash_symbols(source, table_index(own), &hashes))
        return false;
    struct profile_file known = {.build_id = file->build_id,
                                 .is_listing = file->kind == IMAGE_LISTING};
    *is_same = is_same_build(saved->build_id, &known, hashes->file_crc, &facts->file,
                             facts->symbols.file_crc);
    return true;
}

static bool copy_image(struct profio_profile *profile, const struct named_image *image)
{
    const struct image_facts *facts = image->facts;
    struct arena *arena = &profile->arena;
    struct profile_image *copy = &profile->images.items[profile->images.count++];
    *copy = (struct profile_image){.name = image->path,
                                   .build_id = image->build_id,
                                   .is_kernel = image->is_kernel,
                                   .is_module = image->is_module,
                                   .has_doubtful_names = facts && facts->has_doubtful_names,
                                   .has_clones = facts && facts->has_clones,
                                   .has_given_names = !facts};
    if (!text_keep(arena, &copy->name) || !text_keep(arena, &copy->build_id))
        return false;
    if (!facts || !facts->file.path)
        return true;
    struct profile_file *file = arena_take(arena, sizeof *file);
    if (file)
        *file = facts->file;
    copy->file = file;
    return file && text_keep(arena, &file->path) && text_keep(arena, &file->build_id) &&
           text_keep(arena, &file->architecture);
}

bool named_copy_images(struct builder *builder)
{
    struct named_stacks *named = &builder->named;
    const struct table *own = &builder->images->by_name, *images = &named->tables->images;
    if (!(named->image_ids = calloc(table_count(images) + 1, sizeof *named->image_ids)))
        return false;
    for (size_t i = 0; i < table_count(images); i++) {
        const struct named_image *image = table_at(images, i);
        bool is_same = false;
        uint32_t id = 0;
        for (; id < table_count(own) && !is_same; id++)
            if (!is_same_image(builder, table_at(own, id), image, &is_same))
                return false;
        named->image_ids[i] = is_same ? id - 1 : (uint32_t)builder->profile->images.count;
        if (!is_same && !copy_image(builder->profile, image))
            return false;
    }
    return true;
}

static uint32_t id_of(const struct named_stacks *named, const struct named_location *location)
{
    return named->location_ids.items[table_index(location)] - 1;
}

void named_copy_locations(const struct builder *builder)
{
    const struct named_stacks *named = &builder->named;
    for (uint32_t id = 0;
         named->location_ids.count > 0 && id < builder->profile->shared.locations.count; id++) {
        const struct named_location *own = location_at(&builder->locations, id)->named;
        if (own)
            builder->profile->shared.locations.items[id] = (struct location){
                .address = own->address,
                .instruction = own->instruction,
                .image = named_image_id(named, own->image),
                .call_site = own->call_site ? id_of(named, own->call_site) : NO_ID,
                .without_site = own->call_site ? id_of(named, own->without_site) : id,
                .kind = (uint8_t)own->kind,
                .naming = (uint8_t)own->naming,
                .follows_no_call = own->follows_no_call};
    }
}

static uint32_t find_plain_twin(const struct builder *builder,
                                const struct named_location *location)
{
    uint32_t image = named_image_id(&builder->named, location->image);
    if (image == NO_ID ? location->naming != NO_IMAGE
                       : image >= table_count(&builder->images->by_name))
        return NO_ID;
    return locations_find_known(&builder->locations, image, location->address, location->kind,
                                location->naming);
}

/* The capture's own location that equals a named one, or NO_ID. */
static uint32_t find_twin(const struct builder *builder, const struct named_location *location)
{
    return location->call_site
               ? locations_find_with_site(&builder->locations,
                                          find_plain_twin(builder, location->without_site),
                                          find_plain_twin(builder, location->call_site))
               : find_plain_twin(builder, location);
}

bool named_settle_stacks(struct builder *builder)
{
    if (!builder->has_named_marks)
        return true;
    size_t count = table_count(&builder->locations.distinct);
    uint32_t *ids = calloc(count + 1, sizeof *ids);
    if (!ids)
        return false;
    for (uint32_t id = 0; id < count; id++) {
        const struct named_location *location = location_at(&builder->locations, id)->named;
        uint32_t twin = location ? find_twin(builder, location) : NO_ID;
        ids[id] = twin == NO_ID ? id : twin;
    }
    struct table *stacks = &builder->profile->stacks;
    table_seal(stacks);
    for (size_t i = 0; i < table_count(stacks); i++) {
        struct stack *stack = stack_in_turn(stacks, i);
        struct stack_key *key = stack_key_to_change(stack);
        if ((key->marks & MARK_CALLERS) != MARK_NAMED)
            continue;
        key->marks >>= NAMED_MARKS_SHIFT;
        for (size_t depth = stack_depth(stack); depth-- > 0;)
            key->locations[depth] = ids[key->locations[depth]];
    }
    free(ids);
    return true;
}

const struct function *named_find_in_file(const struct builder *builder,
                                          const struct named_function *function)
{
    const struct table *images = &builder->images->by_name;
    uint32_t id = named_image_id(&builder->named, function->image);
    const struct image *file =
        id < table_count(images) ? ((const struct mapped_image *)table_at(images, id))->found.image
                                 : NULL;
    const struct function *own = file && function->symbol && function->has_address
                                     ? functions_find(&file->functions, function->address)
                                     : NULL;
    return own && own->address == function->address && strcmp(own->name, function->symbol) == 0
               ? own
               : NULL;
}

const char *named_find_distrusted(const struct named_stacks *named)
{
    for (size_t i = 0; i < table_count(&named->tables->images); i++) {
        const struct named_image *image = table_at(&named->tables->images, i);
        if (image->facts && image->facts->advice.looks_wrong && !image->facts->advice.is_trusted)
            return image->path;
    }
    return NULL;
}

static bool has_image_options(const struct finder *finder)
{
    return finder->context.sysroot || finder->kernel || finder->named.count > 0 ||
           finder->unmapped.list.count > 0 ||
           (finder->context.debug_dirs && *finder->context.debug_dirs) ||
           (finder->module_index.folders && *finder->module_index.folders);
}

bool named_warn_of_unused_files(const struct builder *builder)
{
    struct finder *finder = &builder->images->finder;
    const struct table *images = &builder->named.tables->images;
    for (size_t i = 0; has_image_options(finder) && i < table_count(images); i++) {
        const struct named_image *image = table_at(images, i);
        const struct profile_image *counted =
            profile_image(builder->profile, named_image_id(&builder->named, image));
        if (counted->file || counted->blocked.anywhere == 0 || !image->facts)
            continue;
        struct image_request request = {.path = image->path,
                                        .build_id = image->build_id,
                                        .role = image->is_kernel   ? ROLE_KERNEL
                                                : image->is_module ? ROLE_MODULE
                                                                   : ROLE_USER};
        struct found_image found;
        if (!finder_find(finder, &request, &found) ||
            (found.image &&
             !warnings_add(
                 &builder->profile->warnings, "unused-image", NOTICE, NULL,
                 "%s was not used for %s: a saved profile keeps the names that it had; save it "
                 "again from its capture",
                 found.image->path, image->path)))
            return false;
    }
    return true;
}

void named_stacks_free(struct named_stacks *named)
{
    free(named->location_ids.items);
    free(named->image_ids);
}
