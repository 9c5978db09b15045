/* The perf-PID.map files in which run-time compilers list their code: START SIZE NAME, in hex. */
#ifndef SYMBOLS_LISTING_PERF_JIT_MAP_H
#define SYMBOLS_LISTING_PERF_JIT_MAP_H

#include "base/lines.h"
#include "symbols/image/image.h"

bool jit_map_is_line(struct text_piece line);

/* Fills in the image's functions. False when memory runs out. */
bool jit_map_read(struct image *image, struct text_piece text);

#endif
