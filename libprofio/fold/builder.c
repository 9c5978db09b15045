/* The life of a profile's builder. records.c reads the captures in between. */
#include "fold/builder.h"

#include "base/error.h"
#include "base/options.h"
#include "base/text.h"
#include "fold/image_reader.h"
#include "fold/named_source.h"
#include "model/filter.h"

#define LINE_FLAGS (PROFIO_READ_LINES | PROFIO_NEED_LINES | PROFIO_EXPAND_INLINES)

static enum profio_status set_interval(struct readings *readings, const char *interval,
                                       struct profio_error *error)
{
    readings->finds_interval = text_compare(interval, "auto") == 0;
    enum profio_status status = options_read_interval(interval, &readings->interval_ns, error);
    readings->interval_ns = readings->finds_interval ? FINEST_INTERVAL_NS : readings->interval_ns;
    return status;
}

static enum profio_status set_line_flags(struct builder *builder,
                                         const struct profio_profile_options *options,
                                         struct profio_error *error)
{
    struct profio_profile *profile = builder->profile;
    bool skips_lines = builder->images->finder.skips_lines;
    bool needs_lines = options->flags & (PROFIO_NEED_LINES | PROFIO_EXPAND_INLINES);
    if (needs_lines && skips_lines)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                    "lines and inlined functions need the DWARF that --no-lines leaves unread");
    profile->has_lines = !skips_lines && options->flags & LINE_FLAGS;
    builder->functions_with_lines = needs_lines || skips_lines ? 0 : options->top;
    if (needs_lines)
        profile->flags |=
            PROFIO_READ_LINES | PROFIO_NEED_LINES | (options->flags & PROFIO_EXPAND_INLINES);
    else if (builder->functions_with_lines == 0)
        profile->flags |= options->flags & PROFIO_READ_LINES;
    return PROFIO_OK;
}

static enum profio_status start(struct profio_profile *profile,
                                const struct profio_profile_options *given,
                                struct profio_error *error)
{
    struct profio_profile_options options;
    enum profio_status status = options_read(&options, sizeof options, given, error);
    if (status != PROFIO_OK)
        return status;
    if (options.flags >= (size_t)PROFIO_KEEP_CHECKSUMS << 1)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "unknown profile flags");
    struct builder *builder = profile->builder = calloc(1, sizeof *builder);
    if (!builder || !(builder->reader = image_reader_create()))
        return fail_memory(error);
    profile->shared.image_source = &builder->reader->source;
    builder->images = &builder->reader->images;
    builder->named.tables = &builder->reader->named;
    profile->flags = options.flags & ~(size_t)LINE_FLAGS;
    /* Rates add up over CPUs, and counted times do not. */
    if (options.flags & PROFIO_SUM_READINGS)
        profile->flags &= ~(size_t)PROFIO_MERGE_TASKS;
    builder->profile = profile;
    builder->filter = options.filter;
    profile->filtered_by = filter_kinds(options.filter);
    if (!filter_describe(options.filter, &profile->filters, &profile->arena))
        return fail_memory(error);
    profile->warnings.stage = STAGE_READING;
    builder->images->finder.context.warnings.stage = STAGE_NAMING;
    builder->facts.locations = &builder->locations;
    builder->locations.keeps_sites = options.flags & PROFIO_KEEP_CALL_SITES;
    status = set_interval(&profile->readings, options.interval, error);
    if (status != PROFIO_OK || options.flags & PROFIO_SKIP_ADDRESSES)
        return status;
    status = finder_open(&builder->images->finder, options.images, error);
    builder->reader->source.has_sysroot = builder->images->finder.context.sysroot;
    return status == PROFIO_OK ? set_line_flags(builder, &options, error) : status;
}

enum profio_status profio_profile_create(const struct profio_profile_options *options,
                                         struct profio_profile **profile,
                                         struct profio_error *error)
{
    *profile = calloc(1, sizeof **profile);
    enum profio_status status = *profile ? start(*profile, options, error) : fail_memory(error);
    if (status != PROFIO_OK) {
        profio_profile_free(*profile);
        *profile = NULL;
    }
    return status;
}

static void finish_event(const struct merged_event *merged)
{
    struct profile_event *event = merged->event;
    /* That one capture lost nothing says nothing of another that does not count its losses. */
    if (event->event.counts_lost && merged->has_uncounted_losses && event->ledger.lost == 0)
        event->ledger.lost = PROFIO_UNKNOWN;
    event->totals.has_noise = event->event.sampled && !event->event.lacks_sample_counts &&
                              !(event->event.samples_all && event->ledger.lost == 0);
}

static bool count_samples(const struct builder *builder)
{
    if (!locations_copy(&builder->locations, builder->profile))
        return false;
    named_copy_locations(builder);
    return profile_account(builder->profile);
}

/* Such an image looks wrong only if it was sampled, which takes a count to know. */
static bool has_mismatched_image(const struct images *images)
{
    for (size_t i = 0; i < table_count(&images->by_name); i++)
        if (((const struct mapped_image *)table_at(&images->by_name, i))->trouble == PLACE_MISMATCH)
            return true;
    return false;
}

static bool settle_stacks(struct builder *builder)
{
    return images_copy(builder->images, builder->profile,
                       table_count(&builder->named.tables->images)) &&
           named_copy_images(builder) &&
           (!has_mismatched_image(builder->images) || count_samples(builder)) &&
           detect_wrong_builds(builder) && check_chains(builder, withdraw_wrong_names(builder)) &&
           named_settle_stacks(builder) && count_samples(builder);
}

static bool name_samples(const struct builder *builder)
{
    struct profio_profile *profile = builder->profile;
    bool *reads_line = calloc(table_count(&builder->locations.distinct) + 1, sizeof *reads_line);
    builder->images->finder.context.warnings.stage = STAGE_LINES;
    bool ok = reads_line && (!profile->has_lines || choose_lines(builder, reads_line)) &&
              add_functions(builder, reads_line) &&
              (!has_named_stacks(&builder->named) || named_source_install(builder)) &&
              add_diagnostics(builder) && image_reader_finish(builder->reader, profile);
    free(reads_line);
    return ok;
}

static void builder_free(struct builder *builder)
{
    if (!builder)
        return;
    facts_free(&builder->facts);
    locations_free(&builder->locations);
    named_stacks_free(&builder->named);
    seen_captures_free(&builder->seen);
    table_free(&builder->events);
    table_free(&builder->event_names);
    table_free(&builder->met_names);
    free(builder->capture_events.items);
    task_names_free(&builder->task_names);
    table_free(&builder->processes);
    table_free(&builder->running_totals);
    free(builder);
}

enum profio_status profio_profile_finish(struct profio_profile *profile, struct profio_error *error)
{
    struct builder *builder = profile->builder;
    if (!builder)
        return PROFIO_OK;
    enum profio_status status = filter_check_events(builder->filter, profile, error);
    if (status != PROFIO_OK)
        return status;
    for (size_t i = 0; i < table_count(&builder->events); i++)
        finish_event(table_at(&builder->events, i));
    profile->warnings.stage = STAGE_DERIVED;
    if (!settle_stacks(builder) || !name_samples(builder) || !profile_complete(profile))
        return fail_memory(error);
    builder_free(builder);
    profile->builder = NULL;
    return profile->shared.image_source->check(profile->shared.image_source, error);
}

void profio_profile_free(struct profio_profile *profile)
{
    if (profile)
        builder_free(profile->builder);
    profile_free(profile);
}
