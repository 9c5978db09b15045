#include "symbols/placement/placement.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "symbols/elf/elf_file.h"
#include "symbols/listing/listing.h"
#include "symbols/names/load.h"

enum {
    LARGEST_PAGE = 1 << 16,
    LOWEST_FIXED_ADDRESS = 0x8000, /* code below this was linked to be moved */
    LARGEST_GAP_BEFORE_CODE =
        1 << 26 /* from the start of a program's mapping to its first function */
};

static uint64_t page_start(const struct load_record *load, uint64_t address)
{
    return address & ~((load->page_size ? load->page_size : USUAL_PAGE) - 1);
}

static uint64_t code_end(const struct image *image)
{
    const struct image_piece *last = &image->pieces.items[image->pieces.count - 1];
    return last->address + last->size;
}

/* The recorded address is the start of the first executable segment. That places the later segments
 * too, so their own records add nothing. */
static enum placement bias_from_code(const struct image *image, const struct load_record *load,
                                     uint64_t *bias)
{
    uint64_t address = load->address;
    if (image->kind == IMAGE_MOVABLE) {
        *bias = address - page_start(load, image->pieces.items[0].address);
        return PLACED;
    }
    /* A listing has no segments, so it serves only a program that runs where it was linked. */
    if (image->kind == IMAGE_LISTING)
        return address < code_end(image) && image->lowest < address + LARGEST_GAP_BEFORE_CODE
                   ? PLACED
                   : PLACE_UNKNOWN;
    return address >= (image->lowest & ~(uint64_t)(LARGEST_PAGE - 1)) && address < code_end(image)
               ? PLACED
               : PLACE_MISMATCH;
}

/* A listing has no file offsets, and those of a debug file differ from the program's. So a mapping
 * is recognized by its start, or by a size that fits the only segment of code. */
static enum placement bias_without_offsets(const struct image *image,
                                           const struct load_record *load, uint64_t *bias)
{
    if (image->kind == IMAGE_LISTING)
        return load->address < code_end(image) && image->lowest < load->address + load->size
                   ? PLACED
                   : PLACE_UNKNOWN;
    if (image->kind == IMAGE_FIXED)
        return load->address < image->highest && image->lowest < load->address + load->size
                   ? PLACED
                   : PLACE_UNKNOWN;
    if (load->file_offset == 0 && image->pieces.items[0].address == image->lowest) {
        *bias = load->address - page_start(load, image->lowest);
        return PLACED;
    }
    const struct image_piece *code = image->pieces.items;
    for (uint64_t page = USUAL_PAGE; image->pieces.count == 1 && page <= LARGEST_PAGE; page *= 2) {
        uint64_t start = code->address & ~(page - 1);
        *bias = load->address - start;
        if (load->address % page == 0 &&
            align_up(code->address + code->size, page) - start == load->size)
            return PLACED;
    }
    return PLACE_UNKNOWN;
}

static enum placement bias_from_entry(const struct image *image, const struct load_record *load,
                                      uint64_t *bias)
{
    if (image->kind == IMAGE_LISTING)
        return load->address >= image->lowest && load->address < code_end(image) ? PLACED
                                                                                 : PLACE_UNKNOWN;
    *bias = load->address - image->entry;
    bool fits = image->kind == IMAGE_FIXED ? (uint32_t)*bias == 0 : *bias % USUAL_PAGE == 0;
    return fits ? PLACED : PLACE_MISMATCH;
}

static enum placement bias_of_kernel(const struct image *image, const struct load_record *load,
                                     uint64_t *bias)
{
    const char *architecture = load->capture ? load->capture->architecture : NULL;
    architecture = architecture ? architecture : image->architecture;
    if (machine_named(architecture, 0)->has_movable_kernel) {
        *bias = page_start(load, load->address) - page_start(load, image->lowest);
        return image->kind == IMAGE_LISTING && *bias != 0 ? PLACE_UNKNOWN : PLACED;
    }
    if (image->address_bytes == 4 && (load->address & HIGH_HALF) == HIGH_HALF)
        *bias = HIGH_HALF;
    return PLACED;
}

/* For a relocatable file the result is the address of the block that holds its sections. */
static enum placement find_bias(const struct image *image, const struct load_record *load,
                                uint64_t *bias)
{
    *bias = 0;
    if (image->kind == IMAGE_RELOCATABLE && load->anchor != PROFIO_ANCHOR_START &&
        load->anchor != PROFIO_ANCHOR_BIAS)
        return PLACE_MISMATCH;
    switch (load->anchor) {
    case PROFIO_ANCHOR_BIAS:
        *bias = load->address;
        return image->kind == IMAGE_FIXED && *bias != 0 ? PLACE_MISMATCH : PLACED;
    case PROFIO_ANCHOR_ENTRY:
        return bias_from_entry(image, load, bias);
    case PROFIO_ANCHOR_CODE:
        return bias_from_code(image, load, bias);
    case PROFIO_ANCHOR_OFFSET:
        return bias_without_offsets(image, load, bias);
    case PROFIO_ANCHOR_JIT:
        return image->kind == IMAGE_LISTING ? PLACED : PLACE_MISMATCH;
    case PROFIO_ANCHOR_FUNCTION:
        *bias = load->address;
        return PLACED;
    case PROFIO_ANCHOR_START:
        if (image->kind == IMAGE_LISTING)
            return image->lowest - load->address < LARGEST_GAP_BEFORE_CODE ? PLACED : PLACE_UNKNOWN;
        *bias = load->address - image->lowest;
        return image->kind == IMAGE_FIXED && *bias != 0 ? PLACE_MISMATCH : PLACED;
    case PROFIO_ANCHOR_KERNEL:
        return bias_of_kernel(image, load, bias);
    default:
        if (image->kind == IMAGE_LISTING)
            return image->lowest < LOWEST_FIXED_ADDRESS ? PLACE_UNKNOWN : PLACED;
        return image->kind == IMAGE_MOVABLE ? PLACE_UNKNOWN : PLACED;
    }
}

/* The usual symbol, _text, is found without an index of all names. */
static bool find_symbol(const struct function_table *table, const char *name, uint64_t *address)
{
    const struct raw_symbol *symbol = functions_named(table, name, strlen(name));
    bool is_text = strcmp(name, "_text") == 0;
    *address = is_text ? table->text_symbol : symbol ? symbol->address : 0;
    return is_text ? table->has_text_symbol : symbol != NULL;
}

/* The capture gives the address of a kernel's symbol, or 0 if that was hidden. In that case only a
 * listing that the user chose can be assumed to be of the same boot. */
static enum placement bias_from_symbol(const struct image *image, const struct load_record *load,
                                       uint64_t *bias)
{
    *bias = image->pin ? image->pin->value : 0;
    bool is_given_listing = image->kind == IMAGE_LISTING && !image->functions.may_be_other_boot;
    if (load->address == 0)
        return image->pin || is_given_listing ? PLACED : PLACE_UNKNOWN;
    uint64_t address;
    if (!find_symbol(&image->functions, load->symbol, &address))
        return PLACE_UNKNOWN;
    *bias = load->address - address;
    /* The capture or the file may have only the low half of a sign-extended address. */
    if (load->capture && load->capture->address_bytes == 4)
        *bias = (uint32_t)load->address - (uint64_t)(uint32_t)address;
    if (*bias != 0 && table_count(&image->functions.modules) > 0 && is_given_listing)
        return PLACE_OTHER_BOOT;
    return *bias % USUAL_PAGE == 0 ? PLACED : PLACE_MISMATCH;
}

bool image_set_pin(struct image *image, enum pin_kind kind, uint64_t value)
{
    image->pin = image->pin ? image->pin : arena_alloc(&image->arena, sizeof *image->pin);
    if (image->pin)
        *image->pin = (struct image_pin){kind, value};
    return image->pin != NULL;
}

bool image_pinned_bias(struct image *image, uint64_t *bias)
{
    *bias = image->pin ? image->pin->value : 0;
    if (!image->pin || image->pin->kind != PIN_ADDRESS)
        return true;
    if (!image_load_symbols(image))
        return false;
    bool by_text = image->functions.has_text_symbol && image->kind != IMAGE_RELOCATABLE;
    *bias -= by_text ? image->functions.text_symbol : image->lowest;
    return true;
}

static bool add_range(struct image_ranges *ranges, const struct load_record *load, uint64_t start,
                      uint64_t size, uint64_t bias)
{
    /* A capture with 32-bit addresses has only the low half of a 64-bit kernel's. */
    uint64_t lost = load->capture && load->capture->address_bytes == 4 ? start & HIGH_HALF : 0;
    start -= lost;
    return vector_push(&ranges->list,
                       (struct image_range){start, start + MIN_OF(size, ~start), bias - lost});
}

/* On s390 the loader puts tables of unknown size before the code. perf may record the address of
 * .text instead of the module's, and that is recognized by not being aligned to a page. */
size_t image_placed_pieces(const struct image *image, uint64_t address)
{
    bool starts_with_tables = image->machine == &machine_s390 && address % USUAL_PAGE == 0 &&
                              address != 0 && is_linux_module(image);
    return starts_with_tables ? 0 : image->pieces.count - image->unplaced_pieces;
}

/* Sections are aligned as they are loaded, so a block at an odd address shifts them unevenly. */
static bool place_sections(const struct image *image, const struct load_record *load,
                           uint64_t cursor, struct image_ranges *ranges)
{
    for (size_t i = 0, count = image_placed_pieces(image, cursor); i < count; i++) {
        const struct image_piece *piece = &image->pieces.items[i];
        uint64_t start = align_up(cursor, piece->alignment);
        if (piece->executable &&
            !add_range(ranges, load, cursor, start - cursor + piece->size, start - piece->address))
            return false;
        cursor = start + piece->size;
    }
    return true;
}

static bool place_segments(const struct image *image, const struct load_record *load, uint64_t bias,
                           struct image_ranges *ranges)
{
    for (size_t i = 0; i < image->pieces.count; i++) {
        const struct image_piece *piece = &image->pieces.items[i];
        uint64_t start = page_start(load, piece->address);
        if (!add_range(ranges, load, start + bias, piece->address - start + piece->size, bias))
            return false;
    }
    return true;
}

/* The largest page size to which the whole mapping is aligned. */
static uint64_t page_of(const struct load_record *load)
{
    uint64_t page = LARGEST_PAGE;
    while (page > USUAL_PAGE && (load->address | load->size | load->file_offset) % page != 0)
        page /= 2;
    return page;
}

static bool starts_at(const struct load_record *load, uint64_t offset)
{
    return load->file_offset <= offset && offset - load->file_offset < page_of(load);
}

static bool lies_within(const struct load_record *load, uint64_t offset, uint64_t size)
{
    uint64_t page = page_of(load), start = offset & ~(page - 1),
             room = align_up(offset - start + size, page);
    return load->file_offset >= start && load->size <= room &&
           load->file_offset - start <= room - load->size;
}

static bool maps_code_segment(const struct image *image, const struct load_record *load)
{
    for (size_t i = 0; i < image->pieces.count; i++)
        if (starts_at(load, image->pieces.items[i].offset))
            return true;
    return false;
}

bool image_maps_data(const struct image *image, const struct load_record *load)
{
    for (size_t i = 0; image->elf && i < image->elf->segments.count; i++) {
        const GElf_Phdr *segment = &image->elf->segments.items[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W &&
            lies_within(load, segment->p_offset, segment->p_memsz))
            return !maps_code_segment(image, load);
    }
    return false;
}

/* Android runs libraries from inside these archives. */
static bool is_archive(const char *path)
{
    static const char *const endings[] = {".apk", ".apex", ".jar", ".zip"};
    for (size_t i = 0; path && i < COUNT_OF(endings); i++)
        if (text_ends_with(path, endings[i]))
            return true;
    return false;
}

/* Whether the offset is one in this file. A loader maps from the start of the file or of a segment,
 * and a program may split that later. A mapping that runs past the code is of an archive. */
static bool has_own_offset(const struct image *image, const struct load_record *load)
{
    for (size_t i = 0; i < image->pieces.count; i++)
        if (lies_within(load, image->pieces.items[i].offset, image->pieces.items[i].size))
            return true;
    return load->file_offset == 0 || maps_code_segment(image, load) || image_maps_data(image, load);
}

/* A program may map any part of its code, and the same part twice. A mapping that holds only data
 * has no ranges, and one that lies beyond the file is not of this file. */
static bool place_by_offset(const struct image *image, const struct load_record *load,
                            struct image_ranges *ranges, enum placement *result)
{
    uint64_t first = load->file_offset, end = first + MIN_OF(load->size, ~first);
    for (size_t i = 0; i < image->pieces.count; i++) {
        const struct image_piece *piece = &image->pieces.items[i];
        uint64_t from = MAX_OF(first, piece->offset),
                 to = MIN_OF(end, piece->offset + MIN_OF(piece->size, ~piece->offset));
        uint64_t start = load->address + (from - first);
        if (from < to && !add_range(ranges, load, start, to - from,
                                    start - (piece->address + (from - piece->offset))))
            return false;
    }
    if (ranges->list.count > 0)
        *result = has_own_offset(image, load) ? PLACED : PLACE_INSIDE_OTHER;
    else
        *result = first < image->input.bytes.size ? PLACED : PLACE_MISMATCH;
    return true;
}

static bool place_listed_module(const struct image *listing, const struct load_record *load,
                                struct image_ranges *ranges, enum placement *result)
{
    uint64_t end;
    bool is_listed =
        listing_find_module(listing, load->capture, load->path, load->address, load->size, &end);
    *result = is_listed ? PLACED : PLACE_UNKNOWN;
    return !is_listed || add_range(ranges, load, load->address, end - load->address, 0);
}

/* Leaves out modules and generated code, which lie elsewhere at each boot. */
static bool place_listed_kernel(const struct image *listing, const struct load_record *load,
                                uint64_t bias, struct image_ranges *ranges)
{
    const struct function_span *spans = listing->functions.spans.items;
    size_t count = listing->functions.spans.count;
    for (size_t first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count && !spans[end].function.module;)
            end++;
        if (end > first && !add_range(ranges, load, spans[first].start + bias,
                                      spans[end - 1].end - spans[first].start, bias))
            return false;
    }
    return true;
}

/* The word size that the file must have, or 0 if either will do. MIPS keeps 64-bit kernels within
 * sign-extended 32-bit addresses, and runs 32-bit kernels on 64-bit cores. */
static unsigned address_bytes_of(const struct image *image, const struct load_record *load)
{
    const struct profio_capture *capture = load->capture;
    bool sign_extends = image->machine->sign_extends_addresses;
    if (capture->address_bytes == 4 && !capture->addresses_cut)
        return sign_extends && image->highest > HIGH_HALF ? 0 : 4;
    bool is_wide =
        load->in_kernel ? !sign_extends : load->address > UINT32_MAX && load->address < HIGH_HALF;
    return capture->address_bytes == 8 && is_wide ? 8 : 0;
}

static bool has_either_order(const char *architecture)
{
    return architecture && !machine_named(architecture, 0)->is_always_little_endian;
}

bool image_is_foreign(const struct image *image, const struct load_record *load)
{
    const struct profio_capture *capture = load->capture;
    if (!capture || !image->architecture)
        return false;
    const char *architecture = capture->architecture;
    unsigned bytes = address_bytes_of(image, load);
    return (architecture && strcmp(architecture, image->architecture) != 0) ||
           (has_either_order(architecture) && capture->big_endian != image->big_endian) ||
           (bytes != 0 && bytes != image->address_bytes);
}

struct target_text load_record_target(const struct image *image, const struct load_record *load)
{
    const char *architecture = load->capture->architecture;
    const char *order = load->capture->big_endian ? "big-endian " : "little-endian ";
    unsigned bytes = address_bytes_of(image, load);
    struct target_text ran;
    snprintf(ran.text, sizeof ran.text, "%s%s%s",
             bytes == 4   ? "32-bit "
             : bytes == 8 ? "64-bit "
                          : "",
             has_either_order(architecture) ? order : "", architecture ? architecture : "code");
    return ran;
}

static bool choose_bias(struct image *image, const struct load_record *load, uint64_t *bias,
                        enum placement *result)
{
    if (image->pin && !(load->symbol && image->pin->kind == PIN_KALLSYMS))
        return image_pinned_bias(image, bias);
    if (load->symbol && load->address != 0 &&
        !(strcmp(load->symbol, "_text") == 0 ? image_load_symbols(image)
                                             : image_index_symbols(image)))
        return false;
    *result = load->symbol ? bias_from_symbol(image, load, bias) : find_bias(image, load, bias);
    return true;
}

/* The reasons against a file that show before any address is worked out. */
static enum placement check_file(const struct image *image, const struct load_record *load)
{
    if (image_is_foreign(image, load))
        return PLACE_FOREIGN;
    if (image_is_other_build(image, load->build_id))
        return PLACE_OTHER_BUILD;
    if (image->pieces.count == 0)
        return image->is_generated ? PLACED : PLACE_MISMATCH;
    bool is_by_offset = load->anchor == PROFIO_ANCHOR_OFFSET && !image->pin;
    return is_by_offset && is_archive(load->path) ? PLACE_INSIDE_OTHER : PLACED;
}

bool image_place(struct image *image, const struct load_record *load, struct image_ranges *ranges,
                 enum placement *result)
{
    ranges->list.count = 0;
    *result = check_file(image, load);
    if (*result != PLACED || image->pieces.count == 0)
        return true;
    if (load->anchor == PROFIO_ANCHOR_OFFSET && !image->pin && image->kind != IMAGE_RELOCATABLE &&
        image_has_code(image))
        return place_by_offset(image, load, ranges, result);
    if (load->anchor == PROFIO_ANCHOR_START && load->path &&
        table_count(&image->functions.modules) > 0)
        return place_listed_module(image, load, ranges, result);
    uint64_t bias;
    if (!choose_bias(image, load, &bias, result))
        return false;
    if (*result != PLACED)
        return true;
    return image->kind == IMAGE_RELOCATABLE     ? place_sections(image, load, bias, ranges)
           : image->functions.may_be_other_boot ? place_listed_kernel(image, load, bias, ranges)
                                                : place_segments(image, load, bias, ranges);
}

bool image_ranges_find_exact(const struct image_ranges *ranges, uint64_t address,
                             uint64_t *own_address)
{
    for (size_t i = 0; i < ranges->list.count; i++) {
        const struct image_range *range = &ranges->list.items[i];
        if (address >= range->start && address < range->end) {
            *own_address = address - range->bias;
            return true;
        }
    }
    return false;
}

bool image_ranges_find(const struct image *image, const struct image_ranges *ranges,
                       uint64_t address, uint64_t *own_address)
{
    if (image_ranges_find_exact(ranges, address, own_address))
        return true;
    bool may_sign_extend = image->machine->sign_extends_addresses || image->kind == IMAGE_LISTING;
    bool has_two_forms = address >> 31 == 1 || address >> 31 == UINT64_MAX >> 31;
    return may_sign_extend && has_two_forms &&
           image_ranges_find_exact(ranges, address ^ HIGH_HALF, own_address);
}

bool image_ranges_locate(const struct image_ranges *ranges, uint64_t own_address, uint64_t *address)
{
    for (size_t i = 0; i < ranges->list.count; i++) {
        const struct image_range *range = &ranges->list.items[i];
        *address = own_address + range->bias;
        if (*address >= range->start && *address < range->end)
            return true;
    }
    return false;
}
