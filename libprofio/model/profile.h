/* A profile: tables that refer to each other by id, and own their strings. The builder in fold/ or
 * a query fills one in, and from then on it never changes. */
#ifndef MODEL_PROFILE_H
#define MODEL_PROFILE_H

#include <profio/profile.h>

#include "base/text_list.h"
#include "model/functions.h"
#include "model/image_source.h"
#include "model/images.h"
#include "model/readings.h"
#include "model/runs.h"
#include "model/stacks.h"

struct profile_event {
    struct profio_event_totals totals;
    struct profio_event event;
    struct profio_ledger ledger;
    struct profio_chains chains;
    bool has_chains;
    uint64_t endings[CHAIN_ENDING_COUNT]; /* in samples */
    const struct stack *stacks;
    uint64_t captures; /* a hash of the ids of those that define it */
};

struct capture_loss {
    struct loss loss;
    uint32_t capture;
};

/* The tables that a query's result shares with the profile that it was made from. */
struct shared_tables {
    VECTOR(void *) captures; /* of struct profile_capture */
    struct table runs;       /* struct run_key, to struct event_run */
    struct table threads;    /* whose keys are struct profio_thread */
    struct table contexts;   /* whose keys are struct context */
    VECTOR(struct function_entry) functions;
    VECTOR(struct location) locations;
    VECTOR(struct frame) frames;
    struct table names; /* of processes, threads, regions, conditions and source files */
    VECTOR(struct capture_loss) losses; /* by capture; empty without PROFIO_KEEP_SAMPLES */
    struct image_source *image_source;
};

struct profio_profile {
    struct builder *builder; /* NULL once the profile is finished */
    /* Those of its options, with the ones that they imply. A profile that read only the lines of
     * its top functions lacks PROFIO_READ_LINES. */
    size_t flags;
    bool has_lines;           /* of any function */
    unsigned filtered_by;     /* by its own filter and queries */
    struct text_list filters; /* what those were given, as "KEY=VALUE" */
    bool is_query;            /* so that `shared` belongs to another */
    struct shared_tables shared;

    VECTOR(void *) events; /* of struct profile_event */
    VECTOR(struct profile_image) images;
    struct table stacks;
    VECTOR(struct timed_sample) samples; /* in the order of the captures, and then of time */
    /* By id, the struct stack of each of those that stands for several, as a file may give them. */
    struct table sample_groups;
    struct hook_weights stack_hooks, sample_hooks;
    struct readings readings;
    VECTOR(struct time_window) windows; /* by capture */
    /* With PROFIO_KEEP_CAPTURES: the samples within the window that the filters left out, as struct
     * load. The whole run of a command needs none. */
    struct table filtered_loads;
    struct warnings warnings;

    bool *used_locations;                  /* by id: whether a stack has it */
    VECTOR(const void *) listed_functions; /* those of the used locations' frames, by rising id */
    const struct image_index *image_index; /* NULL without PROFIO_INDEX_IMAGES */
    struct arena arena;
};

/* These give the entry with an id. */

static inline const struct profile_event *profile_event(const struct profio_profile *profile,
                                                        size_t id)
{
    return profile->events.items[id];
}

static inline const struct profio_function *profile_function(const struct profio_profile *profile,
                                                             uint32_t id)
{
    return &profile->shared.functions.items[id].function;
}

static inline const struct location *profile_location(const struct profio_profile *profile,
                                                      uint32_t id)
{
    return &profile->shared.locations.items[id];
}

static inline const struct context *profile_context(const struct profio_profile *profile,
                                                    uint32_t id)
{
    return table_key(table_at(&profile->shared.contexts, id));
}

static inline const struct time_window *profile_window(const struct profio_profile *profile,
                                                       uint32_t capture)
{
    return &profile->windows.items[capture];
}

/* NULL if the capture lacks the event. */
static inline const struct event_run *profile_run(const struct profio_profile *profile,
                                                  struct run_key key)
{
    return table_find(&profile->shared.runs, &key, sizeof key);
}

/* NULL for NO_ID. */
static inline const struct profile_image *profile_image(const struct profio_profile *profile,
                                                        uint32_t id)
{
    return id == NO_ID ? NULL : &profile->images.items[id];
}

static inline bool profile_uses_location(const struct profio_profile *profile, uint32_t id)
{
    return profile->used_locations[id];
}

/* These follow one id to another. */

static inline const struct profio_thread *context_thread(const struct profio_profile *profile,
                                                         const struct context *context)
{
    return table_key(table_at(&profile->shared.threads, context->thread));
}

static inline const struct profile_image *function_image(const struct profio_profile *profile,
                                                         const struct profio_function *function)
{
    return profile_image(profile, function_entry(function)->image);
}

static inline const struct profio_function *location_function(const struct profio_profile *profile,
                                                              const struct location *location)
{
    return profile_function(profile, location->function);
}

/* The innermost position, which may be in an inlined function. */
static inline struct source_line location_line(const struct profio_profile *profile,
                                               const struct location *location)
{
    return profile->shared.frames.items[location->first_frame].line;
}

static inline const struct frame *skip_nameless_frames(const struct frame *frame)
{
    while (frame->function == NO_ID)
        frame++;
    return frame;
}

/* The innermost frame that views show. Inlined calls have theirs with PROFIO_EXPAND_INLINES. */
static inline const struct frame *location_frames(const struct profio_profile *profile,
                                                  const struct location *location)
{
    const struct frame *frames = profile->shared.frames.items;
    return profile->flags & PROFIO_EXPAND_INLINES
               ? skip_nameless_frames(frames + location->first_frame)
               : frames + location->last_frame;
}

/* The next of its location's frames, or NULL. */
static inline const struct frame *frame_outer(const struct frame *frame)
{
    return frame->is_last ? NULL : skip_nameless_frames(frame + 1);
}

static inline const struct profio_function *frame_function(const struct profio_profile *profile,
                                                           const struct frame *frame)
{
    return profile_function(profile, frame->function);
}

/* For formats that give a function one file: 0 unless the frame's line is in that. */
static inline uint32_t frame_own_line(const struct profio_profile *profile,
                                      const struct frame *frame)
{
    const struct source_file *own = function_entry(frame_function(profile, frame))->file,
                             *file = frame->line.file;
    return own && file && own->identity == file->identity ? frame->line.number : 0;
}

/* The location at that depth of a chain, 0 being the innermost. */
static inline const struct location *stack_location(const struct profio_profile *profile,
                                                    const struct stack *stack, size_t depth)
{
    return profile_location(profile, stack_key(stack)->locations[depth]);
}

/* The innermost. */
static inline const struct profio_function *stack_function(const struct profio_profile *profile,
                                                           const struct stack *stack)
{
    return profile_function(
        profile, stack_depth(stack) > 0
                     ? location_frames(profile, stack_location(profile, stack, 0))->function
                     : UNRESOLVED_FUNCTION);
}

static inline const struct context *stack_context(const struct profio_profile *profile,
                                                  const struct stack *stack)
{
    return profile_context(profile, stack_key(stack)->context);
}

static inline const struct stack *sample_stack(const struct profio_profile *profile,
                                               const struct timed_sample *sample)
{
    return table_at(&profile->stacks, sample->stack);
}

/* The figures of a kept sample, or of all that it stands for. */
struct stack sample_figures(const struct profio_profile *profile, size_t id);

/* The first stack of its event that is of another capture, if those are kept apart; or NULL. */
const struct stack *stack_past_capture(const struct profio_profile *profile,
                                       const struct stack *stack);

/* How many seconds of the profile's window a run watched, or 0 if that is unknown. */
double profile_watched_seconds(const struct profio_profile *profile, struct run_key key);

/* Whether the window ends before a capture does. */
bool profile_ends_early(const struct profio_profile *profile, uint32_t capture);

/* By how much a run's weights fall short for the samples that were lost. It is at least 1. */
double profile_loss_factor(const struct profio_profile *profile, struct run_key key);

/* Adds to the list the filters that chose the samples of a capture, also before it was saved. It
 * leaves out those that the list has. False when memory runs out. */
bool profile_list_filters(const struct profio_profile *profile, uint32_t capture,
                          struct text_list *list, struct arena *arena);

/* Whether any of its chains says more than where the sample fell. */
bool event_has_callers(const struct profio_profile *profile, const struct profile_event *event);

/* The next event that has samples, or NULL. Start with NULL. */
const struct profile_event *profile_next_sampled(const struct profio_profile *profile,
                                                 const struct profile_event *event);

/* The next event that the filter has not left out as a whole, or NULL. Start with NULL. */
const struct profio_event_totals *profile_next_selected(const struct profio_profile *profile,
                                                        const struct profio_event_totals *totals);

/* The two flags that discard something. In `needs` they allow a profile that has them, and do not
 * require one. Leave out PROFIO_MERGE_TASKS if you use processes, threads or CPUs. */
#define ANY_PROFILE (PROFIO_MERGE_TASKS | PROFIO_SKIP_ADDRESSES)

/* Fails unless the profile is finished and suits the flags in `needs`. `user` names the view or
 * export, for the message. */
enum profio_status profile_check(const struct profio_profile *profile, size_t needs,
                                 const char *user, struct profio_error *error);

#endif
