#include "formats/bperf/catalog.h"

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

static const struct bperf_core cores[] = {
    {"bmips3300", 4, 32, true}, {"bmips4380", 4, 32, true}, {"bmips5000", 5, 31, false},
    {"mips5k", 2, 32, false},   {"mips34k", 2, 32, false},  {"clock", 1, 32, false},
};

static const struct bperf_counter counters[] = {
#include "formats/bperf/modes.inc"
};

const struct bperf_core *bperf_find_core(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(cores); i++)
        if (strcmp(cores[i].name, name) == 0)
            return &cores[i];
    return NULL;
}

const struct bperf_counter *bperf_next_mode(const struct bperf_counter *mode)
{
    mode = mode ? mode + bperf_find_core(mode->core)->counters : counters;
    return mode < counters + COUNT_OF(counters) ? mode : NULL;
}

enum profio_status bperf_find_mode(const struct source *source, const char *core_name,
                                   const char *mode_name, const struct bperf_core **core,
                                   const struct bperf_counter **mode, struct profio_error *error)
{

    enum profio_status fault = source->container ? PROFIO_ERROR_UNSUPPORTED : PROFIO_ERROR_ARGUMENT;
    char known[256] = "";
    *core = core_name ? bperf_find_core(core_name) : NULL;
    *mode = NULL;
    if (!*core && (core_name || mode_name)) {
        for (size_t i = 0; i < COUNT_OF(cores); i++)
            text_append(known, sizeof known, ", ", "%s", cores[i].name);
        return core_name ? fail(error, fault, source->name, "unknown core '%s'; the cores are %s",
                                core_name, known)
                         : fail(error, fault, source->name,
                                "a mode needs its core; give --set core= with one of %s", known);
    }
    if (!mode_name)
        return PROFIO_OK;
    while ((*mode = bperf_next_mode(*mode)) != NULL) {
        if (strcmp((*mode)->core, core_name) != 0)
            continue;
        if (strcmp((*mode)->mode, mode_name) == 0)
            return PROFIO_OK;
        text_append(known, sizeof known, ", ", "%s", (*mode)->mode);
    }
    return fail(error, fault, source->name, "%s has no mode '%s'; its modes are %s", core_name,
                mode_name, known);
}

enum profio_status bperf_emit_counter(struct source *source, const struct bperf_counter *mode,
                                      unsigned index, const char *name, bool counts_lost,
                                      struct profio_event **event, struct profio_error *error)
{
    char label[32];
    snprintf(label, sizeof label, "counter%u", index);
    /* The counters of memory_cycles have the same names as those of another mode, but count the
     * cycles spent and not the accesses. */
    bool counts_waiting = mode && strcmp(mode->mode, "memory_cycles") == 0 && index < 4;
    struct detail_list details = {0};
    details_add_count(&details, "counter", index);
    struct profio_event draft = {.name = mode   ? mode[index].name
                                         : name ? name
                                                : label,
                                 .unit = "events",
                                 .conditions = counts_waiting ? "cycles spent" : NULL,
                                 .counts_lost = counts_lost,
                                 .details = details_of(&details)};
    return source_emit_event(source, &draft, mode ? mode[index].doubt : NULL, event, error);
}
