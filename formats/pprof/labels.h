/* Turns the labels of a sample into its task, its CPU and its tags. */
#ifndef FORMATS_PPROF_LABELS_H
#define FORMATS_PPROF_LABELS_H

#include "formats/pprof/sample.h"

struct pprof_labels {
    const struct named_task *task; /* NULL if the sample has no labels */
    int64_t cpu;                   /* or PROFIO_UNKNOWN */
    VECTOR(const char *) tags;     /* this and the arena are scratch space */
    struct arena arena;
};

enum profio_status pprof_read_labels(struct pprof_labels *labels, struct pprof_file *file,
                                     const struct pprof_sample *sample, struct profio_error *error);

void pprof_labels_free(struct pprof_labels *labels);

#endif
