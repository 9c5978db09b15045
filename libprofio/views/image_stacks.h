/* The stacks of an event by image, so that a file for each image need not read them all. */
#ifndef VIEWS_IMAGE_STACKS_H
#define VIEWS_IMAGE_STACKS_H

#include "profile/profile.h"

struct stack_link {
    const struct stack *stack;
    const struct stack_link *next;
};

/* Those with a frame in the image, in the event's order. */
struct image_stacks {
    const struct profile_image *image;
    const struct stack_link *first;
};

struct image_stacks_list {
    const struct image_stacks *items;
    size_t count;
};

/* Gives the event's images of that path, or all of them if it has none such or `path` is NULL. The
 * profile keeps them for the next call. False when memory runs out. */
bool image_stacks_find(struct profio_profile *profile, const struct profile_event *event,
                       const char *path, struct image_stacks_list *found);

#endif
