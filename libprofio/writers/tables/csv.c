/* RFC 4180, with one header row and LF line ends. */
#include <string.h>

#include "views/annotation/annotation.h"
#include "views/calls/callgraph.h"
#include "views/calls/callsites.h"
#include "views/counters/counters.h"
#include "views/diff/matching.h"
#include "views/timeline/timeline.h"
#include "writers/core/writer.h"
#include "writers/tables/describe.h"

/* The columns of `dump`. What has no column of its own goes into one more, as key=value. */
static const char *const record_columns[] = {"type",    "event",  "pid",     "tid", "cpu",
                                             "time_ns", "weight", "mode",    "pcs", "kind",
                                             "value",   "path",   "address", "name"};

/* The one column that keeps its tabs. */
static const char source_column[] = "source";

static void write_doubling_quotes(struct profio_writer *writer, const char *text)
{
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', writer->stream);
        fputc(*text, writer->stream);
    }
}

/* A spreadsheet would run such a name, even in quotes. */
static bool looks_like_formula(const char *text)
{
    return *text && strchr("=+-@\t", *text);
}

static void write_text(struct profio_writer *writer, const char *column, const char *text)
{
    text = writer_escape(writer, text,
                         column == source_column ? ESCAPE_ALL_BUT_TABS : ESCAPE_CONTROLS);
    const char *quote = strpbrk(text, ",\"") ? "\"" : "";
    fprintf(writer->stream, "%s%s", quote, looks_like_formula(text) ? "'" : "");
    write_doubling_quotes(writer, text);
    fputs(quote, writer->stream);
}

static void write_interval(struct profio_writer *writer, const double ends[2])
{
    char buffer[CELL_TEXT_SIZE];
    for (int i = 0; i < 2; i++) {
        struct cell end = cell_of_real(NULL, ends[i]);
        fprintf(writer->stream, "%s%s", i ? "," : "", cell_text(&end, buffer));
    }
}

/* The names of folded functions go into the function's field, so that every file has the same
 * columns. */
static void write_with_other_names(struct profio_writer *writer, const char *name,
                                   const struct cell *others)
{
    fputs(looks_like_formula(name) ? "\"'" : "\"", writer->stream);
    write_doubling_quotes(writer, writer_escape(writer, name, ESCAPE_CONTROLS));
    for (size_t i = 0; i < others->as.texts.count; i++) {
        fputs(i == 0 ? " (or " : " or ", writer->stream);
        write_doubling_quotes(writer,
                              writer_escape(writer, others->as.texts.items[i], ESCAPE_CONTROLS));
    }
    fputs(")\"", writer->stream);
}

static void write_cell(struct profio_writer *writer, const struct cell *cell)
{
    char buffer[CELL_TEXT_SIZE];
    if (cell->kind == CELL_TEXT)
        write_text(writer, cell->name, cell->as.text);
    else if (cell->kind == CELL_INTERVAL)
        write_interval(writer, cell->as.reals);
    else
        fputs(cell_text(cell, buffer), writer->stream);
    writer_put_addresses(writer, cell, " ");
}

static void write_header(struct profio_writer *writer, const struct cells *cells)
{
    for (size_t i = 0; i < cells->count; i++) {
        const char *name = cells->items[i].name;
        if (cells->items[i].kind == CELL_TEXTS)
            continue;
        if (cells->items[i].kind == CELL_INTERVAL)
            fprintf(writer->stream, "%s_low,%s_high", name, name);
        else
            fputs(name, writer->stream);
        fputc(i + 1 < cells->count ? ',' : '\n', writer->stream);
    }
    writer->has_header = true;
}

static void write_line(struct profio_writer *writer, const struct cells *cells)
{
    if (!writer_goes_on(writer))
        return;
    for (size_t i = 0; i < cells->count; i++) {
        const struct cell *cell = &cells->items[i];
        if (i + 1 < cells->count && cell[1].kind == CELL_TEXTS)
            write_with_other_names(writer, cell->as.text, &cells->items[++i]);
        else
            write_cell(writer, cell);
        fputc(i + 1 < cells->count ? ',' : '\n', writer->stream);
    }
}

/* Returns `cells`. */
static struct cells *start_line(struct cells *cells, const struct profio_event *event)
{
    cells->count = 0;
    cells_text(cells, "event", event->name);
    cells_text(cells, "unit", event->unit);
    return cells;
}

static void describe_report_line(struct cells *cells, const struct profio_event_totals *totals,
                                 const struct profio_row *row, const struct keys *keys)
{
    start_line(cells, totals->event);
    describe_row(cells, row, keys, totals->has_noise);
    cells->count--; /* the interval, whose two columns may be null */
    cells_real(cells, "self_ci95_low", row->self_ci95[0]);
    cells_last_if(cells, totals->has_noise);
    cells_real(cells, "self_ci95_high", row->self_ci95[1]);
    cells_last_if(cells, totals->has_noise);
    describe_row_source(cells, row, keys);
}

static void write_report(struct profio_writer *writer, const struct report *report)
{
    struct cells cells;
    describe_report_line(&cells, &(struct profio_event_totals){.event = &(struct profio_event){0}},
                         &(struct profio_row){0}, &report->keys);
    write_header(writer, &cells);
    for (size_t i = 0; i < report->events.count; i++) {
        const struct event_report *event = &report->events.items[i];
        const struct profio_row *row;
        for (size_t j = 0; (row = profio_flat_row(event->flat, j)) != NULL; j++) {
            describe_report_line(&cells, event->totals, row, &report->keys);
            write_line(writer, &cells);
        }
    }
}

static void describe_counter_line(struct cells *cells, const struct profio_counter *counter)
{
    start_line(cells, counter->event);
    describe_counter_key(cells, counter);
    cells_signed(cells, "time_ns", counter->time_ns);
    describe_figures(cells, counter);
    cells_text(cells, "ratio", NULL);
}

static void write_ratio(struct profio_writer *writer, const struct profio_ratio *ratio,
                        size_t columns)
{
    struct cells cells = {0};
    cells_text(&cells, "event", ratio->name);
    cells_text(&cells, "unit", NULL);
    describe_place(&cells, ratio->place);
    cells_text(&cells, "kind", "ratio");
    cells.count = columns - 1; /* the cells in between are null */
    cells_real(&cells, "ratio", ratio->value);
    write_line(writer, &cells);
}

/* A time series has only its points, so that a column can be summed. */
static void write_counters(struct profio_writer *writer, const struct profio_counters *counters)
{
    struct cells cells;
    describe_counter_line(&cells, &(struct profio_counter){.event = &(struct profio_event){0},
                                                           .place = &(struct profio_place){0}});
    write_header(writer, &cells);
    bool is_series = counters->profile->readings.interval_ns != 0;
    const struct profio_ratio *ratio;
    for (size_t i = 0, next_ratio = 0; i < counters->rows.count; i++) {
        const struct counter_row *row = counters->rows.items[i];
        for (size_t j = 0; j < (is_series ? row->points.count : 1); j++) {
            struct profio_counter counter =
                counter_of(counters, row, is_series ? row->points.items[j] : NULL);
            describe_counter_line(&cells, &counter);
            write_line(writer, &cells);
        }
        if (is_series || row != row->group->rows.items[row->group->rows.count - 1])
            continue;
        for (; (ratio = profio_counters_ratio(counters, next_ratio)) &&
               ratio->place == &row->group->place;
             next_ratio++)
            write_ratio(writer, ratio, cells.count);
    }
}

/* Each item of a list gets a line. Empties `cells` for the next item. */
static void write_facts(struct profio_writer *writer, const char *section, size_t index,
                        struct cells *cells)
{
    for (const struct cell *cell = cells->items;
         cell < cells->items + cells->count && writer_goes_on(writer); cell++) {
        bool is_list = cell->kind == CELL_TEXTS;
        for (size_t i = 0; i < (is_list ? cell->as.texts.count : 1); i++) {
            fprintf(writer->stream, "%s,%zu,%s,", section, index, cell->name);
            if (is_list)
                write_text(writer, cell->name, cell->as.texts.items[i]);
            else
                write_cell(writer, cell);
            fputc('\n', writer->stream);
        }
    }
    cells->count = 0;
}

/* The four tables of `info` have different columns, so each fact gets a line. */
static void write_info(struct profio_writer *writer, const struct profio_profile *profile,
                       const struct inventory *inventory)
{
    struct cells cells = {0};
    fputs("section,index,key,value\n", writer->stream);
    for (size_t i = 0; profio_profile_capture(profile, i); i++) {
        describe_capture(&cells, profio_profile_capture(profile, i));
        write_facts(writer, "capture", i, &cells);
    }
    for (size_t i = 0; profio_profile_event(profile, i); i++) {
        describe_event(&cells, profio_profile_event(profile, i));
        describe_ledger(&cells, profio_profile_event(profile, i)->ledger);
        write_facts(writer, "event", i, &cells);
    }
    for (size_t i = 0; i < inventory->processes.count; i++) {
        describe_process(&cells, &inventory->processes.items[i]);
        write_facts(writer, "process", i, &cells);
    }
    for (size_t i = 0; i < inventory->images.count; i++) {
        describe_image(&cells, &inventory->images.items[i]);
        write_facts(writer, "image", i, &cells);
    }
}

static void write_leftovers(struct profio_writer *writer, const struct cells *cells)
{
    bool started = false;
    for (size_t i = 0; i < cells->count; i++) {
        char buffer[CELL_TEXT_SIZE];
        if (cells->items[i].kind == CELL_NULL)
            continue;
        fprintf(writer->stream, "%c%s=", started ? ' ' : '"', cells->items[i].name);
        write_doubling_quotes(writer, writer_one_line(writer, cell_text(&cells->items[i], buffer)));
        writer_put_addresses(writer, &cells->items[i], ",");
        started = true;
    }
    fputs(started ? "\"\n" : "\n", writer->stream);
}

static void write_record(struct profio_writer *writer, const struct profio_record *record)
{
    for (size_t i = 0; !writer->has_header && i < COUNT_OF(record_columns); i++)
        fprintf(writer->stream, "%s,", record_columns[i]);
    if (!writer->has_header)
        fputs("details\n", writer->stream);
    writer->has_header = true;

    struct cells cells = {0};
    describe_record(&cells, record);
    for (size_t column = 0; column < COUNT_OF(record_columns); column++) {
        for (size_t i = 0; i < cells.count; i++) {
            if (cells.items[i].kind != CELL_NULL &&
                strcmp(cells.items[i].name, record_columns[column]) == 0) {
                write_cell(writer, &cells.items[i]);
                cells.items[i].kind = CELL_NULL;
                break;
            }
        }
        fputc(',', writer->stream);
    }
    write_leftovers(writer, &cells);
}

static void write_symbol(struct profio_writer *writer, const struct profio_symbol *symbol,
                         size_t log_line)
{
    struct cells cells = {0};
    describe_symbol(&cells, symbol, log_line);
    cells_text(&cells, "inlined_function", symbol->inlined ? symbol->inlined->function : NULL);
    describe_symbol_start(&cells, symbol);
    if (!writer->has_header)
        write_header(writer, &cells);
    write_line(writer, &cells);
}

static void describe_code_line(struct cells *cells, const struct profio_event *event,
                               const struct profio_function *function,
                               const struct profio_instruction *instruction)
{
    start_line(cells, event);
    describe_function_name(cells, function);
    cells_text(cells, "image", function->image);
    describe_instruction(cells, function, instruction);
    cells_text(cells, source_column, instruction->line->text);
}

/* Only instructions, so that a column can be summed. */
static void write_annotation(struct profio_writer *writer,
                             const struct profio_annotation *annotation)
{
    struct cells cells;
    describe_code_line(&cells, &(struct profio_event){0}, &(struct profio_function){0},
                       &(struct profio_instruction){.line = &(struct profio_line){0}});
    write_header(writer, &cells);
    const struct profio_annotated *annotated;
    const struct profio_instruction *instruction;
    for (const struct profile_event *event = NULL;
         (event = profile_next_sampled(annotation->profile, event));) {
        for (size_t i = 0;
             (annotated = profio_annotation_function(annotation, event->event.index, i)); i++) {
            for (size_t j = 0; (instruction = profio_annotated_instruction(annotated, j)) != NULL;
                 j++) {
                describe_code_line(&cells, &event->event, annotated->function, instruction);
                write_line(writer, &cells);
            }
        }
    }
}

static void write_callsites(struct profio_writer *writer, const struct profio_callsites *callsites)
{
    struct cells cells;
    describe_site(start_line(&cells, &(struct profio_event){0}),
                  &(struct profio_site){.callee = &(struct profio_function){0}});
    write_header(writer, &cells);
    const struct profio_callee *callee;
    const struct profio_site *site;
    for (const struct profile_event *event = NULL;
         (event = profile_next_sampled(callsites->profile, event));) {
        for (size_t i = 0; (callee = profio_callsites_callee(callsites, event->event.index, i));
             i++) {
            for (size_t j = 0;
                 (site = callsites_next_row(callsites, (const struct callee_entry *)callee, &j));) {
                describe_site(start_line(&cells, &event->event), site);
                write_line(writer, &cells);
            }
        }
    }
}

/* A line for each frame. */
static void write_sample(struct profio_writer *writer, const struct named_sample *sample,
                         struct profio_names *names)
{
    (void)names;
    size_t depth = 0;
    for (const struct profio_frame *frame = sample->stack.frames; frame; frame = frame->caller) {
        struct cells cells;
        cells.count = 0;
        cells_count(&cells, "id", sample->index);
        describe_named_sample(&cells, sample);
        cells_count(&cells, "depth", depth++);
        describe_frame(&cells, frame);
        if (!writer->has_header)
            write_header(writer, &cells);
        write_line(writer, &cells);
    }
}

static void describe_node_line(struct cells *cells, const struct profio_callgraph *callgraph,
                               const struct profile_event *event, const struct profio_node *node,
                               size_t index)
{
    describe_node(start_line(cells, &event->event), node, index, event->totals.weight);
    if (callgraph->keys.count > 0)
        describe_node_kind(cells, node);
}

static void write_callgraph(struct profio_writer *writer, const struct profio_callgraph *callgraph)
{
    struct cells cells;
    describe_node_line(&cells, callgraph, &(struct profile_event){0},
                       &(struct profio_node){.function = &(struct profio_function){0}}, 0);
    write_header(writer, &cells);
    const struct profio_node *node;
    for (const struct profile_event *event = NULL;
         (event = profile_next_sampled(callgraph->profile, event));) {
        struct branch_walk walk;
        callgraph_start_walk(callgraph, event->event.index, &walk);
        while (writer_goes_on(writer) && (node = callgraph_next_node(callgraph, &walk))) {
            describe_node_line(&cells, callgraph, event, node, walk.index);
            write_line(writer, &cells);
        }
        writer_require(writer, branch_walk_end(&walk));
    }
}

static void describe_point_line(struct cells *cells, const struct profio_timeline *timeline,
                                const struct profio_event *event, const struct profio_track *track,
                                const struct profio_stretch *point)
{
    describe_track_key(start_line(cells, event), track, &timeline->keys);
    describe_stretch(cells, point);
    cells_text(cells, "lost", NULL);
}

/* A loss is of no event or track, and has only its time, its CPU and its count. */
static void write_loss(struct profio_writer *writer, struct cells cells,
                       const struct profio_loss *loss)
{
    for (size_t count = cells.count, i = cells.count = 0; i < count; i++) {
        const char *name = cells.items[i].name;
        cells_signed(&cells, name,
                     strcmp(name, "time_ns") == 0 ? loss->time_ns
                     : strcmp(name, "cpu") == 0   ? loss->cpu
                     : strcmp(name, "lost") == 0  ? loss->count
                                                  : PROFIO_UNKNOWN);
    }
    write_line(writer, &cells);
}

static void write_timeline(struct profio_writer *writer, const struct profio_timeline *timeline)
{
    struct cells header, cells;
    describe_point_line(&header, timeline, &(struct profio_event){0},
                        &(struct profio_track){.thread = &(struct profio_thread){0}},
                        &(struct profio_stretch){0});
    write_header(writer, &header);
    const struct profio_track *track;
    const struct profio_stretch *point;
    for (const struct profile_event *event = NULL;
         (event = profile_next_sampled(timeline->profile, event));) {
        for (size_t i = 0; (track = profio_timeline_track(timeline, event->event.index, i)); i++) {
            for (size_t j = 0; (point = profio_track_point(track, j)) != NULL; j++) {
                describe_point_line(&cells, timeline, &event->event, track, point);
                write_line(writer, &cells);
            }
        }
    }
    for (size_t i = 0; i < timeline->losses.count; i++)
        write_loss(writer, header, &timeline->losses.items[i]);
}

static void write_diff(struct profio_writer *writer, const struct profio_diff *diff)
{
    struct cells cells;
    describe_diff_row(start_line(&cells, &(struct profio_event){0}), &(struct profio_diff_event){0},
                      &(struct profio_diff_row){.function = &(struct profio_function){0}});
    write_header(writer, &cells);
    const struct profio_diff_event *event;
    const struct profio_diff_row *row;
    for (size_t i = 0; (event = profio_diff_event(diff, i)) != NULL; i++) {
        for (size_t j = 0; (row = profio_diff_row(event, j)) != NULL; j++) {
            describe_diff_row(start_line(&cells, event->totals[AFTER]->event), event, row);
            write_line(writer, &cells);
        }
    }
}

static void write_trend_row(struct profio_writer *writer, const struct profio_trend *trend,
                            const struct profio_trend_event *event,
                            const struct profio_trend_row *row)
{
    const struct profio_trend_change *next = row->changes;
    const struct profio_build *build;
    for (size_t i = 0; (build = profio_trend_build(trend, i)) != NULL; i++) {
        const struct profio_trend_change *change = next && next->build == i ? next : NULL;
        next = change ? change->next : next;
        struct cells cells;
        start_line(&cells,
                   &(struct profio_event){.name = event->event->name, .unit = event->measure.unit});
        describe_per(&cells, &event->measure);
        cells_text(&cells, "kind", row->function ? "function" : "total");
        describe_function_name(&cells,
                               row->function ? row->function : &(struct profio_function){0});
        cells_text(&cells, "image", row->function ? row->function->image : NULL);
        cells_count(&cells, "build", i);
        describe_build(&cells, build, "build_name");
        describe_trend_point(&cells, &row->points[i], change);
        if (!row->function && i == 0 && event == profio_trend_event(trend, 0))
            write_header(writer, &cells);
        write_line(writer, &cells);
    }
}

static void write_trend(struct profio_writer *writer, const struct profio_trend *trend)
{
    const struct profio_trend_event *event;
    const struct profio_trend_row *row;
    for (size_t i = 0; (event = profio_trend_event(trend, i)) != NULL; i++) {
        write_trend_row(writer, trend, event, &event->total);
        for (size_t j = 0; (row = profio_trend_row(event, j)) != NULL; j++)
            write_trend_row(writer, trend, event, row);
    }
}

const struct result_writers csv_writers = {.report = write_report,
                                           .counters = write_counters,
                                           .info = write_info,
                                           .record = write_record,
                                           .sample = write_sample,
                                           .symbol = write_symbol,
                                           .annotation = write_annotation,
                                           .callsites = write_callsites,
                                           .callgraph = write_callgraph,
                                           .timeline = write_timeline,
                                           .diff = write_diff,
                                           .trend = write_trend};
