#include "formats/core/named_stacks.h"

static enum confidence probe(struct bytes bytes, const struct settings *settings)
{
    (void)bytes;
    (void)settings;
    return CONFIDENCE_NONE;
}

const struct format pprof_format = {
    .about = {"pprof", "profiles of Go, gperftools and others"}, .probe = probe, .has_names = true};
