#include "formats/core/named_stacks.h"

static enum confidence probe(struct bytes bytes, const struct settings *settings)
{
    (void)bytes;
    (void)settings;
    return CONFIDENCE_NONE;
}

const struct format pmcstat_graph_format = {
    .about = {"pmcstat-graph", "the call graph that `pmcstat -G` prints"},
    .probe = probe,
    .has_names = true};
