/* An index of a profile's fields, which come in any order and refer to each other by number. */
#ifndef FORMATS_PPROF_FILE_H
#define FORMATS_PPROF_FILE_H

#include "formats/core/named_stacks.h"
#include "formats/pprof/fields.h"

/* The start of each value in the tables of mappings, locations and functions. */
struct pprof_entry {
    size_t start, end; /* of its message */
};

struct pprof_mapping {
    struct pprof_entry entry;
    /* The rest are filled in when a location first needs them. */
    bool is_decoded, has_functions;
    struct text_piece path, build_id; /* each may be empty */
    uint64_t start, limit, file_offset;
    bool is_in_place;   /* it was emitted, and no later mapping has covered it */
    size_t last_sample; /* the offset, plus 1, of the latest sample with a raw address in it */
};

struct pprof_location {
    struct pprof_entry entry;
    /* The rest are filled in when a sample first needs them. */
    struct pprof_mapping *mapping; /* or NULL */
    uint64_t address;
    uint32_t line_count;
    bool is_decoded, has_name;
    /* The numbers for a chain, plus 1; by whether it is raw, and then whether it is in a call. */
    uint32_t ids[2][2];
};

struct pprof_file {
    struct source *source;
    VECTOR(struct text_piece) strings;
    VECTOR(struct pprof_entry) sample_types;
    struct pprof_entry period_type;                    /* empty if there is none */
    struct table mappings, locations, functions;       /* by id */
    uint64_t numbers[PROFILE_DEFAULT_SAMPLE_TYPE + 1]; /* the profile's own, by field number */
    size_t sample_count;
    size_t end;         /* of the fields that could be read */
    bool is_damaged;    /* what follows them is malformed, and not just cut */
    uint64_t work_left; /* see pprof_charge */
};

/* Reads up to the end of the file, or to the first field that is cut or damaged. */
enum profio_status pprof_file_open(struct pprof_file *file, struct source *source,
                                   struct profio_error *error);

/* Warns if the fields end ahead of the file. It fails instead if they hold no sample. */
enum profio_status pprof_report_early_end(const struct pprof_file *file,
                                          struct profio_error *error);

void pprof_file_free(struct pprof_file *file);

static inline struct cursor pprof_message(const struct pprof_file *file, struct pprof_entry entry)
{
    return cursor_at((struct bytes){file->source->bytes.data, entry.end}, entry.start, false);
}

/* In the rest, `what` is the kind of message, and `offset` the place to name in an error. */

#define pprof_fail_malformed(file, what, offset, error)                                            \
    fail_at(error, PROFIO_ERROR_DAMAGED, (file)->source->name, offset, "a %s is malformed", what)

/* Like wire_read_numbers. */
enum profio_status pprof_read_numbers(const struct pprof_file *file, struct cursor message,
                                      const char *what, unsigned last, struct wire_numbers *numbers,
                                      struct profio_error *error);

enum profio_status pprof_find_string(const struct pprof_file *file, uint64_t index, size_t offset,
                                     struct text_piece *text, struct profio_error *error);

/* Returns NULL, with the error PROFIO_ERROR_DAMAGED, if the table lacks the id. */
void *pprof_find_entry(const struct pprof_file *file, const struct table *table, const char *what,
                       uint64_t id, size_t offset, struct profio_error *error);

enum {
    NAME_BYTES_PER_WORK = 8 /* a name that repeats takes time, but no memory */
};

/* A few bytes can refer to a long name or a deep stack, over and over. This counts the frames and
 * the bytes of text that such references stand for, and fails once they are out of proportion to
 * the file. */
enum profio_status pprof_charge(struct pprof_file *file, uint64_t work, size_t offset,
                                struct profio_error *error);

#endif
