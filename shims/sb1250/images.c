#include "images.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LONGEST_NOTES = 1024,
    LONGEST_LINE = 4096 + 128
};

struct message {
    struct pfc_file *file;
    unsigned long buffer;
    uint32_t offset, pid;
};

/* Where the kernel's code starts gives its slide, if it was moved. False if that is hidden. */
static bool add_kernel_symbol(struct pfc_file *file)
{
    int fd = open("/proc/kallsyms", O_RDONLY);
    FILE *symbols = fd < 0 ? NULL : fdopen(fd, "r");
    char line[LONGEST_LINE];
    unsigned long long address = 0;
    while (symbols && !address && fgets(line, sizeof line, symbols)) {
        line[strcspn(line, "\n")] = '\0';
        const char *name = strrchr(line, ' ');
        if (name && (strcmp(name, " _text") == 0 || strcmp(name, " _stext") == 0))
            address = strtoull(line, NULL, 16);
        if (address) {
            pfc_fact(file, "symbol=%s", name + 1);
            pfc_fact(file, "kernel_start=0x%llx", address);
        }
    }
    if (symbols)
        fclose(symbols);
    else if (fd >= 0)
        close(fd);
    return address != 0;
}

void images_save_kernel(struct pfc_file *file)
{
    char notes[LONGEST_NOTES];
    int fd = open("/sys/kernel/notes", O_RDONLY);
    ssize_t size = fd < 0 ? 0 : read(fd, notes, sizeof notes);
    if (fd >= 0)
        close(fd);
    bool has_id = size > 0 && pfc_fact_of_build_id(file, notes, (size_t)size);
    bool has_symbol = add_kernel_symbol(file);
    if (!has_id && !has_symbol)
        return;
    pfc_fact(file, "path=kernel");
    if (!has_symbol)
        pfc_fact(file, "kernel_start=0x80000000");
    pfc_write(file, "IMAG", NULL, 0);
}

/* Only for files of this program's own class. */
static void add_build_id(struct pfc_file *file, const char *path)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    char notes[LONGEST_NOTES];
    struct stat status;
    int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY) : -1;
    if (fd < 0)
        return;
    bool is_elf = pread(fd, &header, sizeof header, 0) == sizeof header &&
                  memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                  header.e_ident[EI_CLASS] == (sizeof(void *) == 4 ? ELFCLASS32 : ELFCLASS64);
    for (size_t i = 0; is_elf && i < header.e_phnum; i++) {
        off_t place = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(fd, &segment, sizeof segment, place) != sizeof segment ||
            segment.p_type != PT_NOTE)
            continue;
        ssize_t size = pread(fd, notes, sizeof notes, (off_t)segment.p_offset);
        if (size > 0 &&
            pfc_fact_of_build_id(file, notes,
                                 (size_t)size < segment.p_filesz ? (size_t)size : segment.p_filesz))
            break;
    }
    close(fd);
}

/* `start` is 0 where it is not known. */
static void save_image(const struct message *message, const char *path, unsigned long long start)
{
    struct pfc_file *file = message->file;
    pfc_fact(file, "buffer=%lu", message->buffer);
    pfc_fact(file, "offset=%lu", (unsigned long)message->offset);
    pfc_fact(file, "pid=%lu", (unsigned long)message->pid);
    pfc_fact(file, "path=%s", path);
    if (start) {
        pfc_fact(file, "code_start=0x%llx", start);
        pfc_fact(file, "page_size=%ld", sysconf(_SC_PAGESIZE));
    }
    add_build_id(file, path);
    pfc_write(file, "IMAG", NULL, 0);
}

/* Gives the path of the next executable mapping of a file that still exists, or NULL. */
static const char *next_mapping(FILE *maps, char line[LONGEST_LINE], unsigned long long *start)
{
    while (fgets(line, LONGEST_LINE, maps)) {
        line[strcspn(line, "\n")] = '\0';
        const char *modes = strchr(line, ' '), *path = strchr(line, '/');
        *start = strtoull(line, NULL, 16);
        if (modes && path && path > modes + 3 && modes[3] == 'x' && !strstr(path, " (deleted)"))
            return path;
    }
    return NULL;
}

void images_save_process(struct pfc_file *file, unsigned long buffer, uint32_t offset, uint32_t pid,
                         const char *program)
{
    struct message message = {file, buffer, offset, pid};
    char line[LONGEST_LINE];
    unsigned long long start;
    const char *path = NULL;
    snprintf(line, sizeof line, "/proc/%lu/maps", (unsigned long)pid);
    FILE *maps = fopen(line, "r");
    /* By now the process may have ended, or be another program. */
    while (maps && (path = next_mapping(maps, line, &start)) != NULL && strcmp(path, program) != 0)
        continue;
    if (path)
        rewind(maps);
    else if (program[0] == '/')
        save_image(&message, program, 0);
    while (path && (path = next_mapping(maps, line, &start)) != NULL)
        save_image(&message, path, start);
    if (maps)
        fclose(maps);
}
