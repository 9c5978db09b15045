/* Each track is a line of bars, and a line of letters that stand for its hottest functions. */
#include "views/timeline/timeline.h"

#include "model/time_filter.h"
#include "writers/text/text.h"

enum {
    WIDTH_OF_LABELS = 38,
    FEWEST_COLUMNS = 20,
    COLUMNS_IN_A_FILE = 80,
    LONGEST_BAR = 3, /* in bytes */
    COLUMNS_PER_MARK = 10,
    MOST_LETTERS = 16
};

/* A function, where it weighed most. */
struct legend_entry {
    const struct profio_track *track;
    const struct profio_stretch *stretch;
};

struct chart {
    struct page *page;
    const struct profio_timeline *timeline;
    const struct profio_event_totals *totals;
    size_t track_count; /* that are drawn */
    uint64_t peak;
    struct legend_entry legend[MOST_LETTERS + 1]; /* the heaviest first, and one spare */
    size_t letter_count;
    bool has_unlettered;
};

/* The columns that are drawn side by side. */
struct band {
    size_t first, count;
    char *line;
};

size_t text_timeline_columns(const struct profio_writer *writer)
{
    return writer->width == SIZE_MAX
               ? COLUMNS_IN_A_FILE
               : MAX_OF(writer->width, WIDTH_OF_LABELS + FEWEST_COLUMNS) - WIDTH_OF_LABELS;
}

static const struct profio_track *track_at(const struct chart *chart, size_t index)
{
    return profio_timeline_track(chart->timeline, chart->totals->event->index, index);
}

static size_t find_letter(const struct chart *chart, const struct profio_function *function)
{
    size_t letter = 0;
    while (letter < chart->letter_count && chart->legend[letter].stretch->function != function)
        letter++;
    return letter;
}

static void offer_letter(struct chart *chart, struct legend_entry entry)
{
    size_t place = find_letter(chart, entry.stretch->function);
    uint64_t weight = entry.stretch->function_weight;
    if (place < chart->letter_count && weight <= chart->legend[place].stretch->function_weight)
        return;
    chart->has_unlettered |= place == MOST_LETTERS;
    chart->letter_count += place == chart->letter_count && place < MOST_LETTERS;
    for (; place > 0 && chart->legend[place - 1].stretch->function_weight < weight; place--)
        chart->legend[place] = chart->legend[place - 1];
    chart->legend[place] = entry;
}

static uint64_t busy_weight(const struct profio_stretch *point)
{
    return point->amount.weight - point->idle_weight;
}

static void survey(struct chart *chart)
{
    const struct profio_stretch *stretch;
    for (const struct profio_track *track; chart->track_count < chart->page->writer->top &&
                                           (track = track_at(chart, chart->track_count)) &&
                                           (track_busy_weight(track) > 0 || !track->idle_weight);
         chart->track_count++) {
        for (size_t i = 0; (stretch = profio_track_point(track, i)) != NULL; i++)
            chart->peak = MAX_OF(chart->peak, busy_weight(stretch));
        for (size_t i = 0; (stretch = profio_track_stretch(track, i)) != NULL; i++)
            if (stretch->function)
                offer_letter(chart, (struct legend_entry){track, stretch});
    }
}

/* Past the band if the time lies outside it. */
static uint64_t column_of(const struct chart *chart, const struct band *band, int64_t time_ns)
{
    const struct profio_axis *axis = &chart->timeline->axis;
    return time_ns < axis->start_ns
               ? UINT64_MAX
               : (uint64_t)((time_ns - axis->start_ns) / axis->interval_ns) - band->first;
}

/* Pads the line, which has `*width` columns in `*size` bytes, and adds one character. */
static void put_at(const struct band *band, size_t column, const char *character, size_t *width,
                   size_t *size)
{
    for (; *width < column; ++*width)
        band->line[(*size)++] = ' ';
    *size += (size_t)sprintf(band->line + *size, "%s", character);
    ++*width;
}

static const char *draw_track(const struct chart *chart, const struct band *band,
                              const struct profio_track *track, bool as_letters)
{
    const struct profio_stretch *point;
    size_t width = 0, size = 0;
    band->line[0] = '\0';
    for (size_t i = 0; (point = profio_track_point(track, i)) != NULL; i++) {
        uint64_t column = column_of(chart, band, point->start_ns);
        if (column >= band->count || !point->function)
            continue;
        size_t letter = find_letter(chart, point->function);
        char name[] = {(char)(letter < chart->letter_count ? 'a' + letter : '.'), '\0'};
        put_at(band, (size_t)column,
               as_letters
                   ? name
                   : page_bar(locale_has_blocks(), share_of(busy_weight(point), chart->peak)),
               &width, &size);
    }
    return band->line;
}

static const char *draw_losses(const struct chart *chart, const struct band *band)
{
    const struct profio_loss *loss;
    size_t width = 0, size = 0;
    band->line[0] = '\0';
    for (size_t i = 0; (loss = profio_timeline_loss(chart->timeline, i)) != NULL; i++) {
        uint64_t column = column_of(chart, band, loss->time_ns);
        if (column < band->count && column >= width)
            put_at(band, (size_t)column, "!", &width, &size);
    }
    return band->line;
}

/* Each time starts at its column. The marks lie at round times, unless there is room for none. */
static const char *draw_axis(const struct chart *chart, const struct band *band)
{
    const struct profio_axis *axis = &chart->timeline->axis;
    uint64_t first = (uint64_t)(axis->start_ns / axis->interval_ns) + band->first;
    const char *line = "";
    for (size_t column = 0; column < band->count; column++) {
        if ((first + column) % COLUMNS_PER_MARK != 0 && band->count > 2 * (size_t)COLUMNS_PER_MARK)
            continue;
        const char *mark =
            page_format(chart->page, "|%s",
                        phrase_seconds(chart->page, (int64_t)(first + column) * axis->interval_ns));
        if (!*line || (strlen(line) < column && column + strlen(mark) <= band->count))
            line = page_format(chart->page, "%-*s%s", (int)column, line, mark);
    }
    return line;
}

static void add_line(struct page *page, const char *share, const char *label, enum ink ink,
                     const char *line)
{
    page_cell(page, INK_PLAIN, share);
    page_cell(page, INK_PLAIN, label);
    page_cell(page, ink, line);
}

static const char *title_of(const struct keys *keys)
{
    return keys_have(keys, PROFIO_BY_THREAD)    ? "Thread"
           : keys_have(keys, PROFIO_BY_PROCESS) ? "Process"
           : keys_have(keys, PROFIO_BY_CPU)     ? "CPU"
                                                : "Tags";
}

static void write_band(const struct chart *chart, const struct band *band)
{
    struct page *page = chart->page;
    page_gap(page);
    page_column(page, "Share", FIT_NUMBER);
    page_column(page, title_of(&chart->timeline->keys), FIT_NAME);
    page_column(page, draw_axis(chart, band), FIT_BAR);
    for (size_t i = 0; i < chart->track_count; i++) {
        const struct profio_track *track = track_at(chart, i);
        add_line(page,
                 phrase_percent(page, share_of(track_busy_weight(track), chart->totals->weight)),
                 track->label, INK_WARM, draw_track(chart, band, track, false));
        add_line(page, "", "", INK_DIM, draw_track(chart, band, track, true));
    }
    if (chart->timeline->losses.count > 0)
        add_line(page, "", "lost samples", INK_HOT, draw_losses(chart, band));
    page_end_table(page);
}

static void write_legend(const struct chart *chart)
{
    struct page *page = chart->page;
    page_gap(page);
    page_column(page, "Letter", FIT_NUMBER);
    page_column(page,
                chart->totals->event->measures_waits ? "Waiting function" : "Hottest function",
                FIT_NAME);
    page_column(page, "Image", FIT_PATH);
    page_column(page, "Heaviest stretch", FIT_BAR);
    page_column(page, "Share of it", FIT_OPTIONAL);
    page_column(page, title_of(&chart->timeline->keys), FIT_NAME);
    for (size_t i = 0; i < chart->letter_count; i++) {
        const struct profio_stretch *stretch = chart->legend[i].stretch;
        page_cell(page, INK_PLAIN, page_format(page, "%c", (int)('a' + i)));
        page_cell(page, function_is_rest(stretch->function) ? INK_DIM : INK_PLAIN,
                  phrase_function(page, stretch->function));
        page_cell(page, INK_DIM, phrase_image(page, stretch->function->image));
        page_cell(page, INK_PLAIN,
                  page_format(page, "%s..%s", phrase_seconds(page, stretch->start_ns),
                              phrase_seconds(page, stretch->end_ns)));
        page_cell(page, INK_PLAIN,
                  phrase_percent(page, share_of(stretch->function_weight, busy_weight(stretch))));
        page_cell(page, INK_PLAIN, chart->legend[i].track->label);
    }
    page_end_table(page);
    if (chart->has_unlettered)
        page_paragraph(page, INK_DIM, 2, "A dot stands for any other function.");
}

/* What the bars leave out. */
static void write_remarks(const struct chart *chart)
{
    struct page *page = chart->page;
    uint64_t idle = 0, untimed = chart->totals->weight;
    size_t further = 0;
    const struct profio_track *track;
    const struct profio_stretch *stretch;
    for (size_t i = 0; (track = track_at(chart, i)) != NULL; i++) {
        idle += track->idle_weight;
        further += i >= chart->track_count && track_busy_weight(track) > 0;
        for (size_t j = 0; (stretch = profio_track_stretch(track, j)) != NULL; j++)
            untimed -= stretch->amount.weight;
    }
    text_write_rest(page, further, "more track");
    const char *const fates[] = {"was idle", "has no time"};
    const uint64_t weights[] = {idle, untimed};
    for (size_t i = 0; i < COUNT_OF(fates); i++)
        if (weights[i] > 0)
            page_paragraph(
                page, INK_DIM, 2,
                page_format(page, "%s %s, and is not drawn.",
                            phrase_percent(page, share_of(weights[i], chart->totals->weight)),
                            fates[i]));
}

static void write_chart(struct chart *chart)
{
    struct page *page = chart->page;
    const struct profio_axis *axis = &chart->timeline->axis;
    const struct profio_event *event = chart->totals->event;
    size_t columns = MIN_OF(text_timeline_columns(page->writer), axis->intervals);
    struct band band = {.line = arena_take(&page->arena, LONGEST_BAR * columns + 1)};
    survey(chart);
    if (chart->letter_count > 0 && writer_require(page->writer, band.line)) {
        page_paragraph(
            page, INK_PLAIN, 2,
            page_format(
                page, "a column is %s s, and a full bar %s",
                phrase_seconds(page, axis->interval_ns),
                strcmp(event->unit, "ns") == 0
                    ? page_format(page, "%s s", phrase_seconds(page, (int64_t)chart->peak))
                    : page_format(page, "%s %s", page_number(page, chart->peak), event->unit)));
        for (; band.first < axis->intervals && writer_goes_on(page->writer);
             band.first += columns) {
            band.count = MIN_OF(columns, axis->intervals - band.first);
            write_band(chart, &band);
        }
    }
    write_remarks(chart);
    if (chart->letter_count > 0)
        write_legend(chart);
}

static void write_clock(struct page *page, const struct profio_profile *profile)
{
    int64_t zero = profile->shared.captures.count == 1
                       ? capture_clock_zero(profio_profile_capture(profile, 0))
                       : PROFIO_UNKNOWN;
    page_paragraph(
        page, INK_PLAIN, 0,
        zero == PROFIO_UNKNOWN
            ? "Times are seconds from the start."
            : page_format(page, "Times are seconds from the start, which is %s on its own clock.",
                          phrase_seconds(page, zero)));
}

void text_write_timeline(struct profio_writer *writer, const struct profio_timeline *timeline)
{
    struct page page = page_start(writer);
    text_know_functions(&page, timeline->profile);
    text_write_captures(&page, timeline->profile);
    write_clock(&page, timeline->profile);
    for (const struct profio_event_totals *totals = NULL;
         (totals = profile_next_selected(timeline->profile, totals));)
        if (text_start_event(&page, totals))
            write_chart(&(struct chart){.page = &page, .timeline = timeline, .totals = totals});
    page_free(&page);
}
