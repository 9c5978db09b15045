/* A recording can be a folder. `perf record --threads` puts the samples in the files data.0, data.1
 * and so on beside the main file, and `perf record --kcore` saves a copy of kallsyms there. */
#ifndef FORMATS_PERF_FOLDER_H
#define FORMATS_PERF_FOLDER_H

#include "formats/perf/perf.h"

#define PERF_MAIN_FILE "data"

/* Adds the numbered files to the recording's parts. */
enum profio_status perf_add_folder(struct perf *perf, struct profio_error *error);

/* Sets `path` to the saved kallsyms, or to NULL if there is none. Returns false when memory runs
 * out. */
bool perf_find_kallsyms(struct source *source, const char **path);

/* Implements `list_folder` of struct format. */
bool perf_list_folder(const char *main_path, void (*found)(void *data, const char *path),
                      void *data);

#endif
