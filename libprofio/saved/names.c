#include "saved/names.h"

#include "saved/common.h"

/* What the next entry is coded against. */
struct name_coder {
    struct codec *codec;
    struct named_tables *tables;
    uint64_t address;
    uint32_t line;
    VECTOR(struct named_frame) frames;
};

/* Each of these writes an entry, or is given NULL and returns the one that it has read and added.
 */

static const void *code_image(struct name_coder *coder, const void *entry)
{
    struct codec *codec = coder->codec;
    struct named_image image = entry ? *(const struct named_image *)entry : (struct named_image){0};
    image.path = code_needed_text(codec, image.path);
    image.build_id = code_text(codec, image.build_id);
    image.is_kernel = code_flag(codec, image.is_kernel);
    image.is_module = code_flag(codec, image.is_module);
    if (code_flag(codec, image.facts != NULL)) {
        struct image_facts *facts = arena_alloc(&coder->tables->arena, sizeof *facts);
        if (!codec_require_memory(codec, facts != NULL))
            return NULL;
        if (image.facts)
            *facts = *image.facts;
        code_image_facts(codec, facts);
        image.facts = facts;
    }
    return entry ? entry : named_add_image(coder->tables, &image);
}

static const void *code_source_file(struct name_coder *coder, const void *entry)
{
    struct codec *codec = coder->codec;
    struct named_file file = entry ? *(const struct named_file *)entry : (struct named_file){0};
    file.file.path = code_needed_text(codec, file.file.path);
    file.file.identity = code_needed_text(codec, file.file.identity);
    file.version = code_number(codec, file.version);
    file.file.checksum = code_flag(codec, file.file.checksum != NULL) ? file.checksum : NULL;
    for (size_t i = 0; file.file.checksum && i < MD5_SIZE; i++)
        file.checksum[i] = (uint8_t)code_number_in(codec, COLUMN_D, file.checksum[i]);
    return entry ? entry : named_add_file(coder->tables, &file.file, file.version);
}

static const void *code_function(struct name_coder *coder, const void *entry)
{
    struct codec *codec = coder->codec;
    struct named_function function =
        entry ? *(const struct named_function *)entry : (struct named_function){0};
    function.image = code_entry(codec, COLUMN_MAIN, ENTRY_IMAGE, function.image);
    function.symbol = code_text(codec, function.symbol);
    function.name = code_text(codec, function.name);
    function.definition = code_line(codec, COLUMN_B, function.definition, &coder->line);
    function.inlined = code_flag(codec, function.inlined);
    if ((function.has_address = code_flag(codec, function.has_address))) {
        function.address = code_near(codec, COLUMN_A, function.address, coder->address);
        function.size = code_number_in(codec, COLUMN_A, function.size);
        function.code_size = code_flag(codec, function.code_size == function.size)
                                 ? function.size
                                 : code_up_to(codec, function.code_size, function.size);
        coder->address = function.address + function.size;
        function.other_names = code_text_list(codec, function.other_names);
        function.aliases = code_text_list(codec, function.aliases);
        codec_require(codec,
                      function.image && !function.inlined && coder->address >= function.address,
                      "a function has an impossible address");
    }
    codec_require(codec, function.symbol || (function.has_address && !function.name),
                  "a function has neither a symbol nor an address");
    return entry ? entry : named_add_function(coder->tables, &function);
}

static void code_frames(struct name_coder *coder, struct named_location *location)
{
    struct codec *codec = coder->codec;
    size_t count = code_length_in(codec, COLUMN_C, location->frame_count);
    coder->frames.count = 0;
    for (size_t i = 0; i < count && codec_is_sound(codec); i++) {
        struct named_frame frame = location->frames ? location->frames[i] : (struct named_frame){0};
        frame.function = code_entry(codec, COLUMN_C, ENTRY_FUNCTION, frame.function);
        frame.line = code_line(codec, COLUMN_B, frame.line, &coder->line);
        codec_require(codec,
                      !frame.function || (frame.function->inlined == (i + 1 < count) &&
                                          frame.function->image == location->image),
                      "a location has another one's function");
        codec_require_memory(codec, vector_push(&coder->frames, frame));
    }
    location->frames = coder->frames.items;
    location->frame_count = coder->frames.count;
}

static bool is_consistent(const struct named_location *location)
{
    if (location->frame_count == 0)
        return false;
    const struct named_function *function = location->frames[location->frame_count - 1].function;
    bool has_name = function && function->symbol;
    const struct named_location *site = location->call_site, *plain = location->without_site;
    return has_name == (location->naming == NAMED) &&
           (has_name || !function || location->naming == NO_SYMBOL) &&
           (has_name || !location->image == (location->naming == NO_IMAGE)) &&
           (location->kind != MISSING_CALLERS || location->naming == NO_IMAGE) &&
           (!site ||
            (plain && !site->call_site && !plain->call_site && plain->kind != MISSING_CALLERS &&
             location->kind == plain->kind && location->image == plain->image));
}

static const void *code_location(struct name_coder *coder, const void *entry)
{
    struct codec *codec = coder->codec;
    struct named_location location =
        entry ? *(const struct named_location *)entry : (struct named_location){0};
    location.image = code_entry(codec, COLUMN_MAIN, ENTRY_IMAGE, location.image);
    location.address = coder->address =
        code_near(codec, COLUMN_A, location.address, coder->address);
    location.instruction = code_near(codec, COLUMN_MAIN, location.instruction, location.address);
    location.kind = CODE_CHOICE(codec, location.kind, INTERRUPTED, RETURN_ADDRESS, FUNCTION_START,
                                INSIDE_CALL, UNKNOWN_SITE, NO_ADDRESS, MISSING_CALLERS);
    location.naming = CODE_CHOICE(codec, location.naming, NAMED, NO_IMAGE, NO_USABLE_FILE,
                                  NO_SYMBOL, SEVERAL_SYMBOLS);
    location.follows_no_call = code_flag(codec, location.follows_no_call);
    if ((location.call_site = code_entry(codec, COLUMN_MAIN, ENTRY_LOCATION, location.call_site)))
        location.without_site =
            code_entry(codec, COLUMN_MAIN, ENTRY_LOCATION, location.without_site);
    code_frames(coder, &location);
    if (!codec_require(codec, is_consistent(&location), "a location contradicts itself"))
        return NULL;
    return entry ? entry : named_add_location(coder->tables, &location);
}

static const void *code_task(struct name_coder *coder, const void *entry)
{
    struct codec *codec = coder->codec;
    struct named_task task = entry ? *(const struct named_task *)entry : (struct named_task){0};
    task.thread.pid = code_signed(codec, task.thread.pid);
    task.thread.tid = (int64_t)code_near(codec, COLUMN_MAIN, (uint64_t)task.thread.tid,
                                         (uint64_t)task.thread.pid);
    task.thread.comm = code_text(codec, task.thread.comm);
    task.thread.name = code_text(codec, task.thread.name);
    task.tags = code_text(codec, task.tags);
    return entry ? entry : named_add_task(coder->tables, &task);
}

/* `list` is NULL when writing. */
static void code_table(struct name_coder *coder, const struct table *table, struct entry_list *list,
                       const void *(*code)(struct name_coder *, const void *))
{
    struct codec *codec = coder->codec;
    size_t count = code_length(codec, table_count(table));
    coder->address = coder->line = 0;
    if (list)
        list->items = codec_list_room(codec, &count, sizeof *list->items);
    for (size_t i = 0; i < count && codec_is_sound(codec); i++) {
        const void *entry = code(coder, list ? NULL : table_at(table, i));
        if (codec_require_memory(codec, entry || codec->fault) && list)
            list->items[list->count++] = entry;
    }
}

void code_names(struct codec *codec, struct named_tables *tables, struct entry_list *entries)
{
    struct name_coder coder = {.codec = codec, .tables = tables};
    const struct {
        const struct table *table;
        const void *(*code)(struct name_coder *, const void *);
    } kinds[ENTRY_KINDS] = {[ENTRY_IMAGE] = {&tables->images, code_image},
                            [ENTRY_FILE] = {&tables->files, code_source_file},
                            [ENTRY_FUNCTION] = {&tables->functions, code_function},
                            [ENTRY_LOCATION] = {&tables->locations, code_location},
                            [ENTRY_TASK] = {&tables->tasks, code_task}};
    for (size_t kind = 0; kind < ENTRY_KINDS; kind++)
        code_table(&coder, kinds[kind].table, entries ? &entries[kind] : NULL, kinds[kind].code);
    code_warnings(codec, &tables->warnings, STAGE_NAMING, STAGE_LINES);
    tables->has_sysroot |= code_flag(codec, tables->has_sysroot);
    free(coder.frames.items);
}
