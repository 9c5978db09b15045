/* The names of kernel modules' files, and of compressed files. */
#ifndef SYMBOLS_IMAGE_FILE_NAMES_H
#define SYMBOLS_IMAGE_FILE_NAMES_H

#include <stdbool.h>
#include <stddef.h>

extern const char *const compressed_endings[3];

/* The length of a file's name without .xz, .zst or .gz. */
size_t uncompressed_name_length(const char *name);

/* A file name in the form that is the same for all files of one module. It has no ending for
 * compression, and has '_' for '-', as Linux does. */
struct module_key {
    char text[256];
};

struct module_key module_key_of(const char *name);

bool is_same_module(const char *a, const char *b);

/* `module` is a name as kallsyms has it. */
bool is_file_of_module(const char *path, const char *module);

#endif
