#include "symbols/names/load.h"

#include "base/error.h"
#include "symbols/elf/elf_file.h"
#include "symbols/files/debug_file.h"
#include "symbols/go/table.h"

static bool add_debug_symbols(struct image *image, struct image *file)
{
    if (!elf_file_read_symbols(file))
        return false;
    for (size_t i = 0; i < file->functions.raw.count; i++) {
        struct raw_symbol symbol = file->functions.raw.items[i];
        symbol.address += file->elf->shift;
        symbol.limit += file->elf->shift;
        if (!functions_add(&image->functions, symbol))
            return false;
    }
    for (size_t i = 0; i < file->functions.marks.count; i++) {
        struct code_mark mark = file->functions.marks.items[i];
        mark.address += file->elf->shift;
        if (!vector_push(&image->functions.marks, mark))
            return false;
    }
    const char *fault = file->functions.fault;
    functions_free(&file->functions);
    if (fault)
        image->functions.fault = arena_format(&image->arena, "in %s, %s", file->path, fault);
    return !fault || image->functions.fault;
}

static bool has_symbol_table(const struct image *image)
{
    return elf_section_of_type(image, SHT_SYMTAB) ||
           (image->debug->found.image &&
            elf_section_of_type(image->debug->found.image, SHT_SYMTAB));
}

static struct bytes mini_debug_info(const struct image *image)
{
    return elf_section_bytes(image, elf_section_named(image, ".gnu_debugdata"));
}

/* MiniDebugInfo is a compressed debug file with the symbols that .dynsym lacks. */
static bool read_mini_debug_info(struct image *image)
{
    struct bytes compressed = mini_debug_info(image);
    if (compressed.size == 0 || has_symbol_table(image))
        return true;
    struct profio_error error;
    struct image *file;
    enum profio_status status =
        image_open_compressed(image->context, ".gnu_debugdata", compressed, &file, &error);
    if (status == PROFIO_OK) {
        debug_file_adopt(image, file);
        image->debug->embedded = file;
        return add_debug_symbols(image, file);
    }
    image->functions.fault =
        arena_format(&image->arena, "its symbols cannot be read: %s", error.message);
    return status != PROFIO_ERROR_MEMORY && image->functions.fault;
}

static bool read_go_table(struct image *image)
{
    return debug_file_with_dwarf(image) || go_table_open(image, !has_symbol_table(image));
}

bool image_load_symbols(struct image *image)
{
    if (image->functions.is_loaded)
        return true;
    if (!debug_file_find(image))
        return false;
    errno = 0;
    elf_errno(); /* clears libelf's last error */
    image->functions.is_loaded =
        elf_file_read_symbols(image) &&
        (!image->debug->found.image || add_debug_symbols(image, image->debug->found.image)) &&
        read_mini_debug_info(image) && read_go_table(image) && elf_file_name_stubs(image) &&
        !(elf_errno() != 0 && memory_ran_out()) && functions_build(&image->functions);
    return image->functions.is_loaded;
}

bool image_index_symbols(struct image *image)
{
    return image_load_symbols(image) && functions_index_names(&image->functions);
}

const char *image_symbol_source(const struct image *image)
{
    if (!image->elf)
        return "listing";
    if (has_symbol_table(image))
        return "full";
    if (mini_debug_info(image).size > 0)
        return "mini";
    if (image->go)
        return "go";
    return elf_segment_of_type(image, PT_DYNAMIC) ? "dynamic" : "none";
}

bool image_is_stripped(const struct image *image)
{
    return image->elf && !has_symbol_table(image) && mini_debug_info(image).size == 0;
}

bool image_is_go(const struct image *image)
{
    return image->go || (image->elf && elf_section_named(image, ".go.buildinfo"));
}

bool image_lists_all_functions(const struct image *image)
{
    return image->elf ? !image_is_stripped(image) : image->functions.has_local_symbols;
}

const char *image_debug_remedy(const struct image *image)
{
    if (image->is_generated)
        return "it lists code that was made at run time";
    if (!image->elf)
        return table_count(&image->functions.modules) > 0
                   ? "give vmlinux with -k FILE, and the modules with --module-dir DIR"
                   : "give the ELF file that it lists";
    if (!image->build_id)
        return "give a copy that was built with -g and not stripped, or its debug file with "
               "--debug-dir DIR";
    return arena_format(&image->context->arena,
                        "give a copy that was built with -g and not stripped, or the debug file of "
                        "build %s with --debug-dir DIR%s",
                        image->build_id, context_fetching_advice(image->context, image->build_id));
}

bool image_warn_of_symbols(const struct image *image, const struct detail_list *details,
                           struct warnings *warnings)
{
    const char *refusal = image->debug->found.fault, *fault = image->functions.fault;
    if (refusal && !warnings_add(warnings, "mismatched-image", SEVERE, details,
                                 "%s, so it is not used as the debug file", refusal))
        return false;
    if (fault)
        return warnings_add(warnings, "damaged-image", SEVERE, details, "%s: %s", image->path,
                            fault);
    return image->functions.spans.count > 0 ||
           warnings_add(
               warnings, "no-symbols", NOTICE, details,
               "%s: has no function symbols; give a copy that was not stripped, or its debug "
               "file with --debug-dir DIR%s",
               image->path, context_fetching_advice(image->context, image->build_id));
}
