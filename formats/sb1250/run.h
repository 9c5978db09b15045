/* One run of the SB1250 profiler. Dumps, streams and containers all come down to a table of slots
 * and some stretches of messages. */
#ifndef FORMATS_SB1250_RUN_H
#define FORMATS_SB1250_RUN_H

#include "formats/container/container.h"

enum {
    SB1250_SLOTS = 8,
    SB1250_COUNTERS = 4,
    SB1250_CODE_MASK = 0x3f,
    SB1250_GREETING_SIZE = 24
};

#define SB1250_NO_PID UINT32_MAX

enum sb1250_setting {
    SB1250_SET_FORM,
    SB1250_SET_STATE,
    SB1250_SET_REQUEST
};

/* These two are in the order of their settings' choices. */

enum sb1250_form {
    FORM_DUMP = 1,
    FORM_STREAM
};

enum run_state {
    STATE_UNKNOWN,
    STATE_RUNNING,
    STATE_STOPPED
};

enum sb1250_type {
    SB1250_STOPPED = 1,
    SB1250_PID_IMAGE,
    SB1250_PID_DEAD,
    SB1250_CONTEXT,
    SB1250_EVENTS
};

struct sb1250_counter {
    bool in_use; /* according to the slot table, which also gives the next three */
    bool uses_pointer;
    unsigned code;
    uint64_t period;         /* as requested */
    uint64_t total, dropped; /* interrupts, where the capture says */
    uint64_t found;          /* samples in the file */

    struct profio_event *event;
    uint64_t weight;
};

struct sb1250_stretch {
    size_t start, end;
    size_t open_run;           /* where an EVENTS header with no count yet lies, or 0 */
    bool is_cut;               /* by the end of the file */
    bool has_context;          /* it goes on from the previous stretch */
    const struct chunk *chunk; /* or NULL */
};

struct sb1250_run {
    struct source *source;
    bool big_endian;
    enum sb1250_form form;
    const char *system; /* NULL if the capture does not say */
    const char *processor;
    bool has_processes;
    bool is_first_pass; /* of the silicon, whose event codes are not known */
    enum run_state state;
    bool has_slots, has_drops;
    unsigned slots;
    unsigned buffers; /* of a dump, that hold anything */
    bool has_open_run;
    uint64_t open_run_samples;
    struct sb1250_counter counters[SB1250_SLOTS][SB1250_COUNTERS];
    VECTOR(struct sb1250_stretch) stretches;
    VECTOR(size_t) listed_images; /* offsets that a dump's newpid tables list */
};

struct sb1250_message {
    enum sb1250_type type;
    size_t size;
    bool is_cut; /* EVENTS, with only its whole samples */
    unsigned cpu, slot;
    uint32_t pid;
    struct cursor body; /* EVENTS: the samples. STOPPED: the drops. PID_IMAGE: from its image id */
};

/* Returns why there is no message at `offset`, or NULL. */
const char *sb1250_decode(const struct sb1250_run *run, struct bytes bytes,
                          const struct sb1250_stretch *stretch, size_t offset,
                          struct sb1250_message *message);

/* Counts the samples, warns of damage, and leaves only stretches of valid messages. Returns false
 * when memory runs out. */
bool sb1250_survey(struct sb1250_run *run);

enum confidence sb1250_probe_dump(struct bytes bytes, const struct settings *settings);
enum profio_status sb1250_open_dump(struct sb1250_run *run, struct profio_error *error);

/* Reads the slot table and the totals from the start of a Linux driver's block. Returns false if
 * they are not valid. */
bool sb1250_read_linux_header(struct sb1250_run *run, struct bytes header);

enum confidence sb1250_probe_stream(struct bytes bytes, const struct settings *settings);
enum profio_status sb1250_open_stream(struct sb1250_run *run, struct profio_error *error);
enum profio_status sb1250_open_container(struct sb1250_run *run, struct profio_error *error);

/* The samples that a dump's totals count and its buffers no longer hold. */
uint64_t sb1250_count_drained(const struct sb1250_run *run);

/* Emits the events and their drops, and gives each counter its event and weight. */
enum profio_status sb1250_define_events(struct sb1250_run *run, struct profio_error *error);

#endif
