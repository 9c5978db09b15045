/* Frames that stand for a process, a thread, a CPU or tags, ahead of the functions of a path. */
#ifndef VIEWS_CALLS_TASK_FRAMES_H
#define VIEWS_CALLS_TASK_FRAMES_H

#include "views/core/keys.h"
#include "views/core/ranking.h"

/* Zeroed, it has none. */
struct task_frames {
    size_t depth;                    /* how many each path gets */
    uint32_t *ranks;                 /* so many for each context, the outermost first */
    struct table entries[KEY_KINDS]; /* by depth: labels, to struct function_entry */
};

/* Gives the frames the ranks after the functions'. False when memory runs out. */
bool task_frames_init(struct task_frames *frames, const struct profio_profile *profile,
                      const struct keys *keys, struct ranking *ranking);

void task_frames_free(struct task_frames *frames);

#endif
