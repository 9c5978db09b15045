#include "fold/running_totals.h"

struct running_key {
    int64_t pid, cpu;
    uint64_t births, event;
};

struct running {
    uint64_t deltas, total;
};

bool running_totals_add(struct table *totals, const struct profio_record *record, uint64_t births,
                        uint64_t *gain)
{
    const struct profio_reading *reading = &record->as.reading;
    *gain = reading->value;
    if (reading->kind == PROFIO_READING_LEVEL || reading->region)
        return true;
    struct running_key key = {record->pid, record->cpu, births, record->event->index};
    struct running *running = table_get(totals, &key, sizeof key, sizeof *running, NULL);
    if (!running)
        return false;
    /* A total that falls is that of a new process under the old id. */
    if (reading->kind == PROFIO_READING_TOTAL && reading->value < running->total)
        *running = (struct running){0};
    uint64_t before = MAX_OF(running->deltas, running->total);
    if (reading->kind == PROFIO_READING_TOTAL)
        running->total = reading->value;
    else
        running->deltas += MIN_OF(reading->value, ~running->deltas);
    *gain = MAX_OF(running->deltas, running->total) - before;
    return true;
}
