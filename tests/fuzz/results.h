/* Makes results through the public API, and aborts if one breaks a promise. */
#ifndef TESTS_FUZZ_RESULTS_H
#define TESTS_FUZZ_RESULTS_H

#include <profio/profio.h>

#include "base/cursor.h"

/* Makes a report and one further result, which `choice` picks. False if the capture is refused. */
bool fuzz_capture(struct bytes capture, const struct profio_reader_options *reading,
                  const struct profio_image_options *images, unsigned choice);

/* Answers each line of `text`, and then all of it as a log. False if the images are refused. */
bool fuzz_symbolize(struct bytes text, const struct profio_image_options *images, unsigned choice);

#endif
