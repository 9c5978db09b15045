#include "support/opener.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/messages.h"
#include "support/progress.h"

enum {
    WORTH_A_THREAD = 1 << 18 /* bytes; a smaller file opens faster than a thread starts */
};

static bool is_standard_input(const char *operand)
{
    return strcmp(operand, "-") == 0;
}

static const char *opener_name_of(const char *operand)
{
    static const char standard_input[] = "standard input";
    return is_standard_input(operand) ? standard_input : operand;
}

bool opener_gave(const char *operand, const char *file)
{
    size_t length = strlen(opener_name_of(operand));
    return strncmp(file, opener_name_of(operand), length) == 0 &&
           (!file[length] || file[length] == '/');
}

static void *open_capture(void *context)
{
    struct opening *opening = context;
    const struct arguments *arguments = opening->arguments;
    const char *name = opener_name_of(opening->operand);
    struct profio_reader_options options = {.size = sizeof options,
                                            .format = argument(arguments, OPTION_FROM),
                                            .settings = arguments->values[OPTION_SET],
                                            .event_names = arguments->values[OPTION_EVENT_NAME],
                                            .flags = arguments->reader_flags,
                                            .jobs = arguments->jobs,
                                            .progress = progress_report};
    memcpy(&options.progress_data, &name, sizeof name); /* it is only compared, never written to */
    int fd = is_standard_input(opening->operand) ? STDIN_FILENO : -1;
    if (opening->copy >= 0)
        lseek(fd = opening->copy, 0, SEEK_SET);
    opening->status =
        fd >= 0 ? profio_reader_open_fd(fd, name, &options, &opening->reader, &opening->error)
                : profio_reader_open(name, &options, &opening->reader, &opening->error);
    return NULL;
}

/* A pipe is not opened early, since reading it may block and an earlier capture may still fail. */
static bool is_worth_a_thread(const char *operand)
{
    struct stat file;
    return !is_standard_input(operand) && stat(operand, &file) == 0 && S_ISREG(file.st_mode) &&
           file.st_size >= WORTH_A_THREAD;
}

static void look_ahead(struct opener *opener)
{
    const struct arguments *arguments = opener->arguments;
    size_t most = arguments->jobs < MAX_OPEN ? arguments->jobs : MAX_OPEN;
    for (; arguments->operands[opener->started] && opener->started - opener->given < most;
         opener->started++) {
        struct opening *opening = &opener->openings[opener->started % MAX_OPEN];
        opening->arguments = arguments;
        opening->operand = arguments->operands[opener->started];
        opening->copy = opener->copies ? opener->copies[opener->started] : -1;
        opening->has_thread = opener->started > opener->given &&
                              is_worth_a_thread(opening->operand) &&
                              pthread_create(&opening->thread, NULL, open_capture, opening) == 0;
    }
}

void opener_init(struct opener *opener, const struct arguments *arguments, const int *copies)
{
    *opener = (struct opener){.arguments = arguments, .copies = copies};
}

enum exit_status opener_next(struct opener *opener, struct profio_reader **reader)
{
    look_ahead(opener);
    struct opening *opening = &opener->openings[opener->given++ % MAX_OPEN];
    progress_enter("reading", opener_name_of(opening->operand));
    if (opening->has_thread)
        pthread_join(opening->thread, NULL);
    else
        open_capture(opening);
    *reader = opening->reader;
    return say_outcome(opening->status, &opening->error);
}

void opener_close(struct opener *opener)
{
    for (; opener->given < opener->started; opener->given++) {
        struct opening *opening = &opener->openings[opener->given % MAX_OPEN];
        if (opening->has_thread && pthread_join(opening->thread, NULL) == 0)
            profio_reader_close(opening->reader);
    }
}
