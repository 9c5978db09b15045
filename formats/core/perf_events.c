#include "formats/core/perf_events.h"

#include <stdio.h>

#include "base/text.h"
#include "formats/core/measures.h"

static const struct perf_generic generics[] = {
#include "formats/core/perf_events.inc"
};

const struct perf_generic *perf_generic_by_number(uint32_t type, uint32_t config)
{
    for (size_t i = 0; i < COUNT_OF(generics); i++)
        if (generics[i].type == type && generics[i].config == config)
            return &generics[i];
    return NULL;
}

const struct perf_generic *perf_generic_by_name(const char *bare_name)
{
    for (size_t i = 0; i < COUNT_OF(generics); i++)
        if (strcmp(generics[i].name, bare_name) == 0)
            return &generics[i];
    return NULL;
}

void perf_cut_to_bare_name(const char *name, char bare[LONGEST_BARE_NAME])
{
    const char *slash = strchr(name, '/');
    name = slash ? slash + 1 : name;
    snprintf(bare, LONGEST_BARE_NAME, "%.*s", (int)strcspn(name, ",/:"), name);
}

bool perf_name_has_core_pmu(const char *name)
{
    static const char *const starts[] = {"cpu_", "armv7_", "armv8_", "armv9_", "apple_"};
    for (size_t i = 0; strchr(name, '/') && i < COUNT_OF(starts); i++)
        if (text_starts_with(name, starts[i]))
            return true;
    return false;
}

/* A further term, such as cmask, changes what the event counts. */
void perf_measure_by_bare_name(struct profio_event *event)
{
    char bare[LONGEST_BARE_NAME];
    perf_cut_to_bare_name(event->name, bare);
    if (!strchr(event->name, ','))
        measure_by_name(event, bare);
}

const char *perf_conditions(bool excludes_user, bool excludes_kernel, bool excludes_host)
{
    static const char *const modes[2][4] = {{NULL, "kernel", "user", "hypervisor"},
                                            {"guest", "guest kernel", "guest user", "guest"}};
    return modes[excludes_host][excludes_user + 2 * excludes_kernel];
}
