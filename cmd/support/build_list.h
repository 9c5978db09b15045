/* Reads the builds that a diff or a trend compares. Each function reports its own failures. */
#ifndef CMD_SUPPORT_BUILD_LIST_H
#define CMD_SUPPORT_BUILD_LIST_H

#include "support/arguments.h"

/* One build's arguments: a copy of the command's, with its own operands, `side` and filter, and
 * perhaps its own values of some options. */
struct build_input {
    struct arguments arguments;
    struct profio_profile *profile;
};

/* Zeroed, it is empty. */
struct build_list {
    struct build_input *items;
    size_t count;
    const struct profio_profile **profiles; /* those of the items, and then NULL */
    struct profio_profile *whole;           /* if those are queries of one profile; else NULL */
    double *work;                           /* for each of their captures; NULL without --work */
    size_t work_count;
    bool closes_images; /* of each profile, once it is read; the caller sets this */
    struct block *blocks;
};

/* Zeroed memory that lasts until the builds are freed. It ends the program if there is none. */
void *build_list_alloc(struct build_list *builds, size_t count, size_t size);

/* Makes `count` builds. Build i has the operands from `starts[i]` up to `starts[i + 1]`. */
void build_list_split(struct build_list *builds, const struct arguments *arguments,
                      const size_t *starts, size_t count);

/* Splits the values of an option at commas and line ends, and numbers also at spaces. Fails
 * unless it has `count` items, one for each `what`. Gives NULL if the option was not given. */
enum exit_status build_list_read_items(struct build_list *builds, const struct arguments *arguments,
                                       enum option_id id, size_t count, const char *what,
                                       const char ***items);

/* Gives each build its profile and prints its warnings. With `is_one_capture` they all have the
 * same operands, which are read once. */
enum exit_status build_list_read(struct build_list *builds, const struct arguments *arguments,
                                 bool is_one_capture);

void build_list_free(struct build_list *builds);

#endif
