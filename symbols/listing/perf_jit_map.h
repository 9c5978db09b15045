/* perf's JIT maps: the perf-PID.map files in which run-time compilers list their code, as lines of
 * START SIZE NAME with the numbers in hex. */
#ifndef SYMBOLS_LISTING_PERF_JIT_MAP_H
#define SYMBOLS_LISTING_PERF_JIT_MAP_H

#include "base/lines.h"
#include "symbols/image/image.h"

bool jit_map_is_line(struct text_piece line);

/* Decides by the file's name, and by how many of its first lines read as entries and as nm's. */
bool jit_map_is_file(const char *path, size_t entries, size_t nm_lines);

/* Fills in the image's functions. False when memory runs out. */
bool jit_map_read(struct image *image, struct text_piece text);

#endif
