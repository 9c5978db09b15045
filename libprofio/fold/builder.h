/* The builder reads captures into a profile. It holds what is needed only until that is finished:
 * the options, the search for images, and the state of the capture that is being read. */
#ifndef FOLD_BUILDER_H
#define FOLD_BUILDER_H

#include "fold/frame_facts.h"
#include "fold/named_stacks.h"
#include "fold/sample_queue.h"
#include "fold/seen_captures.h"
#include "fold/stack_counter.h"
#include "model/building.h"
#include "model/task_names.h"

enum {
    RECENT_TASKS = 1 << 10
};

/* An event of the profile. Those of one name, unit and conditions in all captures merge into it. */
struct merged_event {
    struct profile_event *event;
    bool has_uncounted_losses; /* some capture does not say what it lost */
};

struct capture_event {
    struct profile_event *event;
    struct event_run *run;
};

/* Caches what is known of a task, since most samples are of one that had another shortly before. */
struct recent_task {
    int64_t pid, tid, cpu;
    uint64_t generation;            /* the entry is out of date unless this is the builder's */
    const struct named_task *named; /* or NULL */
    const char *tags;               /* as the reader gave them, or NULL */
    struct process *process;
    const char *comm;
    uint32_t context;
    bool is_wanted; /* by the filter */
};

struct builder {
    struct profio_profile *profile;
    const struct profio_filter *filter;
    size_t functions_with_lines; /* `top` in the options */
    struct image_reader *reader; /* belongs to the profile's image source */
    struct images *images;       /* are the reader's */
    struct named_stacks named;
    struct locations locations;
    struct fact_list facts;
    bool has_chains, has_named_marks;
    uint16_t deepest_chains[MAX_EVENTS]; /* by event, as recorded */
    struct seen_captures seen;
    struct table events, event_names; /* the first has struct merged_event */
    struct table met_names; /* its keys are struct profio_thread, if the filter has names */

    /* Of the capture that is being read. */
    struct profio_capture *capture;
    VECTOR(struct capture_event) capture_events; /* by the reader's index */
    struct task_names task_names;
    struct table processes, running_totals;
    uint64_t uncounted_drops;
    bool is_linux;
    const struct repeats *repeats; /* what the latest sample or reading stands for */
    uint64_t generation;           /* counts the captures, forks, execs and names */
    struct recent_task recent_tasks[RECENT_TASKS];
    struct sample_queue queue;
    struct stack_counter counter;
};

static inline bool builder_has(const struct builder *builder, size_t flag)
{
    return builder->profile->flags & flag;
}

/* The steps of profio_profile_finish, in their order. Each is in a file of its own, and returns
 * false when memory runs out. */

/* Marks the images whose code does not match the sampled addresses. */
bool detect_wrong_builds(const struct builder *builder);

/* Takes back the names that came from such images, unless the user trusts them. Returns whether
 * any image looks wrong, and cannot fail. */
bool withdraw_wrong_names(const struct builder *builder);

/* Checks the call chains against the code, and repairs them unless the profile's flags say not to.
 * No sample can be added afterwards. */
bool check_chains(struct builder *builder, bool has_wrong_images);

/* Sets the flag of each location whose source line is to be read. */
bool choose_lines(const struct builder *builder, bool *reads_line);

/* Gives the profile its functions, and its locations their frames. */
bool add_functions(const struct builder *builder, const bool *reads_line);

/* Warns of what keeps the profile from being complete. */
bool add_diagnostics(const struct builder *builder);

#endif
