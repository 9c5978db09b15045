/* profile.proto. Each event has two columns, its samples and its weight. */
#include <inttypes.h>
#include <string.h>

#include "base/pprof_fields.h"
#include "views/calls/stack_order.h"
#include "views/core/ranking.h"
#include "writers/exports/export.h"
#include "writers/exports/protobuf.h"

/* The addresses that an image's locations span. */
struct mapping_span {
    const struct profile_image *image; /* NULL if it has none */
    uint64_t lowest, highest;
    bool has_lines;
};

/* Everything is numbered in an order that does not depend on how the captures were read. */
struct pprof {
    const struct export_job *job;
    const struct profio_profile *profile;
    struct protobuf out;
    struct table strings;
    struct table indexes; /* of those, by the address of a text that stays where it is */
    struct table tags;    /* "KEY=VALUE", to its struct label */
    size_t columns;
    struct location_order locations;
    struct ranking functions;
    struct mapping_span *spans; /* by image, and then sorted */
    uint32_t *mapping_ids;      /* by image */
};

static uint64_t string_index(struct pprof *pprof, const char *text)
{
    text = writer_escape(pprof->job->writer, text ? text : "", ESCAPE_INVALID);
    const void *entry = table_get(&pprof->strings, text, strlen(text), 0, NULL);
    writer_require(pprof->job->writer, entry);
    return entry ? table_index(entry) : 0;
}

/* A long name that many samples have is read only once. */
static uint64_t cached_index(struct pprof *pprof, const char *text)
{
    bool added;
    uint64_t *index = table_get(&pprof->indexes, &text, sizeof text, sizeof *index, &added);
    writer_require(pprof->job->writer, index);
    if (index && added)
        *index = string_index(pprof, text);
    return index ? *index : 0;
}

static void put_text(struct pprof *pprof, unsigned field, const char *text)
{
    protobuf_number(&pprof->out, field, cached_index(pprof, text));
}

static void put_type(struct pprof *pprof, unsigned field, const char *name, const char *unit)
{
    size_t opened = protobuf_open(&pprof->out, field);
    put_text(pprof, TYPE_NAME, name);
    put_text(pprof, TYPE_UNIT,
             strcmp(unit, "ns") == 0                                       ? "nanoseconds"
             : strcmp(unit, "events") == 0 || strcmp(unit, "samples") == 0 ? "count"
                                                                           : unit);
    protobuf_close(&pprof->out, opened);
}

static void put_types(struct pprof *pprof)
{
    const struct profile_event *shown = NULL, *event = profile_next_sampled(pprof->profile, NULL);
    bool is_alone = !event || !profile_next_sampled(pprof->profile, event);
    if (!event)
        put_type(pprof, PROFILE_SAMPLE_TYPE, "samples", "samples");
    for (; event; event = profile_next_sampled(pprof->profile, event)) {
        const char *name = event->event.name;
        const char *samples = is_alone && strcmp(name, "samples") != 0
                                  ? "samples"
                                  : arena_format(&pprof->strings.arena, "%s_samples", name);
        writer_require(pprof->job->writer, samples);
        put_type(pprof, PROFILE_SAMPLE_TYPE, samples, "samples");
        put_type(pprof, PROFILE_SAMPLE_TYPE, name, event->event.unit);
        pprof->columns += 2;
        shown = export_wants_later_event(shown) ? event : shown;
    }
    if (!shown)
        return;
    put_text(pprof, PROFILE_DEFAULT_SAMPLE_TYPE, shown->event.name);
    put_type(pprof, PROFILE_PERIOD_TYPE, shown->event.name, shown->event.unit);
    protobuf_number(&pprof->out, PROFILE_PERIOD, MIN_OF(shown->event.period, INT64_MAX));
}

static void put_label(struct pprof *pprof, const struct cell *cell)
{
    char buffer[CELL_TEXT_SIZE];
    const char *text = cell_text(cell, buffer);
    if (!*text)
        return;
    size_t opened = protobuf_open(&pprof->out, SAMPLE_LABEL);
    put_text(pprof, LABEL_KEY, cell->name);
    protobuf_number(&pprof->out, LABEL_TEXT,
                    text == buffer ? string_index(pprof, text) : cached_index(pprof, text));
    protobuf_close(&pprof->out, opened);
}

static void put_tags(struct pprof *pprof, const char *tags)
{
    struct profio_writer *writer = pprof->job->writer;
    for (size_t length; tags && *tags; tags += length + (tags[length] == '\n')) {
        length = strcspn(tags, "\n");
        bool added;
        struct label *label = table_get(&pprof->tags, tags, length, sizeof *label, &added);
        if (!writer_require(writer, label))
            return;
        size_t key_length = strcspn(tags, "=\n");
        if (added)
            *label =
                (struct label){arena_copy_text(&pprof->tags.arena, tags, key_length),
                               (const char *)table_key(label) + MIN_OF(key_length + 1, length)};
        if (writer_require(writer, label->key) && !table_find(&writer->labels, tags, key_length))
            put_label(pprof, &(struct cell){label->key, CELL_TEXT, {.text = label->value}});
    }
}

/* All are text, since a numeric label of 0 vanishes. The user's replace those of their name. */
static void put_labels(struct pprof *pprof, const struct context *context)
{
    const struct profio_writer *writer = pprof->job->writer;
    const struct profio_thread *thread = context_thread(pprof->profile, context);
    struct cells cells;
    cells.count = 0;
    cells_signed(&cells, "pid", thread->pid);
    cells_signed(&cells, "tid", thread->tid);
    cells_signed(&cells, "cpu", context->cpu);
    cells_text(&cells, "comm", thread->comm);
    cells_text(&cells, "thread_name", thread->name);
    for (const struct cell *cell = cells.items; cell < cells.items + cells.count; cell++)
        if (!table_find(&writer->labels, cell->name, strlen(cell->name)))
            put_label(pprof, cell);
    put_tags(pprof, context->tags);
    for (size_t i = 0; i < table_count(&writer->labels); i++) {
        struct label label = writer_label(writer, i);
        put_label(pprof, &(struct cell){label.key, CELL_TEXT, {.text = label.value}});
    }
}

/* One past the profile's own stands for a sample with no address. */
static size_t location_count(const struct pprof *pprof)
{
    return pprof->locations.count + 1;
}

static void put_sample(struct pprof *pprof, const struct stack *stack, struct profio_amount amount,
                       size_t column)
{
    struct protobuf *out = &pprof->out;
    size_t sample = protobuf_open(out, PROFILE_SAMPLE), list = protobuf_open(out, SAMPLE_LOCATIONS);
    for (size_t i = 0; i < stack_depth(stack); i++)
        protobuf_item(out, (uint64_t)pprof->locations.places[stack_key(stack)->locations[i]] + 1);
    if (stack_depth(stack) == 0)
        protobuf_item(out, location_count(pprof));
    protobuf_close(out, list);
    list = protobuf_open(out, SAMPLE_VALUES);
    for (size_t i = 0; i < pprof->columns; i++)
        protobuf_item(out, i == column ? amount.samples : i == column + 1 ? amount.weight : 0);
    protobuf_close(out, list);
    put_labels(pprof, stack_context(pprof->profile, stack));
    protobuf_close(out, sample);
}

static void put_location(struct pprof *pprof, const struct location *location,
                         const struct frame *frame, size_t id)
{
    struct protobuf *out = &pprof->out;
    size_t opened = protobuf_open(out, PROFILE_LOCATION);
    protobuf_number(out, ENTRY_ID, id);
    protobuf_number(out, LOCATION_MAPPING,
                    location->image == NO_ID ? 0 : pprof->mapping_ids[location->image]);
    protobuf_number(out, LOCATION_ADDRESS, location_has_address(location) ? location->address : 0);
    for (; frame; frame = frame_outer(frame)) {
        size_t line = protobuf_open(out, LOCATION_LINE);
        protobuf_number(out, LINE_FUNCTION, pprof->functions.ranks[frame->function] + 1);
        protobuf_number(out, LINE_NUMBER, frame_own_line(pprof->profile, frame));
        protobuf_close(out, line);
    }
    protobuf_close(out, opened);
}

static void put_function(struct pprof *pprof, const struct profio_function *function)
{
    size_t opened = protobuf_open(&pprof->out, PROFILE_FUNCTION);
    protobuf_number(&pprof->out, ENTRY_ID, pprof->functions.ranks[function->id] + 1);
    put_text(pprof, FUNCTION_NAME, function->label);
    /* pprof would demangle, or cut the brackets from, a name that equals its symbol. */
    if (function->symbol && (strcmp(function->symbol, function->label) != 0 ||
                             !(strpbrk(function->label, ":<>[]") || function->label[0] == '_')))
        put_text(pprof, FUNCTION_SYMBOL, function->symbol);
    put_text(pprof, FUNCTION_FILE, function->file);
    protobuf_number(&pprof->out, FUNCTION_FIRST_LINE, function_definition(function).number);
    protobuf_close(&pprof->out, opened);
}

/* With has_functions, pprof does not open a file of that path on the reader's machine. */
static void put_mapping(struct pprof *pprof, const struct mapping_span *span)
{
    struct protobuf *out = &pprof->out;
    const struct profile_image *image = span->image;
    const struct profile_file *file = image->file && image->file->fits ? image->file : NULL;
    size_t opened = protobuf_open(out, PROFILE_MAPPING);
    protobuf_number(out, ENTRY_ID, pprof->mapping_ids[image - pprof->profile->images.items]);
    protobuf_number(out, MAPPING_START, file ? MIN_OF(file->lowest, span->lowest) : span->lowest);
    protobuf_number(out, MAPPING_LIMIT,
                    MAX_OF(file ? file->highest : 0, span->highest + (span->highest < UINT64_MAX)));
    put_text(pprof, MAPPING_FILE, image->name);
    put_text(pprof, MAPPING_BUILD_ID, image->build_id || !file ? image->build_id : file->build_id);
    protobuf_number(out, MAPPING_HAS_FUNCTIONS, true);
    protobuf_number(out, MAPPING_HAS_FILES, span->has_lines);
    protobuf_number(out, MAPPING_HAS_LINES, span->has_lines);
    protobuf_number(out, MAPPING_HAS_INLINES,
                    span->has_lines && pprof->profile->flags & PROFIO_EXPAND_INLINES);
    protobuf_close(out, opened);
}

/* The first is taken for the main program. */
static int compare_spans(const void *left, const void *right)
{
    const struct profile_image *a = ((const struct mapping_span *)left)->image;
    const struct profile_image *b = ((const struct mapping_span *)right)->image;
    if (!a || !b)
        return !a - !b;
    int order = image_share_compare(&a->samples, &b->samples);
    return order ? order : image_compare(a, b);
}

/* False when memory runs out. */
static bool find_spans(struct pprof *pprof)
{
    const struct profio_profile *profile = pprof->profile;
    pprof->spans = calloc(profile->images.count + 1, sizeof *pprof->spans);
    pprof->mapping_ids = calloc(profile->images.count + 1, sizeof *pprof->mapping_ids);
    if (!pprof->spans || !pprof->mapping_ids)
        return false;
    for (size_t i = 0; i < pprof->locations.count; i++) {
        const struct location *location = profile_location(profile, pprof->locations.ids[i]);
        if (location->image == NO_ID)
            continue;
        struct mapping_span *span = &pprof->spans[location->image];
        span->lowest = span->image ? MIN_OF(span->lowest, location->address) : location->address;
        span->highest = MAX_OF(span->highest, location->address);
        span->has_lines |= location_line(profile, location).file != NULL;
        span->image = profile_image(profile, location->image);
    }
    qsort(pprof->spans, profile->images.count, sizeof *pprof->spans, compare_spans);
    for (uint32_t i = 0; pprof->spans[i].image; i++)
        pprof->mapping_ids[pprof->spans[i].image - profile->images.items] = i + 1;
    return true;
}

static void put_code(struct pprof *pprof)
{
    for (size_t i = 0; i < pprof->locations.count; i++) {
        const struct location *location = profile_location(pprof->profile, pprof->locations.ids[i]);
        put_location(pprof, location, location_frames(pprof->profile, location), i + 1);
    }
    put_location(pprof, &(struct location){.image = NO_ID},
                 &(struct frame){.function = UNRESOLVED_FUNCTION, .is_last = true},
                 location_count(pprof));
    for (const struct mapping_span *span = pprof->spans; span->image; span++)
        put_mapping(pprof, span);
    for (size_t i = 0; i < pprof->functions.functions.count; i++)
        put_function(pprof, ranking_at(&pprof->functions, i));
}

static void put_samples(struct pprof *pprof, const struct profile_event *event, size_t column)
{
    struct stack_order order;
    writer_require(pprof->job->writer,
                   stack_order_init(&order, pprof->profile, event, &pprof->locations));
    struct profio_amount amount;
    for (const struct stack *stack;
         writer_goes_on(pprof->job->writer) && (stack = stack_order_next(&order, &amount));) {
        /* An unknown number of samples is written as 0, so that no reader judges noise by it. */
        amount.samples = event->event.lacks_sample_counts ? 0 : amount.samples;
        put_sample(pprof, stack, amount, column);
    }
    stack_order_free(&order);
}

static void put_times_and_warnings(struct pprof *pprof)
{
    uint64_t start = 0, duration_ns = 0;
    const struct profio_capture *capture;
    for (size_t i = 0; (capture = profio_profile_capture(pprof->profile, i)) != NULL; i++) {
        if (capture->start_time > 0 && capture->start_time < INT64_MAX / NS_PER_SECOND &&
            (start == 0 || (uint64_t)capture->start_time < start))
            start = (uint64_t)capture->start_time;
        duration_ns = MIN_OF(duration_ns + (uint64_t)MAX_OF(capture->duration_ns, 0), INT64_MAX);
    }
    protobuf_number(&pprof->out, PROFILE_TIME_NANOS, start * NS_PER_SECOND);
    protobuf_number(&pprof->out, PROFILE_DURATION_NANOS, duration_ns);
    const struct profio_warning *warning;
    for (size_t i = 0; (warning = profio_profile_warning(pprof->profile, i)) != NULL; i++)
        put_text(pprof, PROFILE_COMMENT, warning->message);
}

static void put_profile(struct pprof *pprof)
{
    protobuf_start(&pprof->out, pprof->job->writer);
    string_index(pprof, "");
    put_types(pprof);
    size_t column = 0;
    for (const struct profile_event *event = NULL;
         (event = profile_next_sampled(pprof->profile, event)); column += 2)
        put_samples(pprof, event, column);
    put_code(pprof);
    put_times_and_warnings(pprof);
    for (size_t i = 0; i < table_count(&pprof->strings); i++)
        protobuf_string(&pprof->out, PROFILE_STRING, table_key(table_at(&pprof->strings, i)));
    protobuf_finish(&pprof->out);
}

static enum profio_status export_pprof(const struct export_job *job)
{
    enum profio_status status =
        export_check_columns(job, table_count(&job->profile->stacks), "stacks");
    if (status != PROFIO_OK)
        return status;
    struct pprof pprof = {.job = job, .profile = job->profile};
    bool ok = location_order_init(&pprof.locations, job->profile) &&
              ranking_init(&pprof.functions, job->profile, RANK_EACH) && find_spans(&pprof);
    if (ok)
        put_profile(&pprof);
    table_free(&pprof.strings);
    table_free(&pprof.indexes);
    table_free(&pprof.tags);
    location_order_free(&pprof.locations);
    ranking_free(&pprof.functions);
    free(pprof.spans);
    free(pprof.mapping_ids);
    return fail_memory_unless(ok, job->error);
}

const struct result_writers pprof_writers = {.export_profile = export_pprof};
