#include "saved/code.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "saved/common.h"

/* In a text it stands for the target's address, so that many branches have the same text. */
#define TARGET_MARK '\1'

enum {
    LONGEST_TEXT = 256,
    ADDRESS_TEXT_SIZE = sizeof "0x0123456789abcdef"
};

/* What the next instruction is coded against. */
struct code_state {
    const struct named_function *function;
    uint64_t address;
    uint32_t line;
};

static const char *mark_target(const struct profio_instruction *instruction,
                               char marked[LONGEST_TEXT])
{
    char address[ADDRESS_TEXT_SIZE];
    size_t length = (size_t)snprintf(address, sizeof address, "0x%" PRIx64, instruction->target);
    const char *text = instruction->text,
               *found = text && instruction->has_target ? strstr(text, address) : NULL;
    if (!found || isxdigit((unsigned char)found[length]))
        return text;
    snprintf(marked, LONGEST_TEXT, "%.*s%c%s", (int)(found - text), text, TARGET_MARK,
             found + length);
    return marked;
}

static void code_instruction_text(struct codec *codec, struct profio_instruction *instruction)
{
    char marked[LONGEST_TEXT];
    const char *text = code_text_in(codec, COLUMN_B, mark_target(instruction, marked));
    bool is_fit = text && strlen(text) < LONGEST_TEXT;
    codec_require(codec, is_fit || !codec->reads, "an instruction has no fit text");
    if (!codec->reads || !is_fit)
        return;
    const char *mark = strchr(text, TARGET_MARK);
    instruction->text = mark ? arena_format(&codec->tables->arena, "%.*s0x%" PRIx64 "%s",
                                            (int)(mark - text), text, instruction->target, mark + 1)
                             : text;
    codec_require_memory(codec, instruction->text != NULL);
}

static void code_target(struct codec *codec, struct profio_instruction *instruction,
                        const struct named_function *function)
{
    if (instruction->has_target)
        instruction->target = code_near(codec, COLUMN_C, instruction->target, instruction->address);
    instruction->target_function = code_text(codec, instruction->target_function);
    uint64_t own_offset = instruction->target - function->address;
    if (instruction->target_function)
        instruction->target_offset = code_flag(codec, instruction->target_offset == own_offset)
                                         ? own_offset
                                         : code_number(codec, instruction->target_offset);
}

/* Most instructions are no branch, and are in the scope and on the line of the one before. One
 * number then says all but the text. */
static void code_instruction(struct codec *codec, struct code_state *state,
                             struct named_instruction *named,
                             const struct named_instruction *previous)
{
    enum {
        HAS_TARGET = 1,
        HAS_CALLEE = 2,
        HAS_NEW_SCOPE = 4,
        HAS_NEW_LINE = 8,
        SIZE_SHIFT = 4
    };
    struct profio_instruction *instruction = &named->instruction;
    bool has_new_line =
        named->line.file != previous->line.file || named->line.number != previous->line.number;
    uint64_t head = code_number_in(
        codec, COLUMN_A,
        (uint64_t)instruction->size << SIZE_SHIFT | (instruction->has_target ? HAS_TARGET : 0) |
            (instruction->target_function ? HAS_CALLEE : 0) |
            (named->is_new_scope ? HAS_NEW_SCOPE : 0) | (has_new_line ? HAS_NEW_LINE : 0));
    instruction->address = state->address;
    instruction->size = (uint32_t)(head >> SIZE_SHIFT);
    state->address += instruction->size;
    codec_require(codec, state->address > instruction->address,
                  "an instruction has an impossible size");
    instruction->has_target = head & HAS_TARGET;
    if (head & (HAS_TARGET | HAS_CALLEE))
        code_target(codec, instruction, state->function);
    code_instruction_text(codec, instruction);
    named->is_new_scope = head & HAS_NEW_SCOPE;
    instruction->inlined_function = named->is_new_scope
                                        ? code_text(codec, instruction->inlined_function)
                                        : previous->instruction.inlined_function;
    named->line = head & HAS_NEW_LINE ? code_line(codec, COLUMN_D, named->line, &state->line)
                                      : previous->line;
}

/* The instructions follow each other from the function's start. */
static void code_listing(struct codec *codec, const struct named_function *function,
                         struct named_code *code)
{
    struct code_state state = {function, function->address, function->definition.number};
    code->definition = code_line(codec, COLUMN_D, code->definition, &state.line);
    code->no_disassembly = code_text(codec, code->no_disassembly);
    code->count = code_length_in(codec, COLUMN_A, code->count);
    struct named_instruction *room =
        codec->reads ? codec_list_room(codec, &code->count, sizeof *room) : NULL;
    code->instructions = codec->reads ? room : code->instructions;
    struct named_instruction previous = {0};
    for (size_t i = 0; i < code->count && codec_is_sound(codec); i++) {
        struct named_instruction named = code->instructions[i];
        code_instruction(codec, &state, &named, &previous);
        previous = named;
        if (room)
            room[i] = named;
    }
}

void write_code(struct codec *codec, const struct named_tables *tables)
{
    for (size_t i = 0; i < table_count(&tables->functions); i++) {
        const struct named_function *function = table_at(&tables->functions, i);
        if (!function->code)
            continue;
        struct named_code code = *function->code;
        code_entry(codec, COLUMN_MAIN, ENTRY_FUNCTION, function);
        code_listing(codec, function, &code);
    }
    code_entry(codec, COLUMN_MAIN, ENTRY_FUNCTION, NULL);
}

static void read_code(struct codec *codec)
{
    const struct named_function *listed;
    while (codec_is_sound(codec) &&
           (listed = code_entry(codec, COLUMN_MAIN, ENTRY_FUNCTION, NULL))) {
        struct named_function *function = table_at(&codec->tables->functions, table_index(listed));
        struct named_code *code = arena_alloc(&codec->tables->arena, sizeof *code);
        if (codec_require_memory(codec, code != NULL))
            code_listing(codec, function, code);
        if (codec_is_sound(codec) && (!function->code || function->code->count == 0))
            function->code = code;
    }
}

static void code_source(struct codec *codec, struct named_source *source)
{
    source->path = code_text(codec, source->path);
    source->refusal = CODE_CHOICE(codec, source->refusal, SOURCE_NOT_REFUSED, SOURCE_IS_NO_SOURCE,
                                  SOURCE_IS_SCRIPT, SOURCE_IS_OTHER_VERSION);
    source->edited_ns = code_signed(codec, source->edited_ns);
    source->line_count = code_length_in(codec, COLUMN_TEXTS, source->line_count);
    codec_require(codec, source->path || (!source->refusal && source->line_count == 0),
                  "a source file has no path");
}

void write_sources(struct codec *codec, const struct named_tables *tables)
{
    for (size_t i = 0; i < table_count(&tables->sources); i++) {
        struct named_source source = *(const struct named_source *)table_at(&tables->sources, i);
        code_entry(codec, COLUMN_MAIN, ENTRY_FILE, source.file);
        code_source(codec, &source);
        for (size_t line = 0; line < source.line_count; line++)
            code_piece(codec, source.lines[line]);
    }
    code_entry(codec, COLUMN_MAIN, ENTRY_FILE, NULL);
}

/* Each of several profiles may have other lines of one file. */
static void read_source(struct codec *codec, const struct source_file *file)
{
    struct named_tables *tables = codec->tables;
    struct named_source read = {.file = file};
    code_source(codec, &read);
    struct named_source *source =
        table_get(&tables->sources, &file->identity, sizeof file->identity, sizeof *source, NULL);
    if (!codec_require_memory(codec, source != NULL))
        return;
    if (source->line_count == 0) {
        *source = read;
        source->lines = codec_list_room(codec, &source->line_count, sizeof *source->lines);
    }
    for (size_t i = 0; i < read.line_count && codec_is_sound(codec); i++) {
        struct text_piece line = code_piece(codec, (struct text_piece){0});
        if (i >= source->line_count || source->lines[i].length > 0)
            continue;
        line.text = line.length > 0 ? arena_copy_text(&tables->arena, line.text, line.length) : "";
        if (codec_require_memory(codec, line.text != NULL))
            source->lines[i] = line;
    }
    if (!codec_is_sound(codec))
        *source = (struct named_source){0};
}

static void read_sources(struct codec *codec)
{
    const struct source_file *file;
    while (codec_is_sound(codec) && (file = code_entry(codec, COLUMN_MAIN, ENTRY_FILE, NULL)))
        read_source(codec, file);
}

static enum profio_status unpack_all(struct named_tables *tables, struct packed_part **parts,
                                     void (*read)(struct codec *), struct profio_error *error)
{
    enum profio_status status = PROFIO_OK;
    for (; status == PROFIO_OK && *parts; *parts = (*parts)->next) {
        struct codec codec;
        status = codec_start_reading(&codec, *parts, tables, error);
        if (status == PROFIO_OK) {
            read(&codec);
            status = codec_check(&codec, error);
        }
        codec_free(&codec);
    }
    return status;
}

enum profio_status unpack_code(struct named_tables *tables, struct profio_error *error)
{
    return unpack_all(tables, &tables->packed_code, read_code, error);
}

enum profio_status unpack_sources(struct named_tables *tables, struct profio_error *error)
{
    return unpack_all(tables, &tables->packed_sources, read_sources, error);
}
