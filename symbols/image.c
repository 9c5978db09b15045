#include "symbols/image.h"

#include <libelf.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/decompress.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "symbols/elf_file.h"
#include "symbols/listing.h"
#include "symbols/positions.h"

enum {
    HEADERS_AND_NOTES = 1024,
    PERF_ID_DIGITS = 40
};

/* What a boot loader takes has lost its symbols. */
static const char *boot_image_kind(struct bytes bytes)
{
    static const struct {
        size_t offset;
        const char *magic, *kind;
    } kinds[] = {{0x202, "HdrS", "a bzImage"},
                 {0x24, "\x18\x28\x6f\x01", "a zImage"},
                 {0x24, "\x01\x6f\x28\x18", "a zImage"},
                 {0x38, "ARM\x64", "an arm64 boot image"},
                 {0x38, "RSC\x05", "a RISC-V boot image"},
                 {4, "zimg", "an EFI boot image"},
                 {0, "\x27\x05\x19\x56", "a uImage"},
                 {0, "\xd0\x0d\xfe\xed", "a FIT image or device tree"}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (bytes_hold(bytes, kinds[i].offset, kinds[i].magic))
            return kinds[i].kind;
    return NULL;
}

/* The headers and the build id, as they are mapped now. That shows a change even if the file has
 * since lost its path or got its old time back. A module's bytes may be relocated in place. */
static uint64_t hash_first_bytes(const struct image *image)
{
    struct bytes bytes = image->input.bytes;
    size_t size = image->kind == IMAGE_RELOCATABLE ? sizeof(Elf32_Ehdr) : HEADERS_AND_NOTES;
    return hash_bytes(hash_seed(image), bytes.data, MIN_OF(bytes.size, size));
}

enum profio_status image_check_unchanged(const struct image *image, struct profio_error *error)
{
    return input_has_changed(&image->input, image->path) ||
                   (image->elf && hash_first_bytes(image) != image->first_bytes)
               ? fail(error, PROFIO_ERROR_DAMAGED, image->path,
                      "the file was overwritten while it was read")
               : PROFIO_OK;
}

static enum profio_status read_image(struct image *image, bool may_be_listing,
                                     struct profio_error *error)
{
    struct bytes bytes = image->input.bytes;
    if (image->input.decompression_error)
        return fail_at(error, PROFIO_ERROR_DAMAGED, image->path, bytes.size, "%s",
                       image->input.decompression_error);
    if (bytes_hold(bytes, 0, "\177ELF")) {
        enum profio_status status = elf_file_open(image, error);
        image->first_bytes = hash_first_bytes(image);
        return status;
    }
    if (!may_be_listing)
        return fail(error, PROFIO_ERROR_FORMAT, image->path, "expected an ELF file");
    /* A listing could hold one of those words by chance. */
    const char *kind = memchr(bytes.data, 0, MIN_OF(bytes.size, (size_t)USUAL_PAGE))
                           ? boot_image_kind(bytes)
                           : NULL;
    if (kind)
        return fail(
            error, PROFIO_ERROR_FORMAT, image->path,
            "it is %s, which has no symbols; give the vmlinux of the same build (on Debian, "
            "from linux-image-*-dbg), its System.map, or a copy of /proc/kallsyms",
            kind);
    /* A listing is read only now. A compiler adds to its own for as long as it runs. */
    enum profio_status status = listing_read(image, error);
    return status != PROFIO_OK || image->is_generated ? status
                                                      : image_check_unchanged(image, error);
}

/* NULL when memory runs out. */
static struct image *new_image(struct symbol_context *context, const char *path)
{
    struct image *image = calloc(1, sizeof *image);
    if (image) {
        image->context = context;
        image->path = arena_copy_text(&image->arena, path, strlen(path));
    }
    if (image && image->path)
        return image;
    image_close(image);
    return NULL;
}

/* Hands the image to its context if `status` is PROFIO_OK, and else closes it. */
static enum profio_status keep_image(struct image *image, enum profio_status status,
                                     struct image **result, struct profio_error *error)
{
    if (status == PROFIO_OK && !vector_push(&image->context->images, image))
        status = fail_memory(error);
    *result = status == PROFIO_OK ? image : NULL;
    if (status != PROFIO_OK)
        image_close(image);
    return status;
}

static enum profio_status open_file(struct symbol_context *context, const char *path, bool is_given,
                                    struct image **result, struct profio_error *error)
{
    context_note_opened(context, path);
    struct image *image = new_image(context, path);
    if (image)
        image->is_given = is_given;
    enum profio_status status =
        image ? input_open(&image->input, path, NULL, error) : fail_memory(error);
    return keep_image(image, status == PROFIO_OK ? read_image(image, true, error) : status, result,
                      error);
}

enum profio_status image_open(struct symbol_context *context, const char *path,
                              struct image **result, struct profio_error *error)
{
    return open_file(context, path, false, result, error);
}

enum profio_status image_open_packed(struct symbol_context *context, const char *name,
                                     struct bytes packed, struct image **result,
                                     struct profio_error *error)
{
    struct image *image = new_image(context, name);
    enum profio_status status =
        image ? decompress(packed, name, &image->input, error) : fail_memory(error);
    return keep_image(image, status == PROFIO_OK ? read_image(image, false, error) : status, result,
                      error);
}

enum profio_status image_open_copy(struct symbol_context *context, const char *name,
                                   struct bytes bytes, struct image **result)
{
    struct image *image = new_image(context, name);
    uint8_t *copy = image ? malloc(bytes.size) : NULL;
    if (copy)
        image->input = (struct input){.bytes = {memcpy(copy, bytes.data, bytes.size), bytes.size},
                                      .allocated = copy};
    return keep_image(image, copy ? read_image(image, false, NULL) : PROFIO_ERROR_MEMORY, result,
                      NULL);
}

struct image *image_of_function(struct symbol_context *context, const char *name, uint64_t size)
{
    struct image *image = new_image(context, name);
    keep_image(image, image && listing_of_function(image, size) ? PROFIO_OK : PROFIO_ERROR_MEMORY,
               &image, NULL);
    return image;
}

/* Cuts "@ADDR" or "@+SLIDE" off `path`. A file may have an '@' in its own name. */
static enum image_pin cut_pin(char *path, uint64_t *value)
{
    char *at = strrchr(path, '@');
    struct stat file;
    if (!at || stat(path, &file) == 0)
        return PIN_NONE;
    const char *number = at[1] == '+' ? at + 2 : at + 1;
    if (!text_to_hex(number, strlen(number), value))
        return PIN_NONE;
    *at = '\0';
    return number == at + 2 ? PIN_SLIDE : PIN_ADDRESS;
}

/* NULL when memory runs out. */
static const char *file_in(struct arena *arena, const char *folder, const char *const *names)
{
    struct stat file;
    for (const char *const *name = names; *name; name++) {
        const char *path = arena_format(arena, "%s/%s", folder, *name);
        if (!path || stat(path, &file) == 0)
            return path;
    }
    return arena_format(arena, "%s/%s", folder, names[0]);
}

enum profio_status image_open_pinned(struct symbol_context *context, const char *argument,
                                     const char *const *in_folder, struct image **image,
                                     struct profio_error *error)
{
    *image = NULL;
    uint64_t value = 0;
    char *named = arena_copy_text(&context->arena, argument, strlen(argument));
    enum image_pin pin = named ? cut_pin(named, &value) : PIN_NONE;
    struct stat file;
    const char *path = named && in_folder && stat(named, &file) == 0 && S_ISDIR(file.st_mode)
                           ? file_in(&context->arena, named, in_folder)
                           : named;
    enum profio_status status =
        path ? open_file(context, path, true, image, error) : fail_memory(error);
    if (status != PROFIO_OK)
        return status;
    (*image)->pin = pin;
    (*image)->pin_value = value;
    if (pin != PIN_ADDRESS || (*image)->kind != IMAGE_LISTING ||
        (*image)->functions.has_text_symbol)
        return PROFIO_OK;
    return fail(error, PROFIO_ERROR_FORMAT, path,
                "a listing with no _text does not show where its image starts; give @+SLIDE, "
                "which for a library is the load address");
}

bool image_is_other_build(const struct image *image, const char *build_id)
{
    if (!image->build_id || !build_id)
        return false;
    size_t common = MIN_OF(strlen(image->build_id), strlen(build_id));
    const char *rest = image->build_id[common] ? image->build_id + common : build_id + common;
    return strncasecmp(image->build_id, build_id, common) != 0 ||
           (rest[strspn(rest, "0")] && (common != PERF_ID_DIGITS || build_id[common]));
}

bool image_is_build(const struct image *image, const char *build_id)
{
    return image->build_id && !image_is_other_build(image, build_id);
}

bool image_has_code(const struct image *image)
{
    return image->code.count > 0 && image->code.items[0].bytes;
}

const char *build_id_text(struct arena *arena, struct bytes id)
{
    char *text = arena_alloc(arena, 2 * id.size + 1);
    if (text)
        text_from_bytes(text, id.data, id.size);
    return text;
}

void image_close(struct image *image)
{
    if (!image)
        return;
    image_close_dwarf(image);
    elf_file_close(image->elf);
    input_close(&image->input);
    functions_free(&image->functions);
    free(image->pieces.items);
    free(image->code.items);
    free(image->marks.items);
    table_free(&image->modules);
    arena_free(&image->arena);
    free(image);
}
