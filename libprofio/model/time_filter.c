#include "model/time_filter.h"

#include "base/error.h"
#include "base/lines.h"
#include "base/text.h"

/* Reads one end of a range, which may be empty. The kernel's log prints "[  812.25]", and perf
 * script "812.25:". */
static bool read_end(struct text_piece text, int64_t *ns, bool *is_on_clock)
{
    text = lines_trim(text);
    bool has_brackets = piece_starts_with(text, "[") && piece_ends_with(text, "]");
    size_t ahead = has_brackets || piece_starts_with(text, "@"),
           behind = has_brackets || piece_ends_with(text, ":");
    *is_on_clock |= ahead || behind;
    text = lines_trim(piece_part(text, ahead, text.length - behind));
    return text_to_duration(text.text, text.length, ns);
}

static bool read_range(struct text_piece text, struct chosen_times *times)
{
    size_t dots = piece_find(text, "..");
    *times = (struct chosen_times){.range = {-1, INT64_MAX}};
    if (dots == text.length || piece_find(text, "...") < text.length ||
        !read_end(piece_part(text, 0, dots), &times->range.start, &times->is_on_clock) ||
        !read_end(piece_part(text, dots + 2, text.length), &times->range.end, &times->is_on_clock))
        return false;
    times->has_start = times->range.start >= 0;
    times->range.start = MAX_OF(times->range.start, 0);
    return times->range.start < times->range.end;
}

enum profio_status time_filter_add(struct time_filter *filter, const char *list,
                                   struct profio_error *error)
{
    for (const char *item = list;; item++) {
        struct text_piece text = {item, strcspn(item, ",")};
        struct chosen_times times;
        if (!read_range(text, &times))
            return fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                        "time filter '%s': expected A..B in seconds with A below B, such as 0.5..2 "
                        "or 500ms..2s",
                        list);
        if (!vector_push(&filter->list, times))
            return fail_memory(error);
        item += text.length;
        if (!*item)
            return PROFIO_OK;
    }
}

enum profio_status capture_check_timed(const struct profio_capture *capture, const char *purpose,
                                       struct profio_error *error)
{
    if (capture->lacks_sample_times)
        return fail(error, PROFIO_ERROR_ABSENT, capture->saved_in,
                    "cannot %s: the profile was saved without the times of its samples", purpose);
    if (capture->timed)
        return PROFIO_OK;
    if (capture->saved_in || capture->has_names)
        return fail(error, PROFIO_ERROR_ABSENT,
                    capture->saved_in ? capture->saved_in : capture->path,
                    "cannot %s: the file holds no times", purpose);
    return fail(error, PROFIO_ERROR_ABSENT, capture->path,
                "cannot %s: the capture has no times; if its records have clock ticks, as in a "
                "pmclog or a trace, give --set clock_hz=N",
                purpose);
}

int64_t capture_clock_zero(const struct profio_capture *capture)
{
    for (size_t i = 0; i < capture->details.count; i++) {
        const struct profio_detail *detail = &capture->details.items[i];
        if (strcmp(detail->name, "time_zero_ns") == 0 && detail->number <= INT64_MAX)
            return (int64_t)detail->number;
    }
    return PROFIO_UNKNOWN;
}

enum profio_status time_filter_check(const struct time_filter *filter,
                                     const struct profio_capture *capture,
                                     struct profio_error *error)
{
    enum profio_status status =
        filter->list.count > 0 ? capture_check_timed(capture, "filter by time", error) : PROFIO_OK;
    for (size_t i = 0; status == PROFIO_OK && i < filter->list.count; i++)
        if (filter->list.items[i].is_on_clock && capture_clock_zero(capture) == PROFIO_UNKNOWN)
            return fail(error, PROFIO_ERROR_ABSENT, capture->path,
                        "cannot filter by the capture's own clock, as it records none; give "
                        "seconds from its start");
    return status;
}

/* `zero` is what the clock read at the start. An open end stays open. */
static struct time_range from_clock(struct time_range range, int64_t zero)
{
    return (struct time_range){range.start - zero,
                               range.end == INT64_MAX ? INT64_MAX : range.end - zero};
}

/* A plain time is on the clock if it lies past the capture's end, and meets the capture there. */
static struct time_range resolve(const struct chosen_times *times,
                                 const struct profio_capture *capture, bool *is_ambiguous)
{
    int64_t zero = capture_clock_zero(capture), duration = capture->duration_ns;
    if (zero == PROFIO_UNKNOWN)
        return times->range;
    struct time_range on_clock = from_clock(times->range, zero);
    if (times->is_on_clock ||
        (duration >= 0 && (times->has_start ? times->range.start : times->range.end) > duration &&
         on_clock.end > 0 && on_clock.start <= duration))
        return on_clock;
    *is_ambiguous |= zero > NS_PER_SECOND && on_clock.start >= 0 && on_clock.end <= duration;
    return times->range;
}

static bool add_overlaps(struct time_window *window, const struct time_window *outer,
                         struct time_range own)
{
    for (size_t i = 0; i < (outer->is_set ? outer->ranges.count : 1); i++) {
        struct time_range both =
            outer->is_set ? outer->ranges.items[i] : (struct time_range){0, INT64_MAX};
        both = (struct time_range){MAX_OF(both.start, own.start), MIN_OF(both.end, own.end)};
        if (both.start < both.end && !vector_push(&window->ranges, both))
            return false;
    }
    return true;
}

bool time_filter_narrow(const struct time_filter *filter, const struct profio_capture *capture,
                        const struct time_window *outer, struct time_window *window,
                        struct warnings *warnings)
{
    window->is_set = filter->list.count > 0 || outer->is_set;
    if (filter->list.count == 0)
        return !outer->is_set || add_overlaps(window, outer, (struct time_range){0, INT64_MAX});
    bool is_ambiguous = false;
    for (size_t i = 0; i < filter->list.count; i++)
        if (!add_overlaps(window, outer, resolve(&filter->list.items[i], capture, &is_ambiguous)))
            return false;
    window_normalize(window);
    return !is_ambiguous || !warnings ||
           warnings_add(warnings, "ambiguous-time", NOTICE, NULL,
                        "%s: the time filter counts from the start of the capture, but also fits "
                        "its own clock; for that clock write @A..B",
                        capture->path);
}
