#include "browse/command_line.h"

#include <string.h>

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-"

enum {
    MARGIN = sizeof "' \\" - 1 /* to end a quote and go on in the next line */
};

struct line {
    FILE *stream;
    int column;
};

static void make_room(struct line *line, int width, bool is_quoted)
{
    if (line->column + width + MARGIN <= terminal_width())
        return;
    fputs(is_quoted ? "'\\\n'" : "\\\n", line->stream);
    line->column = is_quoted;
}

/* A word that no line can hold is broken. */
static void put_text(struct line *line, const char *text)
{
    bool is_quoted = !*text || text[strspn(text, PLAIN_CHARACTERS)];
    line->column += fprintf(line->stream, "%s", is_quoted ? "'" : "");
    for (size_t length; *text; text += length) {
        char piece[sizeof "'$'\\x00''"];
        length = terminal_has_unicode() || (unsigned char)*text < 0x80
                     ? profio_printable_length(text)
                     : 0;
        if (length == 0)
            snprintf(piece, sizeof piece, "'$'\\x%02x''", (unsigned char)text[length++]);
        else
            snprintf(piece, sizeof piece, "%.*s%s", (int)length, text, *text == '\'' ? "\\''" : "");
        make_room(line, terminal_measure(piece), is_quoted);
        fputs(piece, line->stream);
        line->column += terminal_measure(piece);
    }
    line->column += fprintf(line->stream, "%s", is_quoted ? "'" : "");
}

static void put_word(struct line *line, const char *word)
{
    line->column += fprintf(line->stream, " ");
    make_room(line, terminal_measure(word) + 2, false);
    put_text(line, word);
}

static void put_option(struct line *line, enum option_id id, const char *value)
{
    char name[64];
    snprintf(name, sizeof name, "--%s", arguments_name(id));
    put_word(line, name);
    if (arguments_takes_value(id))
        put_word(line, value);
}

static bool has_other_events(const struct view *view)
{
    return profio_profile_event(view->profile, 1) != NULL;
}

/* What was chosen in the browser lies within what the options let through, and replaces those. */
static void put_options(struct line *line, const struct view *view)
{
    const struct scope *scope = &view->subject.scope;
    const char *chosen[OPTION_COUNT] = {
        [OPTION_EVENT] = has_other_events(view) ? view_totals(view)->event->name : "",
        [OPTION_PID] = scope->pid,
        [OPTION_TID] = scope->tid,
        [OPTION_TIME] = scope->time};
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        bool is_of_source = id == OPTION_SOURCE_DIR || id == OPTION_SOURCE_MAP;
        if (chosen[id] && *chosen[id])
            put_option(line, id, chosen[id]);
        else if (id != OPTION_TIME && id != OPTION_SORT &&
                 (!is_of_source || view->kind == &source_view))
            for (const char **value = view->browser->arguments->values[id]; *value; value++)
                put_option(line, id, *value);
    }
}

void command_line_write(FILE *stream, const struct view *view)
{
    struct line line = {stream, fprintf(stream, "profio")};
    struct row words = {.count = 1};
    view->kind->command(view, &words);
    for (char *rest, *word = strtok_r(words.cells[0], " ", &rest); word;
         word = strtok_r(NULL, " ", &rest))
        put_word(&line, word);
    /* Several functions can have one demangled name. */
    const struct profio_function *function = view->subject.function;
    if (view->kind == &function_view || view->kind == &source_view)
        put_option(&line, OPTION_FUNCTION, function->symbol ? function->symbol : function->label);
    put_options(&line, view);
    bool has_dashes = false;
    for (const char **operand = view->browser->arguments->operands; *operand; operand++) {
        if (!has_dashes && (has_dashes = **operand == '-' && (*operand)[1]))
            put_word(&line, "--");
        put_word(&line, *operand);
    }
    fputc('\n', stream);
}
