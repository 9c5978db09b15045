#include "fold/named_source.h"

#include "base/error.h"
#include "base/sort.h"
#include "fold/image_reader.h"
#include "saved/code.h"
#include "symbols/image/demangle.h"
#include "symbols/names/positions.h"

/* A named location of a function that has no instructions. */
struct place {
    uint64_t function, instruction;
    const struct named_location *location;
};

struct named_source_state {
    struct image_source source;
    struct image_reader *reader;
    struct named_tables *tables;
    uint32_t first_image;                    /* the ids below it are the reader's */
    const struct named_image **images;       /* by id */
    const struct named_function **functions; /* by id; NULL for one that a file has */
    bool *warns_of_lines;                    /* by image */
    VECTOR(struct place) places;
    bool are_places_sorted;
    struct profio_error error; /* of a part that was unpacked; `check` reports it */
    struct arena arena;
};

static struct named_source_state *state_of(struct image_source *source)
{
    return (struct named_source_state *)source;
}

static struct image_source *files_of(struct image_source *source)
{
    return &state_of(source)->reader->source;
}

/* NULL for an image of the reader. */
static const struct named_image *image_of(struct image_source *source, uint32_t image)
{
    return state_of(source)->images[image];
}

static bool report_image(struct image_source *source, uint32_t id, struct image_report *report)
{
    const struct named_image *image = image_of(source, id);
    if (!image)
        return files_of(source)->report(files_of(source), id, report);
    *report = image->facts ? image->facts->report : (struct image_report){.status = "named"};
    return true;
}

static bool advise(struct image_source *source, uint32_t id, bool asks_for_lines,
                   struct image_advice *advice)
{
    const struct named_image *image = image_of(source, id);
    if (!image)
        return files_of(source)->advise(files_of(source), id, asks_for_lines, advice);
    *advice = image->facts ? image->facts->advice : (struct image_advice){0};
    advice->lacks_lines &= asks_for_lines;
    return true;
}

/* A profile that was saved as a small baseline lacks the long lists. */
static bool hash_sampled(struct named_source_state *state, const struct named_image *image,
                         struct symbol_hashes *hashes)
{
    const struct table *functions = &state->tables->functions;
    uint32_t *all = arena_take(&state->arena, table_count(functions) * sizeof *all);
    for (size_t i = 0; all && i < table_count(functions); i++) {
        const struct named_function *function = table_at(functions, i);
        if (function->image == image && function->symbol && !function->inlined)
            all[hashes->all_count++] = symbol_hash(function->symbol);
    }
    hashes->all = all;
    hashes->all_count = symbol_hashes_sort(all, hashes->all_count);
    return all != NULL;
}

static bool hash_symbols(struct image_source *source, uint32_t id,
                         const struct symbol_hashes **hashes)
{
    const struct named_image *image = image_of(source, id);
    if (!image)
        return files_of(source)->hash_symbols(files_of(source), id, hashes);
    *hashes = &image->facts->symbols;
    if (!image->facts->file.is_stripped || (*hashes)->all_count > 0)
        return true;
    bool added;
    struct symbol_hashes *own =
        table_get(&state_of(source)->reader->hashes, &image, sizeof image, sizeof *own, &added);
    if (own && added)
        *own = **hashes;
    *hashes = own;
    return own && (!added || hash_sampled(state_of(source), image, own));
}

static bool list_aliases(struct image_source *source, const struct profio_function *function,
                         struct arena *arena, struct text_list *aliases)
{
    if (!state_of(source)->functions[function->id])
        return files_of(source)->list_aliases(files_of(source), function, arena, aliases);
    *aliases = state_of(source)->functions[function->id]->aliases;
    return true;
}

static bool add_instruction(struct named_source_state *state, struct code_listing *listing,
                            struct named_instruction named)
{
    struct finder *finder = &state->reader->images.finder;
    struct profio_instruction *instruction = &named.instruction;
    if (finder->skips_lines)
        named = (struct named_instruction){.instruction = *instruction};
    instruction->inlined_function = finder->skips_lines ? NULL : instruction->inlined_function;
    const char **names[] = {&instruction->inlined_function, &instruction->target_function};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (*names[i] && !(*names[i] = demangle(&finder->context, *names[i])))
            return false;
    return listing->add(listing->data, *instruction, named.line, named.is_new_scope);
}

static int compare_places(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    if (a->function != b->function)
        return COMPARE(a->function, b->function);
    if (a->instruction != b->instruction)
        return COMPARE(a->instruction, b->instruction);
    return COMPARE(a->location->kind, b->location->kind);
}

static bool is_in_same_scope(const struct named_location *a, const struct named_location *b)
{
    bool is_same = a && b && a->frame_count == b->frame_count;
    for (size_t i = 1; is_same && i < a->frame_count; i++)
        is_same = a->frames[i - 1].function == b->frames[i - 1].function &&
                  a->frames[i].line.number == b->frames[i].line.number;
    return is_same;
}

/* Lists only the sampled addresses, with what their locations know. */
static bool list_sampled(struct named_source_state *state, struct code_listing *listing)
{
    if (!state->are_places_sorted)
        vector_sort_by(&state->places, struct place, function, compare_places);
    state->are_places_sorted = true;
    uint32_t id = listing->function->id;
    const struct named_location *previous = NULL;
    size_t next = id ? SORTED_UP_TO(&state->places, function, id - 1) : 0,
           end = SORTED_UP_TO(&state->places, function, id);
    for (size_t i = 0; i < listing->sampled_count; i++) {
        uint64_t address = listing->sampled[i];
        if (i > 0 && address == listing->sampled[i - 1])
            continue;
        while (next < end && state->places.items[next].instruction < address)
            next++;
        const struct named_location *location =
            next < end && state->places.items[next].instruction == address
                ? state->places.items[next].location
                : NULL;
        const struct named_function *inlined =
            location && location->frame_count > 1 ? location->frames[0].function : NULL;
        struct named_instruction named = {{.address = address,
                                           .inlined_function = !inlined        ? NULL
                                                               : inlined->name ? inlined->name
                                                                               : inlined->symbol},
                                          location ? location->frames[0].line
                                                   : (struct source_line){0},
                                          !is_in_same_scope(location, previous)};
        if (!add_instruction(state, listing, named))
            return false;
        previous = location;
    }
    return true;
}

/* False when memory runs out. Damage is reported by `check`. */
static bool unpack(struct named_source_state *state,
                   enum profio_status (*step)(struct named_tables *, struct profio_error *))
{
    return state->error.status != PROFIO_OK ||
           step(state->tables, &state->error) != PROFIO_ERROR_MEMORY;
}

static bool list_code(struct image_source *source, struct code_listing *listing)
{
    struct named_source_state *state = state_of(source);
    uint32_t image = function_entry(listing->function)->image;
    const struct named_function *function = state->functions[listing->function->id];
    if (!function)
        return files_of(source)->list_code(files_of(source), listing);
    bool skips_lines = state->reader->images.finder.skips_lines;
    state->warns_of_lines[image] |= listing->warns_of_lines && !skips_lines;
    if (!unpack(state, unpack_code))
        return false;
    const struct named_code *code = function->code;
    if (!skips_lines)
        listing->definition = code ? code->definition : function->definition;
    listing->no_disassembly =
        code && code->no_disassembly ? code->no_disassembly
        : code && code->count > 0 &&
                code->instructions[0].instruction.address <= listing->sampled[0]
            ? NULL
        : function->has_address ? "the profile was saved without instructions"
                                : "the file holds no instructions";
    if (listing->no_disassembly)
        return list_sampled(state, listing);
    for (size_t i = 0; i < code->count; i++)
        if (!add_instruction(state, listing, code->instructions[i]))
            return false;
    return true;
}

static bool read_source(struct image_source *source, const struct source_file *file,
                        struct source_places places, struct arena *arena, struct source_text *text)
{
    struct named_source_state *state = state_of(source);
    if (!unpack(state, unpack_sources))
        return false;
    const struct named_source *saved =
        table_find(&state->tables->sources, &file->identity, sizeof file->identity);
    if (!saved || saved->line_count == 0) {
        if (!files_of(source)->read_source(files_of(source), file, places, arena, text))
            return false;
        if (!saved || text->path)
            return true;
    }
    *text = (struct source_text){saved->path, saved->refusal, saved->edited_ns, {0}};
    for (size_t i = 0; i < saved->line_count; i++)
        if (!vector_push(&text->lines, saved->lines[i]))
            return false;
    return true;
}

/* Names that came with the stacks are final. */
static bool fetch(struct image_source *source, uint32_t id, struct profio_fetcher *fetcher,
                  size_t *count)
{
    return image_of(source, id) || files_of(source)->fetch(files_of(source), id, fetcher, count);
}

static bool copy_warnings(struct image_source *source, const bool *is_wanted, size_t count,
                          struct warnings *warnings)
{
    const struct named_source_state *state = state_of(source);
    bool ok =
        files_of(source)->copy_warnings(files_of(source), is_wanted, state->first_image, warnings);
    for (uint32_t id = state->first_image; ok && id < count; id++) {
        const struct image_facts *facts = state->images[id]->facts;
        if (!is_wanted[id] || !facts)
            continue;
        for (size_t i = 0; ok && i < facts->listing_warning_count; i++)
            ok = warnings_put(warnings, &facts->listing_warnings[i], STAGE_LISTING);
        ok = ok && (!state->warns_of_lines[id] || !facts->advice.lacks_lines ||
                    warnings_add(warnings, "no-lines", NOTICE, NULL, NO_LINES_WARNING,
                                 facts->advice.path, facts->advice.debug_remedy));
    }
    return ok;
}

static enum profio_status check(struct image_source *source, struct profio_error *error)
{
    const struct named_source_state *state = state_of(source);
    if (state->error.status == PROFIO_OK)
        return files_of(source)->check(files_of(source), error);
    if (error)
        *error = state->error;
    return state->error.status;
}

static void close_source(struct image_source *source)
{
    files_of(source)->close(files_of(source));
    free(state_of(source)->places.items);
    arena_free(&state_of(source)->arena);
    free(source);
}

static bool index_locations(struct named_source_state *state, const struct builder *builder)
{
    const struct profio_profile *profile = builder->profile;
    for (uint32_t id = 0; id < profile->shared.locations.count; id++) {
        const struct named_location *named = location_at(&builder->locations, id)->named;
        if (!named || !profile_location(profile, id)->is_in_function)
            continue;
        uint32_t function = profile_location(profile, id)->function;
        const struct named_function *given = named->frames[named->frame_count - 1].function;
        if (!state->functions[function] && !named_find_in_file(builder, given))
            state->functions[function] = given;
        if (!vector_push(&state->places, (struct place){function, named->instruction, named}))
            return false;
    }
    return true;
}

bool named_source_install(const struct builder *builder)
{
    struct profio_profile *profile = builder->profile;
    struct named_tables *tables = builder->named.tables;
    struct named_source_state *state = malloc(sizeof *state);
    if (!state)
        return false;
    *state = (struct named_source_state){
        .source = {.report = report_image,
                   .advise = advise,
                   .hash_symbols = hash_symbols,
                   .list_aliases = list_aliases,
                   .list_code = list_code,
                   .read_source = read_source,
                   .fetch = fetch,
                   .copy_warnings = copy_warnings,
                   .check = check,
                   .close = close_source,
                   .has_sysroot = builder->reader->source.has_sysroot || tables->has_sysroot},
        .reader = builder->reader,
        .tables = tables,
        .first_image = (uint32_t)table_count(&builder->images->by_name)};
    profile->shared.image_source = &state->source;
    size_t images = profile->images.count;
    state->images = arena_alloc(&state->arena, images * sizeof *state->images);
    state->warns_of_lines = arena_alloc(&state->arena, images * sizeof(bool));
    state->functions =
        arena_alloc(&state->arena, profile->shared.functions.count * sizeof *state->functions);
    if (!state->images || !state->warns_of_lines || !state->functions)
        return false;
    for (size_t i = 0; i < table_count(&tables->images); i++)
        if (builder->named.image_ids[i] >= state->first_image)
            state->images[builder->named.image_ids[i]] = table_at(&tables->images, i);
    return index_locations(state, builder);
}
