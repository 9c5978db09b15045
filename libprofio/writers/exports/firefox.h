/* The members that make a trace also a profile in Firefox Profiler's own format, which it prefers.
 * From trace events it takes at most one sample in 0.5 ms, and so half of perf's usual rate. Trace
 * viewers skip these members. */
#ifndef WRITERS_EXPORTS_FIREFOX_H
#define WRITERS_EXPORTS_FIREFOX_H

#include "model/profile.h"
#include "writers/core/json_stream.h"

enum {
    WHOLE_SYSTEM = INT32_MAX /* as a pid, for what is of no one process */
};

/* Adds nothing unless an event is sampled. False when memory runs out. */
bool firefox_put_profile(struct json *json, const struct profio_profile *profile);

#endif
