/* Threads against time, with a cursor that marks a range. */
#include <string.h>

#include "browse/cells.h"

enum {
    SHARE_WIDTH = 7,
    LABEL_WIDTH = 20,
    FIRST_COLUMN = 3 * GUTTER + SHARE_WIDTH + LABEL_WIDTH,
    FEWEST_COLUMNS = 10,
    MOST_COLUMNS = 600, /* whose bars fit a cell */
    COLUMNS_PER_MARK = 10,
    BAR_HEIGHTS = 8
};

struct timeline {
    struct view view;
    struct profio_timeline *data;
    struct profio_axis axis;
    uint64_t peak;
    size_t column, anchor; /* the range lies between them */
    bool is_marking;       /* so the anchor stays where it is */
    char marks[MOST_COLUMNS + 1];
};

static const struct timeline *timeline_of(const struct view *view)
{
    return (const struct timeline *)view;
}

static const struct profio_track *track_at(const struct view *view, size_t index)
{
    return profio_timeline_track(timeline_of(view)->data, view->subject.event, index);
}

static int64_t time_at(const struct timeline *timeline, size_t column)
{
    return timeline->axis.start_ns + (int64_t)column * timeline->axis.interval_ns;
}

/* For a time of the axis that it had at another width. */
static size_t column_at(const struct timeline *timeline, int64_t ns)
{
    const struct profio_axis *axis = &timeline->axis;
    return ns > axis->start_ns ? (size_t)((ns - axis->start_ns) / axis->interval_ns) : 0;
}

static size_t range_start(const struct timeline *timeline)
{
    return timeline->column < timeline->anchor ? timeline->column : timeline->anchor;
}

static size_t range_end(const struct timeline *timeline)
{
    return (timeline->column > timeline->anchor ? timeline->column : timeline->anchor) + 1;
}

/* As --time takes it. */
static void append_range(struct row *row, const struct timeline *timeline, size_t start, size_t end)
{
    append_seconds(row, time_at(timeline, start));
    row_append(row, "..");
    append_seconds(row, time_at(timeline, end));
}

static uint64_t busy_weight(const struct profio_stretch *point)
{
    return point->amount.weight - point->idle_weight;
}

static void fill(const struct view *view, const struct table *table, size_t index, struct row *row)
{
    static const char *const bars[][BAR_HEIGHTS] = {{"_", ".", "-", "=", "+", "*", "#", "@"},
                                                    {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};
    (void)table;
    const struct timeline *timeline = timeline_of(view);
    const struct profio_track *track = track_at(view, index);
    add_share(row, track->amount.weight - track->idle_weight, view_totals(view)->weight, false);
    row_add(row, INK_PLAIN, "%s", track->label);
    row_add(row, INK_WARM, "%s", "");
    const struct profio_stretch *point;
    for (size_t i = 0, column = 0; (point = profio_track_point(track, i)) != NULL; i++, column++) {
        for (; time_at(timeline, column) < point->start_ns; column++)
            row_append(row, " ");
        double height =
            busy_weight(point) ? (double)busy_weight(point) / (double)timeline->peak : 0;
        row_append(row, "%s",
                   height > 0
                       ? bars[terminal_has_unicode()][(int)(height * (BAR_HEIGHTS - 1) + 0.5)]
                       : " ");
    }
}

/* They are the title of the bars, so that the range shows on any terminal. */
static void draw_marks(struct timeline *timeline)
{
    memset(timeline->marks, 0, sizeof timeline->marks);
    memset(timeline->marks, ' ', range_start(timeline));
    memset(timeline->marks + range_start(timeline), 'v',
           range_end(timeline) - range_start(timeline));
}

static bool load(struct view *view)
{
    struct timeline *timeline = (struct timeline *)view;
    int room = terminal_width() - FIRST_COLUMN;
    struct profio_timeline_options options = {.size = sizeof options,
                                              .most_intervals =
                                                  room < FEWEST_COLUMNS ? FEWEST_COLUMNS
                                                  : room > MOST_COLUMNS ? MOST_COLUMNS
                                                                        : (size_t)room};
    if (profio_timeline_create(view->profile, &options, &timeline->data, &view->browser->notice) !=
        PROFIO_OK)
        return false;
    int64_t cursor_ns = time_at(timeline, timeline->column),
            anchor_ns = time_at(timeline, timeline->anchor);
    timeline->axis = *profio_timeline_axis(timeline->data);
    timeline->column = column_at(timeline, cursor_ns);
    timeline->anchor = column_at(timeline, anchor_ns);
    timeline->peak = 0;
    struct table *table = &view->tables[0];
    *table = (struct table){{{.title = "Share", .width = SHARE_WIDTH},
                             {"Thread", COLUMN_FIXED, .width = LABEL_WIDTH},
                             {timeline->marks, COLUMN_FIXED, .width = (int)options.most_intervals}},
                            .fill = fill};
    const struct profio_stretch *point;
    for (const struct profio_track *track; (track = track_at(view, table->count)); table->count++)
        for (size_t i = 0; (point = profio_track_point(track, i)) != NULL; i++)
            timeline->peak =
                busy_weight(point) > timeline->peak ? busy_weight(point) : timeline->peak;
    draw_marks(timeline);
    return timeline->peak > 0 || view_notify(view, "No samples here have a time.");
}

static void unload(struct view *view)
{
    profio_timeline_free(timeline_of(view)->data);
}

static void heading(const struct view *view, struct row *lines)
{
    const struct timeline *timeline = timeline_of(view);
    row_add(lines, INK_BOLD, "Timeline: Space starts a range, and Enter narrows to ");
    append_range(lines, timeline, range_start(timeline), range_end(timeline));
    row_append(lines, " s");
    row_add(lines, INK_DIM, "%s", "");
    const char *axis = lines->cells[lines->count - 1];
    for (size_t column = 0; column + 1 < timeline->axis.intervals; column += COLUMNS_PER_MARK) {
        int padding = FIRST_COLUMN + (int)column - (int)strlen(axis);
        if (padding <= 0 || FIRST_COLUMN + (int)column + COLUMNS_PER_MARK / 2 > terminal_width())
            continue;
        row_append(lines, "%*s|", padding, "");
        append_seconds(lines, time_at(timeline, column));
    }
}

static void decorate(const struct view *view)
{
    const struct timeline *timeline = timeline_of(view);
    const struct table *table = &view->tables[0];
    for (size_t i = 0; i < (size_t)table->height && table->first + i < table->count; i++) {
        struct span span = {table->top + (int)i, FIRST_COLUMN, terminal_width()};
        terminal_paint(span, INK_WARM);
        span.x += (int)range_start(timeline);
        span.width = (int)(range_end(timeline) - range_start(timeline));
        terminal_paint(span, INK_CHOSEN);
    }
}

static void detail(const struct view *view, struct row *line)
{
    const struct timeline *timeline = timeline_of(view);
    const struct profio_track *track = track_at(view, view_cursor(view));
    const struct profio_stretch *point;
    size_t index = 0;
    while ((point = profio_track_point(track, index++)) != NULL)
        if (point->start_ns == time_at(timeline, timeline->column))
            break;
    row_append(line, "%s, ", track->label);
    append_range(line, timeline, timeline->column, timeline->column + 1);
    row_append(line, " s: ");
    append_amount(line, view, point ? point->amount : (struct profio_amount){0});
    if (point && point->function)
        row_append(line, ", most in %s", function_label(view, point->function));
}

static const char *name(const struct view *view, size_t index)
{
    return track_at(view, index)->label;
}

static void choose(struct view *view)
{
    struct subject subject = view->subject;
    struct row range = {.count = 1};
    append_range(&range, timeline_of(view), range_start(timeline_of(view)),
                 range_end(timeline_of(view)));
    snprintf(subject.scope.time, sizeof subject.scope.time, "%.*s",
             (int)sizeof subject.scope.time - 1, range.cells[0]);
    view_apply_choice(view->browser, subject);
}

static bool press(struct view *view, int key)
{
    struct timeline *timeline = (struct timeline *)view;
    size_t step = key == 'H' || key == 'L' ? COLUMNS_PER_MARK : 1,
           left = timeline->axis.intervals - 1 - timeline->column;
    if (key == PRESS_ENTER) {
        choose(view);
        return true;
    }
    if (key == PRESS_LEFT || key == 'H')
        timeline->column -= step < timeline->column ? step : timeline->column;
    else if (key == PRESS_RIGHT || key == 'L')
        timeline->column += step < left ? step : left;
    else if (key == ' ')
        timeline->is_marking = !timeline->is_marking;
    else
        return false;
    timeline->anchor = timeline->is_marking ? timeline->anchor : timeline->column;
    draw_marks(timeline);
    return true;
}

static void command(const struct view *view, struct row *words)
{
    row_append(words, "timeline --top=0 --interval=");
    append_seconds(words, timeline_of(view)->axis.interval_ns);
}

const struct view_kind timeline_view = {.size = sizeof(struct timeline),
                                        .needs_times = true,
                                        .follows_width = true,
                                        .load = load,
                                        .unload = unload,
                                        .heading = heading,
                                        .detail = detail,
                                        .decorate = decorate,
                                        .name = name,
                                        .press = press,
                                        .command = command};
