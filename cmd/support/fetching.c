#include "support/fetching.h"

#include <stdio.h>
#include <string.h>

#include "support/messages.h"
#include "support/progress.h"
#include "support/warnings.h"

static struct profio_fetcher *fetcher;
static size_t printed_warnings;

/* The progress line keeps the pointer to its subject, and another thread draws it. It must not stay
 * on where it was off, as in the browser. */
static void show_progress(void *unused, const char *path, uint64_t done, uint64_t total)
{
    static char name[64];
    static bool is_fetching, was_on;
    (void)unused;
    was_on = is_fetching ? was_on : progress_is_on();
    is_fetching = path != NULL;
    progress_enter("fetching", NULL);
    if (!path && !was_on)
        progress_end();
    if (!path)
        return;
    const char *slash = strrchr(path, '/');
    snprintf(name, sizeof name, "%s", slash ? slash + 1 : path);
    progress_enter("fetching", name);
    progress_report(name, "fetching", done, total);
}

enum exit_status fetching_start(const struct arguments *arguments)
{
    struct profio_error error;
    struct profio_fetcher_options options = {.size = sizeof options, .progress = show_progress};
    return argument(arguments, OPTION_DEBUGINFOD)
               ? say_outcome(profio_fetcher_open(&options, &fetcher, &error), &error)
               : EXIT_DONE;
}

struct profio_fetcher *fetching_fetcher(void)
{
    return fetcher;
}

enum exit_status fetching_warn(const struct arguments *arguments, enum exit_status status)
{
    if (!fetcher)
        return status;
    struct warning_printer printer;
    enum exit_status verdict = EXIT_DONE;
    warnings_start(&printer, arguments);
    for (const struct profio_warning *warning;
         (warning = profio_fetcher_warning(fetcher, printed_warnings)) != NULL; printed_warnings++)
        warnings_print(&printer, warning, &verdict);
    warnings_end(&printer);
    return status == EXIT_DONE ? verdict : status;
}

void fetching_end(void)
{
    profio_fetcher_close(fetcher);
    fetcher = NULL;
}
