#include "tests/support/library.h"

struct profio_profile *library_fold(const char *const *paths, struct profio_image_options images,
                                    struct profio_profile_options options)
{
    images.size = sizeof images;
    options.size = sizeof options;
    options.images = &images;
    struct profio_error error;
    struct profio_profile *profile;
    cr_assert_eq(profio_profile_create(&options, &profile, &error), PROFIO_OK, "%s", error.message);
    for (; *paths; paths++) {
        struct profio_reader *reader;
        cr_assert_eq(profio_reader_open(*paths, NULL, &reader, &error), PROFIO_OK, "%s",
                     error.message);
        cr_assert_eq(profio_profile_add(profile, reader, &error), PROFIO_OK, "%s", error.message);
        profio_reader_close(reader);
    }
    cr_assert_eq(profio_profile_finish(profile, &error), PROFIO_OK, "%s", error.message);
    return profile;
}

struct profio_filter *library_filter(const char *const *pairs)
{
    struct profio_filter *filter;
    cr_assert_eq(profio_filter_create(&filter, NULL), PROFIO_OK);
    for (; *pairs; pairs += 2)
        cr_assert_eq(profio_filter_add(filter, pairs[0], pairs[1], NULL), PROFIO_OK);
    return filter;
}

struct sink library_sink(const char *format)
{
    struct profio_writer_options options = {.size = sizeof options, .format = format};
    struct sink sink = {fopen(scratch("written"), "w"), NULL};
    cr_assert_not_null(sink.stream);
    cr_assert_eq(profio_writer_create(sink.stream, &options, &sink.writer, NULL), PROFIO_OK);
    return sink;
}

struct bytes library_written(struct sink sink)
{
    profio_writer_free(sink.writer);
    cr_assert_eq(fclose(sink.stream), 0);
    return read_file(scratch("written"));
}

const char *const *library_exports(bool with_binary)
{
    size_t total = 0, count = 0;
    while (profio_export_format(total))
        total++;
    const char **names = allocate((total + 1) * sizeof *names);
    for (size_t i = 0; i < total; i++) {
        const struct profio_export_format *format = profio_export_format(i);
        if (!strstr(format->name, "pmcstat-") && strcmp(format->name, "profio") != 0 &&
            (with_binary || !format->is_binary))
            names[count++] = format->name;
    }
    cr_assert_geq(count, 8);
    names[count] = NULL;
    return names;
}
