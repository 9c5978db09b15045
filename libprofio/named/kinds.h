/* The kinds of location and of call chain, which a profile shares with the files that hold one. */
#ifndef NAMED_KINDS_H
#define NAMED_KINDS_H

#define MISSING_CALLERS_NAME "[missing callers]"

#define WAITS_EVENT "off-cpu"
#define WAITS_WARNING "unknown-waits"

/* The tags of a wait. That of its cause comes last. */
#define UNENDED_TAG "end=unknown"
#define BLOCKED_TAG "state=blocked"
#define PREEMPTED_TAG "state=preempted"

enum address_kind {
    INTERRUPTED,
    RETURN_ADDRESS,
    FUNCTION_START, /* of a traced function */
    INSIDE_CALL,    /* in a call or a tail call, and not behind it */
    UNKNOWN_SITE,   /* the start of a caller that was put back, and made the call from somewhere */
    NO_ADDRESS,     /* a file gives only the name */
    MISSING_CALLERS /* no address: one or more callers that are not known */
};

/* Whether a location has a function's name, or why not. */
enum naming {
    NAMED,
    NO_IMAGE,
    NO_USABLE_FILE,
    NO_SYMBOL,
    SEVERAL_SYMBOLS
};

/* How a call chain ends, and why. */
enum chain_ending {
    CHAIN_UNCHECKED,
    CHAIN_WHOLE,
    /* The others lack their outer callers. */
    CHAIN_CUT_AT_DEPTH,
    CHAIN_CUT_AT_HWPMC_DEPTH,
    CHAIN_CUT_AT_COPY,
    CHAIN_CUT_AT_OTHER_STACK,
    CHAIN_CUT_AT_BRANCHES,
    CHAIN_BROKEN_IN_KERNEL,
    CHAIN_BROKEN_POINTERS,
    CHAIN_BROKEN_BY_SKID,
    CHAIN_BROKEN_IN_GO,
    CHAIN_BROKEN_UNWINDING,
    CHAIN_NEEDS_IMAGE, /* to be unwound further; it counts as unchecked */
    /* No stack has these. They count the whole and unchecked chains that have such a mark. */
    CHAIN_GAP_IN_WALK,
    CHAIN_GAP_IN_COPY,
    /* Only the builder has this, for an unwound chain whose last frame is false. */
    CHAIN_ENDS_IN_JUNK,
    CHAIN_ENDING_COUNT
};

/* A chain's marks. The builder has others, until the profile is finished. */
enum {
    CHAIN_REPAIRED = 1,
    CHAIN_SKIPS_IN_WALK = 2,
    CHAIN_SKIPS_IN_COPY = 4
};

#endif
