/* What the decoders of ARM and Thumb share. Their registers are numbered 0 to 15. */
#ifndef SYMBOLS_MACHINES_ARM_DECODER_H
#define SYMBOLS_MACHINES_ARM_DECODER_H

#include "symbols/machines/operation.h"

enum {
    ARM_SCRATCH = 12, /* for stubs and tail calls */
    ARM_SP,
    ARM_LINK,
    ARM_PC
};

/* The number that an operation has for the register. */
unsigned arm_register(unsigned number);

/* Like add_transfer, for one register or for a mask of them. */
void arm_transfer(struct operation *operation, bool is_load, unsigned number, unsigned base,
                  int64_t offset, int64_t change);
void arm_transfer_list(struct operation *operation, bool is_load, uint32_t list, unsigned base,
                       int64_t offset, int64_t change);

/* Both modes encode these alike: ldm and stm, and floating-point instructions. */
void arm_decode_list(uint32_t word, struct operation *operation);
void arm_decode_coprocessor(const struct code_site *site, uint32_t word,
                            struct operation *operation);

/* Notes the data that lies `offset` bytes from the program counter. */
void arm_note_data(const struct code_site *site, int64_t offset, unsigned size,
                   struct operation *operation);

/* Loads the word that lies there. */
void arm_load_literal(const struct code_site *site, unsigned number, int64_t offset,
                      struct operation *operation);

void arm_go_via(struct operation *operation, unsigned number);

#endif
