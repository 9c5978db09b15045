#include "formats/perf/catalog.h"

#include <inttypes.h>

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

static const char *conditions_of(const struct perf_event *event)
{
    static const char *const modes[2][4] = {{NULL, "kernel", "user", "hypervisor"},
                                            {"guest", "guest kernel", "guest user", "guest"}};
    return modes[(event->flags & ATTR_EXCLUDE_HOST) != 0]
                [(event->flags & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL)) / ATTR_EXCLUDE_USER];
}

/* For a file that has lost its names: the one that perf would accept, or else a label. */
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

static const char *unit_of(const struct perf_event *event, bool is_sampled)
{
    if (is_sampled && !(event->sample_type & (HAS_PERIOD | HAS_READ)) && event->period == 0)
        return "samples";
    bool is_clock = event->type == TYPE_SOFTWARE && event->config <= SOFTWARE_TASK_CLOCK;
    bool is_scaled = event->scale != 0 && event->scale != 1;
    return is_clock || (event->unit && strcmp(event->unit, "ns") == 0 && !is_scaled) ? "ns"
                                                                                     : "events";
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
                                 .conditions = conditions_of(event)};
    if (!draft.name)
        draft.name = make_name(event, arena, &draft.unnamed);
    details_add_count(details, "perf_type", event->type);
    details_add_hex(details, "config", event->config);
    if (event->flags & ATTR_FREQUENCY)
        details_add_count(details, "frequency_hz", event->period_or_frequency);
    details_add_text(details, "group", event->leader ? event->leader->name : NULL);
    if (event->unit && strcmp(draft.unit, "ns") != 0)
        details_add_text(
            details, "one_count",
            arena_format(arena, "%.17g %s", event->scale != 0 ? event->scale : 1, event->unit));
    draft.details = details_of(details);
    return draft;
}
