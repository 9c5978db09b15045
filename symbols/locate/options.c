/* Opens the files and folders that the user gave in the options. */
#include "symbols/locate/finder.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/options.h"
#include "base/text.h"
#include "symbols/listing/listing.h"
#include "symbols/names/load.h"
#include "symbols/names/positions.h"
#include "symbols/placement/kallsyms.h"
#include "symbols/unwind/unnamed.h"

static enum profio_status keep_folders(struct finder *finder,
                                       const struct profio_image_options *options,
                                       struct profio_error *error)
{
    struct symbol_context *context = &finder->context;
    context->sysroot = options->sysroot;
    context->home = getenv("HOME");
    context->debug_dirs = arena_copy_list(&context->arena, options->debug_dirs);
    module_index_init(&finder->module_index, &context->mounts,
                      arena_copy_list(&context->arena, options->module_dirs));
    if (!context->debug_dirs || !finder->module_index.folders ||
        !text_keep(&context->arena, &context->sysroot) ||
        !text_keep(&context->arena, &context->home))
        return fail_memory(error);
    enum profio_status status =
        context->sysroot ? finder_open_folder(finder, &context->sysroot, error) : PROFIO_OK;
    const char **lists[] = {context->debug_dirs, finder->module_index.folders};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const char **folder = lists[i]; status == PROFIO_OK && *folder; folder++)
            status = finder_open_folder(finder, folder, error);
    if (status != PROFIO_OK || !context->sysroot)
        return status;
    char path[PATH_MAX];
    if (!files_realpath(&context->mounts, context->sysroot, path))
        return fail_errno(error, context->sysroot, "cannot search");
    context->real_sysroot = arena_copy_text(&context->arena, path, (size_t)folder_length(path));
    return fail_memory_unless(context->real_sysroot, error);
}

/* Cuts "@ADDR" or "@+SLIDE" off `path`, or returns false. A file's own name may have an '@'. */
static bool cut_pin(char *path, struct image_pin *pin)
{
    char *at = strrchr(path, '@');
    struct stat file;
    if (!at || stat(path, &file) == 0)
        return false;
    pin->kind = at[1] == '+' ? PIN_SLIDE : PIN_ADDRESS;
    const char *number = at + 1 + (pin->kind == PIN_SLIDE);
    if (!text_to_hex(number, strlen(number), &pin->value))
        return false;
    *at = '\0';
    return true;
}

/* The path of the first of `names` that is in the folder. NULL when memory runs out. */
static const char *file_in(struct arena *arena, const char *folder, const char *const *names)
{
    struct stat file;
    for (const char *const *name = names; *name; name++) {
        const char *path = arena_format(arena, "%s/%s", folder, *name);
        if (!path || stat(path, &file) == 0)
            return path;
    }
    return arena_format(arena, "%s/%s", folder, names[0]);
}

/* Opens "FILE", "FILE@ADDR" or "FILE@+SLIDE". If FILE is a folder and `in_folder` is not NULL, it
 * stands for one of the files in that list. */
static enum profio_status open_argument(struct symbol_context *context, const char *argument,
                                        const char *const *in_folder, struct image **image,
                                        struct profio_error *error)
{
    *image = NULL;
    struct image_pin pin;
    char *named = arena_copy_text(&context->arena, argument, strlen(argument));
    bool has_pin = named && cut_pin(named, &pin);
    struct stat file;
    const char *path = named && in_folder && stat(named, &file) == 0 && S_ISDIR(file.st_mode)
                           ? file_in(&context->arena, named, in_folder)
                           : named;
    enum profio_status status =
        path ? image_open(context, path, true, image, error) : fail_memory(error);
    if (status != PROFIO_OK || !has_pin)
        return status;
    if (!image_set_pin(*image, pin.kind, pin.value))
        return fail_memory(error);
    if (pin.kind != PIN_ADDRESS || (*image)->kind != IMAGE_LISTING ||
        (*image)->functions.has_text_symbol)
        return PROFIO_OK;
    return fail(error, PROFIO_ERROR_FORMAT, path,
                "a listing with no _text does not show where its image starts; give @+SLIDE, "
                "which for a library is the load address");
}

static enum profio_status open_kernel_file(struct finder *finder, const char *argument,
                                           struct profio_error *error)
{
    static const char *const names[] = {"kernel", "vmlinux", NULL};
    struct image *image;
    enum profio_status status = open_argument(&finder->context, argument, names, &image, error);
    if (status == PROFIO_OK)
        *(image->kind == IMAGE_LISTING ? &finder->kallsyms : &finder->kernel) = image;
    return status;
}

static enum profio_status open_named(struct finder *finder, const char *pair,
                                     struct profio_error *error)
{
    const char *file = text_pair_value(pair);
    struct chosen_file named = {
        .name = arena_copy_text(&finder->context.arena, pair, (size_t)(file - 1 - pair))};
    enum profio_status status = open_argument(&finder->context, file, NULL, &named.image, error);
    if (status == PROFIO_OK)
        status = listing_check_addresses(named.image, error);
    if (status == PROFIO_OK && (!named.name || !vector_push(&finder->named, named)))
        return fail_memory(error);
    return status;
}

/* Unless `kernel` is set already, sets it to the first of `files` that is a Linux kernel's listing,
 * or its ELF file. False when memory runs out. */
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
        return fail_memory_unless(text_keep(&finder->context.arena, &finder->kernel_fault), error);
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
    enum profio_status status = fail_memory_unless(files, error);
    for (size_t i = 0; status == PROFIO_OK && i < count; i++)
        status = open_argument(&finder->context, arguments[i], NULL, &files[i], error);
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
    finder->context.fetcher = options.fetcher;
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
    module_index_free(&finder->module_index);
    free(finder->named.items);
    image_set_close(&finder->unmapped);
    for (size_t i = 0; i < finder->context.images.count; i++) {
        image_close_unnamed(finder->context.images.items[i]);
        image_close_lines(finder->context.images.items[i]);
        image_close(finder->context.images.items[i]);
    }
    context_close(&finder->context);
}
