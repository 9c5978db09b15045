/* Finds btrc's reports in a console log, among whatever else was printed. */
#ifndef FORMATS_BTRC_CONSOLE_H
#define FORMATS_BTRC_CONSOLE_H

#include "formats/bperf/catalog.h"

enum btrc_setting {
    BTRC_SET_CORE,
    BTRC_SET_MODE
};

enum btrc_row {
    BTRC_TOTAL,
    BTRC_AVERAGE,
    BTRC_MAX,
    BTRC_MIN,
    BTRC_ROWS
};

enum btrc_state {
    BTRC_EXACT,
    BTRC_OVERFLOWED, /* the total is worked out from the average */
    BTRC_RESTORED,   /* likewise, since it was lost or garbled */
    BTRC_GARBLED     /* the figures disagree, and nothing shows which is right */
};

/* What the counters were set to. */
struct btrc_mode {
    const struct bperf_counter *known; /* or NULL */
    bool is_certain;                   /* no other core's mode has these names */
    unsigned counters;
    const char *names[BPERF_MAX_COUNTERS]; /* interned; NULL where they are not known */
};

struct btrc_report {
    const char *region; /* interned */
    size_t line, offset;
    int64_t time_ms; /* as printed, or PROFIO_UNKNOWN */
    uint64_t passes;
    struct btrc_mode mode;
    bool has_row[BTRC_ROWS];
    int64_t values[BTRC_ROWS][BPERF_MAX_COUNTERS];
    enum btrc_state states[BPERF_MAX_COUNTERS];
};

/* A zeroed console is empty. */
struct btrc_console {
    VECTOR(struct btrc_report) reports;
    struct table names;
};

enum confidence btrc_probe(struct bytes bytes, const struct settings *settings);

/* Collects the reports that have totals, and warns of those that are incomplete. */
enum profio_status btrc_read_console(struct btrc_console *console, struct source *source,
                                     struct profio_error *error);

void btrc_free_console(struct btrc_console *console);

#endif
