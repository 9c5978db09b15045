#include "formats/perf/catalog.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "formats/core/measures.h"

static const struct generic {
    uint32_t type, config;
    const char *name, *measure;
} generics[] = {
#include "formats/perf/events.inc"
};

/* On a hybrid processor, the high half of a generic event's config names the kind of core. */
static const struct generic *find_generic(const struct perf_event *event)
{
    for (size_t i = 0; i < COUNT_OF(generics); i++)
        if (generics[i].type == event->type && generics[i].config == (uint32_t)event->config)
            return &generics[i];
    return NULL;
}

/* Whether its name starts with that of a PMU of which a processor may have one for each kind of
 * core. */
static bool names_core_pmu(const struct perf_event *event)
{
    static const char *const starts[] = {"cpu_", "armv7_", "armv8_", "armv9_", "apple_"};
    for (size_t i = 0; event->name && strchr(event->name, '/') && i < COUNT_OF(starts); i++)
        if (text_starts_with(event->name, starts[i]))
            return true;
    return false;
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

/* Gives "instructions" for "cpu_core/instructions/u" or "instructions:u". */
static void cut_to_bare_name(const char *name, char bare[LONGEST_BARE_NAME])
{
    const char *slash = strchr(name, '/');
    name = slash ? slash + 1 : name;
    snprintf(bare, LONGEST_BARE_NAME, "%.*s", (int)strcspn(name, ",/:"), name);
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

/* An event that was chosen from a PMU's own list is known by its name alone. A further term, such
 * as cmask, changes what it counts. */
static void measure_by_bare_name(struct profio_event *draft)
{
    char bare[LONGEST_BARE_NAME];
    cut_to_bare_name(draft->name, bare);
    if (!strchr(draft->name, ','))
        measure_by_name(draft, bare);
}

static const char *conditions_of(const struct perf_event *event)
{
    static const char *const modes[2][4] = {{NULL, "kernel", "user", "hypervisor"},
                                            {"guest", "guest kernel", "guest user", "guest"}};
    return modes[(event->flags & ATTR_EXCLUDE_HOST) != 0]
                [(event->flags & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL)) / ATTR_EXCLUDE_USER];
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
    const struct generic *generic = find_generic(event);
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
    bool has_period = event->samples > 0 ? event->period > 0 : !(event->flags & ATTR_FREQUENCY);
    if (is_sampled && !(event->sample_type & (HAS_PERIOD | HAS_READ)) && !has_period)
        return "samples";
    bool is_scaled = event->scale != 0 && event->scale != 1;
    bool counts_time = is_clock(event) || event->is_off_cpu || perf_is_tool_time(event) ||
                       (event->unit && strcmp(event->unit, "ns") == 0 && !is_scaled);
    return counts_time ? "ns" : "events";
}

/* A clock fires no faster than the kernel allows, whatever its period. */
static bool samples_all(const struct perf_event *event)
{
    return event->period_or_frequency == 1 && !(event->flags & ATTR_FREQUENCY) &&
           !is_clock(event) && !event->is_throttled;
}

struct profio_event perf_describe_event(const struct perf_event *event, struct arena *arena,
                                        struct detail_list *details)
{
    const struct generic *generic = find_generic(event);
    bool is_sampled =
        event->samples > 0 ||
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
        measure_by_bare_name(&draft);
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
