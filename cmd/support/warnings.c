#include "support/warnings.h"

#include <string.h>

#include "support/messages.h"

enum {
    MAX_OF_A_KIND = 3,
    MAX_LISTED = 21 /* places of damage, or functions that fail a gate */
};

void warnings_start(struct warning_printer *printer, const struct arguments *arguments)
{
    *printer = (struct warning_printer){.arguments = arguments};
}

static bool is_about_image(const struct profio_warning *warning)
{
    return warning->details.count > 0 && strcmp(warning->details.items[0].name, "image") == 0;
}

static struct warning_kind *kind_of(struct warning_printer *printer,
                                    const struct profio_warning *warning)
{
    const char *code = is_about_image(warning) ? NULL : warning->code;
    struct warning_kind *kind = printer->kinds;
    for (; kind < printer->kinds + printer->kind_count; kind++)
        if (code && kind->code ? strcmp(code, kind->code) == 0 : code == kind->code)
            return kind;
    if (printer->kind_count == MAX_WARNING_KINDS)
        return kind - 1;
    printer->kind_count++;
    kind->code = code;
    return kind;
}

static size_t most_of(const struct warning_kind *kind)
{
    return kind->code &&
                   (strcmp(kind->code, "damaged") == 0 || strcmp(kind->code, "regression") == 0)
               ? MAX_LISTED
               : MAX_OF_A_KIND;
}

static bool is_refused(const struct warning_printer *printer, const struct profio_warning *warning)
{
    return warning->severe && argument(printer->arguments, OPTION_STRICT);
}

static void print(const struct warning_printer *printer, bool refused, const char *message)
{
    const struct arguments *arguments = printer->arguments;
    if (!arguments->is_quiet)
        say("%s: %s%s%s", refused ? "refused by --strict" : "warning",
            arguments->side ? arguments->side : "", arguments->side ? ": " : "", message);
}

/* The library lists the images with the most affected samples first. The warning that causes the
 * exit status is always printed. */
void warnings_print(struct warning_printer *printer, const struct profio_warning *warning,
                    enum exit_status *status)
{
    struct warning_kind *kind = kind_of(printer, warning);
    bool refused = is_refused(printer, warning), ends_run = refused && *status == EXIT_DONE;
    if (kind->printed < most_of(kind) || ends_run) {
        kind->printed++;
        print(printer, refused, warning->message);
    } else {
        kind->held_back++;
        kind->has_refusal |= refused;
        kind->latest = warning;
    }
    if (ends_run)
        *status = EXIT_STRICT;
}

void warnings_end(struct warning_printer *printer)
{
    for (size_t i = 0; i < printer->kind_count; i++) {
        const struct warning_kind *kind = &printer->kinds[i];
        char rest[160];
        if (kind->code)
            snprintf(rest, sizeof rest,
                     "%zu more warnings of the kind %s; a result in JSON lists them all",
                     kind->held_back, kind->code);
        else
            snprintf(rest, sizeof rest,
                     "%zu more warnings about images; `profio info --images` shows what each lacks",
                     kind->held_back);
        if (kind->held_back > 0)
            print(printer, kind->has_refusal, kind->held_back == 1 ? kind->latest->message : rest);
    }
}
