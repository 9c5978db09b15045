/* The numbers of Linux's perf_event.h and of perf's own file format. */
#ifndef FORMATS_PERF_LAYOUT_H
#define FORMATS_PERF_LAYOUT_H

#include <stdint.h>

enum perf_record_type {
    /* The kernel's. */
    PERF_MMAP = 1,
    PERF_LOST,
    PERF_COMM,
    PERF_EXIT,
    PERF_THROTTLE,
    PERF_UNTHROTTLE,
    PERF_FORK,
    PERF_READ,
    PERF_SAMPLE,
    PERF_MMAP2,
    PERF_AUX,
    PERF_LOST_SAMPLES = 13,
    PERF_SWITCH,
    PERF_SWITCH_CPU_WIDE,
    PERF_KSYMBOL = 17,
    PERF_DEFERRED_CHAIN = 22,
    PERF_LAST_OF_KERNEL = PERF_DEFERRED_CHAIN,

    /* perf's own, which have no time or task at their end. */
    PERF_FIRST_OF_TOOL = 64,
    PERF_ATTR = PERF_FIRST_OF_TOOL,
    PERF_EVENT_TYPE,
    PERF_TRACING_DATA,
    PERF_BUILD_ID,
    PERF_AUXTRACE = 71,
    PERF_THREAD_MAP = 73,
    PERF_CPU_MAP,
    PERF_STAT = 76,
    PERF_STAT_ROUND,
    PERF_EVENT_UPDATE,
    PERF_FEATURE = 80,
    PERF_COMPRESSED,
    PERF_COMPRESSED2 = 83,
    PERF_LAST_OF_TOOL = 86,

    /* Those of Android's simpleperf. */
    PERF_FIRST_OF_SIMPLEPERF = 32769,
    PERF_FURTHER_IDS = 32774,
    PERF_LAST_OF_SIMPLEPERF = 32778
};

enum perf_mode {
    PERF_MODE_UNKNOWN,
    PERF_MODE_KERNEL,
    PERF_MODE_USER,
    PERF_MODE_HYPERVISOR,
    PERF_MODE_GUEST_KERNEL,
    PERF_MODE_GUEST_USER
};

/* Of a record's `misc`. */
enum {
    MISC_MODE = 7,
    MISC_MAPS_CUT = 1 << 12,
    MISC_MMAP_DATA = 1 << 13,
    MISC_COMM_EXEC = 1 << 13,
    MISC_FORK_LISTED = 1 << 13,
    MISC_SWITCH_OUT = 1 << 13,
    MISC_SWITCH_PREEMPTED = 1 << 14,
    MISC_MMAP_BUILD_ID = 1 << 14,
    MISC_EXACT_IP = 1 << 14,
    MISC_BUILD_ID_SIZE = 1 << 15,
    MISC_LOST_TO_FILTER = 1 << 15
};

/* Of `sample_type`. All that it does not name here follow the call chain in a sample. */
enum {
    HAS_IP = 1 << 0,
    HAS_TID = 1 << 1,
    HAS_TIME = 1 << 2,
    HAS_ADDR = 1 << 3,
    HAS_READ = 1 << 4,
    HAS_CALLCHAIN = 1 << 5,
    HAS_ID = 1 << 6,
    HAS_CPU = 1 << 7,
    HAS_PERIOD = 1 << 8,
    HAS_STREAM_ID = 1 << 9,
    HAS_RAW = 1 << 10,
    HAS_BRANCH_STACK = 1 << 11,
    HAS_REGS_USER = 1 << 12,
    HAS_STACK_USER = 1 << 13,
    HAS_IDENTIFIER = 1 << 16,
    HAS_AUX = 1 << 20,
    KNOWN_SAMPLE_FIELDS = (1 << 25) - 1
};

/* Of `read_format`. */
enum {
    READS_ENABLED = 1 << 0,
    READS_RUNNING = 1 << 1,
    READS_ID = 1 << 2,
    READS_GROUP = 1 << 3,
    READS_LOST = 1 << 4
};

/* Of an attribute's flags, as a little-endian compiler numbers the bit fields. */
enum {
    ATTR_INHERIT = 1 << 1,
    ATTR_EXCLUDE_USER = 1 << 4,
    ATTR_EXCLUDE_KERNEL = 1 << 5,
    ATTR_FREQUENCY = 1 << 10,
    ATTR_ENABLE_ON_EXEC = 1 << 12,
    ATTR_PRECISE = 3 << 15,
    ATTR_SAMPLE_ID_ALL = 1 << 18,
    ATTR_EXCLUDE_HOST = 1 << 19,
    ATTR_EXCLUDE_USER_CALLERS = 1 << 22,
    ATTR_WRITE_BACKWARD = 1 << 27
};

enum perf_event_type {
    TYPE_HARDWARE,
    TYPE_SOFTWARE,
    TYPE_TRACEPOINT,
    TYPE_CACHE,
    TYPE_RAW
};

/* From here up are the types of what perf reads itself, without a counter of the kernel's. */
#define FIRST_TYPE_WITHOUT_IDS 0xfffe0000u
#define TYPE_TOOL 0xfffffffeu

enum {
    TOOL_DURATION = 1,
    TOOL_SYSTEM_TIME = 3
};

enum {
    SOFTWARE_CPU_CLOCK = 0,
    SOFTWARE_TASK_CLOCK = 1,
    SOFTWARE_CONTEXT_SWITCHES = 3,
    SOFTWARE_DUMMY = 9,
    SOFTWARE_BPF_OUTPUT = 10
};

enum perf_feature {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_ID,
    FEATURE_HOSTNAME,
    FEATURE_RELEASE,
    FEATURE_VERSION,
    FEATURE_MACHINE,
    FEATURE_CPU_COUNT,
    FEATURE_CPU,
    FEATURE_CPUID,
    FEATURE_COMMAND = 11,
    FEATURE_EVENTS,
    FEATURE_GROUPS = 17,
    FEATURE_FOLDER = 24,
    FEATURE_CLOCK = 29,
    FEATURE_SIMPLEPERF_FACTS = 129,
    FEATURE_COUNT = 256
};

enum {
    RECORD_HEADER_SIZE = 8,
    FIRST_ATTR_SIZE = 64,
    BUILD_ID_ROOM = 20,
    MAX_CHAIN_WORDS = 1 << 13, /* a record's size has 16 bits */
    BRANCH_SIZE = 24,
    USUAL_MAX_STACK = 127, /* the default of the sysctl kernel.perf_event_max_stack */
    REGISTERS_OF_32_BITS = 1
};

/* Of `branch_sample_type`. */
enum {
    BRANCHES_ARE_CALL_STACK = 1 << 11,
    BRANCHES_HAVE_INDEX = 1 << 17,
    BRANCHES_HAVE_COUNTERS = 1 << 19
};

/* In a call chain, these say whose addresses follow. */
#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
#define CONTEXT_DEFERRED ((uint64_t)-640)
#define LOWEST_CONTEXT ((uint64_t)-4095)

#endif
