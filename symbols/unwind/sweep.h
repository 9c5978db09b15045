/* Divides the code that has neither symbols nor call-frame information into functions. */
#ifndef SYMBOLS_UNWIND_SWEEP_H
#define SYMBOLS_UNWIND_SWEEP_H

#include "symbols/unwind/cfi.h"

typedef VECTOR(struct function) function_list;

/* Lists those in the range by address, and adds to the image's code marks. */
void sweep_code(struct code *code, struct cfi_tables *tables, struct extent range,
                function_list *functions);

#endif
