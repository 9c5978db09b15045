/* Most of a kallsyms is runs of plain functions, each of which ends where the next begins. A table
 * keeps only the first and the last of a run as raw symbols, and its spans treat all but the last
 * as one function. The others take a sixth of the memory here, and most of the time that reading a
 * kallsyms takes is that of fresh memory. */
#ifndef SYMBOLS_IMAGE_SYMBOL_RUNS_H
#define SYMBOLS_IMAGE_SYMBOL_RUNS_H

#include "symbols/image/functions.h"

/* Those that return a bool give false when memory runs out. */

/* Moves the latest raw symbol into the runs, or with `is_first` starts a run with it. It must be an
 * unsized function of no module whose address no other symbol has, and another must follow. */
bool symbol_runs_take(struct function_table *table, bool is_first);

/* Call once the spans are built. */
bool symbol_runs_finish(struct function_table *table);

/* Returns the function at an address of `span`. It is not safe for several threads at once. */
const struct function *symbol_runs_find(const struct function_table *table,
                                        const struct function_span *span, uint64_t address);

/* Turns the runs back into raw symbols, and builds the spans anew if they were built. Functions
 * that have been found stay valid. */
bool symbol_runs_expand(struct function_table *table);

#endif
