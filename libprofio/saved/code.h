/* The CODE chunk has the instructions of functions, and the SRCE chunk the text of source files.
 * Few views need them, so they stay packed in the tables until one does. */
#ifndef SAVED_CODE_H
#define SAVED_CODE_H

#include "saved/codec.h"

/* These write what the tables have. */
void write_code(struct codec *codec, const struct named_tables *tables);
void write_sources(struct codec *codec, const struct named_tables *tables);

/* These read all such chunks that are still packed. */
enum profio_status unpack_code(struct named_tables *tables, struct profio_error *error);
enum profio_status unpack_sources(struct named_tables *tables, struct profio_error *error);

#endif
