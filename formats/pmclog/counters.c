/* Turns hwpmc's counters, of which an event has one on each CPU, into events. */
#include "formats/pmclog/log.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "formats/core/measures.h"
#include "formats/pmclog/catalog.h"

enum {
    FLAG_CALL_CHAIN = 0x80,
    FLAG_USER_STACK = 0x100,
    FLAG_PMU_INDEX = 0x200,
    FLAG_NEEDS_LOG = 0x20000,
    CLASS_TSC = 0,
    CLASS_K7 = 1,
    CPU_K7 = 0,
    EVENT_TSC = 0x1000,
    EVENT_ARMV7_CYCLES = 0x140ff, /* ARMv8 has another event of the same name */
    MODE_COUNTING = 1,
    MODE_PER_PROCESS = 2,
    LOWEST_USUAL_HZ = 100 /* kern.hz is 1000, and 100 in a virtual machine */
};

struct pmcid {
    int64_t cpu;
    unsigned mode, class_number;
};

static struct pmcid split_pmcid(const struct pmclog_log *log, uint32_t id)
{
    struct pmcid parts = {id >> 20, id >> 16 & 0xf, id >> 8 & 0xff};
    if (log->layout.family == FAMILY_A)
        parts = (struct pmcid){id >> 24, id >> 16 & 0xff, id >> 8 & 0xff};
    /* Version 9 had version 10's layout for a while. Its own leaves bits 16 to 19 clear,
     * which in version 10 a counter that follows processes cannot. */
    else if (parts.mode == 0 && (log->layout.major == 9 || parts.cpu == 0xfff))
        parts = (struct pmcid){id >> 20, id >> 12 & 0xf, id >> 8 & 0xf};
    if (parts.cpu == (log->layout.family == FAMILY_A ? 0xff : 0xfff))
        parts.cpu = PROFIO_UNKNOWN;
    return parts;
}

struct pmclog_counter *pmclog_counter(struct pmclog_log *log, uint32_t pmcid)
{
    return table_get(&log->counters, &pmcid, sizeof pmcid, sizeof(struct pmclog_counter), NULL);
}

int64_t pmclog_counter_cpu(const struct pmclog_log *log, uint32_t pmcid)
{
    return split_pmcid(log, pmcid).cpu;
}

/* Whether the event's number is an index into a table that was built into the recording machine's
 * libpmc. Before the flag for that existed, only the size of the number shows it: TSC is the only
 * fixed number small enough to be such an index. */
static bool is_pmu_index(const struct pmclog_log *log, const struct pmclog_entry *allocation)
{
    if (log->layout.family == FAMILY_A)
        return false;
    if (log->layout.major >= 10 && allocation->flags & FLAG_PMU_INDEX)
        return true;
    return allocation->event == EVENT_TSC
               ? split_pmcid(log, allocation->pmcid).class_number != CLASS_TSC
               : allocation->event < EVENT_TSC;
}

/* FreeBSD dropped the K7 during version 10, and later gave its numbers to IBS. */
static enum pmclog_numbering numbering_of(const struct pmclog_log *log, uint32_t pmcid)
{
    if (log->layout.family == FAMILY_A)
        return NUMBERING_MAYBE_DENSE;
    bool is_k7 = log->cpu_type == CPU_K7 || split_pmcid(log, pmcid).class_number == CLASS_K7;
    return is_k7 || log->layout.major < 10 ? NUMBERING_WITH_K7 : NUMBERING_WITH_IBS;
}

/* pmcstat may stop ahead of some CPUs' allocations, so a name holds for all that have its index. */
bool pmclog_name_indexes(struct pmclog_log *log)
{
    const struct table *names = &log->facts->event_names;
    for (size_t i = 0; i < table_count(names); i++) {
        const char *const *name = table_at(names, i);
        const struct pmclog_counter *counter =
            table_find(&log->counters, table_key(name), sizeof(uint32_t));
        struct pmclog_entry allocation;
        if (!*name || !counter || !counter->first_allocation ||
            !pmclog_decode(&log->layout, log->source->bytes, counter->first_allocation - 1,
                           &allocation) ||
            !is_pmu_index(log, &allocation))
            continue;
        const char **known = table_get(&log->index_names, &allocation.event,
                                       sizeof allocation.event, sizeof *known, NULL);
        if (!known)
            return false;
        *known = *name;
    }
    return true;
}

/* What makes two allocations the same event. */
struct kind {
    uint32_t mode, number;
    char name[PMCLOG_LONGEST_EVENT_NAME + 1];
};

static bool name_event(const struct pmclog_log *log, const struct pmclog_entry *allocation,
                       struct kind *kind, struct detail_list *details)
{
    if (allocation->name[0]) {
        snprintf(kind->name, sizeof kind->name, "%s", allocation->name);
        details_add_text(details, "class", "SOFT");
        return true;
    }
    bool is_index = is_pmu_index(log, allocation);
    const char *const *name =
        is_index ? table_find(&log->index_names, &allocation->event, sizeof allocation->event)
                 : NULL;
    if (name) {
        snprintf(kind->name, sizeof kind->name, "%s", *name);
        return true;
    }
    if (!is_index && pmclog_describe_event(allocation->event, numbering_of(log, allocation->pmcid),
                                           kind->name, details))
        return true;
    const char *cpu = log->cpuid[0] ? log->cpuid : pmclog_cpu_name(log->cpu_type);
    snprintf(kind->name, sizeof kind->name, "%s:0x%" PRIx32, cpu ? cpu : "event",
             allocation->event);
    return false;
}

struct kind_events {
    struct profio_event *event;
    struct kind_events *next; /* a further event of this kind, counted at the same time */
};

/* Claims `event` on the pmcid's CPU, unless another live counter has it there. */
static enum profio_status try_event(struct pmclog_log *log, const struct profio_event *event,
                                    uint32_t pmcid, bool *claimed, struct profio_error *error)
{
    int64_t key[] = {(int64_t)event->index, pmclog_counter_cpu(log, pmcid)};
    uint32_t *owner = table_get(&log->owners, key, sizeof key, sizeof *owner, claimed);
    if (!owner)
        return fail_memory(error);
    if (!*claimed) {
        const struct pmclog_counter *other = table_find(&log->counters, owner, sizeof *owner);
        *claimed = *owner == pmcid || other->event != event;
    }
    if (*claimed)
        *owner = pmcid;
    return PROFIO_OK;
}

static enum profio_status choose_event(struct pmclog_log *log, uint32_t pmcid,
                                       const struct kind *kind, const struct profio_event *draft,
                                       struct profio_event **event, bool *defined,
                                       struct profio_error *error)
{
    struct kind_events *choice = table_get(&log->kinds, kind, sizeof *kind, sizeof *choice, NULL);
    for (; choice; choice = choice->next) {
        enum profio_status status = PROFIO_OK;
        bool claimed = false;
        *defined = !choice->event;
        if (*defined)
            status = source_define_event(log->source, draft, NULL, &choice->event, error);
        if (status == PROFIO_OK)
            status = try_event(log, choice->event, pmcid, &claimed, error);
        *event = choice->event;
        if (status != PROFIO_OK || claimed)
            return status;
        if (!choice->next)
            choice->next = arena_alloc(&log->kinds.arena, sizeof *choice);
    }
    return fail_memory(error);
}

static enum profio_scope scope_of(const struct pmclog_log *log, unsigned mode)
{
    if (!(mode & MODE_PER_PROCESS))
        return PROFIO_SCOPE_SYSTEM;
    return log->has_attachment && !log->starts_command ? PROFIO_SCOPE_PROCESS
                                                       : PROFIO_SCOPE_COMMAND;
}

enum profio_status pmclog_allocate(struct pmclog_log *log, const struct pmclog_entry *entry,
                                   struct pmclog_counter **result, bool *defined,
                                   struct profio_error *error)
{
    struct pmclog_counter *counter = *result = pmclog_counter(log, entry->pmcid);
    if (!counter)
        return fail_memory(error);

    struct kind kind = {split_pmcid(log, entry->pmcid).mode, entry->event, ""};
    /* System-wide counting needs no log, so here the pmcid's class was taken for a mode. */
    if (kind.mode == MODE_COUNTING && entry->flags & FLAG_NEEDS_LOG)
        kind.mode = 0;
    struct detail_list details = {0};
    struct profio_event draft = {.name = kind.name, .sampled = !(kind.mode & MODE_COUNTING)};
    draft.unnamed = !name_event(log, entry, &kind, &details);
    if (entry->event == EVENT_ARMV7_CYCLES && !draft.unnamed)
        measure_by_name(&draft, "cycles");
    draft.period = draft.sampled ? entry->value : 0;
    draft.unit = draft.sampled && draft.period == 0 ? "samples" : "events";
    draft.scope = scope_of(log, kind.mode);
    if (draft.period &&
        (strcmp(kind.name, "CLOCK.HARD") == 0 || strcmp(kind.name, "CLOCK.STAT") == 0))
        draft.busy_rate = LOWEST_USUAL_HZ;
    details_add_hex(&details, "number", entry->event);
    details_add_text(&details, "scope", kind.mode & MODE_PER_PROCESS ? "process" : "system");
    draft.details = details_of(&details);
    /* An event has one unit, so counters with and without a rate are of two kinds. */
    kind.mode = kind.mode << 1 | (draft.period == 0);

    enum profio_status status =
        choose_event(log, entry->pmcid, &kind, &draft, &counter->event, defined, error);
    if (status != PROFIO_OK)
        return status;
    if (counter->event->period != draft.period)
        counter->event->period = 0;
    counter->weight = MAX_OF(draft.period, 1u);
    counter->records_callers = entry->flags & FLAG_CALL_CHAIN;
    counter->appends_user_stack = entry->flags & FLAG_USER_STACK;
    return PROFIO_OK;
}

/* Without its allocation, only the pmcid less its CPU tells one event from another. */
static enum profio_status define_placeholder_event(struct pmclog_log *log,
                                                   const struct pmclog_entry *entry,
                                                   struct pmclog_counter *counter, bool *defined,
                                                   struct profio_error *error)
{
    bool sampled = entry->header.type != PMCLOG_PROCCSW && entry->header.type != PMCLOG_PROCEXIT;
    uint32_t id = entry->pmcid & (log->layout.family == FAMILY_A ? 0xffffff : 0xfffff);
    struct kind kind = {sampled, id, ""};
    snprintf(kind.name, sizeof kind.name, "pmcid:0x%" PRIx32, id);
    struct profio_event draft = {.name = kind.name,
                                 .unit = sampled ? "samples" : "events",
                                 .sampled = sampled,
                                 .unnamed = true};
    counter->weight = 1;
    counter->appends_user_stack = log->layout.family == FAMILY_B;
    return choose_event(log, entry->pmcid, &kind, &draft, &counter->event, defined, error);
}

enum profio_status pmclog_find_counter(struct pmclog_log *log, const struct pmclog_entry *entry,
                                       struct pmclog_counter **result, bool *defined,
                                       struct profio_error *error)
{
    struct pmclog_counter *counter = *result = pmclog_counter(log, entry->pmcid);
    *defined = false;
    if (!counter)
        return fail_memory(error);
    if (counter->event)
        return PROFIO_OK;

    /* A CPU whose counter lags can put a sample ahead of its allocation. */
    struct pmclog_entry allocation;
    if (counter->first_allocation &&
        pmclog_decode(&log->layout, log->source->bytes, counter->first_allocation - 1, &allocation))
        return pmclog_allocate(log, &allocation, result, defined, error);
    return define_placeholder_event(log, entry, counter, defined, error);
}
