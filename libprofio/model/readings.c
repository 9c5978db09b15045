#include "model/readings.h"

#include "base/error.h"

enum {
    CHART_INTERVALS = 200
};

bool readings_count(struct readings *readings, struct reading_origin origin, uint64_t count)
{
    uint64_t *sum = table_get(&readings->counts, &origin, sizeof origin, sizeof *sum, NULL);
    if (sum)
        *sum += count;
    return sum != NULL;
}

bool tally_add(struct tally *sum, const struct tally *part)
{
    if (part->value > INT64_MAX - sum->value)
        return false;
    if (part->readings > 0) {
        bool is_first = sum->readings == 0;
        sum->min = is_first ? part->min : MIN_OF(sum->min, part->min); /* unknown is least */
        sum->max = is_first || part->max == PROFIO_UNKNOWN ? part->max
                   : sum->max == PROFIO_UNKNOWN            ? sum->max
                                                           : MAX_OF(sum->max, part->max);
    }
    sum->readings += part->readings;
    sum->passes += part->passes;
    sum->value += part->value;
    sum->hook_value += part->hook_value;
    sum->estimate += part->estimate;
    sum->counted_ns += part->counted_ns;
    sum->covered_ns += part->covered_ns;
    sum->approximate |= part->approximate;
    return true;
}

static struct tally tally_of(const struct profio_reading *reading)
{
    int64_t value = (int64_t)MIN_OF(reading->value, INT64_MAX);
    bool is_one = reading->passes == 1 && reading->min == PROFIO_UNKNOWN;
    return (struct tally){.readings = 1,
                          .passes = reading->passes,
                          .value = reading->value,
                          .hook_value = reading->hook_value,
                          .estimate = (double)reading->value,
                          .counted_ns = (double)MAX_OF(reading->duration_ns, 0),
                          .covered_ns = (double)MAX_OF(reading->span_ns, 0),
                          .min = is_one ? value : reading->min,
                          .max = is_one ? value : reading->max,
                          .approximate = reading->approximate};
}

static enum profio_status add_point(struct readings *readings, uint32_t series, uint64_t interval,
                                    const struct tally *part, const char *path,
                                    struct profio_error *error)
{
    if (interval >= MAX_INTERVALS || table_count(&readings->points) >= MAX_POINTS)
        return fail(error, PROFIO_ERROR_LIMIT, path,
                    "the interval is too short: it makes more than %d steps, or %d points in all",
                    MAX_INTERVALS, MAX_POINTS);
    struct point key = {series, (uint32_t)interval};
    struct tally *tally = table_get(&readings->points, &key, sizeof key, sizeof *tally, NULL);
    if (!tally)
        return fail_memory(error);
    tally_add(tally, part); /* it cannot overflow, since the whole series did not */
    return PROFIO_OK;
}

/* Steps of 1, 2, 10, 20 and so on each hold a whole number of the one before. */
static bool widen_interval(struct readings *readings)
{
    uint64_t digit = readings->interval_ns;
    while (digit >= 10)
        digit /= 10;
    uint32_t factor = digit == 1 ? 2 : 5;
    readings->interval_ns *= factor;
    struct table old = readings->points;
    readings->points = (struct table){0};
    bool ok = true;
    for (size_t i = 0; ok && i < table_count(&old); i++) {
        struct point key = *(const struct point *)table_key(table_at(&old, i));
        key.interval /= factor;
        struct tally *tally = table_get(&readings->points, &key, sizeof key, sizeof *tally, NULL);
        ok = tally && tally_add(tally, table_at(&old, i));
    }
    table_free(&old);
    return ok;
}

static bool fit_interval(struct readings *readings, const struct profio_reading *reading,
                         int64_t time_ns)
{
    uint64_t end_ns = (uint64_t)MAX_OF(time_ns, 0);
    if (reading->span_start_ns >= 0 && reading->span_ns > 0)
        end_ns = MAX_OF(end_ns, (uint64_t)reading->span_start_ns + (uint64_t)reading->span_ns);
    while (end_ns / readings->interval_ns >= CHART_INTERVALS ||
           (table_count(&readings->points) > MAX_POINTS / 4 + table_count(&readings->series) &&
            readings->interval_ns < INT64_MAX / 5))
        if (!widen_interval(readings))
            return false;
    return true;
}

/* A reading counts in the interval where it ends. Its estimate is spread over its span. */
static enum profio_status add_points(struct readings *readings, uint32_t series, struct tally part,
                                     const struct profio_reading *reading, int64_t time_ns,
                                     const char *path, struct profio_error *error)
{
    if (readings->finds_interval && !fit_interval(readings, reading, time_ns))
        return fail_memory(error);
    uint64_t step = readings->interval_ns;
    bool has_span = part.covered_ns > 0 && part.counted_ns > 0 && reading->span_start_ns >= 0;
    double per_ns = has_span ? part.estimate / part.counted_ns : 0;
    if (part.covered_ns > 0 && part.counted_ns > 0)
        part.estimate = has_span ? 0 : part.estimate * (part.covered_ns / part.counted_ns);
    part.covered_ns = reading->span_start_ns < 0 ? part.covered_ns : 0;
    uint64_t last_ns = (uint64_t)MAX_OF(time_ns - (reading->duration_ns > 0), 0);
    enum profio_status status = add_point(readings, series, last_ns / step, &part, path, error);
    if (!has_span)
        return status;
    uint64_t start = (uint64_t)reading->span_start_ns, end = start + (uint64_t)reading->span_ns;
    for (uint64_t ns; status == PROFIO_OK && start < end; start += ns) {
        ns = MIN_OF(end - start, step - start % step);
        part = (struct tally){.estimate = per_ns * (double)ns, .covered_ns = (double)ns};
        status = add_point(readings, series, start / step, &part, path, error);
    }
    return status;
}

enum profio_status readings_add(struct readings *readings, const struct timed_reading *timed,
                                enum series_kind kind, const char *path, struct profio_error *error)
{
    const struct profio_reading *reading = &timed->reading;
    int64_t time_ns = timed->time_ns;
    struct series series = {timed->capture,  timed->event, timed->context, kind, reading->hw_thread,
                            reading->region, NULL};
    struct tally *tally = table_get(&readings->series, &series, sizeof series, sizeof *tally, NULL);
    if (!tally)
        return fail_memory(error);
    struct tally part = tally_of(reading);
    part.readings += timed->repeats;
    if (!tally_add(tally, &part))
        return fail(error, PROFIO_ERROR_LIMIT, path,
                    "the readings of one event add up to more than 2^63; they must be damaged");
    return readings->interval_ns && time_ns != PROFIO_UNKNOWN
               ? add_points(readings, table_index(tally), part, reading, time_ns, path, error)
               : PROFIO_OK;
}

void readings_finish(struct readings *readings)
{
    for (size_t i = 0; i < table_count(&readings->series); i++) {
        struct tally *tally = table_at(&readings->series, i);
        if (tally->covered_ns > 0 && tally->counted_ns > 0)
            tally->estimate = (double)tally->value * (tally->covered_ns / tally->counted_ns);
    }
}

void readings_free(struct readings *readings)
{
    table_free(&readings->series);
    table_free(&readings->points);
    table_free(&readings->counts);
    free(readings->timed.items);
}
