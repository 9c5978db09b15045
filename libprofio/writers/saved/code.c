/* Collects the instructions of the sampled functions, and the source lines that views can show. */
#include <zlib.h>

#include "base/sort.h"
#include "writers/saved/saver.h"

enum {
    MOST_CODE_MIB = 64,
    NEARBY_LINES = 12 /* on each side of a line that has code; no view shows more */
};

struct sampled_address {
    uint64_t function, address;
};

struct kept_text {
    struct source_text text;
    struct named_source *saved;
};

struct receiver {
    struct saver *saver;
    VECTOR(struct named_instruction) instructions;
};

static uint64_t version_of(const struct source_text *text)
{
    uLong crc = crc32(0, (const uint8_t *)text->path, text->path ? (uInt)strlen(text->path) : 0);
    for (size_t i = 0; i < text->lines.count; i++)
        crc = crc32(crc32(crc, (const uint8_t *)"\n", 1),
                    (const uint8_t *)text->lines.items[i].text, (uInt)text->lines.items[i].length);
    return (uint64_t)crc + 1;
}

static bool add_text(struct saver *saver, const struct source_file *file, struct kept_text *kept)
{
    const struct profio_export_options *options = &saver->job->options;
    struct named_tables *tables = &saver->tables;
    if (!saver->source->read_source(
            saver->source, file, (struct source_places){options->source_dirs, options->source_maps},
            &tables->arena, &kept->text))
        return false;
    uint64_t *version = table_get(&saver->version_by_name, file->identity, strlen(file->identity),
                                  sizeof *version, NULL);
    if (!version)
        return false;
    *version = version_of(&kept->text);
    struct source_line line = {file, 0};
    bool added;
    if (!saver_take_line(saver, &line) ||
        !(kept->saved = table_get(&tables->sources, &line.file->identity,
                                  sizeof line.file->identity, sizeof *kept->saved, &added)))
        return false;
    size_t count = kept->text.lines.count;
    if (added)
        *kept->saved =
            (struct named_source){line.file,
                                  kept->text.path,
                                  kept->text.refusal,
                                  kept->text.edited_ns,
                                  arena_alloc(&tables->arena, count * sizeof(struct text_piece)),
                                  count};
    return kept->saved->lines != NULL;
}

/* Like saver_take_line, and also keeps the text around the line if that is asked for. */
static bool take_listed_line(struct saver *saver, struct source_line *line)
{
    if (!line->file || !saver_has(saver, PROFIO_EXPORT_SOURCE))
        return saver_take_line(saver, line);
    bool added;
    struct kept_text *kept =
        table_get(&saver->texts, &line->file, sizeof line->file, sizeof *kept, &added);
    if (!kept || (added && !add_text(saver, line->file, kept)))
        return false;
    size_t end = MIN_OF(kept->text.lines.count, kept->saved->line_count);
    for (size_t i = MAX_OF(line->number, NEARBY_LINES + 1u) - NEARBY_LINES - 1;
         line->number && i < end && i < (uint64_t)line->number + NEARBY_LINES; i++)
        kept->saved->lines[i] = kept->text.lines.items[i];
    return saver_take_line(saver, line);
}

static bool add_instruction(void *data, struct profio_instruction instruction,
                            struct source_line line, bool is_new_scope)
{
    struct receiver *receiver = data;
    struct saver *saver = receiver->saver;
    /* Without its text, the locations say all that there is. */
    return take_listed_line(saver, &line) &&
           (!instruction.text || saver_has(saver, PROFIO_EXPORT_NO_CODE) ||
            (saver_intern(saver, &instruction.text) &&
             vector_push(&receiver->instructions,
                         (struct named_instruction){instruction, line, is_new_scope})));
}

static bool list_function(struct receiver *receiver, uint32_t id, const uint64_t *sampled,
                          size_t count)
{
    struct saver *saver = receiver->saver;
    struct code_listing listing = {.function = profile_function(saver->profile, id),
                                   .sampled = sampled,
                                   .sampled_count = count,
                                   .add = add_instruction,
                                   .data = receiver};
    receiver->instructions.count = 0;
    if (!saver->source->list_code(saver->source, &listing) ||
        !take_listed_line(saver, &listing.definition))
        return false;
    size_t size = receiver->instructions.count * sizeof(struct named_instruction);
    struct named_code *code = arena_take(&saver->tables.arena, sizeof *code);
    struct named_instruction *instructions = code ? arena_take(&saver->tables.arena, size) : NULL;
    if (!instructions)
        return false;
    *code =
        (struct named_code){listing.definition, listing.no_disassembly,
                            size ? memcpy(instructions, receiver->instructions.items, size) : NULL,
                            receiver->instructions.count};
    saver->code[id] = code;
    return true;
}

static int compare_sampled(const void *left, const void *right)
{
    const struct sampled_address *a = left, *b = right;
    return a->function != b->function ? COMPARE(a->function, b->function)
                                      : COMPARE(a->address, b->address);
}

static bool list_functions(struct saver *saver, const struct sampled_address *sampled, size_t count)
{
    struct receiver receiver = {saver, {0}};
    uint64_t *addresses = calloc(count + 1, sizeof *addresses);
    bool ok = addresses != NULL;
    for (size_t start = 0, end = 0; ok && start < count; start = end) {
        for (; end < count && sampled[end].function == sampled[start].function; end++)
            addresses[end] = sampled[end].address;
        ok = list_function(&receiver, (uint32_t)sampled[start].function, addresses + start,
                           end - start);
    }
    free(addresses);
    free(receiver.instructions.items);
    return ok;
}

static enum profio_status check_size(const struct saver *saver,
                                     const struct sampled_address *sampled, size_t count)
{
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || sampled[i].function != sampled[i - 1].function)
            size += MIN_OF(
                function_entry(profile_function(saver->profile, (uint32_t)sampled[i].function))
                    ->code_size,
                UINT32_MAX);
    if (size <= (uint64_t)MOST_CODE_MIB << 20)
        return PROFIO_OK;
    return fail(saver->job->error, PROFIO_ERROR_LIMIT, NULL,
                "the sampled functions have more than %d MiB of code; give --no-code",
                MOST_CODE_MIB);
}

enum profio_status saver_list_code(struct saver *saver)
{
    const struct profio_profile *profile = saver->profile;
    if (saver_has(saver, PROFIO_EXPORT_NO_CODE) && !saver_has(saver, PROFIO_EXPORT_SOURCE))
        return PROFIO_OK;
    VECTOR(struct sampled_address) sampled = {0};
    bool ok = true;
    for (uint32_t id = 0; ok && id < profile->shared.locations.count; id++) {
        const struct location *location = profile_location(profile, id);
        ok = !profile_uses_location(profile, id) || !location_can_be_listed(location) ||
             vector_push(&sampled,
                         (struct sampled_address){location->function, location->instruction});
    }
    vector_sort_by(&sampled, struct sampled_address, function, compare_sampled);
    enum profio_status status =
        ok ? check_size(saver, sampled.items, sampled.count) : fail_memory(saver->job->error);
    if (status == PROFIO_OK)
        status = fail_memory_unless(list_functions(saver, sampled.items, sampled.count),
                                    saver->job->error);
    free(sampled.items);
    for (size_t i = 0; i < table_count(&saver->texts); i++)
        free(((struct kept_text *)table_at(&saver->texts, i))->text.lines.items);
    return status;
}
