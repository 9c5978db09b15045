#include "browse/terminal.h"

#include <curses.h>
#include <errno.h>
#include <langinfo.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <term.h>
#include <unistd.h>
#include <wchar.h>

#include "support/cleanup.h"
#include "support/messages.h"

#define ELLIPSIS "..."
#define CONTROL(letter) ((letter)&037)

enum {
    ELLIPSIS_WIDTH = sizeof ELLIPSIS - 1,
    ESCAPE_WIDTH = sizeof "\\x00" - 1,
    ESCAPE_DELAY_MS = 25 /* after which Escape is a key, and not the start of one */
};

/* These are global, since there is only one terminal. */
static SCREEN *screen;
static FILE *keyboard;
static struct terminal_state before;
static bool has_color, has_unicode;

static const char *capability(const char *name)
{
    const char *value = tigetstr(name);
    return (intptr_t)value == -1 ? NULL : value;
}

/* Standard input may be the capture. */
static FILE *open_keyboard(void)
{
    return isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "r");
}

enum exit_status terminal_check(void)
{
    int found;
    const char *kind = getenv("TERM");
    if (!isatty(STDOUT_FILENO) || !(keyboard = open_keyboard())) {
        say("browse needs a terminal; use `profio report` for a file or a pipe");
        return EXIT_USAGE;
    }
    bool is_known = setupterm(NULL, STDOUT_FILENO, &found) == OK,
         can_draw = is_known && capability("cup");
    if (is_known)
        del_curterm(cur_term);
    if (!can_draw)
        say("browse cannot draw on the terminal '%s'; set TERM, or use `profio report`",
            kind ? kind : "");
    return can_draw ? EXIT_DONE : EXIT_USAGE;
}

static int add_to_reset(int byte)
{
    size_t length = strlen(before.reset);
    if (length + 1 < sizeof before.reset)
        before.reset[length] = (char)byte;
    return byte;
}

/* A signal handler cannot call endwin, so it gets the same as bytes. */
static void prepare_reset(void)
{
    static const char *const names[] = {"sgr0", "op", "cnorm", "rmkx", "rmcup"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
        if (capability(names[i]))
            tputs(capability(names[i]), 1, add_to_reset);
}

/* If Ctrl-Z stopped it inside getch, that would go on without setting the keypad and the size anew.
 */
static void take_over_suspend_key(void)
{
    struct termios modes;
    if (tcgetattr(STDOUT_FILENO, &modes) != 0)
        return;
    modes.c_cc[VSUSP] = _POSIX_VDISABLE;
    tcsetattr(STDOUT_FILENO, TCSANOW, &modes);
    def_prog_mode();
}

enum exit_status terminal_open(void)
{
    if (tcgetattr(STDOUT_FILENO, &before.modes) != 0) {
        say("standard output: cannot read the terminal's modes: %s", strerror(errno));
        return EXIT_FAILED;
    }
    /* ncurses would keep that size when the window changes. */
    unsetenv("COLUMNS");
    unsetenv("LINES");
    cleanup_guard_terminal(&before);
    if (!(screen = newterm(NULL, stdout, keyboard)))
        return say_out_of_memory();
    prepare_reset();
    cbreak();
    noecho();
    take_over_suspend_key();
    keypad(stdscr, TRUE);
    curs_set(0);
    if (!getenv("ESCDELAY"))
        set_escdelay(ESCAPE_DELAY_MS);
    const char *refusal = getenv("NO_COLOR");
    has_color = !(refusal && *refusal) && has_colors() && start_color() == OK &&
                use_default_colors() == OK && init_pair(INK_WARM, COLOR_YELLOW, -1) == OK &&
                init_pair(INK_HOT, COLOR_RED, -1) == OK;
    has_unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    return EXIT_DONE;
}

void terminal_close(void)
{
    if (screen) {
        endwin();
        delscreen(screen);
    }
    cleanup_guard_terminal(NULL);
}

int terminal_width(void)
{
    return COLS;
}

int terminal_height(void)
{
    return LINES;
}

bool terminal_has_unicode(void)
{
    return has_unicode;
}

void terminal_erase(void)
{
    erase();
}

struct glyph {
    size_t length;
    int width;
    bool is_escaped;
};

static struct glyph glyph_at(const char *text)
{
    if (*text >= ' ' && *text <= '~')
        return (struct glyph){1, 1, false};
    wchar_t wide;
    size_t length = has_unicode ? profio_printable_length(text) : 0;
    int width =
        length && mbrtowc(&wide, text, length, &(mbstate_t){0}) == length ? wcwidth(wide) : -1;
    return width < 0 ? (struct glyph){1, ESCAPE_WIDTH, true} : (struct glyph){length, width, false};
}

int terminal_measure(const char *text)
{
    int width = 0;
    for (struct glyph glyph; *text && width < SHRT_MAX; text += glyph.length)
        width += (glyph = glyph_at(text)).width;
    return width;
}

static attr_t attributes_of(enum ink ink)
{
    static const attr_t attributes[] = {A_NORMAL, A_BOLD, A_DIM, A_NORMAL, A_BOLD, A_REVERSE};
    return attributes[ink];
}

static short pair_of(enum ink ink)
{
    return (short)(has_color && (ink == INK_WARM || ink == INK_HOT) ? ink : 0);
}

/* Draws as much as fits. */
static void put_start(const char *text, int room)
{
    for (struct glyph glyph; *text && (glyph = glyph_at(text)).width <= room;
         text += glyph.length) {
        if (glyph.is_escaped)
            printw("\\x%02x", (unsigned char)*text);
        else
            addnstr(text, (int)glyph.length);
        room -= glyph.width;
    }
}

void terminal_put(struct span span, enum ink ink, const char *text, int tail)
{
    int room = span.width < COLS - span.x ? span.width : COLS - span.x,
        width = terminal_measure(text);
    if (move(span.y, span.x) == ERR || room <= 0)
        return;
    attr_set(attributes_of(ink), pair_of(ink), NULL);
    if (width > room && room >= ELLIPSIS_WIDTH) {
        room -= ELLIPSIS_WIDTH;
        tail = tail < room ? tail : room;
        put_start(text, room - tail);
        addstr(ELLIPSIS);
        for (struct glyph glyph; *text && width > tail; text += glyph.length)
            width -= (glyph = glyph_at(text)).width;
        room = tail;
    }
    put_start(text, room);
}

void terminal_paint(struct span span, enum ink ink)
{
    if (span.width > 0)
        mvchgat(span.y, span.x, span.width, attributes_of(ink), pair_of(ink), NULL);
}

int terminal_read_key(void)
{
    static const struct {
        int code, key;
    } keys[] = {{KEY_UP, PRESS_UP},
                {KEY_DOWN, PRESS_DOWN},
                {KEY_LEFT, PRESS_LEFT},
                {KEY_RIGHT, PRESS_RIGHT},
                {KEY_PPAGE, PRESS_PAGE_UP},
                {KEY_NPAGE, PRESS_PAGE_DOWN},
                {CONTROL('b'), PRESS_PAGE_UP},
                {CONTROL('u'), PRESS_PAGE_UP},
                {CONTROL('f'), PRESS_PAGE_DOWN},
                {CONTROL('d'), PRESS_PAGE_DOWN},
                {CONTROL('l'), PRESS_NOTHING},
                {KEY_HOME, PRESS_HOME},
                {KEY_END, PRESS_END},
                {KEY_ENTER, PRESS_ENTER},
                {'\r', PRESS_ENTER},
                {KEY_BACKSPACE, PRESS_BACKSPACE},
                {'\b', PRESS_BACKSPACE},
                {0177, PRESS_BACKSPACE}};
    errno = 0;
    int code = getch();
    if (code == ERR)
        return errno == EINTR ? PRESS_NOTHING : PRESS_HANG_UP;
    if (code == CONTROL('l'))
        clearok(curscr, TRUE);
    if (code == before.modes.c_cc[VSUSP] && code != _POSIX_VDISABLE) {
        kill(0, SIGTSTP);
        return PRESS_NOTHING;
    }
    for (size_t i = 0; i < sizeof keys / sizeof keys[0]; i++)
        if (keys[i].code == code)
            return keys[i].key;
    return code <= UCHAR_MAX ? code : PRESS_NOTHING;
}
