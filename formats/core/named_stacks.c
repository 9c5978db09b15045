#include "formats/core/named_stacks.h"

#include "base/text.h"

enum {
    LOWEST_CODE = 0x400,        /* a program's headers and tables come first */
    MAX_FUNCTION_NAME = 1 << 20 /* a demangled C++ name can be far longer than any path */
};

static enum profio_status add_text(struct source *source, struct text_piece piece, size_t limit,
                                   size_t offset, const char **text, struct profio_error *error)
{
    *text = NULL;
    if (piece.length > limit)
        return fail_at(error, PROFIO_ERROR_LIMIT, source->name, offset,
                       "the name '%.32s...' is longer than the limit of %zu bytes", piece.text,
                       limit);
    if (piece.length == 0 || piece.text[0] == '\0')
        return PROFIO_OK;
    return fail_memory_unless(*text = named_add_text(source->named.tables, piece), error);
}

enum profio_status given_text(struct source *source, struct text_piece piece, size_t offset,
                              const char **text, struct profio_error *error)
{
    return add_text(source, piece, MAX_NAME, offset, text, error);
}

static bool is_kernel_name(const char *path)
{
    const char *name = text_base_name(path);
    return text_starts_with(name, "[kernel.kallsyms]") || text_starts_with(name, "vmlinux") ||
           (strcmp(name, "kernel") == 0 && (name == path || strstr(path, "/boot/")));
}

/* perf puts a module's name in brackets, as it does with memory that has no file. */
static bool is_module_name(const char *path)
{
    static const char *const of_users[] = {"[vdso",    "[vsyscall", "[vvar", "[heap",
                                           "[stack",   "[anon",     "[JIT",  "[uprobes",
                                           "[vectors", "[sigpage"};
    const char *ending = strstr(text_base_name(path), ".ko");
    if (path[0] != '[')
        return ending && (!ending[3] || ending[3] == '.');
    for (size_t i = 0; i < COUNT_OF(of_users); i++)
        if (text_starts_with(path, of_users[i]))
            return false;
    return true;
}

enum profio_status given_image(struct source *source, struct text_piece path,
                               struct text_piece build_id, size_t offset,
                               const struct named_image **image, struct profio_error *error)
{
    struct named_image draft = {0};
    *image = NULL;
    enum profio_status status = given_text(source, path, offset, &draft.path, error);
    if (status == PROFIO_OK)
        status = given_text(source, build_id, offset, &draft.build_id, error);
    if (status != PROFIO_OK || !draft.path || strcmp(draft.path, "[unknown]") == 0)
        return status;
    draft.is_kernel = is_kernel_name(draft.path);
    draft.is_module = !draft.is_kernel && is_module_name(draft.path);
    return fail_memory_unless(*image = named_add_image(source->named.tables, &draft), error);
}

#define UNRESOLVED_IN "[unresolved in "

/* Tools print these in place of a name. */
static bool is_no_name(struct text_piece name)
{
    return name.length == 0 || name.text[0] == '\0' || piece_is(name, "[unknown]") ||
           piece_is(name, "<unknown>") || piece_is(name, "[unresolved]") || piece_is(name, "??") ||
           piece_starts_with(name, UNRESOLVED_IN) ||
           (piece_starts_with(name, "0x") && text_to_hex(name.text, name.length, &(uint64_t){0}));
}

static enum profio_status add_frame(struct source *source, const struct given_frame *given,
                                    struct named_function draft, size_t offset,
                                    struct named_frame *frame, struct profio_error *error)
{
    struct named_tables *tables = source->named.tables;
    const char *path;
    enum profio_status status = given_text(source, given->file, offset, &path, error);
    if (status == PROFIO_OK)
        status = add_text(source, given->name, MAX_FUNCTION_NAME, offset, &draft.name, error);
    if (status == PROFIO_OK)
        status = add_text(source, given->symbol, MAX_FUNCTION_NAME, offset, &draft.symbol, error);
    if (status != PROFIO_OK)
        return status;
    const struct source_file *file =
        path ? named_add_file(tables, &(struct source_file){path, path, NULL}, 0) : NULL;
    *frame = (struct named_frame){NULL, {file, file ? given->line : 0}};
    if (path && !file)
        return fail_memory(error);
    if (is_no_name(given->name))
        return PROFIO_OK;
    draft.symbol = draft.symbol ? draft.symbol : draft.name;
    draft.name = draft.name == draft.symbol ? NULL : draft.name;
    if (file && given->is_defined_in_file)
        draft.definition = (struct source_line){file, given->first_line};
    return fail_memory_unless(frame->function = named_add_function(tables, &draft), error);
}

static enum profio_status add_location(struct source *source, const struct named_location *draft,
                                       uint64_t *id, struct profio_error *error)
{
    const struct named_location *location = named_add_location(source->named.tables, draft);
    *id = location ? table_index(location) : 0;
    return fail_memory_unless(location, error);
}

/* The image and the address in "libz.so.1+0x1a2b0", as profio's own exports show a function that
 * has no name. Where a format has no images, "main+0x1c" must still be taken as a name. */
static bool split_unnamed(struct text_piece name, const struct named_image *image,
                          struct text_piece *file, uint64_t *address)
{
    *file = name;
    if (!piece_take_offset(file, address) || file->length == 0)
        return false;
    return image ? piece_is(*file, text_base_name(image->path))
                 : *address >= LOWEST_CODE || piece_find(*file, ".ko") < file->length ||
                       piece_find(*file, ".so") < file->length;
}

static enum profio_status add_unnamed(struct source *source, struct text_piece name, size_t offset,
                                      struct named_location *draft, struct named_frame *frame,
                                      struct profio_error *error)
{
    struct named_function function = {.has_address = true};
    struct text_piece file;
    if (!split_unnamed(name, draft->image, &file, &function.address))
        return PROFIO_OK;
    enum profio_status status = draft->image ? PROFIO_OK
                                             : given_image(source, file, (struct text_piece){0},
                                                           offset, &draft->image, error);
    if (status != PROFIO_OK || !(function.image = draft->image))
        return status;
    return fail_memory_unless(frame->function = named_add_function(source->named.tables, &function),
                              error);
}

/* They name the image of what is unresolved in that way. */
static enum profio_status find_image_in_name(struct source *source, struct text_piece name,
                                             size_t offset, const struct named_image **image,
                                             struct profio_error *error)
{
    size_t start = strlen(UNRESOLVED_IN);
    if (*image || !piece_starts_with(name, UNRESOLVED_IN) || name.text[name.length - 1] != ']')
        return PROFIO_OK;
    return given_image(source, (struct text_piece){name.text + start, name.length - start - 1},
                       (struct text_piece){0}, offset, image, error);
}

enum profio_status given_location(struct source *source, const struct given_location *given,
                                  size_t offset, uint64_t *id, struct profio_error *error)
{
    if (given->frame_count > MAX_INLINED)
        return fail_at(error, PROFIO_ERROR_LIMIT, source->name, offset,
                       "%zu calls are inlined at one address; the limit is %d", given->frame_count,
                       MAX_INLINED);
    struct named_frame frames[MAX_INLINED];
    frames[0] = (struct named_frame){0};
    size_t count = MAX_OF(given->frame_count, 1u);
    struct text_piece name =
        given->frame_count ? given->frames[count - 1].name : (struct text_piece){0};
    if (piece_is(name, MISSING_CALLERS_NAME))
        return add_location(
            source,
            &(struct named_location){
                .kind = MISSING_CALLERS, .naming = NO_IMAGE, .frames = frames, .frame_count = 1},
            id, error);
    /* Tools differ in whether a caller is the return address, so one byte back is in the call for
     * all of them. */
    uint64_t address = given->kind == NO_ADDRESS ? 0 : given->address;
    struct named_location draft = {.image = given->image,
                                   .address = address,
                                   .instruction = address - (address && given->kind != INTERRUPTED),
                                   .kind = given->kind,
                                   .frames = frames,
                                   .frame_count = count};
    enum profio_status status = find_image_in_name(source, name, offset, &draft.image, error);
    if (status == PROFIO_OK && count == 1)
        status = add_unnamed(source, name, offset, &draft, frames, error);
    bool is_unnamed = frames[0].function != NULL;
    for (size_t i = 0; status == PROFIO_OK && !is_unnamed && i < given->frame_count; i++)
        status = add_frame(source, &given->frames[i],
                           (struct named_function){.image = draft.image, .inlined = i + 1 < count},
                           offset, &frames[i], error);
    if (status != PROFIO_OK)
        return status;
    draft.naming = frames[count - 1].function && !is_unnamed ? NAMED
                   : draft.image                             ? NO_SYMBOL
                                                             : NO_IMAGE;
    return add_location(source, &draft, id, error);
}

enum profio_status given_raw_address(struct source *source, uint64_t address,
                                     enum address_kind kind, uint64_t *id,
                                     struct profio_error *error)
{
    return add_location(source,
                        &(struct named_location){.address = address,
                                                 .kind = kind,
                                                 .naming = NO_IMAGE,
                                                 .is_raw = true,
                                                 .frames = &(struct named_frame){0},
                                                 .frame_count = 1},
                        id, error);
}

bool given_location_is_kernels(const struct source *source, uint64_t id)
{
    const struct named_location *location = table_at(&source->named.tables->locations, (size_t)id);
    return location->image && (location->image->is_kernel || location->image->is_module);
}

enum profio_status given_emit(struct source *source, const struct given_samples *samples,
                              struct profio_error *error)
{
    if (samples->count == 0)
        return PROFIO_OK;
    const struct named_task *task = source->named.task =
        samples->task ? samples->task : &unknown_task;
    double weight = (double)samples->weight;
    /* Without a number of samples, the most noise that a sum can have is that of a single one. */
    source->repeats = (struct repeats){
        samples->count, samples->weight,
        weight * weight / (samples->event->lacks_sample_counts ? 1 : (double)samples->count)};
    struct profio_record *record = source_draft(source, PROFIO_RECORD_SAMPLE);
    record->event = samples->event;
    record->pid = task->thread.pid;
    record->tid = task->thread.tid;
    record->cpu = samples->cpu;
    record->time_ns = samples->time_ns;
    record->as.sample = blank_sample;
    record->as.sample.pcs = samples->locations;
    record->as.sample.depth = samples->depth;
    record->as.sample.kernel = samples->kernel;
    record->as.sample.weight = samples->weight / samples->count;
    record->as.sample.callers = samples->has_callers ? PROFIO_CALLERS_UNWOUND : PROFIO_CALLERS_NONE;
    return fail_memory_unless(source_emit(source), error);
}
