/* What the bytes before a return address show about the call. This needs no disassembler. */
#ifndef SYMBOLS_DISASSEMBLY_CALLS_H
#define SYMBOLS_DISASSEMBLY_CALLS_H

#include "symbols/image/image.h"

/* An address inside the call instruction that `return_address` follows. */
uint64_t image_call_address(const struct image *image, uint64_t return_address);

/* Whether a call instruction precedes the address. */
enum verdict image_follows_call(const struct image *image, uint64_t return_address, bool in_kernel);

/* Whether a function may start at the address. On a stack, such an address is a function pointer or
 * a trampoline rather than a return address. The symbols must be loaded. */
bool image_may_start_function(const struct image *image, uint64_t address);

/* Whether the image has that machine code at the address. It is given as little-endian code. */
bool image_holds_code(const struct image *image, uint64_t address, struct bytes wanted);

/* If the code at the address returns from a signal, the frame that it restores; or NULL. */
const struct signal_frame *image_restorer_at(const struct image *image, uint64_t address);

/* Whether such code, or another trampoline that is known by name, starts at the address. The
 * symbols must be loaded. */
bool image_has_trampoline_at(const struct image *image, uint64_t address);

/* Whether the address is that of a trampoline which is entered by a return, with no call before it:
 * a signal's restorer, the end of a makecontext, or a return probe. The symbols must be loaded. */
bool image_is_entered_by_return(const struct image *image, uint64_t return_address, bool in_kernel);

#endif
