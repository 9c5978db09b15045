#include "support/pipe_copies.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/cleanup.h"
#include "support/messages.h"

static int open_temporary(void)
{
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/profio-XXXXXX", folder && *folder ? folder : "/tmp");
    int fd = mkstemp(path);
    if (fd >= 0)
        unlink(path);
    return fd;
}

static bool copy_all(int from, int to)
{
    char buffer[1 << 16];
    for (ssize_t size; (size = read(from, buffer, sizeof buffer)) != 0;) {
        if (size < 0 && errno != EINTR)
            return false;
        for (ssize_t done = 0, written; done < size; done += written)
            if ((written = write(to, buffer + done, (size_t)(size - done))) < 0)
                return false;
    }
    return true;
}

static enum exit_status copy_if_pipe(const char *operand, int *copy)
{
    struct stat file;
    bool is_standard = strcmp(operand, "-") == 0;
    if (!is_standard && (stat(operand, &file) != 0 || !S_ISFIFO(file.st_mode)))
        return EXIT_DONE;
    int from = is_standard ? STDIN_FILENO : open(operand, O_RDONLY);
    bool ok = from >= 0 && (*copy = open_temporary()) >= 0 && copy_all(from, *copy);
    if (!ok)
        say("%s: cannot copy it to a temporary file (see TMPDIR): %s",
            is_standard ? "standard input" : operand, strerror(errno));
    if (from >= 0 && !is_standard)
        close(from);
    return ok ? EXIT_DONE : EXIT_FAILED;
}

enum exit_status pipe_copies_make(const char **operands, int **copies)
{
    size_t count = 0;
    while (operands[count])
        count++;
    if (!(*copies = calloc(count + 1, sizeof **copies)))
        exit_out_of_memory();
    enum exit_status status = EXIT_DONE;
    for (size_t i = 0; i < count; i++) {
        (*copies)[i] = -1;
        status = status == EXIT_DONE ? copy_if_pipe(operands[i], &(*copies)[i]) : status;
    }
    return status;
}

void pipe_copies_free(const char **operands, int *copies)
{
    for (size_t i = 0; operands[i]; i++)
        if (copies[i] >= 0)
            close(copies[i]);
    free(copies);
}
