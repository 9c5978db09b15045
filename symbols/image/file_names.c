#include "symbols/image/file_names.h"

#include <stdio.h>

#include "base/text.h"

const char *const compressed_endings[] = {".xz", ".zst", ".gz"};

size_t uncompressed_name_length(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(compressed_endings); i++)
        if (text_ends_with(name, compressed_endings[i]))
            return strlen(name) - strlen(compressed_endings[i]);
    return strlen(name);
}

/* perf writes "[name]" for a module whose file it did not find. */
struct module_key module_key_of(const char *name)
{
    struct module_key key = {""};
    if (name[0] == '[')
        snprintf(key.text, sizeof key.text, "%.*s.ko", (int)strcspn(name + 1, "]"), name + 1);
    else
        memcpy(key.text, name, MIN_OF(uncompressed_name_length(name), sizeof key.text - 1));
    for (char *dash = key.text; (dash = strchr(dash, '-')) != NULL;)
        *dash = '_';
    return key;
}

bool is_same_module(const char *a, const char *b)
{
    struct module_key left = module_key_of(a), right = module_key_of(b);
    return strcmp(left.text, right.text) == 0;
}

bool is_file_of_module(const char *path, const char *module)
{
    struct module_key file;
    snprintf(file.text, sizeof file.text, "%s.ko", module);
    return is_same_module(text_base_name(path), file.text);
}
