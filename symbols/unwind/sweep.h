/* Divides the code that has neither symbols nor call-frame information into functions. */
#ifndef SYMBOLS_UNWIND_SWEEP_H
#define SYMBOLS_UNWIND_SWEEP_H

#include "symbols/unwind/cfi.h"

typedef VECTOR(struct function) function_list;

/* Lists those of the whole image by address, and adds to its code marks. */
void sweep_image(struct code *code, struct cfi_tables *tables, function_list *functions);

#endif
