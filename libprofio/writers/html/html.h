/* The one-file report. The data is JSON, which page/data.js describes. */
#ifndef WRITERS_HTML_HTML_H
#define WRITERS_HTML_HTML_H

#include "views/annotation/annotation.h"
#include "views/calls/callsites.h"
#include "writers/tables/json_members.h"

enum {
    WIDEST_GAP = 12 /* of source lines with no code, that is still shown */
};

struct html {
    struct json json;
    const struct ranking *ranking;
    struct table
        identities;     /* of source files, interned anew since they come from several owners */
    struct table files; /* numbers their versions; each has its path */
    struct table texts; /* struct text_key, to the text of that line */
    struct table included_sources; /* the paths that those were read from */
};

/* These put 0 for nothing, and else a number plus 1. */
void html_put_file(struct html *html, const struct source_file *file);
void html_put_function(struct html *html, const struct profio_function *function);

/* Members of an event. */
void html_put_sites(struct html *html, const struct event_sites *event);
void html_put_code(struct html *html, const struct annotated_event *event);

/* Members of the document. The first comes after all code. */
void html_put_sources(struct html *html);
enum profio_status html_put_counters(struct html *html, const struct profio_profile *profile,
                                     struct profio_error *error);

/* Warns whose source the page holds, since pages get passed on. */
void html_warn_of_sources(struct html *html);

#endif
