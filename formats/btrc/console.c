#include "formats/btrc/console.h"

#include <ctype.h>
#include <strings.h>

#include "base/error.h"
#include "base/lines.h"
#include "base/text.h"

#define MODULE "btrc:"

enum {
    LONGEST_LINE = 1023,
    HEAD_SIZE = 1 << 20,
    NAME_COLUMNS = 12,
    MAX_NOISE = 2 /* characters in a line of names */
};

static const char *const row_names[BTRC_ROWS] = {"total", "average", "max", "min"};

struct parser {
    struct btrc_console *console;
    struct source *source;
    struct btrc_mode expected; /* from the settings, or the latest perf_init line or report */
    size_t line, offset;
    bool ends_in_word; /* nothing follows the line's last character, so the file may be cut */
    size_t row_length;
    bool is_open, expects_names;
    struct btrc_report report;
    size_t strays, first_stray, first_stray_offset; /* rows that belong to no report */
};

static char lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static bool mentions_module(struct text_piece text)
{
    const size_t before = strlen(MODULE) - 1;
    const char *colon = text.text, *end = text.text + text.length;
    for (; (colon = memchr(colon, ':', (size_t)(end - colon))) != NULL; colon++)
        if ((size_t)(colon - text.text) >= before &&
            strncasecmp(colon - before, MODULE, before) == 0)
            return true;
    return false;
}

/* Allows for line noise, other alphabets and UTF-16. */
static bool is_mostly_text(struct bytes bytes)
{
    size_t controls = 0;
    for (size_t i = 0; i < bytes.size; i++)
        controls += bytes.data[i] > 0 && bytes.data[i] < '\a';
    return controls < bytes.size / 256;
}

/* A large binary file is not searched to its end, as it may hold the name by chance. */
enum confidence btrc_probe(struct bytes bytes, const struct settings *settings)
{
    (void)settings;
    if (bytes.size > HEAD_SIZE && !is_mostly_text((struct bytes){bytes.data, HEAD_SIZE}))
        bytes.size = HEAD_SIZE;
    struct arena arena = {0};
    struct text_piece text;
    enum confidence confidence = lines_decode(bytes, NULL, &arena, &text, NULL) != PROFIO_OK
                                     ? CONFIDENCE_LAST_RESORT
                                 : mentions_module(text) ? CONFIDENCE_LIKELY
                                                         : CONFIDENCE_NONE;
    arena_free(&arena);
    return confidence;
}

/* Copies a line without the terminal's colour codes. Other control characters become spaces, and so
 * do the no-break spaces of a mail or a web page. Noise ahead of the text can make a line long, so
 * it is the end that is kept. */
static void clean_line(struct text_piece line, char clean[LONGEST_LINE + 1])
{
    line = lines_trim(line);
    size_t length = 0;
    for (size_t i = line.length - MIN_OF(line.length, LONGEST_LINE); i < line.length; i++) {
        unsigned char c = (unsigned char)line.text[i];
        if (c == '\033' && i + 1 < line.length && line.text[i + 1] == '[') {
            for (i += 2; i < line.length && (unsigned char)line.text[i] < '@';)
                i++;
            continue;
        }
        bool is_no_break_space = c == 0xc2 && i + 1 < line.length && line.text[i + 1] == '\xa0';
        i += is_no_break_space;
        clean[length++] = (char)(c < ' ' || is_no_break_space ? ' ' : c);
    }
    clean[length] = '\0';
}

/* Returns the text after the first `name` that starts a word, or NULL. */
static const char *text_after(const char *line, const char *name)
{
    size_t length = strlen(name);
    for (const char *p = line; *p; p++)
        if (lower(*p) == *name && strncasecmp(p, name, length) == 0 &&
            (p == line || !(isalpha((unsigned char)p[-1]) || p[-1] == '_')))
            return p + length;
    return NULL;
}

static struct text_piece piece_of(const char *text)
{
    return (struct text_piece){text, strlen(text)};
}

static struct text_piece take_last_word(struct text_piece *line)
{
    *line = lines_trim(*line);
    size_t end = line->length;
    while (line->length > 0 && line->text[line->length - 1] != ' ')
        line->length--;
    return (struct text_piece){line->text + line->length, end - line->length};
}

/* Reads the last word of `prefix` as HH:MM:SS.mmm, and returns milliseconds or PROFIO_UNKNOWN. */
static int64_t read_time(struct text_piece prefix)
{
    struct text_piece word = take_last_word(&prefix);
    uint64_t hours, minutes, seconds, ms;
    if (word.length < 12 || word.length > 16)
        return PROFIO_UNKNOWN;
    const char *p = word.text + word.length - 10;
    bool is_time = p[0] == ':' && p[3] == ':' && p[6] == '.' &&
                   text_to_decimal(word.text, word.length - 10, &hours) &&
                   text_to_decimal(p + 1, 2, &minutes) && text_to_decimal(p + 4, 2, &seconds) &&
                   text_to_decimal(p + 7, 3, &ms);
    return is_time ? (int64_t)(((hours * 60 + minutes) * 60 + seconds) * 1000 + ms)
                   : PROFIO_UNKNOWN;
}

/* Returns NULL when memory runs out. The parser's other functions then return false. */
static const char *intern(struct parser *parser, struct text_piece text)
{
    void *value = table_get(&parser->console->names, text.text, text.length, 0, NULL);
    return value ? table_key(value) : NULL;
}

static bool make_mode(struct parser *parser, const struct bperf_counter *known, bool is_certain,
                      struct btrc_mode *mode)
{
    *mode = (struct btrc_mode){known, is_certain, bperf_find_core(known->core)->counters, {0}};
    for (unsigned i = 0; i < mode->counters; i++)
        if (!(mode->names[i] = intern(parser, piece_of(known[i].name))))
            return false;
    return true;
}

static bool warn(struct parser *parser, const char *cause)
{
    const struct btrc_report *report = &parser->report;
    return source_warn_of_damage(parser->source, "damaged", report->offset, 0,
                                 "line %zu: the report on %s %s", report->line, report->region,
                                 cause);
}

static bool is_in_range(const struct btrc_report *report, unsigned counter, int64_t average)
{
    return (!report->has_row[BTRC_MAX] || average <= report->values[BTRC_MAX][counter]) &&
           (!report->has_row[BTRC_MIN] || average >= report->values[BTRC_MIN][counter]);
}

/* Checks a total against the average, which reveals a digit that the serial line dropped or
 * changed, and restores the total if it can. Returns false if there is no total. */
static bool check_total(struct btrc_report *report, unsigned counter)
{
    int64_t *total = &report->values[BTRC_TOTAL][counter],
            average = report->values[BTRC_AVERAGE][counter];
    bool overflowed = report->has_row[BTRC_TOTAL] && *total == PROFIO_UNKNOWN;
    bool has_total = report->has_row[BTRC_TOTAL] && !overflowed;
    if (!report->has_row[BTRC_AVERAGE])
        return has_total;
    int64_t own_average = has_total ? *total / (int64_t)report->passes : average;
    bool is_valid = is_in_range(report, counter, average);
    if (has_total && (!is_valid || is_in_range(report, counter, own_average))) {
        report->states[counter] = is_valid && own_average == average ? BTRC_EXACT : BTRC_GARBLED;
        return true;
    }
    report->states[counter] = overflowed ? BTRC_OVERFLOWED : BTRC_RESTORED;
    uint64_t product = MIN_OF((uint64_t)average * report->passes, (uint64_t)INT64_MAX);
    *total = MAX_OF((int64_t)product, (int64_t)overflowed << 32);
    return true;
}

static bool close_report(struct parser *parser)
{
    struct btrc_report *report = &parser->report;
    if (!parser->is_open)
        return true;
    parser->is_open = false;
    bool has_totals = report->mode.counters > 0, is_garbled = false;
    for (unsigned i = 0; has_totals && i < report->mode.counters; i++) {
        has_totals = check_total(report, i);
        is_garbled |= report->states[i] >= BTRC_RESTORED;
    }
    if (!has_totals)
        return warn(parser, "has lost its totals, and is left out");
    const char *damage = memchr(report->has_row, false, sizeof report->has_row)
                             ? "has lost some of its lines"
                         : is_garbled ? "does not add up, so one of its figures is garbled"
                                      : NULL;
    parser->expected = report->mode;
    return (!damage || warn(parser, damage)) && vector_push(&parser->console->reports, *report);
}

static void note_stray(struct parser *parser)
{
    if (parser->strays++ > 0)
        return;
    parser->first_stray = parser->line;
    parser->first_stray_offset = parser->offset;
}

/* Parses "module NAME COUNT samples", which another program's output may follow. */
static bool open_report(struct parser *parser, struct text_piece prefix, struct text_piece rest)
{
    uint64_t passes = 0;
    while (rest.length > 0 && !piece_is_in_any_case(take_last_word(&rest), "samples"))
        continue;
    struct text_piece count = take_last_word(&rest), name = lines_trim(rest);
    if (name.length == 0 || !text_to_decimal(count.text, count.length, &passes) || passes == 0 ||
        passes > UINT32_MAX) {
        note_stray(parser);
        return true;
    }
    parser->report = (struct btrc_report){.region = intern(parser, name),
                                          .line = parser->line,
                                          .offset = parser->offset,
                                          .time_ms = read_time(prefix),
                                          .passes = passes};
    parser->is_open = parser->expects_names = true;
    parser->row_length = 0;
    return parser->report.region != NULL;
}

/* Names hold spaces, and long ones push the columns along, so they are compared without spaces. */
static size_t append_without_spaces(char *out, size_t size, struct text_piece text)
{
    for (size_t i = 0; i < text.length; i++)
        if (text.text[i] != ' ')
            out[size++] = lower(text.text[i]);
    return size;
}

/* Returns the length of the one part in which the line differs from the mode's names. What other
 * programs print after the names does not count. */
static size_t distance(struct text_piece line, const struct btrc_mode *mode)
{
    char printed[LONGEST_LINE], names[LONGEST_LINE];
    size_t length = append_without_spaces(printed, 0, line), size = 0, head = 0, tail = 0;
    for (unsigned i = 0; i < mode->counters && mode->names[i]; i++)
        size = append_without_spaces(names, size, piece_of(mode->names[i]));
    while (head < MIN_OF(size, length) && names[head] == printed[head])
        head++;
    if (head == size)
        return size ? 0 : SIZE_MAX;
    while (head + tail < MIN_OF(size, length) &&
           names[size - 1 - tail] == printed[length - 1 - tail])
        tail++;
    return MAX_OF(size, length) - head - tail;
}

/* Reads the names of a mode that the user defined. Each must fit its column. */
static bool split_columns(struct parser *parser, struct text_piece line)
{
    struct btrc_mode mode = {0};
    struct text_piece columns[BPERF_MAX_COUNTERS];
    for (line = lines_trim(line); line.length > 0; mode.counters++) {
        size_t width = MIN_OF(line.length, NAME_COLUMNS);
        columns[MIN_OF(mode.counters, BPERF_MAX_COUNTERS - 1u)] =
            (struct text_piece){line.text + line.length - width, width};
        line.length -= width;
        if (mode.counters == BPERF_MAX_COUNTERS ||
            (line.length > 0 && line.text[--line.length] != ' '))
            return true;
    }
    for (unsigned i = 0; i < mode.counters; i++)
        if (!(mode.names[i] = intern(parser, lines_trim(columns[mode.counters - 1 - i]))))
            return false;
    parser->report.mode = mode;
    return true;
}

static bool read_names(struct parser *parser, struct text_piece line)
{
    const char *core = parser->source->settings.own[BTRC_SET_CORE].text;
    struct btrc_mode best = parser->expected;
    size_t least = distance(line, &best);
    for (const struct bperf_counter *known = NULL; (known = bperf_next_mode(known)) != NULL;) {
        struct btrc_mode mode;
        if (!make_mode(parser, known, text_compare(core, known->core) == 0, &mode))
            return false;
        size_t own = distance(line, &mode);
        if (own < least || (own == least && mode.is_certain && !best.is_certain)) {
            best = mode;
            least = own;
        }
    }
    if (least > MAX_NOISE)
        return split_columns(parser, line);
    parser->report.mode = best;
    return least == 0 || warn(parser, "has a garbled line of names");
}

static unsigned read_values(struct text_piece line, enum btrc_row row, int64_t *values,
                            bool *is_all)
{
    unsigned count = 0;
    struct text_piece word;
    for (uint64_t value;
         (word = lines_next_word(&line)).length > 0 && count < BPERF_MAX_COUNTERS;) {
        if (row == BTRC_TOTAL && piece_is_in_any_case(word, "-=*OVERFLOW*=-"))
            values[count++] = PROFIO_UNKNOWN;
        else if (text_to_decimal(word.text, word.length, &value) && value <= UINT32_MAX)
            values[count++] = (int64_t)value;
        else
            break;
    }
    *is_all = word.length == 0;
    return count;
}

/* Rows come in a fixed order, so a row that is out of order belongs to a report whose start was
 * lost. */
static bool read_row(struct parser *parser, enum btrc_row row, struct text_piece line)
{
    struct btrc_report *report = &parser->report;
    if (memchr(report->has_row + row, true, BTRC_ROWS - row) && !close_report(parser))
        return false;
    if (!parser->is_open) {
        note_stray(parser);
        return true;
    }
    /* Complete rows all have the same length, so a shorter last row has lost digits. */
    if (parser->ends_in_word && line.length != parser->row_length)
        take_last_word(&line);
    parser->row_length = line.length;
    bool is_all;
    unsigned count = read_values(line, row, report->values[row], &is_all);
    bool has_rows = memchr(report->has_row, true, sizeof report->has_row);
    /* The line of names was lost, or was noise that only looked like columns. */
    if (!report->mode.known && !has_rows && is_all && !parser->ends_in_word &&
        count != report->mode.counters)
        report->mode = parser->expected.counters == count ? parser->expected
                                                          : (struct btrc_mode){.counters = count};
    report->has_row[row] = report->mode.counters > 0 && count >= report->mode.counters;
    parser->expects_names = false;
    return true;
}

static bool read_btrc_line(struct parser *parser, struct text_piece prefix, struct text_piece line)
{
    struct text_piece rest = line, word = lines_next_word(&rest);
    if (piece_is_in_any_case(word, "module"))
        return close_report(parser) && open_report(parser, prefix, rest);
    for (enum btrc_row row = 0; row < BTRC_ROWS; row++)
        if (piece_is_in_any_case(word, row_names[row]))
            return read_row(parser, row, rest);
    bool has_names = parser->is_open && parser->expects_names;
    parser->expects_names = false;
    return !has_names || read_names(parser, line);
}

static bool has_config_words(struct text_piece line, const struct bperf_counter *mode)
{
    const char *wanted = mode->config_words;
    for (size_t length; wanted && *wanted; wanted += length + (wanted[length] == ',')) {
        length = strcspn(wanted, ",");
        struct text_piece word = lines_next_word(&line);
        uint64_t a, b;
        if (!text_to_hex(wanted, length, &a) || !text_to_hex(word.text, word.length, &b) || a != b)
            return false;
    }
    return wanted != NULL;
}

static bool read_config(struct parser *parser, char *words)
{
    for (char *p = words; *p; p++)
        *p = (char)(isalnum((unsigned char)*p) ? *p : ' ');
    const struct bperf_counter *mode = NULL;
    while ((mode = bperf_next_mode(mode)) != NULL && !has_config_words(piece_of(words), mode))
        continue;
    parser->expected = (struct btrc_mode){0};
    return !mode || make_mode(parser, mode, true, &parser->expected);
}

static bool read_line(struct parser *parser, struct text_piece raw)
{
    char line[LONGEST_LINE + 1] = "";
    clean_line(raw, line);
    const char *text = text_after(line, MODULE), *words;
    if (text)
        return read_btrc_line(parser,
                              (struct text_piece){line, (size_t)(text - line) - strlen(MODULE)},
                              piece_of(text));
    words = (text = text_after(line, "bperf_counter:")) ? text_after(text, "perf_init") : NULL;
    return !words || read_config(parser, line + (words - line));
}

enum profio_status btrc_read_console(struct btrc_console *console, struct source *source,
                                     struct profio_error *error)
{
    struct parser parser = {.console = console, .source = source};
    const struct bperf_core *core;
    const struct bperf_counter *mode;
    struct text_piece text, line;
    enum profio_status status =
        bperf_find_mode(source, source->settings.own[BTRC_SET_CORE].text,
                        source->settings.own[BTRC_SET_MODE].text, &core, &mode, error);
    if (status == PROFIO_OK)
        status = lines_decode(source->bytes, source->name, &source->arena, &text, error);
    if (status != PROFIO_OK)
        return status;
    bool ok = !mode || make_mode(&parser, mode, true, &parser.expected);
    /* Converted text lies elsewhere, and its offsets are not those of the file. */
    bool is_in_place =
        text.text + text.length == (const char *)source->bytes.data + source->bytes.size;
    for (const char *start = is_in_place ? (const char *)source->bytes.data : text.text;
         ok && lines_next(&text, &line);) {
        parser.line++;
        parser.offset = (size_t)(line.text - start);
        struct text_piece words = lines_trim(line);
        parser.ends_in_word = words.text + words.length == text.text;
        ok = read_line(&parser, line);
        if (is_in_place)
            source_mark_read(source, &source->input, parser.offset,
                             (size_t)(text.text - line.text));
    }
    if (!ok || !close_report(&parser))
        return fail_memory(error);
    if (console->reports.count == 0 && parser.report.region)
        return fail_at(error, PROFIO_ERROR_DAMAGED, source->name, parser.report.offset,
                       "line %zu: the report on %s has lost its totals, and there is no other",
                       parser.report.line, parser.report.region);
    if (console->reports.count == 0)
        return fail(error, PROFIO_ERROR_FORMAT, source->name,
                    "no btrc report: expected a line with 'btrc: module NAME COUNT samples', and "
                    "then one with its totals");
    ok = parser.strays == 0 ||
         source_warn_of_damage(source, "damaged", parser.first_stray_offset, 0,
                               "line %zu: left out %zu line%s of reports whose start is lost",
                               parser.first_stray, parser.strays, plural(parser.strays));
    return fail_memory_unless(ok, error);
}

void btrc_free_console(struct btrc_console *console)
{
    free(console->reports.items);
    table_free(&console->names);
}
