#include "fold/locations.h"

#include <inttypes.h>
#include <string.h>

#include "base/hash.h"
#include "base/pages.h"
#include "fold/lazy_mappings.h"
#include "symbols/disassembly/calls.h"
#include "symbols/names/load.h"
#include "symbols/names/positions.h"

enum {
    RECENT_BITS = 17,
    FETCHED_FRAMES = 4,      /* those further out are shared by more samples, and so in the cache */
    PROGRAM_REACH = 1 << 28, /* linkers' usual addresses for a program all lie this close */
    PROGRAM_MARGIN = 1 << 24 /* no system puts other code so close behind a program */
};

/* Most addresses repeat, and this cache spares them the walk through the mappings. */
struct recent_location {
    uint64_t pc;
    uint32_t view; /* the version of the space and the kind of address; 0 in an unused entry */
    uint32_t number;
};

struct location_key {
    uint64_t address;
    uint32_t image; /* plus 1; 0 for none */
    uint16_t placed, kind;
};

struct lookup {
    struct locations *locations;
    struct images *images;
    const struct space
        *space; /* NULL for a guest's addresses, which are not known to be anywhere */
    bool in_kernel, traced;
    int64_t pid;
};

bool locations_start_capture(struct locations *locations)
{
    locations->kernel = (struct space){0};
    locations->kernel_is_mapped = locations->kallsyms_is_stale = false;
    locations->assumed_kernel = NULL;
    if (!locations->recent)
        locations->recent = pages_allocate(sizeof *locations->recent << RECENT_BITS);
    return locations->recent != NULL;
}

static void find_neighbour(const struct space *space, uint64_t pc, struct resolved_address *found)
{
    const struct mapping *sides[] = {space_previous(space, pc),
                                     space_find(space, space_next_start(space, pc))};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        if (!sides[i] || !sides[i]->image || sides[i]->guessed || sides[i]->lazy)
            continue;
        const struct image *file = sides[i]->image->found.image;
        uint64_t own = pc - sides[i]->bias,
                 distance = i == 0 ? pc - sides[i]->end : sides[i]->start - pc;
        bool is_among = own >= file->lowest && own < file->highest;
        bool is_just_behind = i == 0 && distance < PROGRAM_MARGIN;
        /* Behind a library may lie generated code, which no pmclog maps. */
        bool may_be_its = sides[i]->image->is_program
                              ? distance < PROGRAM_REACH
                              : sides[i]->image->role != ROLE_USER && is_just_behind;
        if (is_among || (!found->neighbour && may_be_its)) {
            found->neighbour = sides[i]->image;
            found->nearness = is_among ? AMONG_SEGMENTS : is_just_behind ? PAST_THE_CODE : DISTANT;
        }
    }
}

/* Looks in the files that the user gave, for an address that the capture does not map, and in the
 * modules that a kallsyms lists. False when memory runs out. */
static bool find_in_given_files(const struct lookup *lookup, const struct mapping *mapping,
                                uint64_t pc, struct image_address *target)
{
    struct finder *finder = &lookup->images->finder;
    *target = mapping ? (struct image_address){0} : image_set_find(&finder->unmapped, pc, true);
    bool is_listed = mapping ? mapping->image && !mapping->guessed &&
                                   mapping->image->found.image == finder->kallsyms
                             : !target->image;
    if (!is_listed || !lookup->in_kernel || lookup->locations->kallsyms_is_stale)
        return true;
    if (!finder_find_in_modules(finder, mapping ? pc - mapping->bias : pc, target))
        return false;
    target->image = mapping && target->image == finder->kallsyms ? NULL : target->image;
    return true;
}

/* False when memory runs out. */
static bool place_in_file(const struct lookup *lookup, struct image_address target, uint64_t pc,
                          struct resolved_address *found)
{
    struct images *images = lookup->images;
    struct load_record load = {
        .address = pc, .capture = images->capture, .in_kernel = lookup->in_kernel};
    found->placed = !image_is_foreign(target.image, &load);
    found->address = found->placed ? target.address : pc;
    found->image =
        images_get_unmapped(images, target.image, lookup->in_kernel ? ROLE_MODULE : ROLE_USER);
    return found->image &&
           (found->placed || images_note_mismatch(images, found->image, PLACE_FOREIGN, &load));
}

/* False when memory runs out. */
static bool place(const struct lookup *lookup, uint64_t pc, struct resolved_address *found)
{
    /* A call can be the last instruction of its mapping. */
    bool is_return = found->kind == RETURN_ADDRESS;
    const struct mapping *mapping = space_find(lookup->space, pc - is_return);
    /* A signal's restorer can be the first. */
    if (!mapping && is_return && pc % USUAL_PAGE == 0 && (mapping = space_find(lookup->space, pc)))
        is_return = false;
    const struct mapping *lazy = mapping && mapping->lazy ? mapping : NULL;
    struct mapping part;
    if (lazy) {
        if (!lazy_mapping_resolve(lookup->images, mapping, lookup->pid, pc - is_return, &part))
            return false;
        mapping = part.image ? &part : NULL;
    }
    struct image_address target;
    if (!find_in_given_files(lookup, mapping, pc - is_return, &target))
        return false;
    if (target.image)
        return place_in_file(
            lookup, (struct image_address){target.image, target.address + is_return}, pc, found);
    if (mapping) {
        found->image = mapping->image;
        found->address = pc - mapping->bias;
        found->placed = mapping->image && !mapping->guessed;
        return true;
    }
    struct mapped_image *kernel = lookup->in_kernel ? lookup->locations->assumed_kernel : NULL;
    found->image = kernel && !kernel->found.image ? kernel : NULL;
    found->address = pc;
    if (found->kind == FUNCTION_START && !found->image)
        lookup->locations->stray_function = pc;
    if (lookup->in_kernel && !is_return && found->kind != INSIDE_CALL && !found->image)
        lookup->locations->stray_kernel_address = pc;
    if (found->kind == INTERRUPTED && lazy && lazy_mapping_expects_code(lazy, pc)) {
        found->neighbour = image_or_original(lazy->image);
        found->nearness = lazy_mapping_has_code(lazy) ? PAST_THE_CODE : DISTANT;
    } else if (found->kind == INTERRUPTED && !found->image) {
        find_neighbour(lookup->space, pc, found);
    }
    return true;
}

/* False when memory runs out. */
static bool name_location(struct images *images, struct resolved_address *location)
{
    struct image *file = location->image->found.image;
    if (!image_load_symbols(file))
        return false;
    uint64_t address = location->address;
    location->instruction = address;
    if (location->kind == RETURN_ADDRESS) {
        location->follows_no_call =
            image_is_entered_by_return(file, address, location->image->role != ROLE_USER);
        location->instruction = location->follows_no_call ? image_instruction_address(file, address)
                                                          : image_call_address(file, address);
    }
    const struct function *function = functions_find(&file->functions, location->instruction);
    location->is_ambiguous =
        !function && functions_overlap_at(&file->functions, location->instruction);
    if (!function && !images->finder.skips_lines && image_code_at(file, location->instruction)) {
        struct position position;
        if (!image_position(file, location->instruction, &position))
            return false;
        function = position_function(&position);
    }
    /* Bit 0 marks Thumb, MIPS16 and microMIPS code. */
    location->is_off_start =
        location->kind == FUNCTION_START &&
        (function ? (address ^ function->address) > 1 : !image_is_stripped(file));
    location->image->has_call_into_function |=
        location->is_off_start && function && image_lists_all_functions(file);
    if (location->is_off_start)
        return images_note_trouble(images, location->image, PLACE_OFF_START,
                                   "%s has no function that starts at the traced address 0x%" PRIx64
                                   ", so it is another build or lacks local symbols",
                                   file->path, address);
    location->function = function;
    return true;
}

/* Returns the location's number plus 1, or 0 when memory runs out. */
static uint32_t keep_location(struct locations *locations, struct images *images,
                              struct resolved_address found)
{
    struct location_key key = {found.address, found.image ? table_index(found.image) + 1 : 0,
                               found.placed, (uint16_t)found.kind};
    bool added;
    struct resolved_address *location =
        table_get(&locations->distinct, &key, sizeof key, sizeof *location, &added);
    if (!location)
        return 0;
    if (added && found.image && found.placed && !name_location(images, &found))
        return 0;
    if (added)
        *location = found;
    return table_index(location) + 1;
}

/* The same for a run-time address. */
static uint32_t find_location(const struct lookup *lookup, uint64_t pc, enum address_kind kind)
{
    struct resolved_address found = {.kind = kind, .address = pc, .call_site = NO_ID};
    return !lookup->space || place(lookup, pc, &found)
               ? keep_location(lookup->locations, lookup->images, found)
               : 0;
}

bool locations_add(struct locations *locations, struct images *images, struct mapped_image *image,
                   uint64_t address, enum address_kind kind, uint32_t *id)
{
    *id = keep_location(locations, images,
                        (struct resolved_address){.image = image,
                                                  .address = address,
                                                  .kind = kind,
                                                  .placed = image != NULL,
                                                  .call_site = NO_ID}) -
          1;
    return *id != NO_ID;
}

bool locations_find_gap(struct locations *locations, uint32_t *id)
{
    return locations_add(locations, NULL, NULL, 0, MISSING_CALLERS, id);
}

static uint32_t view_of(const struct space *space, enum address_kind kind)
{
    return space->version << 3 | (kind + 1);
}

static uint64_t salt_of(const struct space *space)
{
    return (uint64_t)space->version << 26;
}

/* The two entries that an address may be in. They do not depend on its kind, which is not known yet
 * when they are fetched. */
static struct recent_location *pair_for(struct recent_location *cache, uint64_t salt, uint64_t pc)
{
    return &cache[2 * ((pc + salt) * HASH_FACTOR >> (65 - RECENT_BITS))];
}

void locations_fetch(const struct locations *locations, const struct process *process,
                     const struct profio_sample *sample)
{
    uint64_t salt = salt_of(sample->kernel ? &locations->kernel : &process->space);
    for (size_t i = 0; i < MIN_OF(sample->depth, (size_t)FETCHED_FRAMES); i++)
        __builtin_prefetch(pair_for(locations->recent, salt, sample->pcs[i]));
}

/* Makes the first of the pair that of the address. */
static bool remember(const struct lookup *lookup, uint64_t pc, enum address_kind kind,
                     struct recent_location *pair)
{
    uint32_t view = view_of(lookup->space, kind);
    uint32_t number = pair[1].pc == pc && pair[1].view == view ? pair[1].number + 1
                                                               : find_location(lookup, pc, kind);
    pair[1] = pair[0];
    pair[0] = (struct recent_location){pc, number ? view : 0, number - 1};
    return number != 0;
}

/* Like find_location, and faster, for `count` addresses of one kind. False when memory runs out. */
static ALWAYS_INLINE bool recall_locations(const struct lookup *lookup, const uint64_t *pcs,
                                           size_t count, enum address_kind kind, uint32_t *numbers)
{
    struct recent_location *cache = lookup->locations->recent;
    uint64_t salt = salt_of(lookup->space);
    uint32_t view = view_of(lookup->space, kind);
    for (size_t i = 0; i < count; i++) {
        struct recent_location *pair = pair_for(cache, salt, pcs[i]);
        if (UNLIKELY(pair->pc != pcs[i] || pair->view != view) &&
            !remember(lookup, pcs[i], kind, pair))
            return false;
        numbers[i] = pair->number;
    }
    return true;
}

/* Replaces a traced function's location with a copy that has its call site. */
static bool add_site(const struct lookup *lookup, uint64_t pc, uint32_t *frame)
{
    struct table *distinct = &lookup->locations->distinct;
    uint32_t key[2] = {*frame};
    bool added;
    struct resolved_address *copy = recall_locations(lookup, &pc, 1, RETURN_ADDRESS, &key[1])
                                        ? table_get(distinct, key, sizeof key, sizeof *copy, &added)
                                        : NULL;
    if (!copy)
        return false;
    if (added) {
        *copy = *location_at(lookup->locations, *frame);
        copy->call_site = key[1];
    }
    *frame = table_index(copy);
    return true;
}

static inline bool resolve_chain(const struct lookup *lookup, const struct profio_sample *sample,
                                 size_t start, size_t end, uint32_t *frames)
{
    if (start == end)
        return true;
    bool is_in_calls = lookup->images->capture->has_callers_in_calls ||
                       (sample->callers == PROFIO_CALLERS_BRANCHES && !lookup->in_kernel);
    enum address_kind callers = lookup->traced ? FUNCTION_START
                                : is_in_calls  ? INSIDE_CALL
                                               : RETURN_ADDRESS;
    if (!recall_locations(lookup, sample->pcs + start, 1,
                          lookup->traced ? FUNCTION_START : INTERRUPTED, frames + start) ||
        !recall_locations(lookup, sample->pcs + start + 1, end - start - 1, callers,
                          frames + start + 1))
        return false;
    for (size_t i = start; sample->call_sites && lookup->locations->keeps_sites && i < end; i++)
        if (sample->call_sites[i] && !add_site(lookup, sample->call_sites[i], &frames[i]))
            return false;
    return true;
}

static bool assume_kernel(struct locations *locations, struct images *images)
{
    /* The unmap gives the kernel's space its own version, so that the cache never confuses it with
     * an empty process. */
    return space_unmap(&images->pool, &locations->kernel, 0, 1) &&
           (locations->assumed_kernel = images_assume_kernel(images, &locations->kernel));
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

static bool resolve_guest(const struct lookup *lookup, const struct profio_sample *sample,
                          size_t end, uint32_t *frames)
{
    for (size_t i = 0; i < end; i++) {
        uint32_t number =
            find_location(lookup, sample->pcs[i], i > 0 ? RETURN_ADDRESS : INTERRUPTED);
        if (number == 0)
            return false;
        frames[i] = number - 1;
    }
    return true;
}

/* Until an exec is done, the kernel has still been entered from the old program. */
struct process_view process_view_of(struct locations *locations, struct images *images,
                                    const struct process *process, bool in_kernel, uint64_t pc)
{
    bool is_former = in_kernel && process->former.root && !space_find(&process->space, pc) &&
                     space_find(&process->former, pc);
    return (struct process_view){locations, images, is_former ? &process->former : &process->space,
                                 process->pid};
}

static struct lookup lookup_in(const struct process_view *view, bool traced)
{
    return (struct lookup){view->locations, view->images, view->space, false, traced, view->pid};
}

bool locations_find(const struct process_view *view, uint64_t pc, enum address_kind kind,
                    uint32_t *id)
{
    struct lookup lookup = lookup_in(view, false);
    return recall_locations(&lookup, &pc, 1, kind, id);
}

bool locations_find_mapped(const struct process_view *view, uint64_t pc, enum address_kind kind,
                           uint32_t *id)
{
    const struct recent_location *pair =
        pair_for(view->locations->recent, salt_of(view->space), pc);
    if (pair->pc != pc || pair->view != view_of(view->space, kind)) {
        struct lookup lookup = lookup_in(view, false);
        struct resolved_address found = {.kind = kind};
        *id = NO_ID;
        if (!place(&lookup, pc, &found))
            return false;
        return !found.image || locations_find(view, pc, kind, id);
    }
    *id = location_at(view->locations, pair->number)->image ? pair->number : NO_ID;
    return true;
}

/* Turns the kernel's callers into the return addresses that they stand for. */
static bool resolve_shifted(const struct lookup *lookup, const struct profio_sample *sample,
                            size_t start, size_t end, uint32_t *frames)
{
    for (size_t i = start; i < end; i++) {
        uint64_t pc = sample->pcs[i] + (i > start ? sample->kernel_caller_shift : 0);
        if (!recall_locations(lookup, &pc, 1, i > start ? RETURN_ADDRESS : INTERRUPTED, frames + i))
            return false;
    }
    return true;
}

static bool add_interrupted(const struct lookup *lookup, uint64_t pc, uint32_t *frames,
                            size_t *depth)
{
    memmove(frames + 2, frames + 1, ((*depth)++ - 1) * sizeof *frames);
    return recall_locations(lookup, &pc, 1, INTERRUPTED, frames + 1);
}

bool locations_resolve(struct locations *locations, struct images *images,
                       const struct process *process, const struct profio_sample *sample,
                       uint32_t *frames, size_t *depth)
{
    *depth = sample->depth;
    if (sample->kernel_depth > 0 && !locations->kernel_is_mapped && !locations->assumed_kernel &&
        !assume_kernel(locations, images))
        return false;
    size_t split = kernel_depth(locations, sample), guests = MIN_OF(sample->guest_depth, split);
    struct lookup in_guest = {locations, images, NULL, false, false, 0};
    struct lookup in_kernel = {locations, images, &locations->kernel, true, sample->traced, 0};
    struct process_view view =
        process_view_of(locations, images, process, sample->kernel && split < sample->depth,
                        split < sample->depth ? sample->pcs[split] : 0);
    struct lookup in_process = lookup_in(&view, sample->traced);
    return resolve_guest(&in_guest, sample, guests, frames) &&
           (sample->kernel_caller_shift
                ? resolve_shifted(&in_kernel, sample, guests, split, frames)
                : resolve_chain(&in_kernel, sample, guests, split, frames)) &&
           resolve_chain(&in_process, sample, split, sample->depth, frames) &&
           (!sample->interrupted_pc || sample->depth < 2 || guests > 0 ||
            add_interrupted(split > 0 ? &in_kernel : &in_process, sample->interrupted_pc, frames,
                            depth));
}

bool location_has_link_step(const struct resolved_address *location)
{
    const struct convention *convention =
        location->placed ? location->image->found.image->machine->convention : NULL;
    return convention && (convention->has_back_chain || convention->linux_starts_with_link);
}

static enum naming naming_of(const struct resolved_address *location)
{
    if (!location->image)
        return NO_IMAGE;
    return !location->placed || location->is_off_start ? NO_USABLE_FILE
           : location->function                        ? NAMED
           : location->is_ambiguous                    ? SEVERAL_SYMBOLS
                                                       : NO_SYMBOL;
}

uint32_t locations_add_named(struct locations *locations, const struct named_location *named)
{
    uint32_t key = table_index(named); /* its size sets it apart from the other keys */
    struct resolved_address *location =
        table_get(&locations->distinct, &key, sizeof key, sizeof *location, NULL);
    if (!location)
        return NO_ID;
    *location = (struct resolved_address){.kind = NO_ADDRESS, .call_site = NO_ID, .named = named};
    return table_index(location);
}

uint32_t locations_find_known(const struct locations *locations, uint32_t image, uint64_t address,
                              enum address_kind kind, enum naming naming)
{
    for (uint16_t placed = 0; placed < 2; placed++) {
        struct location_key key = {address, image + 1, placed, (uint16_t)kind};
        const struct resolved_address *location =
            table_find(&locations->distinct, &key, sizeof key);
        if (location && naming_of(location) == naming)
            return table_index(location);
    }
    return NO_ID;
}

uint32_t locations_find_with_site(const struct locations *locations, uint32_t function,
                                  uint32_t site)
{
    uint32_t key[] = {function, site};
    const void *location = table_find(&locations->distinct, key, sizeof key);
    return location ? table_index(location) : NO_ID;
}

bool locations_copy(const struct locations *locations, struct profio_profile *profile)
{
    profile->shared.locations.count = 0;
    for (uint32_t id = 0; id < table_count(&locations->distinct); id++) {
        const struct resolved_address *own = location_at(locations, id);
        struct location copy = {
            .address = own->address,
            .instruction = own->instruction,
            .image = own->image ? table_index(own->image) : NO_ID,
            .call_site = own->call_site,
            .without_site = own->call_site == NO_ID ? id : *(const uint32_t *)table_key(own),
            .kind = (uint8_t)own->kind,
            .naming = (uint8_t)naming_of(own),
            .follows_no_call = own->follows_no_call};
        if (!vector_push(&profile->shared.locations, copy))
            return false;
    }
    return true;
}

void locations_free(struct locations *locations)
{
    table_free(&locations->distinct);
    pages_free(locations->recent, sizeof *locations->recent << RECENT_BITS);
}
