/* Says where the files are that name addresses. docs/symbols.md has the rules of the search. */
#ifndef PROFIO_IMAGES_H
#define PROFIO_IMAGES_H

#include <profio/common.h>

#define PROFIO_NO_LINES 1u     /* read no DWARF */
#define PROFIO_NO_DEMANGLE 2u  /* keep C++, Rust and D names as the files have them */
#define PROFIO_TRUST_IMAGES 4u /* take names from a file that only looks like another build */

struct profio_fetcher;

/* A FILE is an ELF file or a symbol listing, as "PATH", "PATH@ADDR" or "PATH@+SLIDE". ADDR is the
 * run-time address of `_text` in a Linux kernel, of the first section in a relocatable module, and
 * otherwise of the lowest PT_LOAD. A tar or zip archive may stand for the sysroot, and for a folder
 * of modules or debug files. */
struct profio_image_options {
    size_t size;
    const char *sysroot; /* the target's file tree; NULL: only what follows */
    /* A FILE, or a folder that holds "kernel" or "vmlinux". A kallsyms beside an ELF file gives
     * that its slide, and places the modules. */
    const char *const *kernel_files;
    const char *const *elf_files;   /* FILEs for addresses that no mapping covers; the first wins */
    const char *const *named_files; /* "NAME=FILE", by path or base name in the capture */
    const char *const *module_dirs; /* searched, with their subfolders, for kernel modules */
    const char *const *debug_dirs;  /* searched for separate debug files */
    size_t flags;
    size_t jobs; /* how many threads may read DWARF; 0: only the caller's */
    /* Is told of each image, debug file and source file that is opened, for as long as the handle
     * lives, in the thread that called the library. */
    void (*opened)(void *data, const char *path);
    void *opened_data;
    /* Or NULL. It must outlive the handle, which uses it for source files. A symbolizer also
     * fetches its debug files so, while those of a profile need profio_fetcher_fetch. */
    struct profio_fetcher *fetcher;
};

#endif
