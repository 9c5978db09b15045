/* Lays out a relocatable module as the FreeBSD release that it was built for does. The kernel takes
 * the sections in their order, but releases differ in which of them they load. */
#include "symbols/elf/elf_file.h"

#include "base/text.h"

enum {
    SECTION_X86_64_UNWIND = 0x70000001,
    FIRST_RELEASE_WITH_RELOCATABLE_MODULES = 500000
};

/* The order matters: the minimum of two answers is their logical AND. */
enum answer {
    NO,
    MAYBE,
    YES
};

/* An answer that holds from this __FreeBSD_version on. Each list starts with 0 and ends with
 * UINT32_MAX. It says MAYBE for the builds of a branch that may be on either side of a change. */
struct version_range {
    uint32_t first_version;
    enum answer answer;
};

/* An empty section still aligns what follows it. */
static const struct version_range loads_empty_sections[] = {
    {0, YES}, {703500, MAYBE}, {800000, YES}, {801500, MAYBE}, {900044, NO}, {UINT32_MAX, NO}};

static const struct version_range loads_unwind_tables[] = {
    {0, NO},        {903500, MAYBE},  {1000000, NO},  {1002500, MAYBE},
    {1004000, YES}, {1100000, MAYBE}, {1100122, YES}, {UINT32_MAX, YES}};

static const struct version_range loads_without_alloc_flag[] = {
    {0, YES}, {1004500, MAYBE}, {1100000, YES}, {1101500, MAYBE}, {1200086, NO}, {UINT32_MAX, NO}};

static const struct version_range loads_init_and_fini_arrays[] = {
    {0, NO}, {1300500, MAYBE}, {1301000, YES}, {1400000, MAYBE}, {1400050, YES}, {UINT32_MAX, YES}};

static enum answer answer_for(const struct version_range *ranges, uint32_t version)
{
    if (version < FIRST_RELEASE_WITH_RELOCATABLE_MODULES || version == UINT32_MAX)
        return MAYBE;
    while (ranges[1].first_version <= version)
        ranges++;
    return ranges->answer;
}

/* A separate debug file makes every section NOBITS, so only their names show what they were. */
static uint32_t original_type(const struct elf_section *section)
{
    static const struct {
        const char *prefix;
        uint32_t type;
    } types[] = {{".init_array", SHT_INIT_ARRAY},
                 {".fini_array", SHT_FINI_ARRAY},
                 {".eh_frame", SECTION_X86_64_UNWIND},
                 {".note", SHT_NOTE},
                 {".reginfo", SHT_LOPROC},
                 {".MIPS.", SHT_LOPROC}};
    for (size_t i = 0; section->header.sh_type == SHT_NOBITS && i < COUNT_OF(types); i++)
        if (text_starts_with(section->name, types[i].prefix))
            return types[i].type;
    return section->header.sh_type;
}

static enum answer loads_type(const struct image *image, const struct elf_section *section,
                              uint32_t version)
{
    switch (original_type(section)) {
    case SHT_PROGBITS:
    case SHT_NOBITS:
        return YES;
    case SHT_INIT_ARRAY:
    case SHT_FINI_ARRAY:
        return answer_for(loads_init_and_fini_arrays, version);
    case SECTION_X86_64_UNWIND:
        if (image->machine == &machine_x86_64)
            return answer_for(loads_unwind_tables, version);
        return section->header.sh_type == SHT_NOBITS ? YES : NO;
    default:
        return NO;
    }
}

static enum answer loads(const struct image *image, const struct elf_section *section,
                         uint32_t version)
{
    enum answer answer = loads_type(image, section, version);
    if (section->header.sh_size == 0)
        answer = MIN_OF(answer, answer_for(loads_empty_sections, version));
    if (!(section->header.sh_flags & SHF_ALLOC))
        answer = MIN_OF(answer, answer_for(loads_without_alloc_flag, version));
    /* The copy that was loaded may have been stripped of these. */
    return text_starts_with(section->name, ".debug") ? MIN_OF(answer, MAYBE) : answer;
}

/* Records unnamed code from `start` to the end of the last piece. Its samples then count for the
 * module, and are not taken as signs of another build. */
static bool add_unnamed_code(struct image *image, uint64_t start)
{
    for (size_t i = image->pieces.count; i-- > 0;) {
        struct image_piece *piece = &image->pieces.items[i];
        if (piece->executable || piece->address + piece->size <= start)
            break;
        piece->executable = true;
    }
    return vector_push(&image->code, (struct image_code){start, image->highest - start, NULL});
}

/* The module's addresses assume that every doubtful section is loaded, and `least` tracks the
 * layout with none of them. The real one lies between, so a place is certain if the two agree. */
static bool place_section(struct image *image, struct elf_section *section, enum answer is_loaded,
                          uint64_t *least)
{
    const GElf_Shdr *header = &section->header;
    uint64_t address = align_up(image->highest, header->sh_addralign);
    uint64_t earliest = align_up(*least, header->sh_addralign);
    bool is_used = header->sh_flags & SHF_ALLOC && header->sh_size > 0;
    bool is_code = is_used && header->sh_flags & SHF_EXECINSTR;
    bool is_unsure = is_code && (address != earliest || is_loaded != YES);
    image->highest = address + header->sh_size;
    *least = is_loaded == YES ? earliest + header->sh_size : *least;
    section->loaded = is_used && !is_unsure;
    section->address = is_used ? address : section->address;
    struct image_piece piece = {address, header->sh_size, header->sh_addralign,
                                is_code && !is_unsure, 0};
    return vector_push(&image->pieces, piece) && (!is_unsure || add_unnamed_code(image, earliest));
}

bool freebsd_module_lay_out(struct image *image)
{
    uint32_t version = freebsd_module_version(image);
    uint64_t least = 0;
    const char *unnamed = NULL;
    for (size_t i = 0; i < image->elf->sections.count; i++) {
        struct elf_section *section = &image->elf->sections.items[i];
        enum answer is_loaded = loads(image, section, version);
        size_t unnamed_before = image->code.count;
        if (is_loaded != NO && !place_section(image, section, is_loaded, &least))
            return false;
        /* A debug file takes the layout of its module later. */
        if (!unnamed && image->code.count > unnamed_before && section->header.sh_type != SHT_NOBITS)
            unnamed = section->name;
    }
    return !unnamed ||
           warnings_add(
               &image->context->warnings, "no-symbols", NOTICE, NULL,
               "%s: the code in %s, and perhaps behind it, gets no names: FreeBSD's releases "
               "load it at different places, and the module does not settle which applies",
               image->path, unnamed);
}
