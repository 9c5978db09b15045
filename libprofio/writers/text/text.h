/* The parts of the text format. */
#ifndef WRITERS_TEXT_TEXT_H
#define WRITERS_TEXT_TEXT_H

#include "views/core/cost.h"
#include "writers/tables/describe.h"
#include "writers/text/page.h"

void text_write_report(struct profio_writer *writer, const struct report *report);
void text_write_counters(struct profio_writer *writer, const struct profio_counters *counters);
void text_write_info(struct profio_writer *writer, const struct profio_profile *profile,
                     const struct inventory *inventory);
void text_write_annotation(struct profio_writer *writer,
                           const struct profio_annotation *annotation);
void text_write_symbol(struct profio_writer *writer, const struct profio_symbol *symbol,
                       size_t log_line);
void text_write_sample(struct profio_writer *writer, const struct named_sample *sample,
                       struct profio_names *names);
void text_write_callsites(struct profio_writer *writer, const struct profio_callsites *callsites);
void text_write_callgraph(struct profio_writer *writer, const struct profio_callgraph *callgraph);
void text_write_timeline(struct profio_writer *writer, const struct profio_timeline *timeline);
size_t text_timeline_columns(const struct profio_writer *writer);
void text_write_diff(struct profio_writer *writer, const struct profio_diff *diff);
void text_write_trend(struct profio_writer *writer, const struct profio_trend *trend);

/* Phrases that the parts share. They live as long as the page. */
const char *phrase_count(struct page *page, uint64_t count, const char *noun);
const char *phrase_id(struct page *page, int64_t id);
const char *phrase_format(struct page *page, const struct profio_capture *capture);
const char *phrase_duration(struct page *page, int64_t ns);
const char *phrase_seconds(struct page *page, int64_t ns); /* exact, and without the unit */
const char *phrase_percent(struct page *page, double share);
const char *phrase_position(struct page *page, const char *path, int64_t line); /* by base name */
const char *phrase_ratio(struct page *page, size_t ratio, double value);
const char *phrase_hooks(struct page *page, const struct profio_event_totals *totals);
const char *phrase_chains(struct page *page, const struct profio_chains *chains);
const char *phrase_total_title(const struct page *page, const struct profio_event_totals *totals);
const char *phrase_cost(struct page *page, double cost);
const char *phrase_measure(struct page *page, const struct profio_measure *measure); /* of costs */
const char *phrase_ledger(struct page *page, const struct profio_ledger *ledger);

/* Tell the page all functions of a result, so that it can shorten their names. */
void text_know_functions(struct page *page, const struct profio_profile *profile);
void text_know_function(struct page *page, const struct profio_function *function);

/* Short names. A function or an image may be NULL. The last three are for cells. */
const char *phrase_label(struct page *page, const struct profio_function *function);
const char *phrase_function(struct page *page, const struct profio_function *function);
const char *phrase_name(struct page *page, const char *name);
const char *phrase_image(struct page *page, const char *path);

const char *phrase_weight(struct page *page, const struct profio_event *event, uint64_t weight);

/* The samples or the weight, whichever says more of the event: for a cell, and in a sentence. */
const char *quantity_title(const struct profio_event *event);
const char *phrase_quantity(struct page *page, const struct profio_event *event,
                            struct profio_amount amount);
const char *phrase_amount(struct page *page, const struct profio_event *event,
                          struct profio_amount amount);

/* A line for each of the first few, and for each image that is in doubt. */
void text_write_captures(struct page *page, const struct profio_profile *profile);

/* A heading with the event's samples, and a line with its ledger. */
void text_write_event(struct page *page, const struct profio_event_totals *totals, size_t indent);

/* Writes a blank line, and then that heading. For an event of readings alone it writes nothing, and
 * returns false. */
bool text_start_event(struct page *page, const struct profio_event_totals *totals);

/* Prints "and 4 more rows; --top 0 shows all" for the noun "more row", unless `count` is 0. */
void text_write_rest(struct page *page, size_t count, const char *noun);

#endif
