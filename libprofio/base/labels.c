#include "base/labels.h"

#include <inttypes.h>

#include "base/text.h"

const char *label_unresolved(struct arena *arena, const char *image)
{
    return image ? arena_format(arena, "[unresolved in %s]", text_base_name(image))
                 : "[unresolved]";
}

const char *label_unnamed(struct arena *arena, const char *image, uint64_t address)
{
    return arena_format(arena, "%s+0x%" PRIx64, text_base_name(image), address);
}
