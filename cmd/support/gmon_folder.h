/* Writes a gmon file for each event and image, as FOLDER/EVENT/IMAGE.gmon. */
#ifndef CMD_SUPPORT_GMON_FOLDER_H
#define CMD_SUPPORT_GMON_FOLDER_H

#include "support/arguments.h"

struct gmon_folder {
    const struct arguments *arguments;
    struct profio_profile *profile;
    const char *path, *format;
    size_t flags;
    FILE *map;      /* gets a line for each file, as from pmcstat's -M; or NULL */
    size_t written; /* counts the files */
};

/* Makes the folders that are missing, and reports its own failures. */
enum exit_status gmon_folder_write(struct gmon_folder *folder);

#endif
