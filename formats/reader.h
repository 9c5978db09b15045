/* What a profile may ask of a reader, beyond the public calls. */
#ifndef FORMATS_READER_H
#define FORMATS_READER_H

#include <profio/reader.h>

#include "base/pack.h"
#include "formats/order/repeats.h"
#include "named/records.h"

/* The bytes that a capture is read from. Some formats make several captures of the same ones. */
struct capture_origin {
    const char *name;
    const char *path; /* of a file that holds the input as it is; else NULL */
    struct input *input;
    size_t offset, size;
    struct pack *pack; /* in which it lies, or NULL */
    size_t member;     /* counts the files of that pack */
};

/* Returns the origin of the latest capture. */
struct capture_origin reader_capture_origin(struct profio_reader *reader);

/* As in its options. */
size_t reader_jobs(const struct profio_reader *reader);

/* From now on samples and readings are ordered only against the other kinds of record, not among
 * themselves. That is faster, and each sample still sees the mappings of its own moment. */
void reader_relax_order(struct profio_reader *reader);

/* Relaxes the order, and merges identical samples into one record. reader_repeats gives their
 * totals. `further` has any of enum further_groups. */
void reader_group_samples(struct profio_reader *reader, unsigned further);

/* The result always describes the latest sample, for as long as the reader is open. */
const struct repeats *reader_repeats(const struct profio_reader *reader);

/* Lets the reader give stacks that have names, which it adds to the tables. */
void reader_take_names(struct profio_reader *reader, struct named_tables *tables);

/* NULL unless the latest capture has names. Otherwise it describes each of its records in turn. */
const struct named_record *reader_named(const struct profio_reader *reader);

#endif
