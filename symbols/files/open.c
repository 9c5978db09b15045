#include "symbols/files/open.h"

#include <string.h>

#include "base/decompress.h"
#include "base/error.h"
#include "base/hash.h"
#include "symbols/elf/elf_file.h"
#include "symbols/files/debug_file.h"
#include "symbols/listing/listing.h"

enum {
    HEADERS_AND_NOTES = 1024
};

/* Recognizes the kernel images that boot loaders take, which have no symbols. */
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

/* Hashes the headers and the build id as they are mapped now. That shows a change even if the file
 * has since been renamed or has got its old time back. Most of a module is left out, because it may
 * be relocated in place. So are the section headers, which Go puts first and libdw rewrites. */
static uint64_t hash_first_bytes(const struct image *image)
{
    struct bytes bytes = image->input.bytes;
    size_t size = image->kind == IMAGE_RELOCATABLE ? sizeof(Elf32_Ehdr) : HEADERS_AND_NOTES;
    if (image->elf->header.e_shoff > 0)
        size = (size_t)MIN_OF(size, image->elf->header.e_shoff);
    return hash_bytes(hash_seed(image), bytes.data, MIN_OF(bytes.size, size));
}

static enum profio_status check_unchanged(const struct image *image, struct profio_error *error)
{
    return input_has_changed(&image->input, image->path) ||
                   (image->elf && hash_first_bytes(image) != image->elf->first_bytes)
               ? fail(error, PROFIO_ERROR_DAMAGED, image->path,
                      "the file was overwritten while it was read")
               : PROFIO_OK;
}

enum profio_status context_check_images(const struct symbol_context *context,
                                        struct profio_error *error)
{
    enum profio_status status = PROFIO_OK;
    for (size_t i = 0; status == PROFIO_OK && i < context->images.count; i++) {
        const struct image *image = context->images.items[i];
        status = image->elf ? check_unchanged(image, error) : PROFIO_OK;
    }
    return status;
}

static enum profio_status read_elf(struct image *image, struct profio_error *error)
{
    if (image->input.decompression_error)
        return fail_at(error, PROFIO_ERROR_DAMAGED, image->path, image->input.bytes.size, "%s",
                       image->input.decompression_error);
    if (!bytes_hold(image->input.bytes, 0, ELFMAG))
        return fail(error, PROFIO_ERROR_FORMAT, image->path, "expected an ELF file");
    enum profio_status status = elf_file_open(image, error);
    if (status == PROFIO_OK)
        image->elf->first_bytes = hash_first_bytes(image);
    return status;
}

static enum profio_status read_elf_or_listing(struct image *image, bool is_given,
                                              struct profio_error *error)
{
    struct bytes bytes = image->input.bytes;
    if (image->input.decompression_error || bytes_hold(bytes, 0, ELFMAG))
        return read_elf(image, error);
    /* Only binary files are tested, because a listing could hold a magic word by chance. */
    const char *kind = memchr(bytes.data, 0, MIN_OF(bytes.size, (size_t)USUAL_PAGE))
                           ? boot_image_kind(bytes)
                           : NULL;
    if (kind)
        return fail(
            error, PROFIO_ERROR_FORMAT, image->path,
            "it is %s, which has no symbols; give the vmlinux of the same build (on Debian, "
            "from linux-image-*-dbg), its System.map, or a copy of /proc/kallsyms",
            kind);
    /* A listing is never read again, so one check is enough. A JIT map may still be growing. */
    enum profio_status status = listing_read(image, is_given, error);
    return status != PROFIO_OK || image->is_generated ? status : check_unchanged(image, error);
}

/* NULL when memory runs out. */
static struct image *new_image(struct symbol_context *context, const char *path)
{
    struct image *image = malloc(sizeof *image);
    if (!image)
        return NULL;
    *image = (struct image){.context = context, .machine = &machine_unknown};
    image->path = arena_copy_text(&image->arena, path, strlen(path));
    image->debug = arena_alloc(&image->arena, sizeof *image->debug);
    if (image->path && image->debug)
        return image;
    image_close(image);
    return NULL;
}

/* Hands the image to its context if `status` is PROFIO_OK, and otherwise closes it. */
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

enum profio_status image_open(struct symbol_context *context, const char *path, bool is_given,
                              struct image **result, struct profio_error *error)
{
    context_note_opened(context, path);
    struct image *image = new_image(context, path);
    enum profio_status status =
        image ? files_open(&context->mounts, path, NULL, &image->input, error) : fail_memory(error);
    if (status == PROFIO_OK)
        status = read_elf_or_listing(image, is_given, error);
    return keep_image(image, status, result, error);
}

enum profio_status image_open_compressed(struct symbol_context *context, const char *name,
                                         struct bytes compressed, struct image **result,
                                         struct profio_error *error)
{
    struct image *image = new_image(context, name);
    enum profio_status status =
        image ? decompress(compressed, name, &image->input, error) : fail_memory(error);
    return keep_image(image, status == PROFIO_OK ? read_elf(image, error) : status, result, error);
}

enum profio_status image_open_copy(struct symbol_context *context, const char *name,
                                   struct bytes bytes, struct image **result)
{
    struct image *image = new_image(context, name);
    uint8_t *copy = image ? malloc(bytes.size) : NULL;
    if (copy)
        image->input = (struct input){.bytes = {memcpy(copy, bytes.data, bytes.size), bytes.size},
                                      .allocated = copy};
    return keep_image(image, copy ? read_elf(image, NULL) : PROFIO_ERROR_MEMORY, result, NULL);
}

struct image *image_of_function(struct symbol_context *context, const char *name, uint64_t size)
{
    struct image *image = new_image(context, name);
    keep_image(image, image && listing_of_function(image, size) ? PROFIO_OK : PROFIO_ERROR_MEMORY,
               &image, NULL);
    return image;
}

void image_close(struct image *image)
{
    if (!image)
        return;
    elf_file_close(image->elf);
    input_close(&image->input);
    functions_free(&image->functions);
    free(image->pieces.items);
    free(image->code.items);
    arena_free(&image->arena);
    free(image);
}
