/* The views that are plain text: the keys, the warnings and the command line. */
#include <stdlib.h>
#include <string.h>

#include "browse/command_line.h"
#include "support/cleanup.h"

struct note {
    struct view view;
    char *text; /* its lines each end with a NUL */
};

static const char keys[] =
    "Up Down j k   move; also PgUp PgDn, Ctrl-B Ctrl-F, Home End, g G\n"
    "Enter Right l open the function: its call sites, then its callees\n"
    "Escape Left h go back\n"
    "Tab           switch between two tables\n"
    "/             find a function in the flat profile. Enter ends the search,\n"
    "              and n and N go to the next and the previous match\n"
    "a             source and instructions, at the hottest line\n"
    "A             in a function: the source at the call site under the cursor\n"
    "f             the flat profile\n"
    "s             sort it by self or by total\n"
    "c             the call tree. Right, Left and Space unfold and fold,\n"
    "              * unfolds the heaviest path, i inverts, r collapses recursion\n"
    "e p t         choose the event, a process, a thread\n"
    "T             the timeline. Left and Right move (H L: by ten), Space starts\n"
    "              a time range, and Enter narrows to it\n"
    "u             widen to all processes, threads and times\n"
    "x             the command line that prints this view\n"
    "w             the warnings, which say what would name [unresolved] code\n"
    "?             these keys\n"
    "q             quit\n";

static void write_keys(FILE *stream, const struct view *view)
{
    (void)view;
    fputs(keys, stream);
}

static void write_wrapped(FILE *stream, const char *text)
{
    size_t room = terminal_width() > GUTTER ? (size_t)terminal_width() - GUTTER : 1;
    for (const char *margin = "- "; *text; margin = "  ") {
        size_t length = strnlen(text, room), words = length;
        while (words > 0 && text[words] && text[words] != ' ')
            words--;
        length = words ? words : length;
        while (((unsigned char)text[length] & 0xc0) == 0x80) /* inside a character */
            length++;
        fprintf(stream, "%s%.*s\n", margin, (int)length, text);
        text += length + (text[length] == ' ');
    }
}

static void write_warnings(FILE *stream, const struct view *view)
{
    const struct profio_warning *warning;
    for (size_t i = 0; view->kind->warning && (warning = view->kind->warning(view, i)); i++)
        write_wrapped(stream, warning->message);
    for (size_t i = 0; (warning = profio_profile_warning(view->profile, i)) != NULL; i++)
        write_wrapped(stream, warning->message);
}

static void fill(const struct view *view, const struct table *table, size_t index, struct row *row)
{
    (void)table;
    const char *line = ((const struct note *)view)->text;
    for (; index > 0; index--)
        line += strlen(line) + 1;
    row_add(row, INK_PLAIN, "%s", line);
}

/* The text is about the view below, or the one for which an event is being chosen. */
static bool load(struct view *view)
{
    struct note *note = (struct note *)view;
    const struct view *about = view->below->kind->command ? view->below : view->below->below;
    size_t size;
    FILE *stream = open_memstream(&note->text, &size);
    if (stream)
        (view->kind == &help_view       ? write_keys
         : view->kind == &warnings_view ? write_warnings
                                        : command_line_write)(stream, about);
    if (!stream || fclose(stream) != 0)
        exit_out_of_memory();
    struct table *table = &view->tables[0];
    *table = (struct table){{{"", .kind = COLUMN_NAME, .is_prose = true}},
                            .fill = fill,
                            .if_empty = "There are none.",
                            .is_text = true};
    for (char *end = note->text; (end = strchr(end, '\n')) != NULL; table->count++)
        *end++ = '\0';
    return true;
}

static void unload(struct view *view)
{
    free(((struct note *)view)->text);
}

static void heading(const struct view *view, struct row *lines)
{
    row_add(lines, INK_BOLD, "%s",
            view->kind == &help_view       ? "Keys"
            : view->kind == &warnings_view ? "Warnings"
                                           : "The command line that prints this view");
}

#define NOTE_VIEW                                                                                  \
    {                                                                                              \
        .size = sizeof(struct note), .role = ROLE_NOTE, .follows_width = true, .load = load,       \
        .unload = unload, .heading = heading                                                       \
    }

const struct view_kind help_view = NOTE_VIEW, warnings_view = NOTE_VIEW, command_view = NOTE_VIEW;
