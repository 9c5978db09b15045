#include "symbols/logs/pasted.h"

#include <string.h>

#include "base/text.h"
#include "symbols/logs/program_frames.h"

enum {
    MOST_WORDS_BETWEEN = 8 /* between an address and its symbol */
};

enum word_kind {
    WORD_NONE,
    WORD_SYMBOL,    /* f+0x1c or f+0x1c/0x80 */
    WORD_BRACKETED, /* [<c0123456>] */
    WORD_NUMBER,
    WORD_OTHER
};

struct word {
    enum word_kind kind;
    struct text_piece core; /* without quotes, brackets and a segment or other prefix */
    struct pasted_frame frame;
};

static bool is_letter_or_digit(char c)
{
    return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static bool is_one_of(char c, const char *set)
{
    return !is_letter_or_digit(c) && (c == '\0' || strchr(set, c));
}

static bool is_name_char(char c)
{
    return is_letter_or_digit(c) || c == '_' || c == '.' || c == '$' || c == '@';
}

static struct text_piece between(const char *start, const char *end)
{
    return (struct text_piece){start, (size_t)(end - start)};
}

static const char *end_of(struct text_piece piece)
{
    return piece.text + piece.length;
}

static bool has_hex_prefix(struct text_piece piece)
{
    return piece.length > 2 && piece.text[0] == '0' && (piece.text[1] | 0x20) == 'x';
}

static struct text_piece take_number(const char **text, const char *end)
{
    const char *start = *text;
    while (*text < end && is_name_char(**text) && **text != '.')
        ++*text;
    return between(start, *text);
}

static bool read_number(struct text_piece number, bool is_hex, uint64_t *value)
{
    return (!is_hex && text_to_decimal(number.text, number.length, value)) ||
           text_to_hex(number.text, number.length, value);
}

/* Without "0x", gdb's <f+28> and klogd's [f+28/64] are decimal, and ksymoops's <f+1c/40> is hex. */
static bool read_symbol(struct text_piece text, bool is_prose, struct pasted_frame *frame)
{
    const char *end = end_of(text), *plus = end;
    while (plus > text.text && *--plus != '+')
        continue;
    const char *name = plus, *next = plus + 1;
    while (name > text.text && is_name_char(name[-1]))
        name--;
    struct text_piece offset = take_number(&next, end);
    struct text_piece size =
        next < end && *next++ == '/' ? take_number(&next, end) : between(end, end);
    bool is_hex = name > text.text && name[-1] == '<';
    frame->name = between(name, plus);
    frame->has_size = read_number(size, is_hex, &frame->size);
    frame->has_offset = name < plus && !(*name >= '0' && *name <= '9') &&
                        read_number(offset, is_hex && frame->has_size, &frame->offset);
    return frame->has_offset && (!is_prose || frame->has_size || has_hex_prefix(offset));
}

static struct text_piece core_of(struct text_piece text)
{
    const char *start = text.text, *end = end_of(text);
    while (end > start && is_one_of(end[-1], "\"'`)]>:;."))
        end--;
    for (const char *c = start; c < end; c++)
        start = *c == ':' ? c + 1 : start;
    while (start < end && is_one_of(*start, "\"'`([<>"))
        start++;
    return between(start, end);
}

static struct word next_word(struct text_piece *rest, bool is_prose)
{
    static const char separators[] = " \t\r\n\f\v\x1a,=";
    const char *start = rest->text, *end = end_of(*rest);
    for (size_t skipped = 1; skipped > 0 && start < end; start += skipped)
        skipped = is_one_of(*start, separators) ? 1 : lines_code_length(between(start, end));
    const char *stop = start;
    while (stop < end && !is_one_of(*stop, separators) && (stop == start || *stop != '\033'))
        stop++;
    *rest = between(stop, end);

    struct text_piece text = between(start, stop);
    if (text.length == 0)
        return (struct word){0};
    struct word word = {.core = core_of(text)};
    if (read_symbol(text, is_prose, &word.frame)) {
        word.kind = WORD_SYMBOL;
    } else {
        word.frame = (struct pasted_frame){0};
        word.frame.has_address = text_to_hex(word.core.text, word.core.length, &word.frame.address);
        bool is_bracketed = word.core.text - start >= 2 && memcmp(word.core.text - 2, "[<", 2) == 0;
        word.kind = !word.frame.has_address ? WORD_OTHER
                    : is_bracketed          ? WORD_BRACKETED
                                            : WORD_NUMBER;
    }
    word.frame.text = text;
    return word;
}

static bool is_listed(struct text_piece word, const char *const *list)
{
    for (; *list; list++)
        if (piece_is_in_any_case(word, *list))
            return true;
    return false;
}

static bool is_filler(const struct word *word)
{
    static const char *const fillers[] = {"", "?", "at", "in", "is", NULL};
    return word->kind == WORD_OTHER && is_listed(word->core, fillers);
}

/* Register names, FreeBSD's "instruction pointer" and a frame number announce an address. Old x86
 * kernels call the program counter "IP", but ARM's "ip" is another register. */
static void note_word(struct pasted_line *line, const struct word *word)
{
    static const char *const counters[] = {"rip", "eip", "pc", "epc", "nip", "srr0", "elr", NULL};
    static const char *const links[] = {"ra", "lr", NULL};
    static const char *const traps[] = {"interrupt", "exception", "stopped", NULL};
    if (is_filler(word))
        return;
    struct text_piece rest = line->rest;
    line->is_past_prefix =
        !piece_ends_with(word->frame.text, "]") && !piece_is(word->frame.text, "kernel:");
    bool is_pc = is_listed(word->core, counters) || piece_is(word->core, "IP");
    if (piece_is(word->core, "instruction") && piece_is(next_word(&rest, true).core, "pointer")) {
        is_pc = true;
        line->rest = rest;
    }
    line->wants_number = is_pc || is_listed(word->core, links) || word->frame.text.text[0] == '#';
    if (line->wants_number || is_listed(word->core, traps))
        line->is_interrupted = is_pc || !line->wants_number;
}

static void extend(struct pasted_frame *frame, const struct pasted_line *line)
{
    frame->text = between(frame->text.text, line->rest.text);
}

/* Reads a module, which is "[name]" or "[name build-id]". */
static void take_module(struct pasted_line *line, struct pasted_frame *frame)
{
    struct text_piece rest = line->rest;
    struct word name = next_word(&rest, true), id = {0};
    if (name.core.length == 0 || name.frame.text.text[0] != '[' || name.kind == WORD_BRACKETED ||
        name.kind == WORD_SYMBOL || has_hex_prefix(name.core))
        return;
    if (!memchr(name.frame.text.text, ']', name.frame.text.length)) {
        id = next_word(&rest, true);
        if (id.core.length == 0 || !memchr(id.frame.text.text, ']', id.frame.text.length))
            return;
    }
    frame->module = name.core;
    frame->build_id = id.core;
    line->rest = rest;
    extend(frame, line);
}

/* Reads "[name@base+size]", perhaps behind a repeat of the address. */
static bool take_module_place(struct pasted_line *line, struct pasted_frame *frame)
{
    struct text_piece rest = line->rest;
    struct word word = next_word(&rest, true);
    if (word.kind == WORD_NUMBER && word.frame.address == frame->address)
        word = next_word(&rest, true);
    struct text_piece text = word.frame.text;
    size_t at = piece_find(text, "@"), plus = piece_find(text, "+0x");
    if (!piece_starts_with(text, "[") || !piece_ends_with(text, "]") || at < 2 || plus <= at + 1 ||
        plus == text.length ||
        !text_to_hex(text.text + plus + 1, text.length - plus - 2, &frame->module_size))
        return false;
    frame->module = piece_part(text, 1, at);
    frame->module_base = piece_part(text, at + 1, plus);
    line->rest = rest;
    extend(frame, line);
    return true;
}

/* A symbol that follows an address belongs to the same frame, as does a repeat of the address. */
static void take_symbol(struct pasted_line *line, struct pasted_frame *frame)
{
    struct text_piece rest = line->rest;
    struct word word;
    unsigned passed = 0;
    do
        word = next_word(&rest, line->is_prose);
    while (passed++ < MOST_WORDS_BETWEEN &&
           (is_filler(&word) || (line->is_prose && word.kind == WORD_BRACKETED &&
                                 word.frame.address == frame->address)));
    if (word.kind != WORD_SYMBOL)
        return;
    word.frame.text = frame->text;
    word.frame.address = frame->address;
    word.frame.has_address = true;
    *frame = word.frame;
    line->rest = rest;
    extend(frame, line);
}

static bool starts_frame(const struct pasted_line *line, const struct word *word)
{
    if (!line->is_prose || word->kind == WORD_SYMBOL || word->kind == WORD_BRACKETED)
        return true;
    if (word->kind != WORD_NUMBER)
        return false;
    if (line->wants_number)
        return has_hex_prefix(word->core) || word->core.length >= SHORTEST_PADDED;
    /* Without kallsyms, a trace may have nothing on a line but the address. */
    struct pasted_line trial = *line;
    struct pasted_frame frame = word->frame;
    if (!has_hex_prefix(word->core) || word->core.length < SHORTEST_PADDED + 2)
        return false;
    struct text_piece rest = lines_trim(line->rest);
    return take_module_place(&trial, &frame) ||
           (!line->is_past_prefix && (rest.length == 0 || piece_is(rest, "(P)")));
}

/* A fast path for the most common line, which is one address and nothing else. */
static bool take_lone_address(struct pasted_line *line, struct pasted_frame *frame)
{
    *frame = (struct pasted_frame){.text = line->rest, .has_address = true};
    if (line->is_prose || !text_to_hex(line->rest.text, line->rest.length, &frame->address))
        return false;
    line->rest = between(end_of(line->rest), end_of(line->rest));
    return true;
}

bool pasted_next(struct pasted_line *line, struct pasted_frame *frame)
{
    if (take_lone_address(line, frame))
        return true;
    bool is_first = !line->has_started;
    line->has_started = true;
    bool is_of_program = is_first && program_frame_of(line->rest, frame);
    if (is_of_program || (is_first && program_line_is_of_data(line->rest))) {
        line->rest = between(end_of(line->rest), end_of(line->rest));
        return is_of_program;
    }
    struct word word;
    while ((word = next_word(&line->rest, line->is_prose)).kind != WORD_NONE &&
           !starts_frame(line, &word))
        note_word(line, &word);
    *frame = word.frame;
    frame->is_register = line->is_prose && word.kind == WORD_NUMBER;
    if (word.kind == WORD_OTHER)
        frame->name = word.core;
    if (frame->has_address && take_module_place(line, frame))
        frame->is_register = false;
    else if (word.kind == WORD_BRACKETED || frame->is_register)
        take_symbol(line, frame);
    if (frame->has_offset)
        take_module(line, frame);
    /* arm64 marks an interrupted instruction in a trace with "(P)". */
    struct text_piece rest = line->rest;
    frame->is_interrupted = line->is_interrupted ||
                            (line->is_prose && piece_is(next_word(&rest, true).frame.text, "(P)"));
    line->wants_number = false;
    line->is_past_prefix = true;
    return word.kind != WORD_NONE;
}

/* Takes off a kernel's level, such as "<4>" or /dev/kmsg's "4,1,1234,-;". */
static struct text_piece after_level(struct text_piece text)
{
    if (text.length > 3 && text.text[0] == '<' && text.text[2] == '>')
        return between(text.text + 3, end_of(text));
    size_t length = 0;
    while (length < text.length && strchr("0123456789,", text.text[length]))
        length++;
    bool is_record = length > 5 && length + 2 < text.length && text.text[length - 1] == ',' &&
                     text.text[length + 1] == ';';
    return is_record ? between(text.text + length + 2, end_of(text)) : text;
}

/* Takes off a console's time, such as "[  12.345678]", "[2026-01-05 10:00:00]" or "10:00:00". */
static struct text_piece after_time(struct text_piece text)
{
    text = lines_trim(text);
    bool is_bracketed = text.length > 0 && text.text[0] == '[';
    size_t length = is_bracketed, colons = 0, points = 0;
    for (; length < text.length &&
           strchr(is_bracketed ? "0123456789:.-T " : "0123456789:.-T", text.text[length]);
         length++) {
        colons += text.text[length] == ':';
        points += text.text[length] == '.';
    }
    bool is_time = length < text.length && text.text[length] == (is_bracketed ? ']' : ' ') &&
                   (colons == 2 || (is_bracketed && points == 1));
    return is_time ? between(text.text + length + 1, end_of(text)) : text;
}

struct pasted_line pasted_line_of(struct text_piece text, bool is_log)
{
    text = after_level(text);
    if (is_log || text_to_hex(text.text, text.length, &(uint64_t){0}))
        return (struct pasted_line){.rest = text, .is_prose = is_log};
    struct pasted_line plain = {.rest = after_time(text)},
                       prose = {.rest = plain.rest, .is_prose = true};
    struct pasted_frame frame;
    bool has_words = false;
    for (struct pasted_line trial = plain;
         !has_words && trial.rest.length > 0 && pasted_next(&trial, &frame);)
        has_words = !frame.has_address && !frame.has_offset;
    struct pasted_line trial = prose;
    return has_words && pasted_next(&trial, &frame) ? prose : plain;
}
