#include "plan.h"

enum {
    CYCLES = 0x10,
    CYCLES_PERIOD = 1000000,
    OTHER_PERIOD = 100000,
    JITTER = 4096 /* the driver shortens each period by less than this */
};

static const struct command_event events[] = {
    {"instructions", 0x00}, {"dcache-misses", 0x03}, {"loads", 0x08}, {"stores", 0x09},
    {"branches", 0x2c},     {"branch-misses", 0x2f}, {NULL, 0}};

static uint64_t read_period(const char *text)
{
    return command_number(text, "a period", JITTER + 1, ((uint64_t)1 << 40) - 1);
}

void plan_start(struct plan *plan)
{
    *plan = (struct plan){.slot_count = 1};
    for (unsigned i = 0; i < PLAN_SLOTS; i++)
        plan->slots[i] = (struct plan_slot){1, {CYCLES}, {CYCLES_PERIOD}};
}

static void add_event(struct plan *plan, char *text)
{
    if (plan->slots[plan->slot_count - 1].used == PLAN_COUNTERS && plan->slot_count++ == PLAN_SLOTS)
        command_usage_error("there is room for %d events", PLAN_SLOTS * (PLAN_COUNTERS - 1));
    struct plan_slot *slot = &plan->slots[plan->slot_count - 1];
    const char *period;
    slot->codes[slot->used] = (uint8_t)command_event(text, events, &period);
    slot->periods[slot->used++] = period ? read_period(period) : OTHER_PERIOD;
}

void plan_take_option(struct plan *plan, int option, char *value)
{
    switch (option) {
    case 'o':
        plan->output = value;
        break;
    case 't':
        plan->duration_ns = command_seconds_to_ns(value);
        break;
    case 'c':
        for (unsigned i = 0; i < PLAN_SLOTS; i++)
            plan->slots[i].periods[0] = read_period(value);
        break;
    case 'e':
        add_event(plan, value);
        break;
    default:
        command_help(option);
    }
}
