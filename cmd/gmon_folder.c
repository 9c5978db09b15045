#include "gmon_folder.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "messages.h"
#include "output.h"

enum {
    NAME_SIZE = 200,
    SUFFIX_SIZE = 12
};

static bool is_plain(char c)
{
    return c != '"' && (unsigned char)c >= ' ' && c != 0x7f;
}

/* Names come from the capture, and must not lead out of the folder. */
static void make_safe(const char *name, char safe[NAME_SIZE])
{
    snprintf(safe, NAME_SIZE, "%s", *name ? name : "_");
    for (char *c = safe; *c; c++)
        if (*c == '/' || !is_plain(*c) || (c == safe && *c == '.'))
            *c = '_';
}

static void name_image(const char *image, char safe[NAME_SIZE])
{
    const char *slash = strrchr(image, '/');
    make_safe(slash ? slash + 1 : image, safe);
}

static enum exit_status make_folder(const char *path)
{
    if (mkdir(path, 0777) == 0 || errno == EEXIST)
        return EXIT_DONE;
    say("%s: cannot make the folder: %s", path, strerror(errno));
    return EXIT_FAILED;
}

/* Where images share a base name, the later ones get "~001" and so on. */
static void name_file(const struct profio_flat *flat, size_t index, char *file, size_t size)
{
    char name[NAME_SIZE], other[NAME_SIZE];
    name_image(profio_flat_row(flat, index)->image, name);
    size_t clashes = 0;
    for (size_t i = 0; i < index; i++) {
        const char *image = profio_flat_row(flat, i)->image;
        name_image(image ? image : "", other);
        clashes += image && strcmp(name, other) == 0;
    }
    if (clashes)
        snprintf(file, size, "%s~%03zu.gmon", name, clashes);
    else
        snprintf(file, size, "%s.gmon", name);
}

/* The same for events whose safe names are alike. */
static void name_event(const struct profio_profile *profile, const struct profio_event *event,
                       char name[NAME_SIZE])
{
    char other[NAME_SIZE];
    make_safe(event->name, name);
    unsigned clashes = 0;
    for (size_t i = 0; i < event->index; i++) {
        make_safe(profio_profile_event(profile, i)->event->name, other);
        clashes += strcmp(name, other) == 0;
    }
    size_t length = strnlen(name, NAME_SIZE - SUFFIX_SIZE);
    if (clashes)
        snprintf(name + length, SUFFIX_SIZE, "~%03u", clashes);
}

static void list_file(FILE *map, const struct profio_row *row, const char *file, const char *event)
{
    fputs(" \"", map);
    for (const char *c = row->image; *c; c++)
        fputc(is_plain(*c) ? *c : '?', map);
    fprintf(map, "\" => \"%s\" %s/%" PRIu64 "\n", file, event, row->self_samples);
}

/* An image that gprof cannot use gets a warning, and no file. */
static enum exit_status write_file(const struct gmon_folder *folder, const char *path,
                                   const struct profio_export_options *options, bool *is_written)
{
    struct output output;
    struct profio_error error;
    enum exit_status status = output_open(&output, folder->arguments, path, folder->format);
    enum profio_status outcome =
        status == EXIT_DONE ? profio_write_export(output.writer, folder->profile, options, &error)
                            : PROFIO_OK;
    bool is_skipped = outcome == PROFIO_ERROR_ABSENT || outcome == PROFIO_ERROR_LIMIT;
    if (is_skipped && !folder->arguments->is_quiet)
        say("warning: %s", error.message);
    if (status == EXIT_DONE)
        status = is_skipped ? EXIT_FAILED : say_outcome(outcome, &error);
    status = output_close(&output, status);
    *is_written = status == EXIT_DONE;
    return is_skipped ? EXIT_DONE : status;
}

static enum exit_status write_images(struct gmon_folder *folder, const struct profio_event *event,
                                     const struct profio_flat *flat)
{
    char name[NAME_SIZE], file[NAME_SIZE + 32], path[PATH_MAX];
    name_event(folder->profile, event, name);
    if (strlen(folder->path) + sizeof name + sizeof file >= sizeof path) {
        say("%s: cannot write: %s", folder->path, strerror(ENAMETOOLONG));
        return EXIT_FAILED;
    }
    size_t length = (size_t)snprintf(path, sizeof path, "%s/%s", folder->path, name);
    enum exit_status status = make_folder(path);
    const struct profio_row *row;
    for (size_t i = 0; status == EXIT_DONE && (row = profio_flat_row(flat, i)) != NULL; i++) {
        if (!row->image || row->self_samples == 0)
            continue;
        struct profio_export_options options = {.size = sizeof options,
                                                .flags = folder->flags,
                                                .event = event->name,
                                                .image = row->image};
        bool is_written;
        name_file(flat, i, file, sizeof file);
        snprintf(path + length, sizeof path - length, "/%s", file);
        status = write_file(folder, path, &options, &is_written);
        folder->written += is_written;
        if (is_written && folder->map)
            list_file(folder->map, row, file, name);
    }
    return status;
}

enum exit_status gmon_folder_write(struct gmon_folder *folder)
{
    enum exit_status status = make_folder(folder->path);
    const struct profio_event_totals *totals;
    for (size_t i = 0; status == EXIT_DONE && (totals = profio_profile_event(folder->profile, i));
         i++) {
        if (totals->ledger->attributed == 0)
            continue;
        struct profio_flat *flat;
        struct profio_error error;
        status = say_outcome(profio_flat_create(folder->profile, i, PROFIO_BY_IMAGE, &flat, &error),
                             &error);
        if (status == EXIT_DONE)
            status = write_images(folder, totals->event, flat);
        profio_flat_free(flat);
    }
    return status;
}
