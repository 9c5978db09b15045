/* The keys and values of each kind of result. They are a contract: add to them, never change them.
 * Each function appends to `cells`. */
#ifndef WRITERS_TABLES_DESCRIBE_H
#define WRITERS_TABLES_DESCRIBE_H

#include <profio/calls.h>
#include <profio/timeline.h>
#include <profio/trend.h>

#include "views/calls/stacks.h"
#include "views/flat/report.h"
#include "views/inventory/inventory.h"
#include "writers/core/cells.h"

enum {
    MOST_CAPTURES_LISTED = 5 /* in the heading of a text or HTML report */
};

void describe_capture(struct cells *cells, const struct profio_capture *capture);

/* For results that people pass on: without the host's name and the recorded command line. */
void describe_shared_capture(struct cells *cells, const struct profio_capture *capture);

void describe_event(struct cells *cells, const struct profio_event_totals *totals);
void describe_chains(struct cells *cells, const struct profio_chains *chains);
void describe_ledger(struct cells *cells, const struct profio_ledger *ledger);
void describe_row(struct cells *cells, const struct profio_row *row, const struct keys *keys,
                  bool has_noise);
void describe_row_key(struct cells *cells, const struct profio_row *row, const struct keys *keys);
void describe_row_source(struct cells *cells, const struct profio_row *row,
                         const struct keys *keys);

/* For JSON: what a row's weight leaves out, if the event's hooks were measured. */
void describe_hook_cost(struct cells *cells, const struct profio_event *event, uint64_t hook_weight,
                        uint64_t weight);

/* Follows a function's name. Adds nothing unless that was merged with others. */
void describe_other_names(struct cells *cells, const char *key, const char *const *names,
                          size_t count);

/* Its name, and those. */
void describe_function_name(struct cells *cells, const struct profio_function *function);

void describe_fraction(struct cells *cells, size_t ratio, struct fraction fraction);
void describe_counted_event(struct cells *cells, const struct profio_event_totals *totals);
void describe_place(struct cells *cells, const struct profio_place *place);
void describe_counter_key(struct cells *cells, const struct profio_counter *counter);
void describe_figures(struct cells *cells, const struct profio_counter *counter);
void describe_process(struct cells *cells, const struct inventory_process *process);
void describe_image(struct cells *cells, const struct inventory_image *entry);
void describe_warning(struct cells *cells, const struct profio_warning *warning);
void describe_symbol(struct cells *cells, const struct profio_symbol *symbol, size_t log_line);
void describe_symbol_start(struct cells *cells, const struct profio_symbol *symbol);
void describe_inlined(struct cells *cells, const struct profio_inlined *inlined);
void describe_position(struct cells *cells, const char *file, int64_t line);
void describe_annotated(struct cells *cells, const struct profio_annotated *annotated);
void describe_line(struct cells *cells, const struct profio_line *line);
void describe_instruction(struct cells *cells, const struct profio_function *function,
                          const struct profio_instruction *instruction);
void describe_record(struct cells *cells, const struct profio_record *record);
void describe_named_sample(struct cells *cells, const struct named_sample *sample);
void describe_frame(struct cells *cells, const struct profio_frame *frame);
void describe_amount(struct cells *cells, const char *samples, const char *weight,
                     struct profio_amount amount);
void describe_callee(struct cells *cells, const struct profio_callee *callee);
void describe_site(struct cells *cells, const struct profio_site *site);
void describe_tree(struct cells *cells, const struct profio_tree *tree);
void describe_node(struct cells *cells, const struct profio_node *node, size_t index,
                   uint64_t event_weight);

/* Follows a node, in a tree that has frames for tasks. */
void describe_node_kind(struct cells *cells, const struct profio_node *node);

void describe_waiter(struct cells *cells, const struct profio_row *row, const struct keys *keys);
void describe_track_key(struct cells *cells, const struct profio_track *track,
                        const struct keys *keys);
void describe_track(struct cells *cells, const struct profio_track *track, const struct keys *keys);
void describe_stretch(struct cells *cells, const struct profio_stretch *stretch);
void describe_loss(struct cells *cells, const struct profio_loss *loss);
void describe_measure(struct cells *cells, const struct profio_measure *measure);
void describe_diff_event(struct cells *cells, const struct profio_diff_event *event);
void describe_diff_side(struct cells *cells, const struct profio_diff_event *event, size_t side);
void describe_diff_total(struct cells *cells, const struct profio_diff_event *event);
void describe_diff_row(struct cells *cells, const struct profio_diff_event *event,
                       const struct profio_diff_row *row);
void describe_per(struct cells *cells, const struct profio_measure *measure);
void describe_build(struct cells *cells, const struct profio_build *build, const char *name_key);
void describe_trend_change(struct cells *cells, const struct profio_trend_change *change);

/* For CSV: a cost in one build, and its change there, which may be NULL. */
void describe_trend_point(struct cells *cells, const struct profio_trend_point *point,
                          const struct profio_trend_change *change);

#endif
