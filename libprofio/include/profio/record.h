/* The event model: what every capture format is read into. */
#ifndef PROFIO_RECORD_H
#define PROFIO_RECORD_H

#include <profio/common.h>

/* Later versions add kinds: skip those that you do not know. */
enum profio_record_kind {
    PROFIO_RECORD_CAPTURE, /* starts a capture; earlier events, processes and mappings end */
    PROFIO_RECORD_EVENT,   /* defines `event`, ahead of its first use */
    PROFIO_RECORD_SAMPLE,
    PROFIO_RECORD_READING,
    PROFIO_RECORD_MAP,
    PROFIO_RECORD_UNMAP,
    PROFIO_RECORD_EXEC,
    PROFIO_RECORD_FORK,
    PROFIO_RECORD_EXIT, /* of thread `tid` if that is known, else of process `pid` */
    PROFIO_RECORD_NAME, /* of thread `tid` if that is known, else of process `pid` */
    PROFIO_RECORD_LOST,
    /* One named "overflow" shows when records were dropped that a later LOST record counts. Its
     * first detail is their number. */
    PROFIO_RECORD_MARKER
};

struct profio_capture {
    const char *path;
    const char *format;
    const char *version;      /* of the format; NULL if unknown */
    const char *cpu;          /* the target's processor; NULL if unknown */
    const char *architecture; /* "x86", "mips", "powerpc", "arm" or "riscv"; or NULL */
    bool big_endian;
    bool timed;             /* whether records carry time_ns */
    bool addresses_cut;     /* the target has 64-bit addresses and recorded their low half */
    bool is_text;           /* so it has no byte order */
    unsigned address_bytes; /* 0 if it holds no addresses */
    int64_t start_time;     /* seconds since 1970, or PROFIO_UNKNOWN */
    int64_t duration_ns;    /* may be PROFIO_UNKNOWN until a profile has read the capture */
    int64_t lost; /* records of no one event that the target dropped, once a profile has read the
                     capture; or PROFIO_UNKNOWN */
    struct profio_details details;
    const char *system, *release, *host; /* as uname gave them on the target; each may be NULL */
    const char *kallsyms;  /* the path of a copy that was saved with the capture, or NULL */
    int64_t written_ns;    /* when its file was last changed, since 1970; or PROFIO_UNKNOWN */
    bool is_rewritten;     /* its file is known to have been made after the recording had ended */
    int64_t ended_ns;      /* the time of its last record, since 1970; or PROFIO_UNKNOWN */
    int64_t not_before_ns; /* a time ahead of its first record, since 1970; or PROFIO_UNKNOWN */
    /* The recorder has moved each caller back from the return address into the call. */
    bool has_callers_in_calls;
    uint64_t nominal_hz; /* the rate of the processor's clock, without turbo; 0 if unknown */
    size_t cpu_count;    /* on which the recorder watched; 0 if unknown */
    int64_t planned_ns;  /* for how long it was told to watch, if it did not stop early; else 0 */
    bool has_names;      /* it holds another tool's stacks, which came with their names */
    /* The rest are for a capture that came in a saved profile, and are otherwise zero. */
    const char *saved_in;      /* the name of that file */
    const char *const *labels; /* "KEY=VALUE", as it was saved with them */
    bool lacks_sample_times;   /* it had times, and was saved without those of its samples */
};

/* What a recorder watched. */
enum profio_scope {
    PROFIO_SCOPE_COMMAND, /* a command that it started; or the capture does not show */
    PROFIO_SCOPE_PROCESS, /* processes that were already running */
    PROFIO_SCOPE_SYSTEM   /* all that ran on some or all CPUs */
};

/* A trace's hooks take time and move the counters themselves. */
enum profio_hooks {
    PROFIO_HOOKS_NONE,
    PROFIO_HOOKS_UNMEASURED, /* so every figure includes their cost */
    PROFIO_HOOKS_MEASURED,   /* records say how much is theirs, and a profile takes that out */
    PROFIO_HOOKS_MIXED       /* in a profile: only some of the captures measured them */
};

struct profio_event {
    size_t index;     /* counts from 0 within a capture, or within a profile */
    const char *name; /* unique there: a repeated name ends in #2, #3 and so on */
    /* Of weights and values: "events", "ticks", "ns", "samples", or a level's own. */
    const char *unit;
    bool sampled;     /* false for exact counts */
    bool unnamed;     /* `name` is only a label made from the event's number */
    bool counts_lost; /* every dropped sample is in a LOST record, so none means that none was */
    uint64_t period;  /* events from one sample to the next; 0 if that is unknown or varies */
    /* What it counts, for ratios: "cycles", "instructions", or a part such as "dcache" or "branch"
     * followed by "-accesses", "-hits" or "-misses". NULL for anything else. */
    const char *measure;
    unsigned measure_scale; /* how many of those one count stands for */
    const char *conditions; /* such as privilege modes, or NULL; events that differ here never merge
                               or make a ratio */
    struct profio_details details;
    bool counts_calls; /* each sample is one call of its innermost function */
    /* Each occurrence was to be sampled, and the sampling never paused. Unless samples were lost,
     * shares then have no sampling noise. */
    bool samples_all;
    /* On a processor with several kinds of core, a number for the kind that counted it; else 0.
     * Only events of one kind make a ratio. */
    uint32_t core_kind;
    enum profio_hooks hooks;
    /* In a profile, the rest are those of the first capture that has the event. */
    enum profio_scope scope;
    uint64_t busy_rate;        /* of a clock: the least weight that a busy CPU gives in a second */
    uint64_t frequency_hz;     /* the samples a second that a varying period aims at, or 0 */
    bool weights_include_lost; /* they make up for the samples that were dropped */
    /* A file gives its weights, and not how many samples made them. Their noise is unknown. */
    bool lacks_sample_counts;
    /* Each sample is a time in which its thread did not run. It begins at the record's time and
     * lasts for its weight, in ns. If the cause is known, its tag is "state=blocked" or
     * "state=preempted". One that may have lasted longer also has "end=unknown". */
    bool measures_waits;
};

/* For kernel_depth: the chain starts in the kernel and leaves it, with no marker, at the first
 * address that is not the kernel's. */
#define PROFIO_DEPTH_BY_ADDRESS SIZE_MAX

/* How the recorder found the callers in user code. */
enum profio_callers {
    PROFIO_CALLERS_NONE,           /* it was not asked for any, in the kernel either */
    PROFIO_CALLERS_FRAME_POINTERS, /* so some may be missing or false */
    PROFIO_CALLERS_UNWOUND,        /* by an unwinder of its own, or by tracing */
    PROFIO_CALLERS_BRANCHES,  /* from the processor's record of calls, such as Intel's LBR; they
                                 are the addresses of the call instructions */
    PROFIO_CALLERS_STACK_COPY /* it did not, and a profile finds them in `user_state` */
};

/* The registers of user code when a sample was taken, and a copy of the top of its stack. */
struct profio_user_state {
    uint64_t register_mask;    /* as Linux's perf_regs.h numbers them for the capture's machine */
    const uint64_t *registers; /* one for each bit of the mask, from the lowest */
    unsigned word_size;        /* of the program: 4 or 8 */
    const uint8_t *stack;      /* from the stack pointer up, in the capture's byte order */
    size_t stack_size;         /* may be 0 */
    /* A precise event has the address of the sampled instruction in place of the program counter,
     * and the other registers as that instruction left them. */
    bool is_past_instruction;
};

/* pcs[0] and the first user address are interrupted instructions; the rest are return addresses. */
struct profio_sample {
    const uint64_t *pcs; /* innermost first, as captured */
    size_t depth;        /* may be 0 */
    size_t kernel_depth; /* how many leading addresses are the kernel's */
    bool kernel;         /* taken in kernel mode */
    bool traced;         /* `pcs` are instead the first addresses of the open functions */
    uint64_t weight;     /* allows for multiplexing and drops, so it can exceed the period */
    /* If `traced`, where each function returns to, or 0 for one that was inlined; or NULL. */
    const uint64_t *call_sites;
    /* How many of the kernel's come first and are a guest's or a hypervisor's. */
    size_t guest_depth;
    /* If not 0, the kernel recorded its own callers so many bytes ahead of their return addresses.
     */
    unsigned kernel_caller_shift;
    /* If not 0, the interrupt arrived here, some time after the hardware had sampled pcs[0]. The
     * further addresses are the callers of this place, which may be in another function. */
    uint64_t interrupted_pc;
    uint64_t hook_weight; /* how much of `weight` is the cost of a trace's hooks */
    enum profio_callers callers;
    bool is_at_depth_limit; /* the chain is known to be as long as the recorder allows */
    const struct profio_user_state *user_state; /* or NULL */
    const char *tags; /* sorted lines of "KEY=VALUE", valid until the reader is closed; or NULL */
};

enum profio_reading_kind {
    PROFIO_READING_DELTA, /* events in a stretch of time that just ended */
    PROFIO_READING_TOTAL, /* events so far; it includes the deltas */
    PROFIO_READING_LEVEL  /* a momentary value, not to be summed */
};

struct profio_reading {
    enum profio_reading_kind kind;
    uint64_t value;
    int64_t duration_ns; /* for how long the counter ran */
    int64_t hw_thread;
    /* A multiplexed counter misses part of the time. The reading then stands for this longer span,
     * which overlaps no other of its event, CPU and thread. Otherwise both are PROFIO_UNKNOWN. The
     * start is also unknown for a span that adds up the time of several threads. */
    int64_t span_start_ns, span_ns;
    const char *region;           /* the named piece of code that was measured, or NULL */
    uint64_t passes;              /* through the region, which `value` adds up; otherwise 1 */
    int64_t min, max;             /* of one pass, if there are several; or PROFIO_UNKNOWN */
    bool approximate;             /* the capture has lost the last digits of `value` */
    uint64_t hook_value, hook_ns; /* how much of `value` and `duration_ns` is the cost of hooks */
};

/* What a load address says about where an image lies. */
enum profio_anchor {
    PROFIO_ANCHOR_NONE,    /* nothing: the image lies where it was linked, unless it is a PIE */
    PROFIO_ANCHOR_BIAS,    /* the run-time address less the address in the file */
    PROFIO_ANCHOR_ENTRY,   /* the run-time address of the entry point */
    PROFIO_ANCHOR_CODE,    /* the first page of an executable segment */
    PROFIO_ANCHOR_START,   /* the start of the whole image */
    PROFIO_ANCHOR_KERNEL,  /* at or below the start of a kernel, which moves only on PowerPC */
    PROFIO_ANCHOR_OFFSET,  /* where the file's byte at `file_offset` lies */
    PROFIO_ANCHOR_JIT,     /* generated code, whose functions `path` lists by run-time address */
    PROFIO_ANCHOR_FUNCTION /* one generated function, which has no file; `path` is its name */
};

struct profio_map {
    const char *path;
    enum profio_anchor anchor; /* PROFIO_ANCHOR_KERNEL marks the kernel itself */
    uint64_t address;
    uint64_t page_size;   /* 0 if unknown */
    bool kernel;          /* in the kernel's address space rather than that of `pid` */
    const char *build_id; /* in hex, or NULL */
    /* NULL, or the kernel's symbol that lay at `address`, which gives its slide. The address is 0
     * if the target hid it. */
    const char *symbol;
    uint64_t size; /* from `address` on; 0 if only the file can tell */
    uint64_t file_offset;
    /* The file on the target; each may be 0. A device is its major number times 2^32 plus its
     * minor. */
    uint64_t device, inode, generation;
    bool is_written_later; /* the file was made after the recording, from code that had none */
    /* With PROFIO_ANCHOR_JIT, the path of the list that a forked process writes for itself, with
     * one
     * '*' for its id; or NULL. */
    const char *list_pattern;
};

struct profio_unmap {
    uint64_t start, end; /* half open */
    bool kernel;
};

/* Replaces the process's mappings with the program and its run-time linker. */
struct profio_exec {
    const char *path; /* NULL if records of the name and the mappings follow */
    /* With PROFIO_ANCHOR_ENTRY, `address` is the run-time linker's entry if there is one. */
    enum profio_anchor anchor;
    uint64_t address;
    uint64_t linker_bias; /* with PROFIO_ANCHOR_BIAS; equals `address` if there is no linker */
    const char *linker;   /* the likely linker, for when the program's file does not say; or NULL */
    const char *compat_linker; /* what a 64-bit kernel runs for a 32-bit program instead; or NULL */
    const char *build_id;      /* of the program, in hex; or NULL */
    uint64_t page_size;        /* 0 if unknown */
};

struct profio_record {
    enum profio_record_kind kind;
    const struct profio_event *event; /* or NULL; valid until the reader is closed */
    int64_t pid, tid, cpu;            /* each may be PROFIO_UNKNOWN */
    int64_t time_ns;                  /* from the start of the capture, or PROFIO_UNKNOWN */
    struct profio_details details;
    union {
        const struct profio_capture *capture;
        struct profio_sample sample;
        struct profio_reading reading;
        struct profio_map map;
        struct profio_unmap unmap;
        struct profio_exec exec;
        int64_t parent;   /* FORK; `pid` is the child */
        const char *name; /* NAME and MARKER */
        int64_t lost;     /* samples or readings that the target dropped, or PROFIO_UNKNOWN */
    } as;
};

#endif
