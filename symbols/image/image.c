#include "symbols/image/image.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"

enum {
    PERF_ID_DIGITS = 40
};

bool build_ids_differ(const char *of_file, const char *recorded)
{
    if (!of_file || !recorded)
        return false;
    size_t common = MIN_OF(strlen(of_file), strlen(recorded));
    const char *rest = of_file[common] ? of_file + common : recorded + common;
    return strncasecmp(of_file, recorded, common) != 0 ||
           (rest[strspn(rest, "0")] && (common != PERF_ID_DIGITS || recorded[common]));
}

bool image_is_other_build(const struct image *image, const char *build_id)
{
    return build_ids_differ(image->build_id, build_id);
}

bool image_is_build(const struct image *image, const char *build_id)
{
    return image->build_id && !image_is_other_build(image, build_id);
}

bool image_has_code(const struct image *image)
{
    return image->code.count > 0 && image->code.items[0].bytes;
}

const struct image_code *image_code_at(const struct image *image, uint64_t address)
{
    size_t count = SORTED_UP_TO(&image->code, address, address);
    const struct image_code *code = count > 0 ? &image->code.items[count - 1] : NULL;
    return code && address - code->address < code->size ? code : NULL;
}

struct cursor image_code_cursor(const struct image *image, uint64_t address)
{
    const struct image_code *code = image_code_at(image, address);
    return code && code->bytes ? cursor_at((struct bytes){code->bytes, (size_t)code->size},
                                           address - code->address, image->big_endian)
                               : (struct cursor){.failed = true};
}

enum code_kind image_code_kind(const struct image *image, uint64_t address, uint64_t *end)
{
    size_t count = SORTED_UP_TO(&image->functions.marks, address, address);
    *end = count < image->functions.marks.count ? image->functions.marks.items[count].address
                                                : UINT64_MAX;
    return count > 0 ? image->functions.marks.items[count - 1].kind : CODE_STANDARD;
}

bool image_code_is_big_endian(const struct image *image)
{
    return image->big_endian && !image->machine->has_little_endian_code &&
           !(image->elf_flags & image->machine->little_endian_code_flag);
}

uint64_t image_instruction_address(const struct image *image, uint64_t address)
{
    return image->machine->has_mode_bit ? address & ~(uint64_t)1 : address;
}
