/* The labels of a result: those that its captures were saved with, and then the writer's own. */
#include "writers/core/writer.h"

static bool add_label(struct profio_writer *writer, const char *pair)
{
    const char *value = text_pair_value(pair);
    const char *key = arena_copy_text(&writer->labels.arena, pair, (size_t)(value - 1 - pair));
    key = key ? writer_escape(writer, key, ESCAPE_INVALID) : NULL;
    const char **kept =
        key ? table_get(&writer->labels, key, strlen(key), sizeof *kept, NULL) : NULL;
    if (kept)
        *kept = value;
    return kept && !writer->error_number;
}

static bool add_labels(struct profio_writer *writer, const char *const *pairs)
{
    while (pairs && *pairs && add_label(writer, *pairs))
        pairs++;
    return writer_require(writer, !pairs || !*pairs);
}

bool writer_use_capture_labels(struct profio_writer *writer, const struct profio_capture *capture)
{
    table_free(&writer->labels);
    return add_labels(writer, capture ? capture->labels : NULL) &&
           add_labels(writer, writer->own_labels);
}

static bool all_captures_have(const struct profio_profile *profile, const char *pair)
{
    const struct profio_capture *capture;
    for (size_t i = 0; (capture = profio_profile_capture(profile, i)) != NULL; i++) {
        const char *const *label = capture->labels;
        while (label && *label && strcmp(*label, pair) != 0)
            label++;
        if (!label || !*label)
            return false;
    }
    return true;
}

bool writer_use_labels(struct profio_writer *writer, const struct profio_profile *const *profiles,
                       size_t count)
{
    const struct profio_capture *first = count > 0 ? profio_profile_capture(profiles[0], 0) : NULL;
    table_free(&writer->labels);
    for (const char *const *pair = first ? first->labels : NULL; pair && *pair; pair++) {
        size_t agreed = 0;
        while (agreed < count && all_captures_have(profiles[agreed], *pair))
            agreed++;
        if (agreed == count && !writer_require(writer, add_label(writer, *pair)))
            return false;
    }
    return add_labels(writer, writer->own_labels);
}
