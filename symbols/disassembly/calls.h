/* What an image's instructions show without a disassembler. */
#ifndef SYMBOLS_DISASSEMBLY_CALLS_H
#define SYMBOLS_DISASSEMBLY_CALLS_H

#include "symbols/image/image.h"

enum verdict {
    VERDICT_UNKNOWN,
    VERDICT_YES,
    VERDICT_NO
};

/* NULL if the address is not in code. */
const struct image_code *image_code_at(const struct image *image, uint64_t address);

/* The symbols must be loaded. `end` gets the address of the next mark, or UINT64_MAX. */
enum code_kind image_code_kind(const struct image *image, uint64_t address, uint64_t *end);

bool image_is_x86(const struct image *image);
bool image_is_mips_r6(const struct image *image);

/* AArch64, and ARM in its BE8 form, keep code little-endian whatever the data is. */
bool image_code_is_big_endian(const struct image *image);

/* Without the bit that marks Thumb, MIPS16 and microMIPS code. */
uint64_t image_instruction_address(const struct image *image, uint64_t address);

/* An address inside the call instruction that `return_address` follows. */
uint64_t image_call_address(const struct image *image, uint64_t return_address);

/* Whether a call instruction stands where that says. */
enum verdict image_follows_call(const struct image *image, uint64_t return_address, bool in_kernel);

/* On a stack, such an address is a pointer or a trampoline's. The symbols must be loaded. */
bool image_may_start_function(const struct image *image, uint64_t address);

#endif
