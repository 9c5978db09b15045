/* The two sides of a diff together, for the writers. */
#include "views/diff/diff.h"

void diff_join_sides(const struct event_diff *event, struct profile_event *both)
{
    const struct profile_event *before = event->sides[BEFORE];
    *both = *event->sides[AFTER];
    both->totals.event = &both->event;
    both->totals.ledger = &both->ledger;
    both->totals.chains = both->totals.chains || before->totals.chains ? &both->chains : NULL;
    both->chains.whole += before->chains.whole;
    both->chains.cut += before->chains.cut;
    both->chains.broken += before->chains.broken;
    both->chains.unchecked += before->chains.unchecked;
    both->chains.repaired += before->chains.repaired;
    both->chains.totals_are_lower_bounds |= before->chains.totals_are_lower_bounds;
    both->totals.weight += event->event.has_one_unit ? before->totals.weight : 0;
    both->totals.hook_weight += before->totals.hook_weight;
    both->totals.blocked_weight += before->totals.blocked_weight;
    both->totals.preempted_weight += before->totals.preempted_weight;
    both->totals.readings += before->totals.readings;
    both->event.period = both->event.period == before->event.period ? both->event.period : 0;
    both->ledger.read += before->ledger.read;
    both->ledger.attributed += before->ledger.attributed;
    both->ledger.unresolved += before->ledger.unresolved;
    both->ledger.filtered += before->ledger.filtered;
    if (before->ledger.lost == PROFIO_UNKNOWN || both->ledger.lost == PROFIO_UNKNOWN ||
        __builtin_add_overflow(both->ledger.lost, before->ledger.lost, &both->ledger.lost))
        both->ledger.lost = PROFIO_UNKNOWN;
}

bool diff_make_paths(const struct profio_diff *diff, const struct event_diff *event,
                     enum unresolved_frames unresolved, struct paths sides[SIDES])
{
    bool ok = true;
    for (enum side side = BEFORE; side < SIDES; side++) {
        sides[side] =
            paths_start(diff->sides[side].profile, &diff->sides[side].ranking, unresolved);
        ok = ok && (!event || paths_add_event(&sides[side], event->sides[side]));
    }
    for (enum side side = BEFORE; side < SIDES; side++) {
        for (size_t i = 0; ok && i < table_count(&sides[!side].table); i++) {
            const struct path *path = table_at(&sides[!side].table, i);
            ok = paths_add(&sides[side], path_ranks(path), path_length(path),
                           (struct profio_amount){0});
        }
    }
    return ok;
}
