/* Warns of what keeps a profile from being complete, and says what to do about it. Functions that
 * return a bool give false when memory runs out. */
#include "fold/builder.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "symbols/files/debug_file.h"
#include "symbols/names/load.h"

static const char *remedy_for_missing(const struct builder *builder,
                                      const struct mapped_image *image)
{
    const struct profio_capture *capture = image->request.capture;
    bool has_sysroot = builder->images->finder.context.sysroot;
    if (!has_sysroot && !image->build_id && capture->system && !capture->host)
        return "the capture does not say where it was made: give -r / if that was here, or else -r "
               "DIR";
    if (image->request.is_generated)
        return "have the run-time write it, as `node --perf-basic-prof` does, and give -r DIR or "
               "--image NAME=FILE";
    if (image->role == ROLE_KERNEL)
        return capture->system ? "give its vmlinux, or a copy of its /proc/kallsyms, with -k FILE"
                               : "fetch it and give -k FILE";
    if (text_starts_with(image->name, "[vdso") && image->build_id)
        return "perf keeps a copy in .debug in the home folder of the target; give that with "
               "--debug-dir DIR";
    if (image->role == ROLE_USER && image->name[0] != '/')
        return "the capture has no full path for it; give --image NAME=FILE";
    if (has_sysroot)
        return "fetch it into the sysroot";
    return image->role == ROLE_MODULE ? "fetch it and give --module-dir DIR"
                                      : "fetch it and give -r DIR";
}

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

static struct detail_list details_for(const struct mapped_image *image,
                                      const struct image_share *share)
{
    struct detail_list details = {0};
    details_add_text(&details, "image", image->name);
    details_add_count(&details, "samples", share->innermost);
    details_add_count(&details, "chain_samples", share->anywhere);
    return details;
}

static bool warn_of_blocked(const struct builder *builder, const struct mapped_image *image)
{
    struct detail_list details = details_for(image, &image->counted->blocked);
    char gain[128];
    describe_samples(&image->counted->blocked, gain, sizeof gain);
    struct warnings *warnings = &builder->profile->warnings;
    const struct image *file = image->found.image;
    if (image->found.fault)
        return warnings_add(warnings, "damaged-image", SEVERE, &details,
                            "%s; a sound copy of %s would name %s", image->found.fault, image->name,
                            gain);
    if (!file)
        return warnings_add(warnings, "missing-image", SEVERE, &details,
                            "missing %s, which would name %s; %s", image->name, gain,
                            remedy_for_missing(builder, image));
    if (image->trouble == PLACE_NEEDS_KALLSYMS)
        return warnings_add(
            warnings, "unplaced-image", SEVERE, &details,
            "%s; a copy of /proc/kallsyms from that boot, given with --kallsyms FILE, "
            "would name %s",
            image->trouble_text, gain);
    if (image->trouble != PLACE_UNKNOWN)
        return warnings_add(warnings, "mismatched-image", SEVERE, &details,
                            "%s; the right file would name %s", image->trouble_text, gain);
    return warnings_add(warnings, "unplaced-image", SEVERE, &details,
                        "%s; --image %s=%s@%s would name %s", image->trouble_text,
                        text_base_name(image->name), file->path,
                        file->kind == IMAGE_LISTING ? "+SLIDE" : "ADDR", gain);
}

static bool warn_of_doubt(const struct builder *builder, const struct mapped_image *image)
{
    struct detail_list details = details_for(image, &image->counted->samples);
    bool may_be_moved = image->role == ROLE_KERNEL && image->found.image->functions.has_text_symbol;
    char effect[192] = "";
    if (image->counted->blocked.anywhere > 0 && !builder->images->finder.trusts_images) {
        char loss[128];
        describe_samples(&image->counted->blocked, loss, sizeof loss);
        snprintf(effect, sizeof effect, "; only with --trust-images does it name %s", loss);
    } else if (image->counted->samples.anywhere > 0) {
        snprintf(effect, sizeof effect, "; do not trust the names from it");
    }
    return warnings_add(&builder->profile->warnings, "mismatched-image", SEVERE, &details, "%s%s%s",
                        image->trouble_text, effect,
                        may_be_moved ? ". If KASLR moved it, give @ADDR or its kallsyms" : "");
}

static bool warn_of_ambiguity(const struct builder *builder, const struct mapped_image *image)
{
    if (image->counted->ambiguous.anywhere == 0)
        return true;
    struct detail_list details = details_for(image, &image->counted->ambiguous);
    char loss[128];
    describe_samples(&image->counted->ambiguous, loss, sizeof loss);
    return warnings_add(
        &builder->profile->warnings, "overlapping-functions", NOTICE, &details,
        "%s lists some addresses for several functions, and does not say when each was "
        "there; that leaves %s unresolved",
        image->found.image->path, loss);
}

static bool warn_of_debug_data(const struct builder *builder, const struct mapped_image *image)
{
    struct image *file = image->found.image;
    struct detail_list of_all = details_for(image, &image->counted->samples);
    if (!image_warn_of_symbols(file, &of_all, &builder->profile->warnings) ||
        !warn_of_ambiguity(builder, image))
        return false;
    bool lacks_names = image->counted->unnamed.anywhere > 0 && image_is_stripped(file) &&
                       file->functions.spans.count > 0;
    if (!lacks_names && (!builder_has(builder, PROFIO_NEED_LINES) || debug_file_with_dwarf(file)))
        return true;
    const struct image_share *share =
        lacks_names ? &image->counted->unnamed : &image->counted->samples;
    struct detail_list details = details_for(image, share);
    char loss[128];
    describe_samples(share, loss, sizeof loss);
    const char *remedy = image_debug_remedy(file);
    return remedy &&
           warnings_add(&builder->profile->warnings, lacks_names ? "no-symbols" : "no-lines",
                        NOTICE, &details, "%s %s for %s; %s", file->path,
                        lacks_names ? "is stripped, and has no names" : "has no source lines", loss,
                        remedy);
}

/* The samples that get no name, or one that may be wrong. */
static struct image_share cost_of(const struct mapped_image *image)
{
    return image_looks_wrong(image)
               ? image->counted->samples
               : (struct image_share){.innermost = image_unresolved(image->counted),
                                      .anywhere = image->counted->blocked.anywhere +
                                                  image->counted->unnamed.anywhere};
}

static int compare_by_need(const void *left, const void *right)
{
    const struct mapped_image *a = *(void *const *)left, *b = *(void *const *)right;
    struct image_share first = cost_of(a), second = cost_of(b);
    int order = image_share_compare(&first, &second);
    order = order || first.anywhere > 0
                ? order
                : image_share_compare(&a->counted->samples, &b->counted->samples);
    return order ? order : strcmp(a->name, b->name);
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

static bool warn_of_search(const struct builder *builder, bool has_kernel)
{
    const struct finder *finder = &builder->images->finder;
    struct warnings *warnings = &builder->profile->warnings;
    bool ok =
        (!finder->kernel_fault || has_kernel ||
         warnings_add(warnings, "damaged-image", SEVERE, NULL, "%s", finder->kernel_fault)) &&
        warnings_copy_from(warnings, &finder->context.warnings, 0) &&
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

static bool warn_of_images(const struct builder *builder)
{
    VECTOR(void *) sampled = {0};
    bool ok = true, has_kernel = false;
    for (size_t i = 0; ok && i < table_count(&builder->images->by_name); i++) {
        struct mapped_image *image = table_at(&builder->images->by_name, i);
        has_kernel |= image->role == ROLE_KERNEL && image->counted->samples.anywhere > 0;
        ok = check_kernel(builder, image) &&
             ((image->counted->samples.anywhere == 0 && image->trouble != PLACE_DOUBTFUL) ||
              vector_push(&sampled, image));
    }
    vector_sort(&sampled, compare_by_need);
    for (size_t i = 0; ok && i < sampled.count; i++) {
        const struct mapped_image *image = sampled.items[i];
        if (image->trouble == PLACE_DOUBTFUL)
            ok = warn_of_doubt(builder, image);
        else if (image->counted->blocked.anywhere > 0)
            ok = warn_of_blocked(builder, image);
        else
            ok = warn_of_debug_data(builder, image);
    }
    free(sampled.items);
    return ok && warn_of_search(builder, has_kernel);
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
    return profile_warn_if_all_filtered(builder->profile) &&
           profile_warn_of_chains(builder->profile);
}

bool add_diagnostics(const struct builder *builder)
{
    return warn_of_images(builder) && warn_of_stray_functions(builder) && warn_of_events(builder);
}
