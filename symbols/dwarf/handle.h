/* Gives an ELF file to libdw in a form that it can read. */
#ifndef SYMBOLS_DWARF_HANDLE_H
#define SYMBOLS_DWARF_HANDLE_H

#include <elfutils/libdw.h>
#include <elfutils/version.h>

#include "symbols/image/image.h"

#define LIBDW_READS_PACKAGES _ELFUTILS_PREREQ(0, 191)

/* A module's code is numbered from here in its DWARF, since 0 marks code that was discarded. */
#define MODULE_BASE ((uint64_t)1 << 28)

/* A zeroed handle can be closed. */
struct dwarf_handle {
    Dwarf *dwarf;
    Elf *elf;
    const char *package; /* the .dwp file that lies beside it, or NULL */
    bool reads_package;  /* and then `descriptor` is open */
    int descriptor;
    VECTOR(struct expanded_section) expanded;
    struct arena arena;
};

/* Returns the cause of a failure, or NULL; see memory_ran_out. Close the handle either way. */
const char *dwarf_handle_open(struct dwarf_handle *handle, struct image *file);

/* Applies a module's relocations to its DWARF. Returns the cause of a failure, or NULL. */
const char *dwarf_handle_relocate(const struct dwarf_handle *handle, const struct image *file);

/* The bytes of .debug_NAME as libdw has them, which may be in a .dwo file; or none. */
struct bytes dwarf_section_bytes(Dwarf *dwarf, const char *name);

/* The decompressed bytes of .debug_NAME, or NULL. */
Elf_Data *dwarf_handle_section(const struct dwarf_handle *handle, const struct image *file,
                               const char *name);

void dwarf_handle_close(struct dwarf_handle *handle);

#endif
