/* Prints the ten hottest functions of each event in a capture.
 *
 *     flat_profile CAPTURE [SYSROOT]
 */
#include <inttypes.h>
#include <stdio.h>

#include <profio/profio.h>

static enum profio_status print_event(const struct profio_profile *profile, size_t index,
                                      struct profio_error *error)
{
    struct profio_flat *flat;
    enum profio_status status =
        profio_flat_create(profile, index, PROFIO_BY_FUNCTION, &flat, error);
    if (status != PROFIO_OK)
        return status;

    const struct profio_event_totals *totals = profio_profile_event(profile, index);
    printf("%s: %" PRIu64 " samples\n", totals->event->name, totals->ledger->read);
    const struct profio_row *row;
    for (size_t i = 0; i < 10 && (row = profio_flat_row(flat, i)) != NULL; i++)
        printf("%6.2f%% %6" PRIu64 "  %s (%s)\n", row->self_share * 100, row->self_samples,
               row->function ? row->function : "[unresolved]",
               row->image ? row->image : "no image");
    profio_flat_free(flat);
    return PROFIO_OK;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: flat_profile CAPTURE [SYSROOT]\n", stderr);
        return 2;
    }
    struct profio_image_options images = {.size = sizeof images, .sysroot = argv[2]};
    struct profio_profile_options options = {.size = sizeof options, .images = &images};
    struct profio_profile *profile = NULL;
    struct profio_reader *reader = NULL;
    struct profio_error error;

    enum profio_status status = profio_profile_create(&options, &profile, &error);
    if (status == PROFIO_OK)
        status = profio_reader_open(argv[1], NULL, &reader, &error);
    if (status == PROFIO_OK)
        status = profio_profile_add(profile, reader, &error);
    if (status == PROFIO_OK)
        status = profio_profile_finish(profile, &error);
    for (size_t i = 0; status == PROFIO_OK && profio_profile_warning(profile, i); i++)
        fprintf(stderr, "warning: %s\n", profio_profile_warning(profile, i)->message);
    for (size_t i = 0; status == PROFIO_OK && profio_profile_event(profile, i); i++)
        status = print_event(profile, i, &error);

    if (status != PROFIO_OK)
        fprintf(stderr, "%s\n", error.message);
    profio_reader_close(reader);
    profio_profile_free(profile);
    return status != PROFIO_OK;
}
