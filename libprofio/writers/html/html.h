/* The one-file report. The data is JSON, which page/data.js describes. */
#ifndef WRITERS_HTML_HTML_H
#define WRITERS_HTML_HTML_H

#include "views/annotation/annotation.h"
#include "views/calls/paths.h"
#include "views/core/location_order.h"
#include "writers/tables/json_members.h"

struct html {
    struct json json;
    const struct ranking *ranking;
    struct location_order locations; /* these two are of a profile */
    struct time_range span;
    /* Of source files, interned anew since they come from several owners. */
    struct table identities;
    struct table files;            /* numbers their versions; each has its path */
    struct table texts;            /* struct text_key, to the text of that line */
    struct table included_sources; /* the paths that those were read from */
    VECTOR(char) packed;
};

/* These put 0 for nothing, and else a number plus 1. */
void html_put_file(struct html *html, const struct source_file *file);
void html_put_function(struct html *html, const struct profio_function *function);

void html_put_address(struct html *html, uint64_t address);

/* A long list of numbers is one text. Add each number, and then put the text as a member. */
void html_pack(struct html *html, uint64_t number);
void html_put_packed(struct html *html, const char *key);

/* The paths must be sorted. */
void html_put_paths(struct html *html, const struct paths *paths);

/* The rest put members of an event. */

/* Also fills `instructions`, which maps a struct instruction_entry with samples to its number. */
void html_put_code(struct html *html, const struct annotated_event *event,
                   struct table *instructions);

/* `page_stacks` gets the number in the page of each of the event's stacks, by its id. */
void html_put_stacks(struct html *html, const struct profio_annotation *annotation,
                     const struct profile_event *event, uint32_t *page_stacks);

void html_put_samples(struct html *html, const struct profio_profile *profile,
                      const struct profile_event *event, const uint32_t *page_stacks);

/* These put members of the document. The first comes after all code. */
void html_put_sources(struct html *html);
void html_put_times(struct html *html, const struct profio_profile *profile);
enum profio_status html_put_counters(struct html *html, const struct profio_profile *profile,
                                     struct profio_error *error);

/* Warns whose source the page holds, since pages get passed on. */
void html_warn_of_sources(struct html *html);

#endif
