#include "support/gmon_folder.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "support/messages.h"
#include "support/output.h"

enum {
    NAME_SIZE = 200,
    FILE_SIZE = NAME_SIZE + 32
};

/* Of an event or an image. */
struct safe_name {
    char text[NAME_SIZE];
    size_t index, clashes; /* with the names of a lower index */
};

/* The bytes of the first character; 0 for a quote, a control, or what is not UTF-8. */
static size_t plain_length(const char *text)
{
    return *text == '"' ? 0 : profio_printable_length(text);
}

/* Names come from the capture, and must not lead out of the folder. */
static void make_safe(const char *name, char safe[NAME_SIZE])
{
    snprintf(safe, NAME_SIZE, "%s", *name ? name : "_");
    for (char *c = safe; *c; c += plain_length(c))
        if (*c == '/' || plain_length(c) == 0 || (c == safe && *c == '.'))
            *c = '_';
}

static int compare_indexes(const void *left, const void *right)
{
    const struct safe_name *a = left, *b = right;
    return (a->index > b->index) - (a->index < b->index);
}

static int compare_texts(const void *left, const void *right)
{
    const struct safe_name *a = left, *b = right;
    int order = strcmp(a->text, b->text);
    return order ? order : compare_indexes(a, b);
}

static void count_clashes(struct safe_name *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        names[i].index = i;
    qsort(names, count, sizeof *names, compare_texts);
    for (size_t i = 1; i < count; i++)
        if (strcmp(names[i - 1].text, names[i].text) == 0)
            names[i].clashes = names[i - 1].clashes + 1;
    qsort(names, count, sizeof *names, compare_indexes);
}

/* These two give NULL when memory runs out. */

static struct safe_name *name_images(const struct profio_flat *flat)
{
    size_t count = 0;
    while (profio_flat_row(flat, count))
        count++;
    struct safe_name *names = calloc(count + 1, sizeof *names);
    for (size_t i = 0; names && i < count; i++) {
        const char *image = profio_flat_row(flat, i)->image;
        const char *slash = image ? strrchr(image, '/') : NULL;
        if (image)
            make_safe(slash ? slash + 1 : image, names[i].text);
    }
    if (names)
        count_clashes(names, count);
    return names;
}

static struct safe_name *name_events(const struct profio_profile *profile)
{
    size_t count = 0;
    while (profio_profile_event(profile, count))
        count++;
    struct safe_name *names = calloc(count + 1, sizeof *names);
    for (size_t i = 0; names && i < count; i++)
        make_safe(profio_profile_event(profile, i)->event->name, names[i].text);
    if (names)
        count_clashes(names, count);
    return names;
}

/* Where names are alike, the later ones get "~001" and so on. */
static void spell(const struct safe_name *name, const char *ending, char file[FILE_SIZE])
{
    if (name->clashes)
        snprintf(file, FILE_SIZE, "%s~%03zu%s", name->text, name->clashes, ending);
    else
        snprintf(file, FILE_SIZE, "%s%s", name->text, ending);
}

static enum exit_status make_folder(const char *path)
{
    if (mkdir(path, 0777) == 0 || errno == EEXIST)
        return EXIT_DONE;
    say("%s: cannot make the folder: %s", path, strerror(errno));
    return EXIT_FAILED;
}

static void list_file(FILE *map, const struct profio_row *row, const char *file, const char *event)
{
    fputs(" \"", map);
    for (const char *c = row->image; *c;) {
        size_t length = plain_length(c);
        fwrite(length ? c : "?", 1, length ? length : 1, map);
        c += length ? length : 1;
    }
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
                                     const struct safe_name *event_name,
                                     const struct profio_flat *flat)
{
    char name[FILE_SIZE], file[FILE_SIZE], path[PATH_MAX];
    spell(event_name, "", name);
    if (strlen(folder->path) + sizeof name + sizeof file >= sizeof path) {
        say("%s: cannot write: %s", folder->path, strerror(ENAMETOOLONG));
        return EXIT_FAILED;
    }
    size_t length = (size_t)snprintf(path, sizeof path, "%s/%s", folder->path, name);
    struct safe_name *names = name_images(flat);
    if (!names)
        return say_out_of_memory();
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
        spell(&names[i], ".gmon", file);
        snprintf(path + length, sizeof path - length, "/%s", file);
        status = write_file(folder, path, &options, &is_written);
        folder->written += is_written;
        if (is_written && folder->map)
            list_file(folder->map, row, file, name);
    }
    free(names);
    return status;
}

enum exit_status gmon_folder_write(struct gmon_folder *folder)
{
    struct safe_name *names = name_events(folder->profile);
    if (!names)
        return say_out_of_memory();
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
            status = write_images(folder, totals->event, &names[i], flat);
        profio_flat_free(flat);
    }
    free(names);
    return status;
}
