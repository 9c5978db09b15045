/* Folded stacks, as flame graph tools write and read them. docs/profiles.md has the rules. */
#include <inttypes.h>

#include "formats/core/named_stacks.h"
#include "formats/core/text_file.h"
#include "formats/folded/line.h"

enum {
    SET_PERIOD,

    /* Most stacks of a real profile have a handful of samples. */
    TOO_MANY_FOR_SAMPLES = 10000,
    LEAST_PERIOD = 1000
};

static const struct setting own_settings[] = {
    [SET_PERIOD] = {{"period", "N"},
                    "the count that one sample adds, from 1 up",
                    .kind = SETTING_NUMBER,
                    .min = 1,
                    .max = INT64_MAX},
    {.about.key = NULL}};

struct survey {
    size_t stacks, with_callers, with_large_counts, with_two_counts;
    size_t odd_counts, others;
    uint64_t divisor; /* the greatest that all counts have */
};

struct folded_reader {
    struct text_file file;
    struct profio_event *event;
    bool has_callers;
    struct table frames; /* by their text, each location's number */
    VECTOR(uint64_t) chain;
};

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b != 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static void survey_line(struct survey *survey, const struct folded_line *line)
{
    survey->odd_counts += line->kind == FOLDED_ODD_COUNT;
    survey->others += line->kind == FOLDED_OTHER;
    if (line->kind != FOLDED_STACK && line->kind != FOLDED_ODD_COUNT)
        return;
    survey->stacks++;
    survey->with_callers += memchr(line->frames.text, ';', line->frames.length) != NULL;
    survey->with_large_counts += line->count >= TOO_MANY_FOR_SAMPLES;
    survey->with_two_counts += line->may_have_two_counts;
    survey->divisor = common_divisor(line->count, survey->divisor);
}

static enum confidence judge(struct text_piece text)
{
    struct survey survey = {0};
    for (struct text_piece piece; lines_next(&text, &piece);) {
        struct folded_line line = folded_line_parse(piece);
        survey_line(&survey, &line);
    }
    if (survey.with_callers > 0 && 2 * survey.with_callers >= survey.others &&
        survey.stacks >= survey.others)
        return survey.others == 0 ? CONFIDENCE_LIKELY : CONFIDENCE_GUESS;
    /* A profile without callers is only names and numbers, as many other files are. */
    return survey.stacks > 0 && survey.others + survey.odd_counts == 0 &&
                   2 * survey.with_two_counts < survey.stacks
               ? CONFIDENCE_WEAK
               : CONFIDENCE_NONE;
}

static enum confidence probe(struct bytes bytes, const struct settings *settings)
{
    (void)settings;
    return text_file_probe(bytes, judge);
}

static enum profio_status survey_file(struct text_file *file, struct survey *survey,
                                      struct profio_error *error)
{
    const char *name = file->source->name;
    for (struct text_piece piece; text_file_next(file, &piece);) {
        struct folded_line line = folded_line_parse(piece);
        /* A title may end in a date, and only a stack can say that it is one. */
        if (line.kind == FOLDED_ODD_COUNT &&
            (survey->stacks > 0 || memchr(line.frames.text, ';', line.frames.length)))
            return fail_at(error, PROFIO_ERROR_FORMAT, name, file->offset,
                           "line %zu: the count '%.*s' is not a whole number below 2^63; write it "
                           "with digits only, in a smaller unit if it has a fraction",
                           file->line, (int)MIN_OF(line.count_text.length, 40u),
                           line.count_text.text);
        if (line.kind == FOLDED_STACK)
            survey_line(survey, &line);
    }
    text_file_rewind(file);
    if (survey->stacks == 0)
        return fail(error, PROFIO_ERROR_FORMAT, name,
                    "expected folded stacks, with lines such as 'main;parse 42'");
    if (survey->with_two_counts == survey->stacks)
        return fail(error, PROFIO_ERROR_FORMAT, name,
                    "each line has two counts, as for a differential flame graph; give the two "
                    "profiles to `profio diff`");
    return PROFIO_OK;
}

/* stackcollapse-perf.pl and profio add up periods, and taking those for samples would make any
 * difference look significant. */
static bool choose_period(struct source *source, const struct survey *survey,
                          struct profio_event *event)
{
    uint64_t given = source->settings.own[SET_PERIOD].number;
    if (given == 1 || (!given && 2 * survey->with_large_counts <= survey->stacks))
        return true;
    event->unit = "events";
    event->period = given                                                   ? given
                    : survey->divisor >= LEAST_PERIOD && survey->stacks > 1 ? survey->divisor
                                                                            : 0;
    event->lacks_sample_counts = event->period == 0;
    if (given)
        return true;
    return event->period
               ? source_warn(source, "assumed-setting",
                             "all counts are multiples of %" PRIu64 ", which is taken for the "
                             "period; if they are samples, give --set period=1",
                             event->period)
               : source_warn(
                     source, "assumed-setting",
                     "the counts are so large that they are taken for sums of periods, so "
                     "their noise is unknown; give --set period=N, or 1 if they are samples");
}

static enum profio_status open_folded(struct source *source, void *state,
                                      struct profio_error *error)
{
    struct folded_reader *reader = state;
    struct survey survey = {0};
    enum profio_status status = text_file_open(&reader->file, source, error);
    if (status == PROFIO_OK)
        status = survey_file(&reader->file, &survey, error);
    if (status != PROFIO_OK)
        return status;
    reader->has_callers = survey.with_callers > 0;
    struct profio_event event = {.name = "samples", .unit = "samples", .sampled = true};
    if (!choose_period(source, &survey, &event) ||
        !source_start_capture(source, &(struct profio_capture){.is_text = true},
                              &(struct detail_list){0}))
        return fail_memory(error);
    return source_emit_event(source, &event, NULL, &reader->event, error);
}

static enum profio_status add_frame(struct folded_reader *reader, const struct folded_frame *frame,
                                    uint64_t *id, struct profio_error *error)
{
    struct source *source = reader->file.source;
    struct given_location location = {
        .kind = NO_ADDRESS, .frames = &(struct given_frame){.name = frame->name}, .frame_count = 1};
    struct text_piece image = frame->is_kernels && frame->image.length == 0
                                  ? (struct text_piece){"kernel", strlen("kernel")}
                                  : frame->image;
    enum profio_status status = given_image(source, image, (struct text_piece){0},
                                            reader->file.offset, &location.image, error);
    return status == PROFIO_OK ? given_location(source, &location, reader->file.offset, id, error)
                               : status;
}

static enum profio_status read_chain(struct folded_reader *reader, struct text_piece frames,
                                     struct profio_error *error)
{
    enum profio_status status = PROFIO_OK;
    reader->chain.count = 0;
    struct folded_frame frame;
    for (size_t end = frames.length; status == PROFIO_OK && folded_take_frame(&frames, &frame);
         end = frames.length) {
        if (reader->chain.count == MAX_DEPTH)
            return fail_at(error, PROFIO_ERROR_LIMIT, reader->file.source->name,
                           reader->file.offset,
                           "line %zu: a stack has more frames than the limit of %d",
                           reader->file.line, MAX_DEPTH);
        bool added;
        uint64_t *id = table_get(&reader->frames, frames.text + frames.length, end - frames.length,
                                 sizeof *id, &added);
        status = !id     ? fail_memory(error)
                 : added ? add_frame(reader, &frame, id, error)
                         : PROFIO_OK;
        if (status == PROFIO_OK && !vector_push(&reader->chain, *id))
            status = fail_memory(error);
    }
    return status;
}

static enum profio_status step(void *state, struct profio_error *error)
{
    struct folded_reader *reader = state;
    struct source *source = reader->file.source;
    struct text_piece piece;
    if (!text_file_next(&reader->file, &piece))
        return PROFIO_END;
    struct folded_line line = folded_line_parse(piece);
    if (line.kind != FOLDED_STACK)
        return fail_memory_unless(
            line.kind == FOLDED_BLANK ||
                text_file_skip_line(&reader->file, piece.length, "expected a stack and its count"),
            error);
    enum profio_status status = read_chain(reader, line.frames, error);
    uint64_t period = MAX_OF(reader->event->period, 1u), *chain = reader->chain.items;
    struct given_samples samples = {.event = reader->event,
                                    .cpu = PROFIO_UNKNOWN,
                                    .time_ns = PROFIO_UNKNOWN,
                                    .locations = chain,
                                    .depth = reader->chain.count,
                                    .count = line.count / period + (line.count % period > 0),
                                    .weight = line.count,
                                    .has_callers = reader->has_callers,
                                    .kernel = status == PROFIO_OK && reader->chain.count > 0 &&
                                              given_location_is_kernels(source, chain[0])};
    return status == PROFIO_OK ? given_emit(source, &samples, error) : status;
}

static void close_folded(void *state)
{
    struct folded_reader *reader = state;
    table_free(&reader->frames);
    free(reader->chain.items);
}

const struct format folded_format = {.about = {"folded", "folded stacks, as for flame graphs"},
                                     .settings = own_settings,
                                     .probe = probe,
                                     .state_size = sizeof(struct folded_reader),
                                     .open = open_folded,
                                     .step = step,
                                     .close = close_folded,
                                     .has_names = true,
                                     .passes = 2};
