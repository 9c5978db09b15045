/* ELF files, through the calls that elfutils' and elftoolchain's libelf share. */
#ifndef SYMBOLS_ELF_FILE_H
#define SYMBOLS_ELF_FILE_H

#include <gelf.h>

#include "symbols/image.h"

struct elf_section {
    Elf_Scn *handle;
    GElf_Shdr header;
    uint64_t address; /* where the image's numbering puts it */
    bool loaded;
};

struct elf_file {
    Elf *handle;
    GElf_Ehdr header;
    VECTOR(struct elf_section) sections; /* by index */
    VECTOR(GElf_Phdr) segments;
    size_t section_names;
};

/* Reads the headers from `image->input`. */
enum profio_status elf_file_open(struct image *image, struct profio_error *error);

/* Sets `image->build_id`, if the notes hold one. False when memory runs out. */
bool elf_file_read_build_id(struct image *image);

/* Adds the raw symbols to `image->functions`. False when memory runs out. */
bool elf_file_read_symbols(struct image *image);

/* Reads `.dynsym` through the dynamic segment, for files whose section headers were stripped.
 * Calls `add` for each symbol and passes on its failure. */
bool elf_file_read_dynamic(struct image *image,
                           bool (*add)(struct image *image, const GElf_Sym *symbol,
                                       const char *name));

void elf_file_close(struct elf_file *elf);

static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return alignment > 1 && value % alignment ? value + (alignment - value % alignment) : value;
}

#endif
