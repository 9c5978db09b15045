#include "formats/perf_script/start.h"

#include <stdio.h>

#include "base/text.h"
#include "formats/core/perf_events.h"

static bool start_capture(struct source *source, const struct script_survey *survey)
{
    const char *const *facts = survey->facts;
    struct profio_capture draft = {.version = facts[FACT_VERSION],
                                   .cpu = facts[FACT_CPU] ? facts[FACT_CPU] : facts[FACT_MACHINE],
                                   .timed = survey->layout.fields & FIELD_TIME,
                                   .is_text = true,
                                   .system = "Linux",
                                   .release = facts[FACT_RELEASE]};
    struct detail_list details = {0};
    details_add_text(&details, "host", facts[FACT_HOST]);
    details_add_text(&details, "os_release", facts[FACT_RELEASE]);
    details_add_text(&details, "machine", facts[FACT_MACHINE]);
    details_add_text(&details, "cpuid", facts[FACT_CPUID]);
    if (draft.timed)
        details_add_count(&details, "time_zero_ns", (uint64_t)survey->first_ns);
    details_add_text(&details, "command", facts[FACT_COMMAND]);
    struct profio_capture *capture = source_start_capture(source, &draft, &details);
    if (capture && draft.timed)
        capture->duration_ns = survey->last_ns - survey->first_ns;
    return capture != NULL;
}

/* Naming one of the modes u, k and h excludes the others. So it is with G and H. */
static const char *conditions_of(const char *name)
{
    struct text_piece letters = script_event_modifiers((struct text_piece){name, strlen(name)});
    const char *modifiers = letters.length > 0 ? letters.text : "";
    bool names_mode = strpbrk(modifiers, "ukh") != NULL;
    return perf_conditions(names_mode && !strchr(modifiers, 'u'),
                           names_mode && !strchr(modifiers, 'k'),
                           strchr(modifiers, 'G') && !strchr(modifiers, 'H'));
}

/* The name may have terms of its own, as "cpu-clock/freq=99/" has. */
static const struct perf_generic *find_generic(const char *name)
{
    char bare[LONGEST_BARE_NAME];
    snprintf(bare, sizeof bare, "%.*s", (int)strcspn(name, "/:"), name);
    return perf_generic_by_name(bare);
}

static void find_measure(struct profio_event *draft, const struct perf_generic *generic)
{
    if (!generic) {
        char bare[LONGEST_BARE_NAME];
        perf_cut_to_bare_name(draft->name, bare);
        generic = strchr(draft->name, ',') ? NULL : perf_generic_by_name(bare);
    }
    draft->measure = generic ? generic->measure : NULL;
    draft->measure_scale = 1;
    if (!generic)
        perf_measure_by_bare_name(draft);
}

static struct profio_event describe_event(const struct script_event *event)
{
    const char *name = table_key(event);
    const struct perf_generic *generic = find_generic(name);
    bool has_periods = script_event_has_periods(event);
    bool counts_time = (generic && text_ends_with(generic->name, "-clock")) ||
                       text_starts_with(name, "offcpu-time");
    struct profio_event draft = {.name = *name ? name : "samples",
                                 .unit = !has_periods  ? "samples"
                                         : counts_time ? "ns"
                                                       : "events",
                                 .sampled = true,
                                 .period = has_periods ? event->period : 0,
                                 .conditions = conditions_of(name),
                                 .busy_rate =
                                     has_periods && counts_time && generic ? NS_PER_SECOND : 0};
    find_measure(&draft, generic);
    return draft;
}

/* Numbers the kinds of core by the names of their PMUs. Returns false when memory runs out. */
static bool find_core_kind(struct table *pmus, const char *name, uint32_t *kind)
{
    *kind = 0;
    if (!perf_name_has_core_pmu(name))
        return true;
    const void *pmu = table_get(pmus, name, strcspn(name, "/"), 0, NULL);
    *kind = pmu ? table_index(pmu) + 1 : 0;
    return pmu != NULL;
}

static enum profio_status define_events(struct source *source, struct script_survey *survey,
                                        struct table *pmus, struct profio_error *error)
{
    uint32_t kind;
    for (size_t i = 0; i < table_count(&survey->events); i++)
        if (!find_core_kind(pmus, table_key(table_at(&survey->events, i)), &kind))
            return fail_memory(error);
    enum profio_status status = PROFIO_OK;
    for (size_t i = 0; status == PROFIO_OK && i < table_count(&survey->events); i++) {
        struct script_event *event = table_at(&survey->events, i);
        struct profio_event draft = describe_event(event);
        draft.scope = survey->has_idle ? PROFIO_SCOPE_SYSTEM : PROFIO_SCOPE_COMMAND;
        if (table_count(pmus) > 1 && !find_core_kind(pmus, draft.name, &draft.core_kind))
            return fail_memory(error);
        status = source_emit_event(source, &draft, NULL, &event->defined, error);
    }
    return status;
}

enum profio_status script_start(struct source *source, struct script_survey *survey,
                                struct profio_error *error)
{
    struct table pmus = {0};
    enum profio_status status = start_capture(source, survey)
                                    ? define_events(source, survey, &pmus, error)
                                    : fail_memory(error);
    table_free(&pmus);
    return status;
}
