/* Small records that several chunks have. */
#ifndef SAVED_COMMON_H
#define SAVED_COMMON_H

#include "saved/codec.h"

struct text_list code_text_list(struct codec *codec, struct text_list list);

struct profio_details code_details(struct codec *codec, struct profio_details details);

struct profio_warning code_warning(struct codec *codec, struct profio_warning warning);

/* Writes those of `warnings` whose stage is from `first` to `last`, or reads such into it. */
void code_warnings(struct codec *codec, struct warnings *warnings, enum warning_stage first,
                   enum warning_stage last);

/* `previous` is the line before, and gets this one. */
struct source_line code_line(struct codec *codec, enum column column, struct source_line line,
                             uint32_t *previous);

/* A value of an enum, as its place in `values`. The file's numbers then outlast the enum's. */
unsigned code_choice(struct codec *codec, unsigned value, const uint8_t *values, size_t count);

#define CODE_CHOICE(codec, value, ...)                                                             \
    code_choice(codec, value, (const uint8_t[]){__VA_ARGS__},                                      \
                sizeof((const uint8_t[]){__VA_ARGS__}))

#endif
