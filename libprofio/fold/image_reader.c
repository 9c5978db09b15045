#include "fold/image_reader.h"

#include "base/error.h"
#include "base/text.h"
#include "symbols/disassembly/disassembler.h"
#include "symbols/files/debug_file.h"
#include "symbols/files/open.h"
#include "symbols/names/load.h"
#include "symbols/names/positions.h"
#include "symbols/sources/sources.h"

const char *image_status(const struct mapped_image *image)
{
    if (!image->found.image)
        return image->found.fault ? "unusable" : "missing";
    if (image->trouble == PLACED)
        return "found";
    if (image->trouble == PLACE_DOUBTFUL)
        return "doubtful";
    return image->trouble == PLACE_UNKNOWN || image->trouble == PLACE_NEEDS_KALLSYMS ? "unplaced"
                                                                                     : "mismatched";
}

static struct file_search search_of(const struct found_image *found)
{
    return (struct file_search){found->image ? found->image->path : NULL, found->fault,
                                found->tried};
}

static void list_missing(const struct mapped_image *image, struct image_report *report)
{
    struct image *file = image->found.image;
    bool is_right = file && (image->trouble == PLACED || image->trouble == PLACE_UNKNOWN);
    const char *gaps[] = {!is_right ? "file" : NULL,
                          is_right && image->trouble != PLACED ? "address" : NULL,
                          is_right && image_is_stripped(file) && !file->go ? "symbols" : NULL,
                          is_right && !image_has_lines(file) ? "lines" : NULL,
                          is_right && !image_has_code(file) ? "code" : NULL};
    for (size_t i = 0; i < COUNT_OF(gaps); i++)
        if (gaps[i])
            report->missing[report->missing_count++] = gaps[i];
}

/* Notes that the newest warnings are about this file. Each is raised only once. */
static bool assign_warnings(struct image_source *source, const struct image *file)
{
    struct image_reader *reader = image_reader_of(source);
    size_t raised = reader->images.finder.context.warnings.list.count - reader->reported_warnings;
    while (reader->warned_files.count < raised)
        if (!vector_push(&reader->warned_files, file))
            return false;
    return true;
}

static bool report_image(struct image_source *source, uint32_t id, struct image_report *report)
{
    struct images *images = &image_reader_of(source)->images;
    struct mapped_image *image = table_at(&images->by_name, id);
    if (!images_find_file(images, image))
        return false;
    struct image *file = image->original ? NULL : image->found.image;
    if (file && !debug_file_find(file))
        return false;
    *report = (struct image_report){.is_duplicate = image->original != NULL,
                                    .status = image_status(image),
                                    .file = search_of(&image->found)};
    list_missing(image, report);
    if (file) {
        report->debug_file = search_of(&file->debug->found);
        report->trouble = image->trouble_text;
        report->build_id = file->build_id;
        report->target = file->target;
        report->symbols = image_symbol_source(file);
        report->is_listing = !file->elf;
    }
    return assign_warnings(source, image->found.image);
}

static bool list_aliases(struct image_source *source, const struct profio_function *function,
                         struct arena *arena, struct text_list *aliases)
{
    const struct function_table *functions =
        &image_reader_file(source, function_entry(function)->image)->functions;
    for (size_t i = SORTED_UP_TO(&functions->raw, address, function->address);
         i-- > 0 && functions->raw.items[i].address == function->address;) {
        const char *name = functions->raw.items[i].name;
        if (strcmp(name, function->symbol) != 0 && !text_list_add(aliases, arena, name))
            return false;
    }
    return true;
}

static bool read_source(struct image_source *source, const struct source_file *file,
                        struct source_places places, struct arena *arena, struct source_text *text)
{
    return source_read(&image_reader_of(source)->images.finder.context, file, places, arena, text);
}

static bool list_code(struct image_source *source, struct code_listing *listing)
{
    return image_reader_list_code(source, listing) &&
           assign_warnings(source,
                           image_reader_file(source, function_entry(listing->function)->image));
}

static bool copy_warnings(struct image_source *source, const bool *is_wanted, size_t count,
                          struct warnings *warnings)
{
    const struct image_reader *reader = image_reader_of(source);
    for (size_t i = 0; i < reader->warned_files.count; i++) {
        uint32_t id = 0;
        while (id < count &&
               !(is_wanted[id] && image_reader_file(source, id) == reader->warned_files.items[i]))
            id++;
        if (id < count &&
            !warnings_copy(warnings, warnings_at(&reader->images.finder.context.warnings,
                                                 reader->reported_warnings + i)))
            return false;
    }
    return true;
}

static enum profio_status check(struct image_source *source, struct profio_error *error)
{
    return context_check_images(&image_reader_of(source)->images.finder.context, error);
}

static void close_reader(struct image_source *source)
{
    struct image_reader *reader = image_reader_of(source);
    for (size_t i = 0; i < table_count(&reader->disassemblers); i++)
        disassembler_close(*(struct disassembler **)table_at(&reader->disassemblers, i));
    table_free(&reader->disassemblers);
    table_free(&reader->hashes);
    table_free(&reader->names);
    warnings_free(&reader->symbol_warnings);
    named_tables_free(&reader->named);
    free(reader->warned_files.items);
    arena_free(&reader->arena);
    images_free(&reader->images);
    free(reader);
}

struct image_reader *image_reader_create(void)
{
    struct image_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return NULL;
    reader->source = (struct image_source){.report = report_image,
                                           .advise = image_reader_advise,
                                           .hash_symbols = image_reader_hash_symbols,
                                           .list_aliases = list_aliases,
                                           .list_code = list_code,
                                           .read_source = read_source,
                                           .fetch = image_reader_fetch,
                                           .copy_warnings = copy_warnings,
                                           .check = check,
                                           .close = close_reader};
    return reader;
}

static uint64_t last_symbol_in_code(const struct image *file, uint64_t code_end)
{
    for (size_t i = code_end ? SORTED_UP_TO(&file->functions.raw, address, code_end) : 0;
         i-- > 0;) {
        const struct raw_symbol *symbol = &file->functions.raw.items[i];
        if (image_code_at(file, symbol->address - 1) && !text_ends_with(symbol->name, "@plt"))
            return symbol->address;
    }
    return 0;
}

static bool copy_file(const struct mapped_image *image, struct arena *arena,
                      struct profile_image *copy)
{
    const struct image *file = image->found.image;
    struct profile_file *facts = arena_take(arena, sizeof *facts);
    if (!facts)
        return false;
    const struct image_code *first = file->code.items,
                            *last = file->code.count ? first + file->code.count - 1 : NULL;
    *facts =
        (struct profile_file){.path = file->path,
                              .build_id = file->build_id,
                              .architecture = file->architecture,
                              .address_bytes = file->address_bytes,
                              .big_endian = file->big_endian,
                              .is_listing = file->kind == IMAGE_LISTING,
                              .is_stripped = image_is_stripped(file),
                              .fits = image->trouble == PLACED,
                              .has_scattered_code = file->kind == IMAGE_RELOCATABLE &&
                                                    (file->code.count != 1 || first->address != 0),
                              .lowest = file->lowest,
                              .highest = file->highest,
                              .code_start = last ? first->address : 0,
                              .code_end = last ? last->address + last->size : 0,
                              .function_count = file->functions.spans.count,
                              .written_ns = file->input.written_ns};
    facts->last_symbol = last_symbol_in_code(file, facts->code_end);
    copy->file = facts;
    copy->has_clones =
        !file->is_generated && !image->request.is_written_later && !image_is_go(file);
    return text_keep(arena, &facts->path) && text_keep(arena, &facts->build_id);
}

bool image_reader_finish(struct image_reader *reader, struct profio_profile *profile)
{
    const struct finder *finder = &reader->images.finder;
    reader->reported_warnings = finder->context.warnings.list.count;
    arena_free(&reader->images.pool.arena);
    for (size_t i = 0; i < table_count(&reader->images.by_name); i++) {
        const struct mapped_image *image = table_at(&reader->images.by_name, i);
        struct profile_image *copy = &profile->images.items[i];
        copy->has_doubtful_names = finder->trusts_images && image_looks_wrong(image);
        if (image->found.image && !copy_file(image, &profile->arena, copy))
            return false;
    }
    return true;
}
