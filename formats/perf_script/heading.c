/* A comm may hold any character, so the fields are found from a time, an event or an address, and
 * then from right to left. What remains is the comm. */
#include "formats/perf_script/heading.h"

#include "base/text.h"
#include "formats/perf_script/frame.h"
#include "formats/perf_script/words.h"

enum {
    LONGEST_COMM = 15,
    TID_WIDTH = 5, /* 7 in later versions */
    PERIOD_WIDTH = 10,
    ADDRESS_WIDTH = 16
};

static bool read_time(struct text_piece word, int64_t *ns)
{
    size_t length = word.length;
    if (length < strlen("0.000000:") || word.text[length - 1] != ':' || !is_digit(word.text[0]))
        return false;
    bool has_point =
        word.text[length - strlen(".000000:")] == '.' ||
        (length > strlen(".000000000:") && word.text[length - strlen(".000000000:")] == '.');
    return has_point && text_to_ns(word.text, length - 1, ns);
}

static bool read_id(struct text_piece digits, int64_t *id)
{
    uint64_t number = UINT32_MAX;
    if (!piece_is(digits, "-1") &&
        (!text_to_decimal(digits.text, digits.length, &number) || number > UINT32_MAX))
        return false;
    *id = number == UINT32_MAX ? PROFIO_UNKNOWN : (int64_t)number;
    return true;
}

static bool read_ids(struct word word, bool may_be_narrow, struct script_heading *heading)
{
    size_t slash = piece_find(word.text, "/");
    if (slash == word.text.length)
        return (may_be_narrow || word.width >= TID_WIDTH) && read_id(word.text, &heading->tid);
    int64_t pid;
    if (!read_id(piece_part(word.text, 0, slash), &pid) ||
        !read_id(piece_part(word.text, slash + 1, word.text.length), &heading->tid))
        return false;
    heading->pid = pid;
    return true;
}

static bool read_cpu(struct text_piece word, int64_t *cpu)
{
    if (word.length < strlen("[000]") || word.text[0] != '[' || !piece_ends_with(word, "]"))
        return false;
    return piece_is(word, "[-01]") || read_id(piece_part(word, 1, word.length - 1), cpu);
}

/* Whether the text ends in a CPU or in a thread's id. */
static bool ends_in_task(struct text_piece text)
{
    struct word word = take_last_word(&text);
    return read_cpu(word.text, &(int64_t){0}) || read_ids(word, false, &(struct script_heading){0});
}

/* Takes off the "2026-01-05 10:00:00.123456" of `-F +tod`, and the "K" or "U" of `-F +misc`. */
static void take_unused_fields(struct text_piece *text)
{
    struct text_piece rest = *text, last = take_last_word(&rest).text;
    if (last.length >= strlen("10:00:00.123456") && last.text[2] == ':' &&
        piece_has_only(last, "0123456789:.") &&
        piece_has_only(take_last_word(&rest).text, "0123456789-")) {
        *text = rest;
        last = take_last_word(&rest).text;
    }
    if (piece_has_only(last, "KUHGgMESp") && ends_in_task(rest))
        *text = rest;
}

/* Reads all that stands ahead of the time. */
static void read_task(struct text_piece text, struct script_heading *heading)
{
    take_unused_fields(&text);
    struct text_piece rest = text;
    struct word word = take_last_word(&rest);
    if (read_cpu(word.text, &heading->cpu)) {
        text = rest;
        word = take_last_word(&rest);
    }
    /* A narrow number ends a comm such as "worker 2", unless the usual fields have been squeezed.
     */
    unsigned usual = FIELD_TIME | FIELD_EVENT;
    bool is_squeezed = !heading->is_padded && (heading->fields & usual) == usual;
    bool follows_tab = rest.length < text.length && rest.text[rest.length] == '\t';
    if (read_ids(word, is_squeezed || follows_tab, heading)) {
        heading->fields |= FIELD_TID;
        text = rest;
    }
    heading->comm = lines_trim(text);
    heading->fields |= heading->comm.length > 0 ? FIELD_COMM : 0;
}

/* Without a time between them, only its width tells a period from a thread's id. */
static void read_task_and_period(struct text_piece text, struct script_heading *heading)
{
    struct text_piece rest = text;
    struct word word = take_last_word(&rest);
    if (word.width >= PERIOD_WIDTH &&
        text_to_decimal(word.text.text, word.text.length, &heading->period)) {
        heading->fields |= FIELD_PERIOD;
        text = rest;
    }
    read_task(text, heading);
}

static bool is_event(struct text_piece word)
{
    return word.length > 1 && word.text[word.length - 1] == ':' &&
           !piece_starts_with(word, "PERF_RECORD_") && !piece_ends_with(word, "Warning:") &&
           !memchr(word.text, '\0', word.length);
}

static void set_event(struct text_piece word, struct text_piece rest,
                      struct script_heading *heading)
{
    heading->fields |= FIELD_EVENT;
    heading->event = piece_part(word, 0, word.length - 1);
    heading->rest = rest;
}

static void read_after_time(struct text_piece rest, struct script_heading *heading)
{
    heading->rest = rest;
    struct word word = take_first_word(&rest);
    if (word.width < ADDRESS_WIDTH &&
        text_to_decimal(word.text.text, word.text.length, &heading->period)) {
        heading->fields |= FIELD_PERIOD;
        heading->rest = rest;
        word = take_first_word(&rest);
    }
    if (is_event(word.text))
        set_event(word.text, rest, heading);
}

/* The comm "cc1" is padded to the width of an address too, but ends one column earlier. */
static bool is_address(struct text_piece line, struct word word)
{
    return word.width >= ADDRESS_WIDTH && script_read_address(word.text, &(uint64_t){0}) &&
           word.text.text + word.text.length > line.text + ADDRESS_WIDTH;
}

/* Returns false if the line has no time. */
static bool parse_with_time(struct text_piece line, struct script_heading *heading)
{
    for (struct text_piece rest = line; rest.length > 0;) {
        struct text_piece word = take_first_word(&rest).text;
        if (!read_time(word, &heading->time_ns))
            continue;
        heading->fields |= FIELD_TIME;
        read_after_time(rest, heading);
        read_task(piece_part(line, 0, (size_t)(word.text - line.text)), heading);
        return true;
    }
    return false;
}

/* A word that ends in a colon is the event, unless it may be in the comm and another follows. */
static void parse_without_time(struct text_piece line, bool lacks_events,
                               struct script_heading *heading)
{
    const char *start = lines_trim(line).text, *end = line.text + line.length;
    heading->rest = piece_part(line, line.length, line.length);
    for (struct text_piece rest = line; rest.length > 0;) {
        struct text_piece from_word = rest;
        struct word word = take_first_word(&rest);
        if (is_address(line, word)) {
            heading->rest = heading->fields ? heading->rest : from_word;
            end = heading->fields ? end : from_word.text;
            break;
        }
        if (lacks_events || !is_event(word.text))
            continue;
        set_event(word.text, rest, heading);
        end = word.text.text;
        if (rest.text - start > LONGEST_COMM)
            break;
    }
    read_task_and_period(piece_part(line, 0, (size_t)(end - line.text)), heading);
}

struct script_heading script_heading_parse(struct text_piece line, bool lacks_events)
{
    struct script_heading heading = {.pid = PROFIO_UNKNOWN,
                                     .tid = PROFIO_UNKNOWN,
                                     .cpu = PROFIO_UNKNOWN,
                                     .time_ns = PROFIO_UNKNOWN,
                                     .is_padded = piece_find(line, "  ") < line.length};
    if (!parse_with_time(line, &heading))
        parse_without_time(line, lacks_events, &heading);
    return heading;
}

struct text_piece script_event_modifiers(struct text_piece event)
{
    size_t start = event.length;
    while (start > 0 && event.text[start - 1] != ':' && event.text[start - 1] != '/')
        start--;
    struct text_piece letters = piece_part(event, start, event.length);
    return start > 0 && piece_has_only(letters, "ukhIGHpPSDWebRX") ? letters
                                                                   : piece_part(event, 0, 0);
}

/* A tracepoint is named "SYSTEM:NAME". */
static bool is_tracepoint(struct text_piece event)
{
    size_t colon = piece_find(event, ":");
    return colon < event.length && colon + 1 + script_event_modifiers(event).length < event.length;
}

struct text_piece script_heading_frame(const struct script_heading *heading)
{
    /* At the start of a line, no field ahead of the address has left a blank. */
    bool has_exact_width =
        heading->fields && (heading->is_padded || !(heading->fields & FIELD_TIME));
    return script_find_frame(
        heading->rest, heading->event.length > 0 && is_tracepoint(heading->event), has_exact_width);
}
