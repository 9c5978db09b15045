/* Writes a saved profile. The profile is first turned into the tables that a reader will get. */
#ifndef WRITERS_SAVED_SAVER_H
#define WRITERS_SAVED_SAVER_H

#include "saved/captures.h"
#include "views/core/location_order.h"
#include "writers/exports/export.h"

struct saver {
    const struct export_job *job;
    const struct profio_profile *profile;
    struct image_source *source;
    struct named_tables tables;

    /* By the profile's ids. What is not saved is NULL. */
    const struct named_image **images;
    const struct named_function **functions;
    const struct named_code **code;
    const struct named_location **locations;
    const struct named_task **tasks; /* by context */

    struct table files; /* a struct source_file of the profile or a listing, to the tables' own */
    struct table texts; /* the same, to struct kept_text */
    struct table version_by_name; /* the identity of a file that has a text, to its version */
};

static inline bool saver_has(const struct saver *saver, size_t flag)
{
    return saver->job->options.flags & flag;
}

/* A function that returns a bool gives false when memory runs out. */

/* Replaces a text, which may be NULL, with the tables' own. */
bool saver_intern(struct saver *saver, const char **text);

/* Replaces the line's file with the tables' own. */
bool saver_take_line(struct saver *saver, struct source_line *line);

/* Fills in `code`, and with PROFIO_EXPORT_SOURCE the tables' sources. It comes first. */
enum profio_status saver_list_code(struct saver *saver);

/* Fills in the images, functions, locations and tasks. */
bool saver_add_names(struct saver *saver);

/* Writes each capture, and to `times` its single samples. */
enum profio_status saver_write_captures(struct saver *saver, struct codec *captures,
                                        struct codec *times);

/* These write to the job's stream. `facts` ends with NULL, and `codec` may be NULL. */
void saver_put_header(const struct saver *saver);
enum profio_status saver_put_chunk(const struct saver *saver, const char *type,
                                   const char *const *facts, const struct codec *codec);

#endif
