#include "profile/locations.h"

enum {
    RECENT_BITS = 15
};

enum address_kind {
    INTERRUPTED,
    RETURN_ADDRESS,
    FUNCTION_START
};

/* Most addresses repeat, and this cache spares them the walk through the mappings. */
struct recent_location {
    uint64_t pc;
    uint32_t view;   /* the version of the space, and the kind of address that `pc` is */
    uint32_t number; /* plus 1; 0 in an unused entry */
};

struct location_key {
    uint64_t address;
    uint32_t image; /* plus 1; 0 for none */
    uint16_t placed, kind;
};

struct lookup {
    struct locations *locations;
    struct images *images;
    const struct space *space;
    bool in_kernel, traced;
};

bool locations_start_capture(struct locations *locations)
{
    locations->kernel = (struct space){0};
    locations->kernel_is_mapped = false;
    locations->assumed_kernel = NULL;
    if (!locations->recent)
        locations->recent = calloc((size_t)1 << RECENT_BITS, sizeof *locations->recent);
    return locations->recent != NULL;
}

/* False when memory runs out. */
static bool place(const struct lookup *lookup, uint64_t pc, bool is_return, struct location *found)
{
    /* A call can be the last instruction of its mapping. */
    const struct mapping *mapping = space_find(lookup->space, pc - is_return);
    if (mapping) {
        *found = (struct location){mapping->image, NULL, pc - mapping->bias,
                                   mapping->image && !mapping->guessed, false};
        return true;
    }
    struct images *images = lookup->images;
    uint64_t own;
    struct image *file = image_set_find(&images->finder.unmapped, pc - is_return, &own);
    if (file) {
        bool fits = !image_is_foreign(file, images->capture);
        *found = (struct location){images_get_unmapped(images, file), NULL,
                                   fits ? own + is_return : pc, fits, false};
        if (found->image && !fits)
            images_note_trouble(images, found->image, PLACE_FOREIGN, pc);
        return found->image != NULL;
    }
    struct profile_image *kernel = lookup->in_kernel ? lookup->locations->assumed_kernel : NULL;
    *found =
        (struct location){kernel && !kernel->found.image ? kernel : NULL, NULL, pc, false, false};
    if (lookup->traced && !found->image)
        lookup->locations->stray_function = pc;
    if (lookup->in_kernel && !is_return && !found->image)
        lookup->locations->stray_kernel_address = pc;
    return true;
}

/* False when memory runs out. */
static bool name_location(struct location *location, enum address_kind kind)
{
    struct image *file = location->image->found.image;
    if (!image_load_symbols(file))
        return false;
    uint64_t address = location->address;
    location->function = functions_find(
        &file->functions, kind == RETURN_ADDRESS ? image_call_address(file, address) : address);
    /* Bit 0 marks Thumb, MIPS16 and microMIPS code. */
    if (kind == FUNCTION_START && location->function &&
        (address ^ location->function->address) > 1) {
        location->function = NULL;
        location->is_off_start = true;
        location->image->trouble = PLACE_OFF_START;
        location->image->trouble_address = address;
    }
    return true;
}

/* Returns the location's number plus 1, or 0 when memory runs out. */
static uint32_t find_location(const struct lookup *lookup, uint64_t pc, enum address_kind kind)
{
    struct location found;
    if (!place(lookup, pc, kind == RETURN_ADDRESS, &found))
        return 0;
    struct location_key key = {found.address, found.image ? table_index(found.image) + 1 : 0,
                               found.placed, (uint16_t)kind};
    bool added;
    struct location *location =
        table_get(&lookup->locations->distinct, &key, sizeof key, sizeof *location, &added);
    if (!location)
        return 0;
    if (added && found.image && found.placed && !name_location(&found, kind))
        return 0;
    if (added)
        *location = found;
    return table_index(location) + 1;
}

static bool resolve_chain(const struct lookup *lookup, const uint64_t *pcs, size_t depth,
                          uint32_t *frames)
{
    for (size_t i = 0; i < depth; i++) {
        enum address_kind kind = lookup->traced ? FUNCTION_START
                                 : i > 0        ? RETURN_ADDRESS
                                                : INTERRUPTED;
        uint32_t view = lookup->space->version << 2 | kind;
        uint64_t hash = (pcs[i] + ((uint64_t)view << 24)) * 0x9e3779b97f4a7c15u;
        struct recent_location *recent = &lookup->locations->recent[hash >> (64 - RECENT_BITS)];
        if (recent->pc != pcs[i] || recent->view != view || recent->number == 0) {
            *recent = (struct recent_location){pcs[i], view, find_location(lookup, pcs[i], kind)};
            if (recent->number == 0)
                return false;
        }
        frames[i] = recent->number - 1;
    }
    return true;
}

static bool assume_kernel(struct locations *locations, struct images *images)
{
    /* Even with nothing in it, the kernel's space must not pass for an empty process's. */
    space_unmap(&images->pool, &locations->kernel, 0, 1);
    locations->assumed_kernel = images_assume_kernel(images, &locations->kernel);
    return locations->assumed_kernel != NULL;
}

/* Most 64-bit kernels own the upper half. Elsewhere kernel and user addresses may even overlap, and
 * the kernel is preferred until an address falls outside it. */
static size_t kernel_depth(const struct locations *locations, const struct profio_sample *sample)
{
    if (sample->kernel_depth != PROFIO_DEPTH_BY_ADDRESS)
        return MIN_OF(sample->kernel_depth, sample->depth);
    size_t depth = MIN_OF(sample->depth, 1u);
    while (depth < sample->depth &&
           (sample->pcs[0] >> 63 ? sample->pcs[depth] >> 63 != 0
                                 : space_find(&locations->kernel, sample->pcs[depth] - 1) != NULL))
        depth++;
    return depth;
}

bool locations_resolve(struct locations *locations, struct images *images, const struct space *user,
                       const struct profio_sample *sample, uint32_t *frames)
{
    if (sample->kernel_depth > 0 && !locations->kernel_is_mapped && !locations->assumed_kernel &&
        !assume_kernel(locations, images))
        return false;
    size_t split = kernel_depth(locations, sample);
    struct lookup in_kernel = {locations, images, &locations->kernel, true, sample->traced};
    struct lookup in_process = {locations, images, user, false, sample->traced};
    return resolve_chain(&in_kernel, sample->pcs, split, frames) &&
           resolve_chain(&in_process, sample->pcs + split, sample->depth - split, frames + split);
}

void locations_free(struct locations *locations)
{
    table_free(&locations->distinct);
    free(locations->recent);
}
