/* Prints only a few warnings of each kind, so that the important ones stay visible. */
#ifndef CMD_SUPPORT_WARNINGS_H
#define CMD_SUPPORT_WARNINGS_H

#include "support/arguments.h"

enum {
    MAX_WARNING_KINDS = 64
};

/* Counts the warnings of one handle by their kind. */
struct warning_printer {
    const struct arguments *arguments;
    struct warning_kind {
        const char *code; /* NULL for all that are about one image */
        size_t printed, held_back;
        bool has_refusal;                    /* among those held back */
        const struct profio_warning *latest; /* of those */
    } kinds[MAX_WARNING_KINDS];
    size_t kind_count;
};

void warnings_start(struct warning_printer *printer, const struct arguments *arguments);

/* Sets `status` if --strict refuses the warning, whether or not it is printed. */
void warnings_print(struct warning_printer *printer, const struct profio_warning *warning,
                    enum exit_status *status);

/* Prints one line for each kind of which some warnings were held back. The handle that they came
 * from must still be open. */
void warnings_end(struct warning_printer *printer);

#endif
