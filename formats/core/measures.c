#include "formats/core/measures.h"

#include <strings.h>

#include "base/macros.h"

static const struct {
    const char *name, *measure;
    unsigned scale;
} measures[] = {
#include "formats/core/measures.inc"
};

bool measure_by_name(struct profio_event *event, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(measures); i++) {
        if (strcasecmp(name, measures[i].name) == 0 || strcasecmp(name, measures[i].measure) == 0) {
            event->measure = measures[i].measure;
            event->measure_scale = strcasecmp(name, measures[i].name) == 0 ? measures[i].scale : 1;
            return true;
        }
    }
    return false;
}
