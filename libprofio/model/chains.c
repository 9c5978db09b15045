/* Sums up how the call chains of an event end, and advises on those that lack callers. */
#include <inttypes.h>

#include "base/text.h"
#include "model/building.h"

#define GIVE_TABLES                                                                                \
    "give its debug file with --debug-dir DIR, or build it with -fasynchronous-unwind-tables"

static const char *const advice[CHAIN_ENDING_COUNT] = {
    [CHAIN_CUT_AT_DEPTH] = "end at perf's depth limit; raise the N of --call-graph fp,N, or if you "
                           "gave none, the sysctl kernel.perf_event_max_stack",
    [CHAIN_CUT_AT_HWPMC_DEPTH] =
        "end at hwpmc's depth limit; raise the tunable kern.hwpmc.callchaindepth",
    [CHAIN_CUT_AT_COPY] =
        "end with the copy of the stack; record a larger one, up to --call-graph dwarf,65528",
    [CHAIN_CUT_AT_OTHER_STACK] = "go on in another stack than the signal handler's, and perf "
                                 "copies only one; -g follows them in code with frame pointers",
    [CHAIN_CUT_AT_BRANCHES] =
        "are deeper than the processor's record of calls; record with --call-graph dwarf",
    [CHAIN_BROKEN_IN_KERNEL] =
        "break off in the kernel, as they do in code that keeps no frame pointers",
    [CHAIN_BROKEN_POINTERS] =
        "break off, as they do in code that keeps no frame pointers; record with perf's "
        "--call-graph dwarf, or build the program and its libraries with -fno-omit-frame-pointer",
    [CHAIN_BROKEN_BY_SKID] = "were taken only after the sampled instruction of a precise event; "
                             "record an event that is not precise, such as cycles with no :P",
    [CHAIN_BROKEN_IN_GO] = "break off where Go changes stacks; record Go programs with -g",
    [CHAIN_BROKEN_UNWINDING] = "break off in code that cannot be unwound; " GIVE_TABLES,
    [CHAIN_NEEDS_IMAGE] =
        "end in a missing image, without whose code the copy of the stack cannot be unwound; "
        "give the target's files with -r DIR",
    [CHAIN_GAP_IN_WALK] = "skip a caller that the code does not show; perf's --call-graph dwarf "
                          "finds those, except in Go",
    [CHAIN_GAP_IN_COPY] = "may skip a caller in code that cannot be unwound; " GIVE_TABLES};

static uint64_t count_incomplete(const struct profile_event *event)
{
    uint64_t sum = 0;
    for (enum chain_ending ending = CHAIN_CUT_AT_DEPTH; ending <= CHAIN_GAP_IN_COPY; ending++)
        sum += event->endings[ending];
    return sum;
}

static uint64_t count_all(const struct profile_event *event)
{
    return event->ledger.attributed + event->ledger.unresolved;
}

void event_sum_up_chains(struct profile_event *event)
{
    struct profio_chains *chains = &event->chains;
    uint64_t *counts[] = {&chains->whole, &chains->cut, &chains->broken, &chains->unchecked};
    chains->whole = chains->cut = chains->broken = chains->unchecked = 0;
    for (enum chain_ending ending = CHAIN_UNCHECKED; ending <= CHAIN_NEEDS_IMAGE; ending++)
        *counts[chain_state_of(ending)] += event->endings[ending];
    chains->totals_are_lower_bounds =
        count_incomplete(event) > count_all(event) / MANY_CHAINS_ONE_IN;
    event->totals.chains = event->has_chains ? chains : NULL;
}

bool profile_warn_of_chains(struct profio_profile *profile)
{
    const struct profile_event *worst = NULL;
    for (const struct profile_event *event = NULL; (event = profile_next_sampled(profile, event));)
        if (event->chains.totals_are_lower_bounds &&
            (!worst || count_incomplete(event) > count_incomplete(worst)))
            worst = event;
    if (!worst)
        return true;
    enum chain_ending cause = CHAIN_CUT_AT_DEPTH;
    for (enum chain_ending ending = cause; ending < CHAIN_ENDING_COUNT; ending++)
        cause = worst->endings[ending] > worst->endings[cause] ? ending : cause;
    return warnings_add(&profile->warnings, CHAINS_WARNING, NOTICE, NULL,
                        "%" PRIu64 " of %" PRIu64 " call chains of %s lack callers, so totals "
                        "are lower bounds. %" PRIu64 " %s",
                        count_incomplete(worst), count_all(worst), worst->event.name,
                        worst->endings[cause], advice[cause]);
}
