/* What a capture format implements. */
#ifndef FORMATS_CORE_FORMAT_H
#define FORMATS_CORE_FORMAT_H

#include "formats/core/source.h"

enum confidence {
    CONFIDENCE_NONE = 0,
    CONFIDENCE_LAST_RESORT = 1, /* the format can at least say what is wrong with the file */
    CONFIDENCE_FAINT = 3,       /* little more than that nothing speaks against the format */
    CONFIDENCE_WEAK = 5,        /* other files pass the same test now and then */
    CONFIDENCE_GUESS = 10,      /* some stretch of the file has the format's structure */
    CONFIDENCE_PATTERN = 20,    /* all of it could be the format, which has no fixed values */
    CONFIDENCE_LIKELY = 30,     /* its start has the structure */
    CONFIDENCE_STRUCTURE = 50,  /* the file has the structure from its first byte */
    CONFIDENCE_MAGIC = 100
};

struct format {
    struct profio_format about;
    const struct setting *settings; /* its own, or NULL */
    /* The format's own chunks in a container, separated by spaces; or NULL. */
    const char *chunk_types;
    /* Says how sure it is that a bare file is of this format. The most confident format reads the
     * file. It has no side effects. */
    enum confidence (*probe)(struct bytes bytes, const struct settings *settings);
    /* The probe searches all of a file, so it is not called once another format is likely. */
    bool probes_whole_file;
    /* The reader allocates this many zeroed bytes as the `state` for each container or bare file.
     */
    size_t state_size;
    /* May emit records. */
    enum profio_status (*open)(struct source *source, void *state, struct profio_error *error);
    /* Emits any number of records, which may point into `state` until the next step. The last step
     * returns PROFIO_END. */
    enum profio_status (*step)(void *state, struct profio_error *error);
    /* Frees what the state points to, even if `open` has failed. It may be NULL. */
    void (*close)(void *state);
    /* Its stacks have names, so that only a profile can read it. See named_stacks.h. */
    bool has_names;
    unsigned passes; /* how often it reads the bytes, for the progress report */
    /* For a format whose captures can be folders; otherwise both are NULL. `main_file` is the name
     * of the file to open there. `list_folder` is given that file's path and reports the other
     * files. It returns false when memory runs out. */
    const char *main_file;
    bool (*list_folder)(const char *main_path, void (*found)(void *data, const char *path),
                        void *data);
};

#endif
