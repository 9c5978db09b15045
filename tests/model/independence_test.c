/* A finished profile needs no file, and no view changes it. */
#include "tests/support/library.h"

static struct bytes exported(const struct profio_profile *profile, const char *format)
{
    struct sink sink = library_sink(format);
    struct profio_error error;
    cr_assert_eq(profio_write_export(sink.writer, profile, NULL, &error), PROFIO_OK, "%s: %s",
                 format, error.message);
    return library_written(sink);
}

static struct profio_profile *fold_copy(void)
{
    output("cp -R " PERF "/root $T/root && chmod -R u+w $T/root");
    return library_fold(LIST(PERF "/threads.data"),
                        (struct profio_image_options){.sysroot = scratch("root")},
                        (struct profio_profile_options){
                            .flags = PROFIO_READ_LINES | PROFIO_SUM_READINGS | PROFIO_KEEP_SAMPLES |
                                     PROFIO_KEEP_CALL_SITES | PROFIO_KEEP_READINGS |
                                     PROFIO_KEEP_CHECKSUMS | PROFIO_KEEP_CAPTURES,
                            .interval = "auto"});
}

/* Only the HTML report and a saved profile have instructions, which a profile does not hold. */
Test(independence, every_export_stays_the_same_once_the_images_are_overwritten)
{
    struct profio_profile *profile = fold_copy();
    struct bytes before[32] = {0};
    const struct profio_export_format *format;
    for (size_t i = 0; (format = profio_export_format(i)) != NULL; i++) {
        cr_assert_lt(i, COUNT_OF(before));
        before[i] = exported(profile, format->name);
    }
    /* A pointer into the mapped file would now raise SIGBUS. */
    output("for file in $T/root/usr/local/bin/*; do : >$file; done");
    for (size_t i = 0; (format = profio_export_format(i)) != NULL; i++) {
        if (strstr("html profio", format->name))
            continue;
        struct bytes after = exported(profile, format->name);
        cr_expect(after.size > 0 && after.size == before[i].size &&
                      memcmp(after.data, before[i].data, after.size) == 0,
                  "%s", format->name);
    }
    profio_profile_free(profile);
}

Test(independence, code_is_not_read_from_an_image_that_was_overwritten)
{
    struct profio_profile *profile = fold_copy();
    output("sleep 0.05; printf '\\1' | dd of=$T/root/usr/local/bin/threads bs=1 seek=9 "
           "conv=notrunc 2>&1");
    struct profio_annotation *annotation;
    struct profio_error error;
    cr_expect_eq(profio_annotation_create(profile, NULL, &annotation, &error),
                 PROFIO_ERROR_DAMAGED);
    expect_contains(error.message, "threads: the file was overwritten");
    profio_profile_free(profile);
}

Test(independence, listing_the_images_changes_no_other_result)
{
    struct profio_profile *profile = fold_copy();
    struct bytes before = exported(profile, "pprof");
    struct sink sink = library_sink("json");
    cr_assert_eq(profio_write_images(sink.writer, profile, NULL), PROFIO_OK);
    expect_contains(pick(at(parsed((const char *)library_written(sink).data), "images"), "samples"),
                    "; 0");
    struct bytes after = exported(profile, "pprof");
    cr_expect(after.size == before.size && memcmp(after.data, before.data, after.size) == 0);
    profio_profile_free(profile);
}

Test(independence, a_view_that_needs_a_shortened_file_fails_and_the_others_work)
{
    struct profio_profile *profile = fold_copy();
    output(": >$T/root/usr/local/bin/threads");
    struct profio_callsites_options named = {.size = sizeof named, .functions = LIST("main")};
    struct profio_callsites *sites;
    struct profio_annotation *annotation;
    struct profio_diff *diff;
    cr_expect_eq(profio_callsites_create(profile, &named, &sites, NULL), PROFIO_ERROR_DAMAGED);
    cr_expect_eq(profio_annotation_create(profile, NULL, &annotation, NULL), PROFIO_ERROR_DAMAGED);
    struct sink sink = library_sink("html");
    cr_expect_eq(profio_write_export(sink.writer, profile, NULL, NULL), PROFIO_ERROR_DAMAGED);
    library_written(sink);
    sink = library_sink("json");
    cr_expect_eq(profio_write_info(sink.writer, profile, NULL), PROFIO_ERROR_DAMAGED);
    library_written(sink);
    cr_expect_eq(profio_callsites_create(profile, NULL, &sites, NULL), PROFIO_OK);
    cr_expect_eq(profio_diff_create(profile, profile, NULL, &diff, NULL), PROFIO_OK);
    profio_callsites_free(sites);
    profio_diff_free(diff);
    profio_profile_free(profile);
}

Test(independence, closing_the_images_changes_only_what_needs_them)
{
    struct profio_profile *profile = fold_copy();
    struct bytes before = exported(profile, "pprof");
    cr_assert_eq(profio_profile_close_images(profile, NULL), PROFIO_OK);
    struct bytes after = exported(profile, "pprof");
    cr_expect(after.size == before.size && memcmp(after.data, before.data, after.size) == 0);
    struct profio_annotation *annotation;
    struct profio_error error;
    cr_expect_eq(profio_annotation_create(profile, NULL, &annotation, &error),
                 PROFIO_ERROR_ARGUMENT);
    expect_contains(error.message, "images have been closed");
    profio_profile_free(profile);
}

static bool warns_of_lines(const struct profio_profile *profile, const char *function)
{
    struct profio_annotation_options options = {.size = sizeof options,
                                                .functions = LIST(function)};
    struct profio_annotation *annotation;
    cr_assert_eq(profio_annotation_create(profile, &options, &annotation, NULL), PROFIO_OK);
    bool warns = false;
    for (size_t i = 0; profio_annotation_warning(annotation, i); i++)
        warns |= strcmp(profio_annotation_warning(annotation, i)->code, "no-lines") == 0;
    profio_annotation_free(annotation);
    return warns;
}

Test(independence, an_annotation_warns_only_of_its_own_images)
{
    need_library("libdw");
    output("cp -R " ROOT
           " $T/root && chmod -R u+w $T/root && objcopy -g $T/root/usr/local/bin/mixer");
    struct profio_profile *profile = library_fold(
        LIST(CAPTURES "/process.pmclog"), (struct profio_image_options){.sysroot = scratch("root")},
        (struct profio_profile_options){0});
    for (int round = 0; round < 2; round++) {
        cr_expect_not(warns_of_lines(profile, "leaf"));
        cr_expect(warns_of_lines(profile, "blend_thread"));
    }
    profio_profile_free(profile);
}
