/* Turns the machine code of any target into text, through Capstone. */
#ifndef SYMBOLS_DISASSEMBLY_DISASSEMBLER_H
#define SYMBOLS_DISASSEMBLY_DISASSEMBLER_H

#include "symbols/image/image.h"

struct disassembler;

struct instruction {
    uint64_t address;
    struct bytes bytes;
    bool is_known; /* else the bytes are data, or were not understood */
    char text[200];

    /* These are set only for a direct branch. */
    bool has_target;
    uint64_t target;
    const char *foreign_target; /* the target's name if it is outside this module, or NULL */
};

/* The image's symbols must be loaded. NULL when memory runs out. */
struct disassembler *disassembler_open(const struct image *image);

/* Why the code at an address cannot be read, or NULL. */
const char *disassembler_obstacle(const struct disassembler *disassembler, uint64_t address);

/* Decodes at least one byte, and none from `end` on. disassembler_obstacle must have given NULL. */
void disassembler_read(struct disassembler *disassembler, uint64_t address, uint64_t end,
                       struct instruction *instruction);

void disassembler_close(struct disassembler *disassembler);

#endif
