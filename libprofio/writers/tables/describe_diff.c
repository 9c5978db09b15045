/* The keys of diffs and trends. */
#include "views/diff/diff.h"
#include "writers/tables/describe.h"

void describe_per(struct cells *cells, const struct profio_measure *measure)
{
    static const char *const names[] = {[PROFIO_PER_RUN] = "run",
                                        [PROFIO_PER_SECOND] = "second",
                                        [PROFIO_PER_WORK] = "work",
                                        [PROFIO_PER_SHARE] = "share"};
    cells_text(cells, "per", names[measure->per]);
}

void describe_measure(struct cells *cells, const struct profio_measure *measure)
{
    describe_per(cells, measure);
    cells_text(cells, "work_unit", measure->per == PROFIO_PER_WORK ? measure->per_name : NULL);
    cells_flag(cells, "saturated", measure->is_saturated);
    cells_text(cells, "cost_note", measure->note);
}

void describe_diff_event(struct cells *cells, const struct profio_diff_event *event)
{
    cells_text(cells, "noise", event->noise);
    cells_text(cells, "note", event->note);
    describe_measure(cells, &event->measure);
    cells_flag(cells, "has_callers", event->has_callers);
    cells_count(cells, "runs_needed", event->runs_needed);
    cells_last_if(cells, event->runs_needed > 0);
}

void describe_diff_side(struct cells *cells, const struct profio_diff_event *event, size_t side)
{
    cells_count(cells, "runs", event->runs[side]);
    cells_real(cells, "idle_share", event->idle_shares[side]);
}

static void describe_change(struct cells *cells, const struct profio_change *change)
{
    cells_real(cells, "before_cost", change->costs[BEFORE]);
    cells_real(cells, "after_cost", change->costs[AFTER]);
    cells_real(cells, "change", change->change);
    cells_interval(cells, "change_ci95", change->ci95);
}

void describe_diff_total(struct cells *cells, const struct profio_diff_event *event)
{
    describe_change(cells, &event->total);
    cells_real(cells, "p_value", event->total.p_value);
    cells_text(cells, "verdict", event->total.verdict);
    cells_flag(cells, "significant", event->total.direction != 0);
    cells_flag(cells, "regression", event->regression);
}

/* Turns the cells from `first` on into nulls, unless they are known. */
static void keep_cells_if(struct cells *cells, size_t first, bool are_known)
{
    for (size_t i = first; !are_known && i < cells->count; i++)
        cells->items[i].kind = CELL_NULL;
}

static void describe_total(struct cells *cells, const struct profio_change *total, bool is_known)
{
    size_t first = cells->count;
    cells_real(cells, "before_total_cost", total->costs[BEFORE]);
    cells_real(cells, "after_total_cost", total->costs[AFTER]);
    cells_real(cells, "total_change", total->change);
    cells_text(cells, "total_verdict", total->verdict);
    keep_cells_if(cells, first, is_known);
}

void describe_diff_row(struct cells *cells, const struct profio_diff_event *event,
                       const struct profio_diff_row *row)
{
    describe_function_name(cells, row->function);
    cells_text(cells, "image", row->function->image);
    cells_real(cells, "before_share", row->shares[BEFORE]);
    cells_real(cells, "after_share", row->shares[AFTER]);
    cells_real(cells, "delta_share", row->delta_share);
    cells_interval(cells, "delta_ci95", row->delta_ci95);
    cells_flag(cells, "significant", row->significant);
    cells_real(cells, "p_value", row->p_value);
    cells_text(cells, "presence", row->presence);
    cells_flag(cells, "regression", row->regression);
    cells_count(cells, "before_samples", row->costs[BEFORE].self_samples);
    cells_count(cells, "after_samples", row->costs[AFTER].self_samples);
    cells_real(cells, "before_weight", row->weights[BEFORE]);
    cells_real(cells, "after_weight", row->weights[AFTER]);
    cells_real(cells, "delta_weight", row->weights[AFTER] - row->weights[BEFORE]);
    cells_last_if(cells, event->has_one_unit);
    cells_text(cells, "before_image", row->before_image);
    cells_text(cells, "verdict", row->verdict);
    describe_per(cells, &event->measure);
    describe_change(cells, &row->self);
    cells_text(cells, "self_verdict", row->self.verdict);
    describe_total(cells, &row->total, event->has_callers);
    cells_flag(cells, "explains_total", row->explains_total);
    cells_real(cells, "share_p_value", row->share_p_value);
}

void describe_build(struct cells *cells, const struct profio_build *build, const char *name_key)
{
    cells_text(cells, name_key, build->name);
    cells_time(cells, "date", build->date);
    cells_text(cells, "date_source", build->date_source);
}

static void describe_step(struct cells *cells, const struct profio_trend_change *change)
{
    cells_text(cells, "verdict", change->costs[1] > change->costs[0] ? "grew" : "shrank");
    cells_count(cells, "earliest", change->earliest);
    cells_count(cells, "latest", change->latest);
    cells_real(cells, "before_cost", change->costs[0]);
    cells_real(cells, "after_cost", change->costs[1]);
    cells_real(cells, "change", change->change);
}

void describe_trend_change(struct cells *cells, const struct profio_trend_change *change)
{
    cells_count(cells, "build", change->build);
    describe_step(cells, change);
}

void describe_trend_point(struct cells *cells, const struct profio_trend_point *point,
                          const struct profio_trend_change *change)
{
    cells_count(cells, "runs", point->runs);
    size_t first = cells->count;
    cells_real(cells, "cost", point->cost);
    cells_real(cells, "lowest", point->lowest);
    cells_real(cells, "highest", point->highest);
    cells_real(cells, "share", point->share);
    keep_cells_if(cells, first, point->runs > 0);
    first = cells->count;
    describe_step(cells, change ? change : &(struct profio_trend_change){0});
    keep_cells_if(cells, first, change != NULL);
}
