/* Keeps checksums and compression from hiding a changed input from the parser behind them. */
#ifndef TESTS_FUZZ_MENDING_H
#define TESTS_FUZZ_MENDING_H

#include "tests/fuzz/targets.h"

/* These set the checksums of each chunk, or of each member's header. */
void fuzz_mend_container(uint8_t *data, size_t size);
void fuzz_mend_tar(uint8_t *data, size_t size);

/* Where the last whole chunk ends. */
size_t fuzz_container_size(struct bytes input);

/* Changes a column inside one of a saved profile's compressed chunks, or else the two bytes that
 * follow the profile and choose the result. */
size_t fuzz_change_saved(struct fuzz_room input, unsigned seed, fuzz_changer *change);

#endif
