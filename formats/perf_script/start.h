#ifndef FORMATS_PERF_SCRIPT_START_H
#define FORMATS_PERF_SCRIPT_START_H

#include "formats/perf_script/survey.h"

/* Emits the capture and its events, described as those of a perf.data are. */
enum profio_status script_start(struct source *source, struct script_survey *survey,
                                struct profio_error *error);

#endif
