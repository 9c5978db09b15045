/* Uses the registers and the stack copy of a sample. */
#ifndef FOLD_UNWINDING_H
#define FOLD_UNWINDING_H

#include "fold/sample_queue.h"
#include "model/stacks.h"

/* `key` has the `depth` frames that were recorded, and room for MAX_DEPTH + 1. With a stack copy,
 * its user part is replaced and its `ending` set; the last frame may be one that check_chains will
 * find false. Otherwise it gets the link register, if the sample has that. False when memory runs
 * out. */
bool use_user_state(struct builder *builder, const struct queued_sample *queued,
                    struct stack_key *key, size_t *depth);

#endif
