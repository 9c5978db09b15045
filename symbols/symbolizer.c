#include <profio/symbolizer.h>

#include "base/error.h"
#include "symbols/image_set.h"

struct profio_symbolizer {
    struct image_set images;
    struct warnings warnings;
    struct profio_symbol symbol;
};

static enum profio_status load(struct profio_symbolizer *symbolizer, const char *const *files,
                               struct profio_error *error)
{
    enum profio_status status = image_set_open(&symbolizer->images, files, error);
    for (size_t i = 0; status == PROFIO_OK && i < symbolizer->images.list.count; i++) {
        struct image *image = symbolizer->images.list.items[i].image;
        if (!image_load_symbols(image))
            return fail_memory(error);
        image_warn_of_symbols(image, &symbolizer->warnings);
    }
    return symbolizer->warnings.failed ? fail_memory(error) : status;
}

enum profio_status profio_symbolizer_open(const char *const *files,
                                          struct profio_symbolizer **symbolizer,
                                          struct profio_error *error)
{
    *symbolizer = calloc(1, sizeof **symbolizer);
    enum profio_status status = *symbolizer ? load(*symbolizer, files, error) : fail_memory(error);
    if (status != PROFIO_OK) {
        profio_symbolizer_close(*symbolizer);
        *symbolizer = NULL;
    }
    return status;
}

const struct profio_symbol *profio_symbolizer_lookup(struct profio_symbolizer *symbolizer,
                                                     uint64_t address)
{
    uint64_t own;
    const struct image *image = image_set_find(&symbolizer->images, address, &own);
    const struct function *function = image ? functions_find(&image->functions, own) : NULL;
    symbolizer->symbol = (struct profio_symbol){address, image ? image->path : NULL,
                                                function ? function->name : NULL,
                                                function ? own - function->address : 0};
    return &symbolizer->symbol;
}

const struct profio_warning *profio_symbolizer_warning(const struct profio_symbolizer *symbolizer,
                                                       size_t index)
{
    return warnings_at(&symbolizer->warnings, index);
}

void profio_symbolizer_close(struct profio_symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    image_set_close(&symbolizer->images);
    warnings_free(&symbolizer->warnings);
    free(symbolizer);
}
