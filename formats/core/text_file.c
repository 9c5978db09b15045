#include "formats/core/text_file.h"

enum {
    PROBED_SIZE = 1 << 18
};

enum confidence text_file_probe(struct bytes bytes, enum confidence (*judge)(struct text_piece))
{
    bool is_cut = bytes.size > PROBED_SIZE;
    struct arena arena = {0};
    struct text_piece text = {"", 0};
    /* A cut inside a character gives an error, and still the text up to it. */
    lines_decode((struct bytes){bytes.data, is_cut ? PROBED_SIZE : bytes.size}, "", &arena, &text,
                 NULL);
    while (is_cut && text.length > 0 && !strchr("\r\n", text.text[text.length - 1]))
        text.length--;
    enum confidence confidence = text.length > 0 ? judge(text) : CONFIDENCE_NONE;
    arena_free(&arena);
    return confidence;
}

enum profio_status text_file_open(struct text_file *file, struct source *source,
                                  struct profio_error *error)
{
    *file = (struct text_file){.source = source};
    enum profio_status status =
        lines_decode(source->bytes, source->name, &source->arena, &file->whole, error);
    file->rest = file->whole;
    return status;
}

bool text_file_next(struct text_file *file, struct text_piece *line)
{
    size_t offset = file->whole.length - file->rest.length;
    if (!lines_next(&file->rest, line))
        return false;
    file->line++;
    file->offset = offset;
    source_mark_read(file->source, &file->source->input, MIN_OF(offset, file->source->bytes.size),
                     file->whole.length - file->rest.length - offset);
    return true;
}

void text_file_rewind(struct text_file *file)
{
    file->rest = file->whole;
    file->line = file->offset = 0;
}

bool text_file_skip_line(struct text_file *file, size_t length, const char *cause)
{
    return source_warn_of_damage(file->source, "damaged", file->offset, length, "line %zu: %s",
                                 file->line, cause);
}
