/* The instructions and source lines of one annotated function. */
#include "views/annotation.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "symbols/disassembly/calls.h"
#include "symbols/disassembly/disassembler.h"
#include "symbols/image/demangle.h"
#include "symbols/names/load.h"
#include "symbols/sources/source_names.h"

enum {
    CONTEXT_LINES = 2 /* around a sampled line, where there are no instructions to show */
};

struct line_key {
    uint64_t file, number;
};

struct listing {
    struct profio_annotation *annotation;
    struct annotated_function *function;
    struct image *file;
    struct disassembler *disassembler;
    const uint64_t *probes, *probes_end;
    struct annotated_instruction last;
};

/* True the first time for each pointer. */
static bool is_news(struct profio_annotation *annotation, const void *subject)
{
    bool added = false;
    annotation->warnings.failed |=
        !table_get(&annotation->warned, &subject, sizeof subject, 0, &added);
    return added;
}

static struct annotated_line *line_for(struct annotated_function *function,
                                       struct source_line where)
{
    where = source_line_is_known(where) ? where : (struct source_line){0};
    struct line_key key = {where.file ? (uintptr_t)where.file->identity : 0, where.number};
    bool added;
    struct annotated_line *line =
        table_get(&function->line_table, &key, sizeof key, sizeof *line, &added);
    if (!line || !added)
        return line;
    line->where = where;
    return vector_push(&function->lines, line) ? line : NULL;
}

static bool position_at(const struct listing *listing, uint64_t address, struct position *position)
{
    *position = (struct position){0};
    return listing->annotation->profile->images.finder.skips_lines ||
           image_position(listing->file, address, position);
}

static bool add_instruction(struct listing *listing, struct annotated_instruction instruction)
{
    struct position position;
    if (!position_at(listing, instruction.address, &position))
        return false;
    instruction.line = line_for(listing->function, position.line);
    instruction.scope = position.scope;
    const struct annotated_instruction *last = &listing->last;
    instruction.run =
        last->run + (last->line != instruction.line || last->scope != instruction.scope);
    listing->last = instruction;
    return instruction.line && vector_push(&listing->function->instructions, instruction);
}

static bool name_target(const struct listing *listing, const struct instruction *decoded,
                        struct annotated_instruction *instruction)
{
    const struct function *function =
        decoded->has_target ? functions_find(&listing->file->functions, decoded->target) : NULL;
    const char *symbol = function ? function->name : decoded->foreign_target;
    instruction->has_target = decoded->has_target;
    instruction->target = decoded->target;
    instruction->target_offset = function ? decoded->target - function->address : 0;
    instruction->target_name = symbol ? demangle(listing->file->context, symbol) : NULL;
    return !symbol || instruction->target_name;
}

/* After an x86 instruction that Capstone does not know, the next byte starts no instruction, and to
 * go on from there would show some that do not exist. A sample or a new line does start one. */
static bool skip_unknown(struct listing *listing, struct instruction *decoded, uint64_t end)
{
    while (listing->probes < listing->probes_end && *listing->probes <= decoded->address)
        listing->probes++;
    end = listing->probes < listing->probes_end ? MIN_OF(end, *listing->probes) : end;
    struct position first, next;
    if (!position_at(listing, decoded->address, &first))
        return false;
    for (; decoded->address + decoded->bytes.size < end; decoded->bytes.size++) {
        if (!position_at(listing, decoded->address + decoded->bytes.size, &next))
            return false;
        if (next.line.file != first.line.file || next.line.number != first.line.number)
            break;
    }
    return true;
}

uint64_t annotation_code_size(const struct routine *routine)
{
    const struct function *own = routine->function;
    const struct image_code *code = image_code_at(routine->image->found.image, own->address);
    return code && code->bytes ? MIN_OF(own->end, code->address + code->size) - own->address : 0;
}

static bool disassemble(struct listing *listing)
{
    const struct function *own = listing->function->routine->function;
    uint64_t end = own->address + annotation_code_size(listing->function->routine);
    struct instruction decoded;
    for (uint64_t address = own->address; address < end; address += decoded.bytes.size) {
        disassembler_read(listing->disassembler, address, end, &decoded);
        if (!decoded.is_known && decoded.bytes.size == 1 && !skip_unknown(listing, &decoded, end))
            return false;
        struct annotated_instruction instruction = {.address = address, .bytes = decoded.bytes};
        instruction.text =
            arena_copy_text(&listing->annotation->arena, decoded.text, strlen(decoded.text));
        if (!instruction.text || !name_target(listing, &decoded, &instruction) ||
            !add_instruction(listing, instruction))
            return false;
    }
    return true;
}

static bool list_probes(struct listing *listing)
{
    for (const uint64_t *probe = listing->probes; probe < listing->probes_end; probe++)
        if ((probe == listing->probes || *probe != probe[-1]) &&
            !add_instruction(listing, (struct annotated_instruction){.address = *probe}))
            return false;
    return true;
}

static bool find_definition(const struct listing *listing)
{
    struct profio_annotation *annotation = listing->annotation;
    struct annotated_function *function = listing->function;
    struct position position;
    if (annotation->profile->images.finder.skips_lines)
        return true;
    if (!annotation->is_broad &&
        !image_warn_of_lines(listing->file, &annotation->profile->images.finder.context.warnings))
        return false;
    return image_position(listing->file, *listing->probes, &position) &&
           image_definition(listing->file, function->routine->function, &position,
                            &function->definition);
}

static int compare_addresses(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

bool annotation_list_code(struct profio_annotation *annotation, struct annotated_function *function)
{
    vector_sort(&function->probes, compare_addresses);
    struct image *file = function->routine->image->found.image;
    struct disassembler **disassembler =
        table_get(&annotation->disassemblers, &file, sizeof file, sizeof *disassembler, NULL);
    if (!disassembler || (!*disassembler && !(*disassembler = disassembler_open(file))))
        return false;
    struct listing listing = {.annotation = annotation,
                              .function = function,
                              .file = file,
                              .disassembler = *disassembler,
                              .probes = function->probes.items,
                              .probes_end = function->probes.items + function->probes.count};
    function->obstacle =
        disassembler_obstacle(listing.disassembler, function->routine->function->address);
    return find_definition(&listing) &&
           (function->obstacle ? list_probes(&listing) : disassemble(&listing));
}

static bool add_context(struct annotated_function *function, const struct source_text *text,
                        struct source_line where)
{
    uint32_t first = where.number > CONTEXT_LINES ? where.number - CONTEXT_LINES : 1;
    for (uint32_t number = first;
         number <= text->lines.count && number - first <= where.number - first + CONTEXT_LINES;
         number++)
        if (!line_for(function, (struct source_line){where.file, number}))
            return false;
    return true;
}

/* A file that is too short is another version, and none of its lines can be trusted. */
static void check_source(struct profio_annotation *annotation, const struct source_text *text,
                         struct source_line line)
{
    const struct source_file *file = line.file;
    if (line.number <= text->lines.count || !is_news(annotation, text))
        return;
    if (text->refusal == SOURCE_IS_OTHER_VERSION)
        warnings_add(&annotation->warnings, "missing-source", NOTICE, NULL,
                     "%s is not the %s that was compiled, which had another checksum", text->path,
                     file->path);
    else if (text->refusal == SOURCE_IS_NO_SOURCE)
        warnings_add(&annotation->warnings, "missing-source", NOTICE, NULL,
                     "%s does not look like a source file, so it is not shown%s", text->path,
                     is_script_name(text->path) ? "; for a script, give --source-dir DIR" : "");
    else if (text->path)
        warnings_add(
            &annotation->warnings, "missing-source", NOTICE, NULL,
            "%s has %zu lines, so it is not the %s that was compiled, with its line %" PRIu32,
            text->path, text->lines.count, file->path, line.number);
    else if (annotation->missing_sources++ == 0)
        annotation->first_missing_source = file->path;
}

static int compare_lines(const void *left, const void *right)
{
    const struct annotated_line *a = *(void *const *)left, *b = *(void *const *)right;
    int order = COMPARE(b->is_in_own_file, a->is_in_own_file);
    order = order ? order
                  : text_compare(a->where.file ? a->where.file->identity : NULL,
                                 b->where.file ? b->where.file->identity : NULL);
    return order ? order : COMPARE(a->where.number, b->where.number);
}

/* Without a checksum only its time can show an edit, and a checkout changes that too. */
static void check_source_time(struct profio_annotation *annotation, const struct source_text *text,
                              const struct source_file *file, const struct image *image)
{
    int64_t built_ns = image->input.written_ns;
    if (!file->checksum && built_ns > 0 && text->edited_ns > built_ns &&
        !table_find(&annotation->warned, &text, sizeof text) &&
        is_news(annotation, &text->edited_ns))
        warnings_add(&annotation->warnings, "newer-source", NOTICE, NULL,
                     "%s is newer than %s, so whether its lines are those that were compiled is "
                     "unknown",
                     text->path, image->path);
}

/* Lines of context are added at the end, and so get their text in the same pass. */
bool annotation_add_source(struct profio_annotation *annotation,
                           struct annotated_function *function)
{
    const struct source_file *own = function->definition.file;
    size_t with_code = function->lines.count;
    for (size_t i = 0; i < with_code; i++) {
        struct source_line where = ((const struct annotated_line *)function->lines.items[i])->where;
        if (!where.file)
            continue;
        const struct source_text *text = sources_get(&annotation->sources, where.file);
        if (!text)
            return false;
        check_source(annotation, text, where);
        check_source_time(annotation, text, where.file, function->routine->image->found.image);
    }
    for (size_t i = 0; i < function->lines.count; i++) {
        struct annotated_line *line = function->lines.items[i];
        const struct source_file *file = line->where.file;
        if (!file)
            continue;
        line->is_in_own_file = own && own->identity == file->identity;
        const struct source_text *text = sources_get(&annotation->sources, file);
        if (!text)
            return false;
        if (line->where.number > text->lines.count ||
            table_find(&annotation->warned, &text, sizeof text))
            continue;
        function->source_path = line->is_in_own_file ? text->path : function->source_path;
        struct text_piece piece = text->lines.items[line->where.number - 1];
        line->text = arena_copy_text(&annotation->arena, piece.text, piece.length);
        if (!line->text ||
            (function->obstacle && i < with_code && !add_context(function, text, line->where)))
            return false;
    }
    vector_sort(&function->lines, compare_lines);
    return true;
}
