/* Opens the files and folders that the user gave. */
#include "symbols/locate/finder.h"

#include <limits.h>
#include <string.h>

#include "base/error.h"
#include "base/options.h"
#include "base/text.h"
#include "symbols/listing/listing.h"
#include "symbols/names/load.h"
#include "symbols/placement/kallsyms.h"

static enum profio_status keep_folders(struct finder *finder,
                                       const struct profio_image_options *options,
                                       struct profio_error *error)
{
    struct symbol_context *context = &finder->context;
    context->sysroot = options->sysroot;
    context->home = getenv("HOME");
    context->debug_dirs = arena_copy_list(&context->arena, options->debug_dirs);
    finder->module_index.folders = arena_copy_list(&context->arena, options->module_dirs);
    if (!context->debug_dirs || !finder->module_index.folders ||
        !text_keep(&context->arena, &context->sysroot) ||
        !text_keep(&context->arena, &context->home))
        return fail_memory(error);
    enum profio_status status =
        options_check_folders((const char *[]){context->sysroot, NULL}, error);
    if (status == PROFIO_OK)
        status = options_check_folders(context->debug_dirs, error);
    if (status == PROFIO_OK)
        status = options_check_folders(finder->module_index.folders, error);
    if (status != PROFIO_OK || !context->sysroot)
        return status;
    char path[PATH_MAX];
    if (!realpath(context->sysroot, path))
        return fail_errno(error, context->sysroot, "cannot search");
    context->real_sysroot = arena_copy_text(&context->arena, path, (size_t)folder_length(path));
    return context->real_sysroot ? PROFIO_OK : fail_memory(error);
}

static enum profio_status open_kernel_file(struct finder *finder, const char *argument,
                                           struct profio_error *error)
{
    static const char *const names[] = {"kernel", "vmlinux", NULL};
    struct image *image;
    enum profio_status status = image_open_pinned(&finder->context, argument, names, &image, error);
    if (status == PROFIO_OK)
        *(image->kind == IMAGE_LISTING ? &finder->kallsyms : &finder->kernel) = image;
    return status;
}

static enum profio_status open_named(struct finder *finder, const char *pair,
                                     struct profio_error *error)
{
    const char *file = text_pair_value(pair);
    struct named_image named = {
        .name = arena_copy_text(&finder->context.arena, pair, (size_t)(file - 1 - pair))};
    enum profio_status status =
        image_open_pinned(&finder->context, file, NULL, &named.image, error);
    if (status == PROFIO_OK)
        status = listing_check_addresses(named.image, error);
    if (status == PROFIO_OK && (!named.name || !vector_push(&finder->named, named)))
        return fail_memory(error);
    return status;
}

/* Takes a Linux kernel of the wanted kind from `files`, unless `kernel` is set. */
static bool find_linux_kernel(struct image **files, size_t count, bool wants_listing,
                              struct image **kernel)
{
    for (size_t i = 0; !*kernel && i < count; i++) {
        struct image *file = files[i];
        if (file->kind == IMAGE_RELOCATABLE || (file->kind == IMAGE_LISTING) != wants_listing)
            continue;
        if (!image_index_symbols(file))
            return false;
        if (file->functions.has_text_symbol ||
            functions_named(&file->functions, "_stext", strlen("_stext")))
            *kernel = file;
    }
    return true;
}

/* A vmlinux and its kallsyms belong together, whichever options they came with. */
static enum profio_status pair_kernel(struct finder *finder, struct image **others, size_t count,
                                      struct profio_error *error)
{
    struct image *kernel = finder->kernel, *listing = finder->kallsyms;
    if (!find_linux_kernel(others, count, true, &listing) ||
        (listing && !find_linux_kernel(others, count, false, &kernel)))
        return fail_memory(error);
    if (kernel && listing) {
        finder->kernel = kernel;
        finder->kallsyms = listing;
    }
    if (!finder->kernel)
        finder->kernel = finder->kallsyms;
    if (!finder->kernel)
        return PROFIO_OK;
    const char *path = finder->kernel->path, *slash = strrchr(path, '/');
    finder->kernel_folder =
        slash ? arena_copy_text(&finder->context.arena, path, (size_t)(slash - path)) : ".";
    if (!finder->kernel_folder)
        return fail_memory(error);
    struct profio_error refusal;
    if (finder->kallsyms && listing_check_addresses(finder->kallsyms, &refusal) != PROFIO_OK) {
        finder->kernel_fault = refusal.message;
        return text_keep(&finder->context.arena, &finder->kernel_fault) ? PROFIO_OK
                                                                        : fail_memory(error);
    }
    return kernel && listing ? kallsyms_pin_kernel(listing, kernel, error) : PROFIO_OK;
}

static enum profio_status open_others(struct finder *finder, const char *const *arguments,
                                      struct profio_error *error)
{
    size_t count = 0;
    while (arguments && arguments[count])
        count++;
    struct image **files = arena_alloc(&finder->context.arena, (count + 1) * sizeof *files);
    enum profio_status status = files ? PROFIO_OK : fail_memory(error);
    for (size_t i = 0; status == PROFIO_OK && i < count; i++)
        status = image_open_pinned(&finder->context, arguments[i], NULL, &files[i], error);
    if (status == PROFIO_OK)
        status = pair_kernel(finder, files, count, error);
    for (size_t i = 0; status == PROFIO_OK && i < count; i++)
        if (files[i] != finder->kernel && files[i] != finder->kallsyms)
            status = image_set_add(&finder->unmapped, files[i], error);
    return status;
}

enum profio_status finder_open(struct finder *finder, const struct profio_image_options *given,
                               struct profio_error *error)
{
    struct profio_image_options options;
    enum profio_status status = options_read(&options, sizeof options, given, error);
    if (status == PROFIO_OK &&
        options.flags & ~(size_t)(PROFIO_NO_LINES | PROFIO_NO_DEMANGLE | PROFIO_TRUST_IMAGES))
        status = fail(error, PROFIO_ERROR_ARGUMENT, NULL, "unknown image flags");
    if (status == PROFIO_OK)
        status = options_check_pairs(options.named_files, "image", "NAME=FILE", error);
    if (status != PROFIO_OK)
        return status;
    finder->context.jobs = options.jobs;
    finder->context.opened = options.opened;
    finder->context.opened_data = options.opened_data;
    finder->skips_lines = options.flags & PROFIO_NO_LINES;
    finder->trusts_images = options.flags & PROFIO_TRUST_IMAGES;
    finder->context.demangles = !(options.flags & PROFIO_NO_DEMANGLE);
    status = keep_folders(finder, &options, error);
    for (const char *const *file = options.kernel_files; status == PROFIO_OK && file && *file;
         file++)
        status = open_kernel_file(finder, *file, error);
    for (const char *const *pair = options.named_files; status == PROFIO_OK && pair && *pair;
         pair++)
        status = open_named(finder, *pair, error);
    return status == PROFIO_OK ? open_others(finder, options.elf_files, error) : status;
}

void finder_close(struct finder *finder)
{
    for (size_t i = 0; i < table_count(&finder->modules); i++)
        free(((struct module *)table_at(&finder->modules, i))->ranges.list.items);
    table_free(&finder->modules);
    table_free(&finder->listings);
    module_index_free(&finder->module_index);
    free(finder->named.items);
    image_set_close(&finder->unmapped);
    context_close(&finder->context);
}
