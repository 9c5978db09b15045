#include "views/annotation/source_lines.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

enum {
    CONTEXT_LINES = 2 /* around a sampled line, where there are no instructions to show */
};

struct line_key {
    uint64_t file, number;
};

struct known_source {
    struct source_text text;
    bool is_unusable, is_newer; /* each has had its warning */
};

struct line_entry *source_lines_get(struct annotated_entry *function, struct source_line where)
{
    where = source_line_is_known(where) ? where : (struct source_line){0};
    struct line_key key = {where.file ? (uintptr_t)where.file->identity : 0, where.number};
    bool added;
    struct line_entry *entry =
        table_get(&function->line_table, &key, sizeof key, sizeof *entry, &added);
    if (!entry || !added)
        return entry;
    *entry = (struct line_entry){
        .line = {.file = source_line_path(where), .line = source_line_number(where)},
        .where = where};
    return vector_push(&function->lines, entry) ? entry : NULL;
}

static struct known_source *source_of(struct profio_annotation *annotation,
                                      const struct source_file *file)
{
    struct image_source *images = annotation->profile->shared.image_source;
    struct source_version version = source_version_of(file);
    bool added;
    struct known_source *source =
        table_get(&annotation->sources, &version, sizeof version, sizeof *source, &added);
    return source && (!added || images->read_source(images, file, annotation->places,
                                                    &annotation->arena, &source->text))
               ? source
               : NULL;
}

/* A file that is too short is another version, and none of its lines can be trusted. */
static bool check_length(struct profio_annotation *annotation, struct known_source *source,
                         struct source_line line)
{
    const struct source_text *text = &source->text;
    struct warnings *warnings = &annotation->warnings;
    if (line.number <= text->lines.count || source->is_unusable)
        return true;
    source->is_unusable = true;
    if (text->refusal == SOURCE_IS_OTHER_VERSION)
        return warnings_add(warnings, "missing-source", NOTICE, NULL,
                            "%s is not the %s that was compiled, which had another checksum",
                            text->path, line.file->path);
    if (text->refusal != SOURCE_NOT_REFUSED)
        return warnings_add(
            warnings, "missing-source", NOTICE, NULL,
            "%s does not look like a source file, so it is not shown%s", text->path,
            text->refusal == SOURCE_IS_SCRIPT ? "; for a script, give --source-dir DIR" : "");
    if (text->path)
        return warnings_add(
            warnings, "missing-source", NOTICE, NULL,
            "%s has %zu lines, so it is not the %s that was compiled, with its line %" PRIu32,
            text->path, text->lines.count, line.file->path, line.number);
    if (annotation->missing_sources++ == 0)
        annotation->first_missing_source = line.file->path;
    return true;
}

/* Without a checksum only its time can show an edit, and a checkout changes that too. */
static bool check_time(struct profio_annotation *annotation, struct known_source *source,
                       const struct source_file *file, const struct profile_file *image)
{
    if (file->checksum || !image || image->written_ns <= 0 ||
        source->text.edited_ns <= image->written_ns || source->is_unusable || source->is_newer)
        return true;
    source->is_newer = true;
    return warnings_add(
        &annotation->warnings, "newer-source", NOTICE, NULL,
        "%s is newer than %s, so whether its lines are those that were compiled is unknown",
        source->text.path, image->path);
}

static bool add_context(struct annotated_entry *function, const struct source_text *text,
                        struct source_line where)
{
    uint32_t first = where.number > CONTEXT_LINES ? where.number - CONTEXT_LINES : 1;
    for (uint32_t number = first;
         number <= text->lines.count && number - first <= where.number - first + CONTEXT_LINES;
         number++)
        if (!source_lines_get(function, (struct source_line){where.file, number}))
            return false;
    return true;
}

static bool add_text(struct profio_annotation *annotation, struct annotated_entry *function,
                     struct line_entry *entry, bool adds_context)
{
    const struct source_file *own = function->definition.file, *file = entry->where.file;
    const struct known_source *source = source_of(annotation, file);
    entry->is_in_own_file = own && own->identity == file->identity;
    if (!source || entry->where.number > source->text.lines.count || source->is_unusable)
        return source != NULL;
    if (entry->is_in_own_file)
        function->annotated.source_file = source->text.path;
    struct text_piece piece = source->text.lines.items[entry->where.number - 1];
    entry->source = &source->text;
    entry->line.text = arena_copy_text(&annotation->arena, piece.text, piece.length);
    return entry->line.text &&
           (!adds_context || add_context(function, &source->text, entry->where));
}

static int compare_lines(const void *left, const void *right)
{
    const struct line_entry *a = *(void *const *)left, *b = *(void *const *)right;
    int order = COMPARE(b->is_in_own_file, a->is_in_own_file);
    order = order ? order
                  : text_compare(a->where.file ? a->where.file->identity : NULL,
                                 b->where.file ? b->where.file->identity : NULL);
    return order ? order : COMPARE(a->where.number, b->where.number);
}

/* Lines of context are added at the end, and so get their text in the same pass. */
bool source_lines_finish(struct profio_annotation *annotation, struct annotated_entry *function)
{
    const struct profile_file *image =
        function_image(annotation->profile, function->annotated.function)->file;
    size_t with_code = function->lines.count;
    for (size_t i = 0; i < with_code; i++) {
        struct source_line where = ((const struct line_entry *)function->lines.items[i])->where;
        struct known_source *source = where.file ? source_of(annotation, where.file) : NULL;
        if (where.file && !(source && check_length(annotation, source, where) &&
                            check_time(annotation, source, where.file, image)))
            return false;
    }
    for (size_t i = 0; i < function->lines.count; i++) {
        struct line_entry *entry = function->lines.items[i];
        entry->line.self_share = share_of(entry->line.cost.self, function->annotated.cost.self);
        entry->line.hot = entry->line.self_share >= HOT_SHARE;
        if (entry->where.file && !add_text(annotation, function, entry,
                                           function->annotated.no_disassembly && i < with_code))
            return false;
    }
    vector_sort(&function->lines, compare_lines);
    return true;
}

bool source_lines_warn_of_missing(struct profio_annotation *annotation)
{
    char others[48] = "";
    if (annotation->missing_sources > 1)
        snprintf(others, sizeof others, " and %zu more", annotation->missing_sources - 1);
    return annotation->missing_sources == 0 ||
           warnings_add(&annotation->warnings, "missing-source", NOTICE, NULL,
                        "missing the source %s%s%s; give --source-dir DIR or --source-map OLD=NEW",
                        annotation->first_missing_source, others,
                        annotation->profile->shared.image_source->has_sysroot ? " in the sysroot"
                                                                              : "");
}

void source_lines_free(struct profio_annotation *annotation)
{
    for (size_t i = 0; i < table_count(&annotation->sources); i++)
        free(((struct known_source *)table_at(&annotation->sources, i))->text.lines.items);
    table_free(&annotation->sources);
}
