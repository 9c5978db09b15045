/* Decodes the samples of a profile, one after another. */
#ifndef FORMATS_PPROF_SAMPLE_H
#define FORMATS_PPROF_SAMPLE_H

#include "formats/pprof/file.h"

/* It is a number if `text` is empty. */
struct pprof_label {
    struct text_piece key, text, unit;
    int64_t number;
};

struct pprof_sample {
    size_t offset;
    VECTOR(struct pprof_location *) locations; /* innermost first */
    VECTOR(uint64_t) values;                   /* one for each sample type, below 2^63 */
    VECTOR(struct pprof_label) labels;
};

/* Reads the first sample from `*position` on, and moves that past it. Returns PROFIO_END if there
 * is none. */
enum profio_status pprof_next_sample(const struct pprof_file *file, size_t *position,
                                     struct pprof_sample *sample, struct profio_error *error);

void pprof_sample_free(struct pprof_sample *sample);

#endif
