/* Says what keeps a finished profile from being complete, and what to do about it. */
#include "profile/profile.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "symbols/files/debug_file.h"
#include "symbols/names/load.h"

static const char *remedy_for_missing(const struct profio_profile *profile,
                                      const struct profile_image *image)
{
    const struct profio_capture *capture = image->wanted.capture;
    bool has_sysroot = profile->images.finder.context.sysroot;
    if (!has_sysroot && !image->build_id && capture->system && !capture->host)
        return "the capture does not say where it was made: give -r / if that was here, or else -r "
               "DIR";
    if (image->wanted.is_generated)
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

static void describe_gain(const struct image_share *share, char *text, size_t size)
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

static void warn_of_blocked(struct profio_profile *profile, const struct profile_image *image)
{
    struct detail_list details = details_for(image, &image->blocked);
    char gain[128];
    describe_gain(&image->blocked, gain, sizeof gain);
    struct warnings *warnings = &profile->warnings;
    const struct image *file = image->found.image;
    if (image->found.fault)
        warnings_add(warnings, "damaged-image", SEVERE, &details,
                     "%s; a sound copy of %s would name %s", image->found.fault, image->name, gain);
    else if (!file)
        warnings_add(warnings, "missing-image", SEVERE, &details,
                     "missing %s, which would name %s; %s", image->name, gain,
                     remedy_for_missing(profile, image));
    else if (image->trouble == PLACE_NEEDS_KALLSYMS)
        warnings_add(warnings, "unplaced-image", SEVERE, &details,
                     "%s; a copy of /proc/kallsyms from that boot, given with --kallsyms FILE, "
                     "would name %s",
                     image->trouble_text, gain);
    else if (image->trouble != PLACE_UNKNOWN)
        warnings_add(warnings, "mismatched-image", SEVERE, &details,
                     "%s; the right file would name %s", image->trouble_text, gain);
    else
        warnings_add(warnings, "unplaced-image", SEVERE, &details,
                     "%s; --image %s=%s@%s would name %s", image->trouble_text,
                     text_base_name(image->name), file->path,
                     file->kind == IMAGE_LISTING ? "+SLIDE" : "ADDR", gain);
}

static void warn_of_doubt(struct profio_profile *profile, const struct profile_image *image)
{
    struct detail_list details = details_for(image, &image->samples);
    bool may_be_moved = image->role == ROLE_KERNEL && image->found.image->functions.has_text_symbol;
    char effect[192] = "";
    if (image->blocked.anywhere > 0 && !profile->images.finder.trusts_images) {
        char loss[128];
        describe_gain(&image->blocked, loss, sizeof loss);
        snprintf(effect, sizeof effect, "; only with --trust-images does it name %s", loss);
    } else if (image->samples.anywhere > 0) {
        snprintf(effect, sizeof effect, "; do not trust the names from it");
    }
    warnings_add(&profile->warnings, "mismatched-image", SEVERE, &details, "%s%s%s",
                 image->trouble_text, effect,
                 may_be_moved ? ". If KASLR moved it, give @ADDR or its kallsyms" : "");
}

static void warn_of_disputes(struct profio_profile *profile, const struct profile_image *image)
{
    if (image->disputed.anywhere == 0)
        return;
    struct detail_list details = details_for(image, &image->disputed);
    char loss[128];
    describe_gain(&image->disputed, loss, sizeof loss);
    warnings_add(&profile->warnings, "overlapping-functions", NOTICE, &details,
                 "%s lists some addresses for several functions, and does not say when each was "
                 "there; that leaves %s unresolved",
                 image->found.image->path, loss);
}

/* False when memory runs out. */
static bool warn_of_debug_data(struct profio_profile *profile, const struct profile_image *image)
{
    struct image *file = image->found.image;
    struct detail_list of_all = details_for(image, &image->samples);
    if (!image_warn_of_symbols(file, &of_all, &profile->warnings))
        return false;
    warn_of_disputes(profile, image);
    bool lacks_names =
        image->unnamed.anywhere > 0 && image_is_stripped(file) && file->functions.spans.count > 0;
    if (!lacks_names && (!profile->needs_lines || debug_file_with_dwarf(file)))
        return true;
    const struct image_share *share = lacks_names ? &image->unnamed : &image->samples;
    struct detail_list details = details_for(image, share);
    char loss[128];
    describe_gain(share, loss, sizeof loss);
    const char *remedy = image_debug_remedy(file);
    if (remedy)
        warnings_add(&profile->warnings, lacks_names ? "no-symbols" : "no-lines", NOTICE, &details,
                     "%s %s for %s; %s", file->path,
                     lacks_names ? "is stripped, and has no names" : "has no source lines", loss,
                     remedy);
    return remedy != NULL;
}

/* The samples that get no name, or one that may be wrong. */
static struct image_share cost_of(const struct profile_image *image)
{
    return image_looks_wrong(image) ? image->samples
                                    : (struct image_share){.innermost = image_unresolved(image),
                                                           .anywhere = image->blocked.anywhere +
                                                                       image->unnamed.anywhere};
}

static int compare_by_need(const void *left, const void *right)
{
    const struct profile_image *a = *(void *const *)left, *b = *(void *const *)right;
    struct image_share first = cost_of(a), second = cost_of(b);
    int order = image_share_compare(&first, &second);
    order = order || first.anywhere > 0 ? order : image_share_compare(&a->samples, &b->samples);
    return order ? order : strcmp(a->name, b->name);
}

/* False when memory runs out. */
static bool check_kernel(struct profio_profile *profile, struct profile_image *image)
{
    uint64_t stray = profile->locations.stray_kernel_address;
    if (image->role != ROLE_KERNEL || !image->found.image || image->samples.anywhere > 0 || !stray)
        return true;
    image->trouble = PLACED;
    if (!images_note_trouble(&profile->images, image, PLACE_MISMATCH,
                             "%s holds none of the sampled kernel addresses, such as 0x%" PRIx64,
                             image->found.image->path, stray))
        return false;
    warnings_add(&profile->warnings, "mismatched-image", SEVERE, NULL,
                 "%s; it is another kernel, or it needs @ADDR or its kallsyms",
                 image->trouble_text);
    return true;
}

static bool warn_of_images(struct profio_profile *profile)
{
    VECTOR(void *) sampled = {0};
    bool ok = true, has_kernel = false;
    for (size_t i = 0; ok && i < table_count(&profile->images.by_name); i++) {
        struct profile_image *image = table_at(&profile->images.by_name, i);
        has_kernel |= image->role == ROLE_KERNEL && image->samples.anywhere > 0;
        ok = check_kernel(profile, image) &&
             ((image->samples.anywhere == 0 && image->trouble != PLACE_DOUBTFUL) ||
              vector_push(&sampled, image));
    }
    vector_sort(&sampled, compare_by_need);
    for (size_t i = 0; ok && i < sampled.count; i++) {
        const struct profile_image *image = sampled.items[i];
        if (image->trouble == PLACE_DOUBTFUL)
            warn_of_doubt(profile, image);
        else if (image->blocked.anywhere > 0)
            warn_of_blocked(profile, image);
        else
            ok = warn_of_debug_data(profile, image);
    }
    free(sampled.items);

    const struct finder *finder = &profile->images.finder;
    if (finder->kernel_fault && !has_kernel)
        warnings_add(&profile->warnings, "damaged-image", SEVERE, NULL, "%s", finder->kernel_fault);
    profile->file_warnings = warnings_copy_from(&profile->warnings, &finder->context.warnings, 0);
    if (profile->images.has_collisions)
        warnings_add(&profile->warnings, "overlapping-images", NOTICE, NULL,
                     "the target recorded only the low half of each address, which makes some "
                     "images overlap; addresses in the overlap are left unresolved");
    for (size_t i = 0; i < finder->named.count; i++)
        if (!finder->named.items[i].used)
            warnings_add(&profile->warnings, "unused-image", NOTICE, NULL,
                         "%s was not used for '%s': the capture has no such image",
                         finder->named.items[i].image->path, finder->named.items[i].name);
    return ok;
}

/* Here the capture names no image that could be called missing. */
static void warn_of_stray_functions(struct profio_profile *profile)
{
    uint64_t stray = profile->locations.stray_function;
    if (!stray)
        return;
    const struct image_set *given = &profile->images.finder.unmapped;
    if (table_count(&profile->images.by_name) > 0)
        warnings_add(&profile->warnings, "missing-image", SEVERE, NULL,
                     "some traced functions, such as 0x%" PRIx64
                     ", lie in no image that is known; give their library with -e FILE@ADDR",
                     stray);
    else if (given->list.count == 0)
        warnings_add(&profile->warnings, "missing-image", SEVERE, NULL,
                     "the capture does not say which program its addresses are in; give -e FILE");
    else
        warnings_add(&profile->warnings, "mismatched-image", SEVERE, NULL,
                     "%s holds none of the traced addresses, such as 0x%" PRIx64
                     "; it is another file, or it needs @ADDR",
                     given->list.items[0].image->path, stray);
}

static void warn_of_events(struct profio_profile *profile)
{
    uint64_t read = 0, filtered = 0, readings = 0;
    const struct profio_event_totals *totals;
    for (size_t i = 0; (totals = profio_profile_event(profile, i)) != NULL; i++) {
        const char *name = totals->event->name;
        read += totals->ledger->read;
        filtered += totals->ledger->filtered;
        readings += totals->readings;
        if (!totals->selected)
            continue;
        if (totals->event->unnamed && totals->ledger->read + totals->readings > 0)
            warnings_add(&profile->warnings, "unnamed-event", NOTICE, NULL,
                         "the capture does not say what %s counted; name it with "
                         "--event-name '%s=NAME'",
                         name, name);
        if (totals->ledger->lost > 0)
            warnings_add(&profile->warnings, "lost-samples", NOTICE, NULL,
                         "the target dropped %" PRId64 " sample%s of %s", totals->ledger->lost,
                         plural((uint64_t)totals->ledger->lost), name);
    }
    if (read == 0 && readings > 0 && !profile->sums_readings)
        warnings_add(
            &profile->warnings, "no-addresses", NOTICE, NULL,
            "there are only readings, which hold no addresses; `profio counters` shows them");
    if (read > 0 && filtered == read)
        warnings_add(&profile->warnings, "all-filtered", NOTICE, NULL,
                     "the filters leave none of the %" PRIu64 " sample%s", read, plural(read));
}

bool profile_add_findings(struct profio_profile *profile)
{
    bool ok = warn_of_images(profile);
    warn_of_stray_functions(profile);
    warn_of_events(profile);
    return ok && !profile->warnings.failed;
}
