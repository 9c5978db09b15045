/* A model of the SB1250 profiling driver under a scripted workload. */
#ifndef TESTS_SIM_SB1250_DRIVER_H
#define TESTS_SIM_SB1250_DRIVER_H

#include "devices.h"

enum {
    BUFFER_SIZE = 31544,
    NO_BUFFER = 2
};

struct slot_counter {
    uint64_t total, dropped, saved;
    uint32_t reload_low;
    uint8_t reload_high, event, code, in_use;
};

struct block {
    uint32_t last_pid;
    uint8_t current, older, newpid_counts[2];
    uint32_t next;
    int32_t last_event;
    uint32_t full[2], threshold;
    uint8_t slot, slots, unused[2];
    struct {
        uint32_t total, dropped;
        uint64_t reload;
    } turn[4];
    struct slot_counter counters[8][4];
    uint32_t overshot[8], newpids[2][160];
    uint64_t limits[2];
    uint8_t buffers[2][BUFFER_SIZE];
};

_Static_assert(sizeof(struct block) == 65536, "the Linux driver's layout");

/* Without processes, only the kernel's part of the workload runs. */
void driver_start(struct block *memory, bool with_processes);
void driver_set_counter(unsigned slot, unsigned counter, uint8_t code, uint64_t period);

/* Runs the workload up to its next overflow of counter 0. False once it has ended. */
bool driver_step(void);

/* Runs it until both buffers are full, and on for a while. */
void driver_stall(void);

/* Prints a line for each event and function: the code, the function and the samples that were kept.
 * The function "(lost)" has the others. */
void driver_stop(void);

#endif
