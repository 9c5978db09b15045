/* The stacks of each event by image, so that a file for each image need not read them all. */
#ifndef MODEL_IMAGE_INDEX_H
#define MODEL_IMAGE_INDEX_H

#include "model/profile.h"

struct stack_link {
    const struct stack *stack;
    const struct stack_link *next;
};

/* Those with a frame in the image, in the event's order. */
struct image_stacks {
    const struct profile_image *image;
    const struct stack_link *first;
};

/* The images of one event, by name. */
struct image_index {
    const struct image_stacks *items;
    size_t count;
};

/* An index for each event. NULL when memory runs out. */
const struct image_index *image_index_make(const struct profio_profile *profile,
                                           struct arena *arena);

/* The images of that name, or all of them if there is none such or `name` is NULL. */
struct image_index image_index_find(struct image_index index, const char *name);

#endif
