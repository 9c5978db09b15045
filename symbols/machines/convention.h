/* How the functions of a machine call each other and lay out their frames. */
#ifndef SYMBOLS_MACHINES_CONVENTION_H
#define SYMBOLS_MACHINES_CONVENTION_H

#include "symbols/machines/operation.h"

/* Linux's call of sigreturn, and the registers of the interrupted code that it will restore. */
struct signal_frame {
    struct bytes code; /* as little-endian code */
    /* The size of a saved register, and where the first lies, from the stack pointer. */
    unsigned width, offset;
    struct bytes order;     /* their numbers, with NO_REGISTER for what does not matter */
    unsigned pc_offset;     /* where the program counter lies if `order` lacks it */
    unsigned address_bytes; /* of the programs that have it, or 0 for any */
};

static inline bool signal_frame_suits(const struct signal_frame *frame, unsigned address_bytes)
{
    return !frame->address_bytes || frame->address_bytes == address_bytes;
}

struct convention {
    void (*decode)(struct code_site *site, struct operation *operation);
    unsigned stack_pointer, link, frame_pointer;
    uint64_t preserved; /* by a call, besides the stack pointer */

    /* A frame record holds the caller's frame pointer and the return address, at these numbers of
     * words from where the frame pointer points. Both are 0 if the machine has no such record. */
    int saved_pointer_word, return_word;
    bool record_ends_frame; /* so the caller's stack pointer points just above it */
    /* Instead, the word at the stack pointer links to the caller's frame, which has room for the
     * return address. */
    bool has_back_chain;

    /* In a user chain, Linux has the link register in place of the first saved return address. */
    bool linux_starts_with_link;

    bool pushes_return_address;
    bool signs_return_addresses; /* in their upper bits */
    /* Its compilers' tables hold at every instruction. Elsewhere many hold only at calls. */
    bool has_exact_tables;

    /* The numbers of the registers that DWARF and perf.data list, in their order. Past the end of
     * the first list, DWARF's numbers are ignored, but for `dwarf_link`. */
    struct bytes dwarf_registers, perf_registers;
    unsigned dwarf_link;

    /* These lists end with an item of zeros. */
    const struct signal_frame *signal_frames;
    /* Where FreeBSD's hwpmc sees that a function has no frame, and takes the caller from the top of
     * the stack. */
    const struct bytes *known_frameless;
};

/* NO_REGISTER for one that does not matter. */
static inline unsigned dwarf_register(const struct convention *convention, uint64_t number)
{
    return number < convention->dwarf_registers.size ? convention->dwarf_registers.data[number]
           : number == convention->dwarf_link        ? convention->link
                                                     : NO_REGISTER;
}

#define REGISTER_LIST(...)                                                                         \
    {                                                                                              \
        (const uint8_t[]){__VA_ARGS__}, sizeof(const uint8_t[])                                    \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define UNUSED_2 NO_REGISTER, NO_REGISTER
#define UNUSED_8 UNUSED_2, UNUSED_2, UNUSED_2, UNUSED_2
#define REGISTERS_1_TO_14 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14
#define REGISTERS_1_TO_31                                                                          \
    REGISTERS_1_TO_14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31

#endif
