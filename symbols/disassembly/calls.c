#include "symbols/disassembly/calls.h"

static struct return_site site_at(const struct image *image, uint64_t return_address,
                                  bool in_kernel)
{
    uint64_t end =
        image->machine->has_unaligned_code ? return_address : return_address & ~(uint64_t)1;
    const struct image_code *code = image_code_at(image, end - 1);
    struct return_site site = {
        return_address, {0}, image->elf_flags, image_code_is_big_endian(image), in_kernel};
    if (code && code->bytes)
        site.before = (struct bytes){code->bytes, (size_t)(end - code->address)};
    return site;
}

uint64_t image_call_address(const struct image *image, uint64_t return_address)
{
    if (!image->machine->call_distance)
        return return_address - 1;
    struct return_site site = site_at(image, return_address, false);
    return return_address - image->machine->call_distance(&site);
}

enum verdict image_follows_call(const struct image *image, uint64_t return_address, bool in_kernel)
{
    struct return_site site = site_at(image, return_address, in_kernel);
    return site.before.data && image->machine->follows_call ? image->machine->follows_call(&site)
                                                            : VERDICT_UNKNOWN;
}

bool image_may_start_function(const struct image *image, uint64_t address)
{
    const struct function *function = functions_find(&image->functions, address);
    if (function)
        return (function->address ^ address) <= 1;
    struct return_site site = site_at(image, address, false);
    return image->machine->may_start_function && image->machine->may_start_function(&site);
}
