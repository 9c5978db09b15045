/* Records on an XLR that runs FreeBSD, by draining each core's ring of samples. */
#include "rings.h"

#include <string.h>
#include <unistd.h>

const char command_name[] = "xlr-drain";
const char command_usage[] =
    "Usage: xlr-drain [OPTION...] -o FILE\n"
    "  -o FILE             the capture to write; - is standard output\n"
    "  -t SECONDS          how long to record (default: until Ctrl-C)\n"
    "  -e EVENT[:THREADS]  cycles, instructions, icache-misses, itlb-misses,\n"
    "                      l1-accesses, l1-hits, branches, sleep-cycles, or a code.\n"
    "                      THREADS are digits (default 0123). More than two pairs\n"
    "                      take turns. The default is cycles and instructions\n"
    "  -c CORES            digits (default: all that are online)\n"
    "  -m kernel|user      count only in that mode\n"
    "  -i SECONDS          the length of a round (default 0.159)\n"
    "  -g MASK             groups of message credits to read, one bit each\n"
    "  -r ROUNDS           from one reading of credits to the next (default 16)\n";

enum {
    INSTRUCTIONS = 17,
    CYCLES = 63,
    KERNEL_MODE = 0x02,
    USER_MODE = 0x08,
    DEFAULT_INTERVAL = 10240,
    DEFAULT_CREDIT_ROUNDS = 16,
    MAX_CREDIT_GROUPS = RING_SLOTS - 1 - 2 /* beside a round's two counters */
};

static const struct command_event events[] = {{"cycles", CYCLES},
                                              {"instructions", INSTRUCTIONS},
                                              {"icache-misses", 1},
                                              {"itlb-misses", 8},
                                              {"sleep-cycles", 12},
                                              {"branches", 18},
                                              {"l1-hits", 38},
                                              {"l1-accesses", 39},
                                              {NULL, 0}};

static unsigned read_digits(const char *text, const char *what, unsigned limit)
{
    unsigned mask = 0;
    for (const char *p = text; *p; p++) {
        if (*p != ',' && (unsigned)(*p - '0') >= limit)
            command_usage_error("%s are digits from 0 to %u, not '%s'", what, limit - 1, text);
        mask |= *p == ',' ? 0 : 1u << (*p - '0');
    }
    if (mask == 0)
        command_usage_error("no %s given", what);
    return mask;
}

static void select_event(struct core_settings *settings, unsigned code, const char *threads)
{
    unsigned mask = read_digits(threads ? threads : "0123", "threads", THREADS);
    for (unsigned thread = 0; thread < THREADS; thread++)
        settings->events[thread] |= (uint64_t)(mask >> thread & 1) << code;
}

/* A counter has 32 bits, which last some 3.5 seconds of cycles. */
static uint32_t read_interval(const char *text)
{
    uint64_t ns = command_seconds_to_ns(text);
    if (ns > 2000000000)
        command_usage_error("a round can last 2 seconds at most, or its counters would wrap");
    return (uint32_t)(ns * TIMER_HZ / TICKS_IN_A_UNIT / 1000000000);
}

static void take_option(struct rings *rings, int option, char *value)
{
    struct core_settings *settings = &rings->settings;
    const char *threads;
    switch (option) {
    case 'e': {
        unsigned code = command_event(value, events, &threads);
        select_event(settings, code, threads);
        break;
    }
    case 'c':
        rings->core_mask = read_digits(value, "cores", CORES);
        break;
    case 'm':
        if (strcmp(value, "kernel") != 0 && strcmp(value, "user") != 0)
            command_usage_error("the mode is kernel or user, not '%s'", value);
        settings->flags = value[0] == 'k' ? KERNEL_MODE : USER_MODE;
        break;
    case 'i':
        rings->interval = read_interval(value);
        break;
    case 'g':
        settings->credit_mask = (uint32_t)command_number(value, "a mask", 0, UINT32_MAX);
        if (__builtin_popcount(settings->credit_mask) > MAX_CREDIT_GROUPS)
            command_usage_error("a ring has room for %d groups of credits", MAX_CREDIT_GROUPS);
        break;
    case 'r':
        settings->credit_rounds = (uint16_t)command_number(value, "the rounds", 1, UINT16_MAX);
        break;
    default:
        command_help(option);
    }
}

static int record(struct rings *rings, const char *output, uint64_t duration_ns)
{
    /* The file is opened late, so that a failure to start leaves an earlier capture alone. */
    static struct pfc_file file;
    if (!rings_start(rings) ||
        !(pfc_open(&file, output, "xlr", PFC_BIG_ENDIAN) || command_fail(output, "open"))) {
        rings_stop(rings, NULL);
        return COMMAND_FAILED;
    }
    command_start(duration_ns);
    pfc_fact_of_release(&file);
    pfc_fact(&file, "clock_hz=%d", TIMER_HZ);
    pfc_fact(&file, "interval=%lu", (unsigned long)rings->interval);
    pfc_fact(&file, "credit_mask=0x%lx", (unsigned long)rings->settings.credit_mask);
    pfc_write(&file, "INFO", NULL, 0);
    bool ok = true;
    while (ok && !file.error && !command_should_stop()) {
        command_sleep(rings_poll_ms(rings));
        ok = rings_drain(rings, &file);
    }
    file.end_ns = pfc_now_ns();
    return command_finish(&file, output, rings_stop(rings, ok ? &file : NULL) && ok);
}

int main(int argc, char **argv)
{
    struct core_settings defaults = {.flags = KERNEL_MODE | USER_MODE,
                                     .credit_rounds = DEFAULT_CREDIT_ROUNDS};
    struct rings rings = rings_of((1 << CORES) - 1, DEFAULT_INTERVAL, defaults);
    const char *output = NULL;
    uint64_t duration_ns = 0;
    bool has_events = false;
    for (int option; (option = getopt(argc, argv, "o:t:e:c:m:i:g:r:" HELP_OPTIONS)) != -1;) {
        has_events |= option == 'e';
        if (option == 'o')
            output = optarg;
        else if (option == 't')
            duration_ns = command_seconds_to_ns(optarg);
        else
            take_option(&rings, option, optarg);
    }
    if (!output || optind != argc)
        command_usage_error("give -o FILE and no operands");
    if (!has_events) {
        select_event(&rings.settings, CYCLES, NULL);
        select_event(&rings.settings, INSTRUCTIONS, NULL);
    }
    command_start(0); /* a signal must not leave the cores sampling */
    int status = kernel_open_block() ? record(&rings, output, duration_ns) : COMMAND_FAILED;
    return kernel_close_block() ? status : COMMAND_FAILED;
}
