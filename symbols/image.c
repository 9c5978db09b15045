#include "symbols/image.h"

#include <libelf.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"
#include "symbols/elf_file.h"
#include "symbols/listing.h"

static enum profio_status read_image(struct image *image, struct profio_error *error)
{
    enum profio_status status = input_open(&image->input, image->path, error);
    if (status != PROFIO_OK)
        return status;
    struct bytes bytes = image->input.bytes;
    if (image->input.packing_fault)
        return fail_at(error, PROFIO_ERROR_DAMAGED, image->path, bytes.size, "%s",
                       image->input.packing_fault);
    if (bytes.size >= SELFMAG && memcmp(bytes.data, ELFMAG, SELFMAG) == 0)
        return elf_file_open(image, error);
    return listing_read(image, error);
}

enum profio_status image_open(const char *path, struct image **result, struct profio_error *error)
{
    *result = NULL;
    struct image *image = calloc(1, sizeof *image);
    if (!image)
        return fail_memory(error);
    image->path = arena_copy_text(&image->arena, path, strlen(path));
    enum profio_status status = image->path ? read_image(image, error) : fail_memory(error);
    if (status == PROFIO_OK)
        *result = image;
    else
        image_close(image);
    return status;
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

enum profio_status image_open_pinned(const char *argument, const char *in_folder,
                                     struct image **image, struct profio_error *error)
{
    *image = NULL;
    struct arena scratch = {0};
    uint64_t value = 0;
    char *path = arena_copy_text(&scratch, argument, strlen(argument));
    enum image_pin pin = path ? cut_pin(path, &value) : PIN_NONE;
    struct stat file;
    if (path && in_folder && stat(path, &file) == 0 && S_ISDIR(file.st_mode))
        path = arena_format(&scratch, "%s/%s", path, in_folder);
    enum profio_status status = path ? image_open(path, image, error) : fail_memory(error);
    arena_free(&scratch);
    if (status != PROFIO_OK)
        return status;
    (*image)->pin = pin;
    (*image)->pin_value = value;
    if (pin != PIN_ADDRESS || (*image)->kind != IMAGE_LISTING ||
        (*image)->functions.has_text_symbol)
        return PROFIO_OK;
    status = fail(error, PROFIO_ERROR_FORMAT, (*image)->path,
                  "a listing with no _text does not show where its image starts; give @+SLIDE, "
                  "which for a library is the load address");
    image_close(*image);
    *image = NULL;
    return status;
}

bool image_load_symbols(struct image *image)
{
    if (!image->symbols_loaded)
        image->symbols_loaded = elf_file_read_symbols(image) && functions_build(&image->functions);
    return image->symbols_loaded;
}

void image_warn_of_symbols(const struct image *image, struct warnings *warnings)
{
    if (image->fault)
        warnings_add(warnings, "damaged-image", SEVERE, NULL, "%s: %s", image->path, image->fault);
    else if (image->functions.spans.count == 0)
        warnings_add(warnings, "no-symbols", NOTICE, NULL,
                     "%s: has no function symbols; give a copy that was not stripped", image->path);
}

bool image_is_other_build(const struct image *image, const char *build_id)
{
    if (!image->build_id || !build_id)
        return false;
    size_t common = MIN_OF(strlen(image->build_id), strlen(build_id));
    const char *rest = image->build_id[common] ? image->build_id + common : build_id + common;
    return strncasecmp(image->build_id, build_id, common) != 0 || rest[strspn(rest, "0")];
}

uint64_t image_call_address(const struct image *image, uint64_t return_address)
{
    /* Bit 0 marks Thumb, MIPS16 and microMIPS code. In standard MIPS code the instruction ahead of
     * the return address is the delay slot, and the call is the one before that. */
    bool compressed = return_address & 1;
    if (image->machine == EM_MIPS)
        return return_address - (compressed ? 3 : 8);
    return return_address - (image->machine == EM_ARM && compressed ? 2 : 1);
}

void image_close(struct image *image)
{
    if (!image)
        return;
    elf_file_close(image->elf);
    input_close(&image->input);
    functions_free(&image->functions);
    free(image->pieces.items);
    arena_free(&image->arena);
    free(image);
}
