#include "fold/images.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "fold/lazy_mappings.h"
#include "symbols/locate/host.h"

/* How far an image with no file is taken to reach, if nothing else is mapped sooner. */
#define GUESSED_SIZE ((uint64_t)8 << 30)

void images_start_capture(struct images *images, const struct profio_capture *capture)
{
    images->capture = capture;
    images->kernel_build_id = NULL;
    images->has_generated_code = false;
    images->trusts_host = !images->finder.context.sysroot && host_made_capture(capture);
}

/* The value for some strings and further bytes. Its key starts with the strings, of which NULL
 * counts as "". */
static void *get_by_names(struct table *table, const char *const *names, size_t count,
                          struct bytes more, size_t value_size, bool *added)
{
    size_t size = more.size;
    for (size_t i = 0; i < count; i++)
        size += (names[i] ? strlen(names[i]) : 0) + 1;
    char *key = malloc(size), *end = key;
    if (!key)
        return NULL;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, names[i] ? names[i] : "") + 1;
    memcpy(end, more.data, more.size);
    void *value = table_get(table, key, size, value_size, added);
    free(key);
    return value;
}

struct mapped_image *images_entry(struct images *images, const char *name, const char *build_id,
                                  enum image_role role, const struct image_variant *variant,
                                  bool *added)
{
    static const struct image_variant none;
    variant = variant ? variant : &none;
    const char *names[] = {name,
                           build_id,
                           variant->release,
                           variant->kallsyms,
                           variant->kernel_build_id,
                           images->pack.folder};
    struct bytes numbers = {(const uint8_t *)&variant->numbers, sizeof variant->numbers};
    struct mapped_image *image =
        get_by_names(&images->by_name, names, COUNT_OF(names), numbers, sizeof *image, added);
    if (image && *added) {
        image->name = table_key(image);
        image->build_id = build_id ? image->name + strlen(name) + 1 : NULL;
        image->role = role;
        image->request = (struct image_request){.path = image->name,
                                                .build_id = image->build_id,
                                                .role = role,
                                                .capture = images->capture,
                                                .pack = images->pack};
    }
    return image;
}

/* One capture may have an image's build id and another not, and each may have looked for itself. */
static bool find_original(struct images *images, struct mapped_image *image)
{
    const struct image *file = image->found.image;
    char checksum[2 * MD5_SIZE + 1] = "";
    /* Each pack has its own copy of a file. */
    if (file && file->pack_root && !file->build_id) {
        uint8_t digest[MD5_SIZE];
        md5_of(file->input.bytes, digest);
        text_from_bytes(checksum, digest, MD5_SIZE);
    }
    const char *names[] = {image->name, !file            ? image->build_id
                                        : file->build_id ? file->build_id
                                        : *checksum      ? checksum
                                                         : file->path};
    uint8_t has_file = file != NULL;
    struct mapped_image **first = get_by_names(&images->by_file, names, COUNT_OF(names),
                                               (struct bytes){&has_file, 1}, sizeof *first, NULL);
    if (first) {
        image->original = *first;
        *first = *first ? *first : image;
        (*first)->found.is_unconfirmed |= image->found.is_unconfirmed;
        (*first)->found.is_same_file &= image->found.is_same_file;
    }
    return first != NULL;
}

bool images_find_file(struct images *images, struct mapped_image *image)
{
    if (image->was_searched)
        return true;
    image->was_searched = true;
    if (!finder_find(&images->finder, &image->request, &image->found))
        return false;
    const struct image *file = image->found.image;
    const char *change = file ? image->found.change : NULL;
    bool is_trusted =
        change && images->finder.trusts_images && (file->build_id || !image->build_id);
    if (is_trusted)
        image->found.change = NULL;
    if (change)
        return images_note_trouble(images, image, is_trusted ? PLACE_DOUBTFUL : PLACE_OTHER_BUILD,
                                   "%s %s", file->path, change);
    if (file && image_is_other_build(file, image->build_id))
        return images_note_mismatch(images, image, PLACE_OTHER_BUILD, NULL);
    return find_original(images, image);
}

/* Looks for the image's file the first time. */
static struct mapped_image *images_get(struct images *images, const char *name,
                                       const char *build_id, enum image_role role)
{
    bool added;
    struct mapped_image *image = images_entry(images, name, build_id, role, NULL, &added);
    return image && images_find_file(images, image) ? image_or_original(image) : NULL;
}

struct mapped_image *images_get_unmapped(struct images *images, struct image *file,
                                         enum image_role role)
{
    /* The capture may use the same path for another file. */
    for (const char *name = file->path; name;
         name = arena_format(&images->by_name.arena, "%s#2", name)) {
        bool added;
        struct mapped_image *image = images_entry(images, name, NULL, role, NULL, &added);
        if (image && added) {
            image->found.image = file;
            image->was_searched = true;
        }
        if (!image || image->found.image == file)
            return image;
    }
    return NULL;
}

static bool map_guess(struct images *images, struct space *space, struct mapped_image *image,
                      uint64_t start, uint64_t size)
{
    uint64_t end = MIN_OF(start + MIN_OF(size, ~start), space_next_start(space, start));
    return space_map(&images->pool, space, (struct mapping){start, end, 0, image, true, NULL});
}

/* Where addresses are cut, two live images can claim the same one, and then neither gets it. */
static bool map_range(struct images *images, struct space *space, struct mapped_image *image,
                      struct image_range range)
{
    for (uint64_t start = range.start; start < range.end;) {
        struct mapping piece = {start, range.end, range.bias, image, false, NULL};
        if (images->capture->addresses_cut) {
            const struct mapping *other = space_find(space, start);
            piece.end = MIN_OF(range.end, other ? other->end : space_next_start(space, start));
            if (other && !other->guessed && other->image != image) {
                piece = (struct mapping){start, piece.end, 0, NULL, false, NULL};
                images->has_collisions = true;
            }
        }
        if (!space_map(&images->pool, space, piece))
            return false;
        start = piece.end;
    }
    return true;
}

bool images_note_trouble(struct images *images, struct mapped_image *image, enum placement trouble,
                         const char *format, ...)
{
    if (image->trouble != PLACED)
        return true;
    va_list arguments;
    va_start(arguments, format);
    image->trouble = trouble;
    image->trouble_text = arena_format_list(&images->by_name.arena, format, arguments);
    va_end(arguments);
    return image->trouble_text != NULL;
}

bool images_note_mismatch(struct images *images, struct mapped_image *image, enum placement trouble,
                          const struct load_record *load)
{
    const struct image *file = image->found.image;
    if (trouble == PLACE_FOREIGN)
        return images_note_trouble(images, image, trouble,
                                   "%s is for %s, but the capture is from %s", file->path,
                                   file->target, load_record_target(file, load).text);
    if (trouble == PLACE_OTHER_BUILD)
        return images_note_trouble(images, image, trouble,
                                   "%s has the build id %s, but the %s that ran had %s", file->path,
                                   file->build_id, image->name, image->build_id);
    if (trouble == PLACE_OTHER_BOOT)
        return images_note_trouble(images, image, trouble,
                                   "%s is from another boot, as the capture has %s at 0x%" PRIx64,
                                   file->path, load->symbol, load->address);
    if (trouble == PLACE_INSIDE_OTHER)
        return images_note_trouble(images, image, PLACE_UNKNOWN,
                                   "the code at 0x%" PRIx64 " is from offset 0x%" PRIx64
                                   " of %s, which does not show where %s lies in that file",
                                   load->address, load->file_offset, image->name, file->path);
    if (trouble == PLACE_MISMATCH)
        return images_note_trouble(images, image, trouble,
                                   "%s cannot be the %s that ran, as it does not fit the logged "
                                   "address 0x%" PRIx64,
                                   file->path, image->name, load->address);
    return images_note_trouble(images, image, trouble, "the load address of %s is not known",
                               image->name);
}

bool images_check_kallsyms(struct images *images, const struct profio_map *map, bool *is_stale)
{
    struct image *listing = images->finder.kallsyms;
    struct load_record load = {
        .address = map->address, .capture = images->capture, .symbol = map->symbol};
    enum placement placement = PLACED;
    if (listing && map->symbol && !image_place(listing, &load, &images->scratch, &placement))
        return false;
    *is_stale = placement == PLACE_OTHER_BOOT;
    return !*is_stale || listing == images->finder.kernel ||
           warnings_add(&images->finder.context.warnings, "mismatched-image", SEVERE, NULL,
                        "%s is from another boot than %s, so it places no modules", listing->path,
                        images->capture->path);
}

/* `guess` is where the image is taken to start if its file cannot be placed. */
static bool map_image(struct images *images, struct space *space, struct mapped_image *image,
                      struct load_record load, uint64_t guess)
{
    if (!image)
        return false;
    load.capture = images->capture;
    load.build_id = image->build_id;
    load.in_kernel = image->role != ROLE_USER;
    struct image *file = image->found.image;
    enum placement placement = PLACE_UNKNOWN;
    if (file && !image_place(file, &load, &images->scratch, &placement))
        return false;
    if (placement != PLACED) {
        bool may_lie_anywhere = file && placement == PLACE_UNKNOWN && guess == 0;
        return map_guess(images, space, image, guess,
                         may_lie_anywhere ? UINT64_MAX : GUESSED_SIZE) &&
               (!file || images_note_mismatch(images, image, placement, &load));
    }
    for (size_t i = 0; i < images->scratch.list.count; i++)
        if (!map_range(images, space, image, images->scratch.list.items[i]))
            return false;
    return true;
}

bool images_map(struct images *images, struct space *space, const struct profio_record *record)
{
    const struct profio_map *map = &record->as.map;
    enum image_role role = map->anchor == PROFIO_ANCHOR_KERNEL ? ROLE_KERNEL
                           : map->kernel                       ? ROLE_MODULE
                                                               : ROLE_USER;
    if (map->size > 0)
        return lazy_mapping_add(images, space, record, role);
    struct mapped_image *image = images_get(images, map->path, map->build_id, role);
    /* Either a repeat, or a further segment of an image that was placed whole. */
    const struct mapping *present = space_find(space, map->address);
    if (present && present->image == image && present->start == map->address)
        return true;
    return map_image(images, space, image,
                     (struct load_record){.anchor = map->anchor,
                                          .address = map->address,
                                          .page_size = map->page_size,
                                          .symbol = map->symbol},
                     map->address);
}

/* A separate debug file names no linker, so an entry point elsewhere also shows that there is one.
 */
static bool uses_linker(const struct profio_exec *exec, const struct image *program)
{
    if (exec->anchor != PROFIO_ANCHOR_ENTRY)
        return exec->anchor == PROFIO_ANCHOR_BIAS && exec->linker_bias != exec->address;
    if (!program)
        return exec->linker != NULL;
    if (program->kind == IMAGE_LISTING)
        return exec->linker && !functions_find(&program->functions, exec->address);
    if (program->interpreter)
        return true;
    uint64_t shift = exec->address - program->entry;
    return exec->linker && (program->kind == IMAGE_FIXED ? shift : shift % USUAL_PAGE) != 0;
}

/* NULL if there is no telling. */
static const char *linker_path(const struct profio_exec *exec, const struct image *program)
{
    bool knows_class = program && program->kind != IMAGE_LISTING;
    const char *path = knows_class && program->interpreter ? program->interpreter : exec->linker;
    if (!exec->compat_linker || text_compare(path, exec->linker) != 0)
        return path;
    if (knows_class)
        return program->address_bytes == 4 ? exec->compat_linker : path;
    uint64_t address = exec->anchor == PROFIO_ANCHOR_BIAS ? exec->linker_bias : exec->address;
    return address > UINT32_MAX ? path : NULL;
}

bool images_exec(struct images *images, struct space *space, const struct profio_exec *exec)
{
    struct mapped_image *program = images_get(images, exec->path, exec->build_id, ROLE_USER);
    if (!program)
        return false;
    program->is_program = true;
    bool has_bias = exec->anchor == PROFIO_ANCHOR_BIAS;
    bool linked = uses_linker(exec, program->found.image);
    struct load_record load = {.anchor = linked && !has_bias ? PROFIO_ANCHOR_NONE : exec->anchor,
                               .address = exec->address,
                               .page_size = exec->page_size};
    bool shows_start = has_bias || exec->anchor == PROFIO_ANCHOR_CODE;
    if (!map_image(images, space, program, load, shows_start ? exec->address : 0))
        return false;
    if (!linked)
        return true;

    const char *path = linker_path(exec, program->found.image);
    load = (struct load_record){.anchor = exec->anchor,
                                .address = has_bias ? exec->linker_bias : exec->address};
    if (path)
        return map_image(images, space, images_get(images, path, NULL, ROLE_USER), load,
                         load.address);
    /* At least the program's guessed extent ends there. */
    return space_unmap(&images->pool, space, load.address, load.address + 1);
}

struct mapped_image *images_assume_kernel(struct images *images, struct space *space)
{
    struct mapped_image *image = images_get(images, "kernel", NULL, ROLE_KERNEL);
    const struct image *file = image ? image->found.image : NULL;
    if (!file)
        return image;
    /* MIPS sign-extends the addresses of a 32-bit kernel. */
    bool extends = file->address_bytes == 4 && images->capture->address_bytes == 8 &&
                   file->pieces.count > 0 && file->pieces.items[0].address >> 31;
    struct load_record load = {.anchor = PROFIO_ANCHOR_KERNEL,
                               .address = file->lowest | (extends ? HIGH_HALF : 0)};
    return map_image(images, space, image, load, load.address) ? image : NULL;
}

bool images_copy(struct images *images, struct profio_profile *profile, size_t further)
{
    size_t count = table_count(&images->by_name);
    if (!(profile->images.items = calloc(count + further + 1, sizeof *profile->images.items)))
        return false;
    profile->images.count = count;
    profile->images.capacity = count + further;
    for (size_t i = 0; i < count; i++) {
        struct mapped_image *image = table_at(&images->by_name, i);
        struct profile_image *copy = &profile->images.items[i];
        *copy = (struct profile_image){.name = image->name,
                                       .build_id = image->build_id,
                                       .is_kernel = image->role == ROLE_KERNEL,
                                       .is_module = image->role == ROLE_MODULE};
        image->counted = copy;
        if (!text_keep(&profile->arena, &copy->name) ||
            !text_keep(&profile->arena, &copy->build_id))
            return false;
    }
    return true;
}

/* A file that does not fit one of its mappings is not the one in the others either. */
bool image_looks_wrong(const struct mapped_image *image)
{
    return image->trouble == PLACE_DOUBTFUL || image->has_call_into_function ||
           (image->trouble == PLACE_MISMATCH && image->counted->blocked.innermost > 0);
}

void images_free(struct images *images)
{
    finder_close(&images->finder);
    table_free(&images->by_name);
    table_free(&images->by_file);
    arena_free(&images->pool.arena);
    free(images->scratch.list.items);
}
