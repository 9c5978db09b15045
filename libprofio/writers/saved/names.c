/* Turns a profile's images, functions, locations and threads into named tables. */
#include "writers/saved/saver.h"

enum {
    MOST_HASHES_IN_BASELINE = 256
};

bool saver_intern(struct saver *saver, const char **text)
{
    return !*text ||
           (*text = named_add_text(&saver->tables, (struct text_piece){*text, strlen(*text)}));
}

bool saver_take_line(struct saver *saver, struct source_line *line)
{
    if (!line->file)
        return true;
    const struct source_file **own =
        table_get(&saver->files, &line->file, sizeof line->file, sizeof *own, NULL);
    if (own && !*own) {
        struct source_file draft = *line->file;
        const uint64_t *version =
            table_find(&saver->version_by_name, draft.identity, strlen(draft.identity));
        if (saver_intern(saver, &draft.path) && saver_intern(saver, &draft.identity))
            *own = named_add_file(&saver->tables, &draft, version ? *version : 0);
    }
    return own && (line->file = *own);
}

static bool copy_listing_warnings(struct saver *saver, uint32_t id, bool *is_wanted,
                                  struct image_facts *facts)
{
    struct warnings *warnings = &saver->tables.warnings;
    size_t first = warnings->list.count;
    is_wanted[id] = true;
    warnings->stage = STAGE_LISTING;
    bool ok = saver->source->copy_warnings(saver->source, is_wanted, saver->profile->images.count,
                                           warnings);
    warnings->stage = STAGE_DERIVED;
    is_wanted[id] = false;
    size_t count = facts->listing_warning_count = warnings->list.count - first;
    struct profio_warning *copies =
        ok ? arena_take(&saver->tables.arena, count * sizeof *copies) : NULL;
    for (size_t i = 0; copies && i < count; i++)
        copies[i] = *warnings_at(warnings, first + i);
    facts->listing_warnings = copies;
    return copies != NULL;
}

/* A diff needs all names only of a stripped file that has unnamed samples, and pairs no kernel by
 * its names. */
static bool copy_symbols(struct saver *saver, uint32_t id, struct symbol_hashes *symbols)
{
    const struct profile_image *image = profile_image(saver->profile, id);
    const struct symbol_hashes *hashes;
    if (!image->file || image->file->function_count == 0)
        return true;
    if (!saver->source->hash_symbols(saver->source, id, &hashes))
        return false;
    *symbols = *hashes;
    if (image->is_kernel || image->samples.anywhere == 0)
        symbols->sketch_count = 0;
    if (image->unnamed.anywhere == 0 ||
        (saver_has(saver, PROFIO_EXPORT_NO_TIMES) && symbols->all_count > MOST_HASHES_IN_BASELINE))
        symbols->all_count = 0;
    return true;
}

static bool collect_facts(struct saver *saver, uint32_t id, bool *is_wanted,
                          struct image_facts *facts)
{
    const struct profile_image *image = profile_image(saver->profile, id);
    struct image_source *source = saver->source;
    struct image_advice *advice = &facts->advice;
    *facts = (struct image_facts){.has_doubtful_names = image->has_doubtful_names,
                                  .has_clones = image->has_clones};
    if (image->file)
        facts->file = *image->file;
    if (!source->advise(source, id, true, advice) || !source->report(source, id, &facts->report))
        return false;
    if (image->samples.anywhere == 0 && !advice->doubt)
        *advice = (struct image_advice){0};
    if (!saver->profile->has_lines && advice->path && !advice->lacks_lines) {
        advice->lacks_lines = true;
        advice->debug_remedy = "the profile was saved with --no-lines";
    }
    return copy_listing_warnings(saver, id, is_wanted, facts) &&
           copy_symbols(saver, id, &facts->symbols) && saver_intern(saver, &facts->file.build_id) &&
           saver_intern(saver, &facts->report.status);
}

static bool add_image(struct saver *saver, uint32_t id, bool *is_wanted)
{
    const struct profile_image *image = profile_image(saver->profile, id);
    struct named_image draft = {image->name, image->build_id, image->is_kernel, image->is_module,
                                NULL};
    if (!image->has_given_names) {
        struct image_facts *facts = arena_take(&saver->tables.arena, sizeof *facts);
        if (!facts || !collect_facts(saver, id, is_wanted, facts))
            return false;
        if (facts->report.is_duplicate && image->samples.anywhere == 0)
            return true;
        draft.facts = facts;
    }
    return saver_intern(saver, &draft.path) && saver_intern(saver, &draft.build_id) &&
           (saver->images[id] = named_add_image(&saver->tables, &draft));
}

static const struct named_image *image_at(const struct saver *saver, uint32_t id)
{
    return id == NO_ID ? NULL : saver->images[id];
}

static bool add_function(struct saver *saver, uint32_t id)
{
    const struct profio_function *function = profile_function(saver->profile, id);
    if (saver->functions[id] || function_is_rest(function) || function->stands_for_missing)
        return true;
    struct arena *arena = &saver->tables.arena;
    struct named_function draft = {
        .image = image_at(saver, function_entry(function)->image),
        .symbol = function->symbol,
        .name = text_compare(function->name, function->symbol) != 0 ? function->name : NULL,
        .definition = function_definition(function),
        .inlined = function->inlined,
        .has_address = function->has_address,
        .address = function->address,
        .size = function->size,
        .code_size = function_entry(function)->code_size,
        .code = saver->code[id]};
    bool ok = saver_intern(saver, &draft.symbol) && saver_intern(saver, &draft.name) &&
              saver_take_line(saver, &draft.definition) &&
              (!function->has_address || !function->name ||
               saver->source->list_aliases(saver->source, function, arena, &draft.aliases));
    for (size_t i = 0; ok && i < function->other_name_count; i++)
        ok = text_list_add(&draft.other_names, arena, function->other_names[i]);
    return ok && (saver->functions[id] = named_add_function(&saver->tables, &draft));
}

static bool add_location(struct saver *saver, uint32_t id)
{
    const struct location *location = profile_location(saver->profile, id);
    size_t count = location->last_frame - location->first_frame + 1;
    struct named_frame *frames = calloc(count, sizeof *frames);
    bool ok = frames != NULL, has_site = location->call_site != NO_ID;
    for (size_t i = 0; ok && i < count; i++) {
        struct frame frame = saver->profile->shared.frames.items[location->first_frame + i];
        ok = (frame.function == NO_ID || add_function(saver, frame.function)) &&
             saver_take_line(saver, &frame.line);
        frames[i] = (struct named_frame){
            frame.function == NO_ID ? NULL : saver->functions[frame.function], frame.line};
    }
    struct named_location draft = {
        .image = image_at(saver, location->image),
        .address = location->address,
        .instruction = location->instruction,
        .kind = (enum address_kind)location->kind,
        .naming = (enum naming)location->naming,
        .follows_no_call = location->follows_no_call,
        .call_site = has_site ? saver->locations[location->call_site] : NULL,
        .without_site = has_site ? saver->locations[location->without_site] : NULL,
        .frames = frames,
        .frame_count = count};
    ok = ok && (saver->locations[id] = named_add_location(&saver->tables, &draft));
    free(frames);
    return ok;
}

/* By address, so that each differs little from the one before. Those with a call site refer to
 * others, and so come last. */
static bool add_locations(struct saver *saver)
{
    struct location_order order;
    bool ok = location_order_init(&order, saver->profile);
    for (int has_site = 0; has_site < 2; has_site++)
        for (size_t i = 0; ok && i < order.count; i++)
            if ((profile_location(saver->profile, order.ids[i])->call_site != NO_ID) == has_site)
                ok = add_location(saver, order.ids[i]);
    location_order_free(&order);
    return ok;
}

static const struct named_task *add_task(struct saver *saver, struct named_task draft)
{
    return saver_intern(saver, &draft.thread.comm) && saver_intern(saver, &draft.thread.name) &&
                   saver_intern(saver, &draft.tags)
               ? named_add_task(&saver->tables, &draft)
               : NULL;
}

bool saver_add_names(struct saver *saver)
{
    const struct profio_profile *profile = saver->profile;
    bool *is_wanted = calloc(profile->images.count + 1, sizeof *is_wanted);
    bool ok = is_wanted && warnings_copy_from(&saver->tables.warnings, &profile->warnings, 0);
    for (uint32_t id = 0; ok && id < profile->images.count; id++)
        ok = add_image(saver, id, is_wanted);
    free(is_wanted);
    for (uint32_t id = 0; ok && id < table_count(&profile->shared.contexts); id++) {
        const struct context *context = profile_context(profile, id);
        ok = (saver->tasks[id] = add_task(
                  saver, (struct named_task){*context_thread(profile, context), context->tags})) !=
             NULL;
    }
    saver->tables.has_sysroot =
        saver->source->has_sysroot && saver_has(saver, PROFIO_EXPORT_SOURCE);
    return ok && add_locations(saver);
}
