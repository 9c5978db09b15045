/* ELF files, through the calls that elfutils' and elftoolchain's libelf share. */
#ifndef SYMBOLS_ELF_ELF_FILE_H
#define SYMBOLS_ELF_ELF_FILE_H

#include <gelf.h>

#include "symbols/image/image.h"

enum {
    TYPE_INDIRECT_FUNCTION = 10 /* of a symbol: GNU's ifunc */
};

struct elf_section {
    Elf_Scn *handle;
    GElf_Shdr header;
    const char *name; /* never NULL */
    uint64_t address; /* among the image's addresses; a module's layout sets it */
    bool loaded;
};

struct elf_file {
    Elf *handle;
    GElf_Ehdr header;
    VECTOR(struct elf_section) sections; /* by index */
    VECTOR(GElf_Phdr) segments;
    struct table indirect; /* maps the address of an ifunc's resolver to its name */
    uint64_t used_bytes;   /* by parts and names; see elf_use_name */
    uint64_t first_bytes;  /* their hash when the file was opened */

    /* Only for a separate debug file. */
    const struct image *stripped; /* the image that it describes */
    uint64_t shift;               /* from its addresses to those of `stripped` */
};

struct elf_relocations {
    const struct image *image;
    struct bytes bytes;
    size_t count;
    bool has_addends;
    Elf_Data *symbols;
    size_t names;
};

struct elf_relocation {
    uint64_t offset, addend;
    unsigned type;
    GElf_Sym symbol;  /* zeros if there is none */
    const char *name; /* never NULL */
};

/* Reads the headers from `image->input`. */
enum profio_status elf_file_open(struct image *image, struct profio_error *error);

/* Counts a name's bytes. Once the total far exceeds the file's size, it sets the fault of the
 * symbol table and returns false. That bounds the work for a hostile file. */
bool elf_use_name(struct image *image, const char *name);

/* Each gives NULL if there is none, and the first if there are several. */
const struct elf_section *elf_section_at(const struct image *image, size_t index);
const struct elf_section *elf_section_named(const struct image *image, const char *name);
const struct elf_section *elf_section_of_type(const struct image *image, uint32_t type);
const GElf_Phdr *elf_segment_of_type(const struct image *image, uint32_t type);

/* A cursor on the file's bytes for a loaded address; a failed one if there are none. */
struct cursor elf_cursor_at(const struct image *image, uint64_t address);

/* .debug_NAME, or .zdebug_NAME as older tools call a compressed one. */
const struct elf_section *elf_debug_section(const struct image *image, const char *name);

/* Empty if `section` is NULL, or its bytes are not in the file. */
struct bytes elf_section_bytes(const struct image *image, const struct elf_section *section);

/* Like elf_section_bytes, for a section that may be compressed. Then `arena` gets the bytes, which
 * are empty if they are damaged or past the limit; `cause` then says why, and is otherwise NULL.
 * False when memory runs out. Several threads may call it at once. */
bool elf_section_expand(const struct image *image, const struct elf_section *section,
                        struct arena *arena, struct bytes *bytes, const char **cause);

/* NULL if section number `table` is no sound string table, or `offset` lies outside it. */
const char *elf_string_at(const struct image *image, size_t table, size_t offset);

/* Gives a relocatable file's sections their addresses. False when memory runs out. */
bool elf_module_lay_out(struct image *image);
void elf_module_copy_layout(struct image *file, const struct image *stripped);

bool is_linux_module(const struct image *image);

/* The layout of Linux's loader. It also sets `unplaced_pieces`. */
bool linux_module_lay_out(struct image *image);

/* The layout of FreeBSD's loader. A code section whose place is uncertain is left unloaded. */
bool freebsd_module_lay_out(struct image *image);

/* The __FreeBSD_version that a module was built for, or 0 if that cannot be read. */
uint32_t freebsd_module_version(const struct image *image);

/* False if the section holds no relocations. */
bool elf_relocations_open(struct elf_relocations *list, const struct image *image,
                          const struct elf_section *section);
struct elf_relocation elf_relocation_at(const struct elf_relocations *list, size_t index);

/* The build id in a list of notes; empty if there is none. */
struct bytes elf_build_id_in(struct bytes notes, bool big_endian, uint64_t alignment);

/* Sets `image->build_id`, if the notes hold one. False when memory runs out. */
bool elf_file_read_build_id(struct image *image);

/* Adds the raw symbols to `image->functions`. False when memory runs out. */
bool elf_file_read_symbols(struct image *image);

/* A PPC64 ELFv1 function symbol points at a descriptor in .opd, whose first word is the code. False
 * if the section and a symbol's value are no descriptor. */
bool elf_follow_descriptor(const struct image *image, const struct elf_section *section,
                           uint64_t value, uint64_t *address);

/* Maps the address of each slot that the run-time linker fills to the name of what it puts there.
 * The symbols must have been read. False when memory runs out. */
bool elf_file_name_slots(struct image *image, struct table *slots);

/* Whether the address lies in a PLT. */
bool elf_is_in_stubs(const struct image *image, uint64_t address);

/* Adds "name@plt" symbols, after the others. False when memory runs out. */
bool elf_file_name_stubs(struct image *image);

/* Reads `.dynsym` through the dynamic segment, for files whose section headers were stripped.
 * Calls `add` for each symbol and passes on its failure. */
bool elf_file_read_dynamic(struct image *image,
                           bool (*add)(struct image *image, const GElf_Sym *symbol,
                                       const char *name));

/* The first few versions of one name. */
struct elf_symbols {
    size_t count;
    GElf_Sym items[4];
};

/* Looks a name up as the run-time linker does. Undefined symbols may be left out unless they are
 * wanted. */
struct elf_symbols elf_find_dynamic(const struct image *image, const char *name, size_t length,
                                    bool wants_undefined);

bool elf_needs_libraries(const struct image *image);

void elf_file_close(struct elf_file *elf);

static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return alignment > 1 && value % alignment ? value + (alignment - value % alignment) : value;
}

#endif
