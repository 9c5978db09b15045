#include "formats/core/named_stacks.h"

static enum confidence probe(struct bytes bytes, const struct settings *settings)
{
    (void)bytes;
    (void)settings;
    return CONFIDENCE_NONE;
}

const struct format perf_script_format = {
    .about = {"perf-script", "the text that `perf script` prints"},
    .probe = probe,
    .has_names = true};
