/* Says what keeps a finished profile from being complete, and what to do about it. */
#include "profile/profile.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

static const char *remedy_for_missing(const struct profio_profile *profile,
                                      const struct profile_image *image)
{
    if (image->role == ROLE_KERNEL)
        return "fetch it and give -k FILE";
    if (image->role == ROLE_USER && image->name[0] != '/')
        return "the capture has no full path for it; give --image NAME=FILE";
    if (profile->images.finder.sysroot)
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

static void warn_of_blocked(struct profio_profile *profile, const struct profile_image *image)
{
    const struct image_share *blocked = &image->blocked;
    struct detail_list details = {0};
    details_add_text(&details, "image", image->name);
    details_add_count(&details, "samples", blocked->innermost);
    details_add_count(&details, "chain_samples", blocked->anywhere);

    char gain[128];
    describe_gain(blocked, gain, sizeof gain);
    struct warnings *warnings = &profile->warnings;
    const struct image *file = image->found.image;
    if (image->found.fault)
        warnings_add(warnings, "damaged-image", SEVERE, &details,
                     "%s; a sound copy of %s would name %s", image->found.fault, image->name, gain);
    else if (!file)
        warnings_add(warnings, "missing-image", SEVERE, &details,
                     "missing %s, which would name %s; %s", image->name, gain,
                     remedy_for_missing(profile, image));
    else if (image->trouble == PLACE_FOREIGN)
        warnings_add(warnings, "mismatched-image", SEVERE, &details,
                     "%s is for %s, but the capture is from %s; the right build would name %s",
                     file->path, file->architecture, image->trouble_architecture, gain);
    else if (image->trouble == PLACE_OTHER_BUILD)
        warnings_add(
            warnings, "mismatched-image", SEVERE, &details,
            "%s has the build id %s, but the %s that ran had %s; the right build would name %s",
            file->path, file->build_id, image->name, image->build_id, gain);
    else if (image->trouble == PLACE_OFF_START)
        warnings_add(
            warnings, "mismatched-image", SEVERE, &details,
            "%s has no function that starts at the traced address 0x%" PRIx64
            ", so it is another build or lacks local symbols; the right file would name %s",
            file->path, image->trouble_address, gain);
    else if (image->trouble == PLACE_MISMATCH)
        warnings_add(warnings, "mismatched-image", SEVERE, &details,
                     "%s cannot be the %s that ran, as it does not fit the logged address "
                     "0x%" PRIx64 "; the right build would name %s",
                     file->path, image->name, image->trouble_address, gain);
    else
        warnings_add(warnings, "unplaced-image", SEVERE, &details,
                     "the load address of %s is not known; --image %s=%s@%s would name %s",
                     image->name, text_base_name(image->name), file->path,
                     file->kind == IMAGE_LISTING ? "+SLIDE" : "ADDR", gain);
}

static int compare_by_need(const void *left, const void *right)
{
    const struct profile_image *a = *(void *const *)left, *b = *(void *const *)right;
    int order = image_share_compare(&a->blocked, &b->blocked);
    return order ? order : strcmp(a->name, b->name);
}

static void check_kernel(struct profio_profile *profile, struct profile_image *image)
{
    uint64_t stray = profile->locations.stray_kernel_address;
    if (image->role != ROLE_KERNEL || !image->found.image || image->samples.anywhere > 0 || !stray)
        return;
    image->trouble = PLACE_MISMATCH;
    warnings_add(&profile->warnings, "mismatched-image", SEVERE, NULL,
                 "%s holds none of the sampled kernel addresses, such as 0x%" PRIx64
                 "; it is another kernel, or it needs @ADDR",
                 image->found.image->path, stray);
}

static bool warn_of_images(struct profio_profile *profile)
{
    VECTOR(void *) sampled = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < table_count(&profile->images.by_name); i++) {
        struct profile_image *image = table_at(&profile->images.by_name, i);
        check_kernel(profile, image);
        ok = image->samples.anywhere == 0 || vector_push(&sampled, image);
    }
    vector_sort(&sampled, compare_by_need);
    for (size_t i = 0; i < sampled.count; i++) {
        const struct profile_image *image = sampled.items[i];
        if (image->blocked.anywhere > 0)
            warn_of_blocked(profile, image);
        else
            image_warn_of_symbols(image->found.image, &profile->warnings);
    }
    free(sampled.items);

    if (profile->images.has_collisions)
        warnings_add(&profile->warnings, "overlapping-images", NOTICE, NULL,
                     "the target recorded only the low half of each address, which makes some "
                     "images overlap; addresses in the overlap are left unresolved");
    const struct finder *finder = &profile->images.finder;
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
