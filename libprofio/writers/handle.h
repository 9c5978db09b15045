#ifndef WRITERS_HANDLE_H
#define WRITERS_HANDLE_H

#include "writers/output_formats.h"

/* `can_hold` says whether the format has a function for the result. */
enum profio_status result_start(struct profio_writer *writer, bool can_hold,
                                struct profio_error *error);

/* Reports the writer's error, if it has one. */
enum profio_status result_end(struct profio_writer *writer, struct profio_error *error);

#endif
