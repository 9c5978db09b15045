/* Warns of what keeps a profile from being complete, and says what to do about it. Functions that
 * return a bool give false when memory runs out. */
#include "fold/builder.h"
#include "model/filter.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

struct advised_image {
    const struct profile_image *image;
    struct image_advice advice;
};

static void describe_samples(const struct image_share *share, char *text, size_t size)
{
    uint64_t own = share->innermost, callers = share->anywhere - own;
    if (own == 0)
        snprintf(text, size, "callers in %" PRIu64 " sample%s", callers, plural(callers));
    else if (callers == 0)
        snprintf(text, size, "%" PRIu64 " sample%s", own, plural(own));
    else
        snprintf(text, size, "%" PRIu64 " sample%s and callers in %" PRIu64 " more", own,
                 plural(own), callers);
}

static struct detail_list details_for(const struct profile_image *image,
                                      const struct image_share *share)
{
    struct detail_list details = {0};
    details_add_text(&details, "image", image->name);
    details_add_count(&details, "samples", share->innermost);
    details_add_count(&details, "chain_samples", share->anywhere);
    return details;
}

static bool warn_of_blocked(struct warnings *warnings, const struct profile_image *image,
                            const struct image_advice *advice)
{
    struct detail_list details = details_for(image, &image->blocked);
    char gain[128];
    describe_samples(&image->blocked, gain, sizeof gain);
    return !advice->blocked_code ||
           warnings_add(warnings, advice->blocked_code, SEVERE, &details, "%s%s%s",
                        advice->blocked_start, gain, advice->blocked_end);
}

static bool warn_of_doubt(struct warnings *warnings, const struct profile_image *image,
                          const struct image_advice *advice)
{
    struct detail_list details = details_for(image, &image->samples);
    char effect[192] = "";
    if (image->blocked.anywhere > 0 && !advice->is_trusted) {
        char loss[128];
        describe_samples(&image->blocked, loss, sizeof loss);
        snprintf(effect, sizeof effect, "; only with --trust-images does it name %s", loss);
    } else if (image->samples.anywhere > 0) {
        snprintf(effect, sizeof effect, "; do not trust the names from it");
    }
    return warnings_add(warnings, "mismatched-image", SEVERE, &details, "%s%s%s", advice->doubt,
                        effect, advice->doubt_remedy);
}

static bool warn_of_symbols(struct warnings *warnings, const struct profile_image *image,
                            const struct image_advice *advice)
{
    struct detail_list details = details_for(image, &image->samples);
    for (size_t i = 0; i < advice->symbol_warning_count; i++) {
        struct profio_warning warning = advice->symbol_warnings[i];
        warning.details = details_of(&details);
        if (!warnings_put(warnings, &warning, STAGE_DERIVED))
            return false;
    }
    if (image->ambiguous.anywhere == 0)
        return true;
    details = details_for(image, &image->ambiguous);
    char loss[128];
    describe_samples(&image->ambiguous, loss, sizeof loss);
    return warnings_add(
        warnings, "overlapping-functions", NOTICE, &details,
        "%s lists some addresses for several functions, and does not say when each was "
        "there; that leaves %s unresolved",
        advice->path, loss);
}

static bool warn_of_debug_data(struct warnings *warnings, const struct profile_image *image,
                               const struct image_advice *advice)
{
    bool lacks_names = image->unnamed.anywhere > 0 && advice->lacks_local_names;
    if (!lacks_names && !advice->lacks_lines)
        return true;
    const struct image_share *share = lacks_names ? &image->unnamed : &image->samples;
    struct detail_list details = details_for(image, share);
    char loss[128];
    describe_samples(share, loss, sizeof loss);
    return warnings_add(warnings, lacks_names ? "no-symbols" : "no-lines", NOTICE, &details,
                        "%s %s for %s; %s", advice->path,
                        lacks_names ? "is stripped, and has no names" : "has no source lines", loss,
                        advice->debug_remedy);
}

static bool warn_of_image(struct warnings *warnings, const struct profile_image *image,
                          const struct image_advice *advice)
{
    if (advice->doubt)
        return warn_of_doubt(warnings, image, advice);
    if (image->blocked.anywhere > 0)
        return warn_of_blocked(warnings, image, advice);
    return !advice->path || (warn_of_symbols(warnings, image, advice) &&
                             warn_of_debug_data(warnings, image, advice));
}

/* The samples that get no name, or one that may be wrong. */
static struct image_share cost_of(const struct advised_image *advised)
{
    const struct profile_image *image = advised->image;
    return advised->advice.looks_wrong ? image->samples
                                       : (struct image_share){.innermost = image_unresolved(image),
                                                              .anywhere = image->blocked.anywhere +
                                                                          image->unnamed.anywhere};
}

static int compare_by_need(const void *left, const void *right)
{
    const struct advised_image *a = left, *b = right;
    struct image_share first = cost_of(a), second = cost_of(b);
    int order = image_share_compare(&first, &second);
    order = order || first.anywhere > 0
                ? order
                : image_share_compare(&a->image->samples, &b->image->samples);
    return order ? order : strcmp(a->image->name, b->image->name);
}

static bool may_be_doubtful(const struct builder *builder, uint32_t id)
{
    const struct table *own = &builder->images->by_name;
    return id >= table_count(own) ||
           ((const struct mapped_image *)table_at(own, id))->trouble == PLACE_DOUBTFUL;
}

static bool warn_of_images(const struct builder *builder)
{
    struct profio_profile *profile = builder->profile;
    struct image_source *source = profile->shared.image_source;
    VECTOR(struct advised_image) list = {0};
    bool ok = true;
    for (uint32_t id = 0; ok && id < profile->images.count; id++) {
        struct advised_image advised = {.image = profile_image(profile, id)};
        bool is_sampled = advised.image->samples.anywhere > 0;
        if (!is_sampled && !may_be_doubtful(builder, id))
            continue;
        ok = source->advise(source, id, builder_has(builder, PROFIO_NEED_LINES), &advised.advice) &&
             (!(is_sampled || advised.advice.doubt) || vector_push(&list, advised));
    }
    vector_sort(&list, compare_by_need);
    for (size_t i = 0; ok && i < list.count; i++)
        ok = warn_of_image(&profile->warnings, list.items[i].image, &list.items[i].advice);
    free(list.items);
    return ok;
}

static bool check_kernel(const struct builder *builder, struct mapped_image *image)
{
    uint64_t stray = builder->locations.stray_kernel_address;
    if (image->role != ROLE_KERNEL || !image->found.image || image->counted->samples.anywhere > 0 ||
        !stray)
        return true;
    image->trouble = PLACED;
    return images_note_trouble(builder->images, image, PLACE_MISMATCH,
                               "%s holds none of the sampled kernel addresses, such as 0x%" PRIx64,
                               image->found.image->path, stray) &&
           warnings_add(&builder->profile->warnings, "mismatched-image", SEVERE, NULL,
                        "%s; it is another kernel, or it needs @ADDR or its kallsyms",
                        image->trouble_text);
}

static bool copy_search_warnings(struct profio_profile *profile, const struct warnings *raised,
                                 bool takes_lines)
{
    const struct profio_warning *warning;
    for (size_t i = 0; (warning = warnings_at(raised, i)) != NULL; i++)
        if ((warning_stage(warning) != STAGE_LINES || takes_lines) &&
            !warnings_put(&profile->warnings, warning, warning_stage(warning)))
            return false;
    return true;
}

static bool warn_of_search(const struct builder *builder)
{
    const struct finder *finder = &builder->images->finder;
    struct warnings *warnings = &builder->profile->warnings;
    bool ok = true, has_kernel = false;
    for (size_t i = 0; ok && i < table_count(&builder->images->by_name); i++) {
        struct mapped_image *image = table_at(&builder->images->by_name, i);
        has_kernel |= image->role == ROLE_KERNEL && image->counted->samples.anywhere > 0;
        ok = check_kernel(builder, image);
    }
    ok = ok &&
         (!finder->kernel_fault || has_kernel ||
          warnings_add(warnings, "damaged-image", SEVERE, NULL, "%s", finder->kernel_fault)) &&
         copy_search_warnings(builder->profile, &finder->context.warnings, true) &&
         (builder_has(builder, PROFIO_SKIP_ADDRESSES) ||
          copy_search_warnings(builder->profile, &builder->named.tables->warnings,
                               builder->profile->has_lines)) &&
         (!builder->images->has_collisions ||
          warnings_add(warnings, "overlapping-images", NOTICE, NULL,
                       "the target recorded only the low half of each address, which makes some "
                       "images overlap; addresses in the overlap are left unresolved"));
    for (size_t i = 0; ok && i < finder->named.count; i++)
        ok = finder->named.items[i].used ||
             warnings_add(warnings, "unused-image", NOTICE, NULL,
                          "%s was not used for '%s': the capture has no such image",
                          finder->named.items[i].image->path, finder->named.items[i].name);
    return ok;
}

/* Here the capture names no image that could be called missing. */
static bool warn_of_stray_functions(const struct builder *builder)
{
    uint64_t stray = builder->locations.stray_function;
    if (!stray)
        return true;
    const struct image_set *given = &builder->images->finder.unmapped;
    if (table_count(&builder->images->by_name) > 0)
        return warnings_add(&builder->profile->warnings, "missing-image", SEVERE, NULL,
                            "some traced functions, such as 0x%" PRIx64
                            ", lie in no image that is known; give their library with -e FILE@ADDR",
                            stray);
    if (given->list.count == 0)
        return warnings_add(
            &builder->profile->warnings, "missing-image", SEVERE, NULL,
            "the capture does not say which program its addresses are in; give -e FILE");
    return warnings_add(&builder->profile->warnings, "mismatched-image", SEVERE, NULL,
                        "%s holds none of the traced addresses, such as 0x%" PRIx64
                        "; it is another file, or it needs @ADDR",
                        given->list.items[0].image->path, stray);
}

static bool warn_of_event(struct warnings *warnings, const struct profio_event_totals *totals)
{
    const char *name = totals->event->name;
    const struct profio_ledger *ledger = totals->ledger;
    return (!totals->event->unnamed || ledger->read + totals->readings == 0 ||
            warnings_add(
                warnings, "unnamed-event", NOTICE, NULL,
                "the capture does not say what %s counted; name it with --event-name '%s=NAME'",
                name, name)) &&
           (ledger->lost <= 0 || warnings_add(warnings, "lost-samples", NOTICE, NULL,
                                              "the target dropped %" PRId64 " sample%s of %s",
                                              ledger->lost, plural((uint64_t)ledger->lost), name));
}

static bool warn_of_events(const struct builder *builder)
{
    struct warnings *warnings = &builder->profile->warnings;
    uint64_t read = 0, readings = 0;
    const struct profio_event_totals *totals;
    for (size_t i = 0; (totals = profio_profile_event(builder->profile, i)) != NULL; i++) {
        read += totals->ledger->read;
        readings += totals->readings;
        if (totals->selected && !warn_of_event(warnings, totals))
            return false;
    }
    if (read == 0 && readings > 0 && !builder_has(builder, PROFIO_SUM_READINGS))
        return warnings_add(
            warnings, "no-addresses", NOTICE, NULL,
            "there are only readings, which hold no addresses; `profio counters` shows them");
    return filter_warn_of_names(builder->filter, &builder->met_names, warnings) &&
           profile_warn_if_all_filtered(builder->profile) &&
           profile_warn_of_chains(builder->profile);
}

bool add_diagnostics(const struct builder *builder)
{
    struct warnings *warnings = &builder->profile->warnings;
    bool ok = warn_of_images(builder) && named_warn_of_unused_files(builder);
    warnings->stage = STAGE_NAMING;
    ok = ok && warn_of_search(builder) && warn_of_stray_functions(builder);
    warnings->stage = STAGE_DERIVED;
    return ok && warn_of_events(builder);
}
