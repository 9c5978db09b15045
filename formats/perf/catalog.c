#include "formats/perf/catalog.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

/* On a hybrid processor, the high half of a generic event's config names the kind of core. */
static const struct perf_generic *find_generic(const struct perf_event *event)
{
    return perf_generic_by_number(event->type, (uint32_t)event->config);
}

static bool names_core_pmu(const struct perf_event *event)
{
    return event->name && perf_name_has_core_pmu(event->name);
}

static bool is_generic_hardware(const struct perf_event *event)
{
    return event->type == TYPE_HARDWARE || event->type == TYPE_CACHE;
}

bool perf_states_core_kind(const struct perf_event *event)
{
    return is_generic_hardware(event) ? event->config >> 32 != 0 : names_core_pmu(event);
}

uint32_t perf_core_kind(const struct perf_event *event)
{
    if (!is_generic_hardware(event))
        return event->type >= TYPE_RAW && event->type < FIRST_TYPE_WITHOUT_IDS ? event->type : 0;
    return event->config >> 32 ? (uint32_t)(event->config >> 32) : TYPE_RAW;
}

bool perf_has_several_core_kinds(const struct perf_events *events)
{
    uint32_t seen = 0;
    for (size_t i = 0; i < events->list.count; i++) {
        const struct perf_event *event = events->list.items[i];
        if (!perf_states_core_kind(event))
            continue;
        /* Only hybrid processors have these. */
        if (is_generic_hardware(event) || text_starts_with(event->name, "cpu_") ||
            (seen && seen != event->type))
            return true;
        seen = event->type;
    }
    return false;
}

void perf_key_across_cores(const struct perf_event *event, char key[LONGEST_BARE_NAME])
{
    memset(key, 0, LONGEST_BARE_NAME);
    if (is_generic_hardware(event))
        snprintf(key, LONGEST_BARE_NAME, "%" PRIu32 "/%" PRIx32 "/%" PRIx32, event->type,
                 (uint32_t)event->config, event->flags & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL));
    else
        snprintf(key, LONGEST_BARE_NAME, "%s", strchr(event->name, '/'));
}

static const char *conditions_of(const struct perf_event *event)
{
    return perf_conditions(event->flags & ATTR_EXCLUDE_USER, event->flags & ATTR_EXCLUDE_KERNEL,
                           event->flags & ATTR_EXCLUDE_HOST);
}

/* For a file that has lost its event names, makes the name that perf would accept, or else a label.
 */
static const char *make_name(const struct perf_event *event, struct arena *arena, bool *is_label)
{
    static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                         "iTLB",      "branch",    "node"};
    static const char *const actions[][2] = {
        {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};
    unsigned excluded = event->flags & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL);
    const char *mode = excluded == ATTR_EXCLUDE_KERNEL ? ":u"
                       : excluded == ATTR_EXCLUDE_USER ? ":k"
                                                       : "";
    const struct perf_generic *generic = find_generic(event);
    if (generic)
        return arena_format(arena, "%s%s", generic->name, mode);
    size_t cache = event->config & 0xff, action = event->config >> 8 & 0xff,
           result = event->config >> 16 & 0xffff;
    if (event->type == TYPE_CACHE && cache < COUNT_OF(caches) && action < COUNT_OF(actions) &&
        result < 2)
        return arena_format(arena, "%s-%s%s", caches[cache], actions[action][result], mode);
    *is_label = true;
    if (event->type == TYPE_RAW)
        return arena_format(arena, "r%" PRIx64 "%s", event->config, mode);
    if (event->type == TYPE_TRACEPOINT)
        return arena_format(arena, "tracepoint:%" PRIu64, event->config);
    return arena_format(arena, "pmu-%" PRIu32 ":0x%" PRIx64, event->type, event->config);
}

static bool is_clock(const struct perf_event *event)
{
    return event->type == TYPE_SOFTWARE && event->config <= SOFTWARE_TASK_CLOCK;
}

bool perf_is_tool_time(const struct perf_event *event)
{
    return event->type == TYPE_TOOL && event->config >= TOOL_DURATION &&
           event->config <= TOOL_SYSTEM_TIME;
}

static const char *unit_of(const struct perf_event *event, bool is_sampled)
{
    bool has_period = event->has_samples ? event->period > 0 : !(event->flags & ATTR_FREQUENCY);
    if (is_sampled && !(event->sample_type & (HAS_PERIOD | HAS_READ)) && !has_period)
        return "samples";
    bool is_scaled = event->scale != 0 && event->scale != 1;
    bool counts_time = is_clock(event) || event->is_off_cpu || perf_is_tool_time(event) ||
                       (event->unit && strcmp(event->unit, "ns") == 0 && !is_scaled);
    return counts_time ? "ns" : "events";
}

bool perf_has_period_one(const struct perf_event *event)
{
    return event->period_or_frequency == 1 && !(event->flags & ATTR_FREQUENCY);
}

/* A clock fires no faster than the kernel allows, whatever its period. */
static bool samples_all(const struct perf_event *event)
{
    return perf_has_period_one(event) && !is_clock(event) && !event->is_throttled;
}

struct profio_event perf_describe_event(const struct perf_event *event, struct arena *arena,
                                        struct detail_list *details)
{
    const struct perf_generic *generic = find_generic(event);
    bool is_sampled =
        event->has_samples ||
        (event->readings == 0 && (event->period_or_frequency || event->sample_type & HAS_READ));
    struct profio_event draft = {.name = event->name,
                                 .unit = unit_of(event, is_sampled),
                                 .sampled = is_sampled,
                                 .period = event->period,
                                 .measure = generic ? generic->measure : NULL,
                                 .measure_scale = 1,
                                 .conditions = conditions_of(event),
                                 .samples_all = is_sampled && samples_all(event),
                                 .weights_include_lost = event->sample_type & HAS_READ};
    /* The kernel throttles a clock on an idle CPU, whose tick has stopped. Other events are
     * throttled while they are busy, and then fall short of their frequency. */
    if (is_clock(event) && strcmp(draft.unit, "ns") == 0)
        draft.busy_rate = NS_PER_SECOND;
    else if (event->flags & ATTR_FREQUENCY && !event->is_throttled && event->type == TYPE_HARDWARE)
        draft.frequency_hz = event->period_or_frequency;
    if (draft.name && !generic && (event->type == TYPE_RAW || names_core_pmu(event)))
        perf_measure_by_bare_name(&draft);
    if (!draft.name)
        draft.name = make_name(event, arena, &draft.unnamed);
    details_add_count(details, "perf_type", event->type);
    details_add_hex(details, "config", event->config);
    if (event->flags & ATTR_FREQUENCY)
        details_add_count(details, "frequency_hz", event->period_or_frequency);
    details_add_text(details, "group", event->leader ? event->leader->name : NULL);
    if (event->unit && strcmp(draft.unit, "ns") != 0) {
        const char *count =
            arena_format(arena, "%.17g %s", event->scale != 0 ? event->scale : 1, event->unit);
        details_add_text(details, "one_count", count);
        draft.name = count ? draft.name : NULL;
    }
    draft.details = details_of(details);
    return draft;
}
