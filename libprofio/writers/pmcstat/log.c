/* What `pmcstat -R` prints, from the records of a pmclog and their details. */
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "writers/core/writer.h"

/* NULL if there is none. */
static const struct profio_detail *find_detail(struct profio_details details, const char *name)
{
    for (size_t i = 0; i < details.count; i++)
        if (strcmp(details.items[i].name, name) == 0)
            return &details.items[i];
    return NULL;
}

static uint64_t number_of(struct profio_details details, const char *name)
{
    const struct profio_detail *detail = find_detail(details, name);
    return detail ? detail->number : 0;
}

static int64_t id_of(int64_t id)
{
    return id == PROFIO_UNKNOWN ? -1 : id;
}

static void put(struct profio_writer *writer, const char *keyword, const char *format, ...)
    PRINTF_LIKE(3, 4);

static void put(struct profio_writer *writer, const char *keyword, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(writer->stream, "%-9s ", keyword);
    vfprintf(writer->stream, format, arguments);
    fputc('\n', writer->stream);
    va_end(arguments);
}

static void put_sample(struct profio_writer *writer, const struct profio_record *record)
{
    const struct profio_sample *sample = &record->as.sample;
    uint64_t pmcid = number_of(record->details, "pmcid");
    char mode = sample->kernel ? 's' : 'u';
    if (find_detail(record->details, "record") && sample->depth > 0) {
        put(writer, "sample", "0x%" PRIx64 " %" PRId64 " 0x%" PRIx64 " %c", pmcid,
            id_of(record->pid), sample->pcs[0], mode);
        return;
    }
    put(writer, "callchain", "%" PRId64 " 0x%" PRIx64 " %" PRId64 " %zu %c", id_of(record->pid),
        pmcid, id_of(record->cpu), sample->depth, mode);
    for (size_t i = 0; i < sample->depth; i++)
        put(writer, "...", "0x%" PRIx64, sample->pcs[i]);
}

static void put_exec(struct profio_writer *writer, const struct profio_record *record)
{
    const struct profio_exec *exec = &record->as.exec;
    char base[CELL_TEXT_SIZE] = "";
    if (exec->anchor == PROFIO_ANCHOR_BIAS)
        snprintf(base, sizeof base, "0x%" PRIx64 " ", exec->linker_bias);
    put(writer, "exec", "0x%" PRIx64 " %" PRId64 " %s0x%" PRIx64 " \"%s\"",
        number_of(record->details, "pmcid"), id_of(record->pid), base, exec->address,
        writer_one_line(writer, exec->path ? exec->path : ""));
}

/* A name with no flags was made from an attachment. */
static void put_name(struct profio_writer *writer, const struct profio_record *record)
{
    const struct profio_detail *flags = find_detail(record->details, "flags");
    const char *name = writer_one_line(writer, record->as.name);
    if (flags && record->tid == PROFIO_UNKNOWN)
        put(writer, "create", "%" PRId64 " %" PRIx64 " \"%s\"", id_of(record->pid), flags->number,
            name);
    else if (flags)
        put(writer, "thr-create", "%" PRId64 " %" PRId64 " %" PRIx64 " \"%s\"", record->tid,
            id_of(record->pid), flags->number, name);
}

static void put_unmap(struct profio_writer *writer, int64_t pid, uint64_t start, uint64_t end)
{
    put(writer, "map-out", "%" PRId64 " 0x%" PRIx64 " 0x%" PRIx64, id_of(pid), start, end);
}

static void put_marker(struct profio_writer *writer, const struct profio_record *record)
{
    struct profio_details details = record->details;
    const struct profio_detail *path = find_detail(details, "path");
    const char *name = record->as.name;
    uint64_t pmcid = number_of(details, "pmcid");
    if (strcmp(name, "allocate") == 0 && record->event)
        put(writer, find_detail(details, "record") ? "allocatedyn" : name,
            "0x%" PRIx64 " \"%s\" 0x%" PRIx64, pmcid, writer_one_line(writer, record->event->name),
            number_of(details, "flags"));
    else if (strcmp(name, "attach") == 0)
        put(writer, name, "0x%" PRIx64 " %" PRId64 " \"%s\"", pmcid, id_of(record->pid),
            writer_one_line(writer, path ? path->text : ""));
    else if (strcmp(name, "detach") == 0)
        put(writer, name, "0x%" PRIx64 " %" PRId64, pmcid, id_of(record->pid));
    else if (strcmp(name, "userdata") == 0)
        put(writer, name, "0x%" PRIx64, number_of(details, "value"));
    else if (strcmp(name, "closelog") == 0)
        put(writer, name, "%s", "");
    else if (strcmp(name, "late-fork") == 0)
        put(writer, "fork", "%" PRIu64 " %" PRId64, number_of(details, "parent"),
            id_of(record->pid));
    else if (strcmp(name, "late-unmap") == 0)
        put_unmap(writer, record->pid, number_of(details, "start"), number_of(details, "end"));
    else
        fprintf(writer->stream, "unknown event (type %" PRIu64 ").\n",
                number_of(details, "record_type"));
}

static void put_start(struct profio_writer *writer, const struct profio_capture *capture)
{
    const struct profio_detail *version = find_detail(capture->details, "version_word");
    if (version)
        put(writer, "initlog", "0x%" PRIx64 " \"%s\"", version->number,
            capture->cpu ? capture->cpu : "");
}

static void write_record(struct profio_writer *writer, const struct profio_record *record)
{
    switch (record->kind) {
    case PROFIO_RECORD_CAPTURE:
        put_start(writer, record->as.capture);
        break;
    case PROFIO_RECORD_SAMPLE:
        put_sample(writer, record);
        break;
    case PROFIO_RECORD_READING:
        put(writer, record->as.reading.kind == PROFIO_READING_TOTAL ? "exitval" : "cswval",
            "0x%" PRIx64 " %" PRId64 " %" PRIu64, number_of(record->details, "pmcid"),
            id_of(record->pid), record->as.reading.value);
        break;
    case PROFIO_RECORD_MAP:
        if (record->as.map.anchor != PROFIO_ANCHOR_NONE)
            put(writer, "map-in", "%" PRId64 " 0x%" PRIx64 " \"%s\"", id_of(record->pid),
                record->as.map.address, writer_one_line(writer, record->as.map.path));
        break;
    case PROFIO_RECORD_UNMAP:
        put_unmap(writer, record->pid, record->as.unmap.start, record->as.unmap.end);
        break;
    case PROFIO_RECORD_EXEC:
        put_exec(writer, record);
        break;
    case PROFIO_RECORD_FORK:
        put(writer, "fork", "%" PRId64 " %" PRId64, id_of(record->as.parent), id_of(record->pid));
        break;
    case PROFIO_RECORD_EXIT:
        put(writer, record->tid == PROFIO_UNKNOWN ? "exit" : "thr-exit", "%" PRId64,
            id_of(record->tid == PROFIO_UNKNOWN ? record->pid : record->tid));
        break;
    case PROFIO_RECORD_NAME:
        put_name(writer, record);
        break;
    case PROFIO_RECORD_LOST:
        put(writer, "drop", "%s", "");
        break;
    case PROFIO_RECORD_MARKER:
        put_marker(writer, record);
        break;
    case PROFIO_RECORD_EVENT:
        break;
    }
}

const struct result_writers pmcstat_log_writers = {.record = write_record};
