#include <inttypes.h>

#include "writers/text.h"

enum {
    LOG_INDENT = 8
};

static void put(struct profio_writer *writer, const char *before, const char *text)
{
    fputs(before, writer->stream);
    fputs(writer_one_line(writer, text ? text : "?"), writer->stream);
}

static void put_position(struct profio_writer *writer, const char *file, int64_t line)
{
    if (file)
        put(writer, " at ", file);
    if (file && line != PROFIO_UNKNOWN)
        fprintf(writer->stream, ":%" PRId64, line);
}

static void put_function(struct profio_writer *writer, const struct profio_symbol *symbol)
{
    put(writer, "", symbol->function ? symbol->function : "[unresolved]");
    if (symbol->function)
        fprintf(writer->stream, "+0x%" PRIx64, symbol->offset);
}

static void end_line(struct profio_writer *writer, const struct profio_symbol *symbol)
{
    if (symbol->message)
        put(writer, ": ", symbol->message);
    fputc('\n', writer->stream);
}

/* Always one line, so that a program on the other end of a pipe can keep in step. */
static void write_answer(struct profio_writer *writer, const struct profio_symbol *symbol)
{
    if (symbol->has_address)
        fprintf(writer->stream, "0x%" PRIx64, symbol->address);
    else
        put(writer, "", symbol->input);
    fputc(' ', writer->stream);
    put_function(writer, symbol);
    if (symbol->image) {
        put(writer, " (", symbol->image);
        fputc(')', writer->stream);
    }
    put_position(writer, symbol->file, symbol->line);
    for (const struct profio_inlined *inlined = symbol->inlined; inlined;
         inlined = inlined->outer) {
        put(writer, " in ", inlined->function);
        fputs(", inlined", writer->stream);
        put_position(writer, inlined->call_file ? inlined->call_file : "?", inlined->call_line);
    }
    end_line(writer, symbol);
}

/* Innermost first, like the trace around it. */
static void write_frames(struct profio_writer *writer, const struct profio_symbol *symbol)
{
    const char *file = symbol->file;
    int64_t line = symbol->line;
    for (const struct profio_inlined *inlined = symbol->inlined; inlined;
         inlined = inlined->outer) {
        fprintf(writer->stream, "%*s", LOG_INDENT, "");
        put(writer, "=> ", inlined->function);
        fputs(" (inlined)", writer->stream);
        put_position(writer, file, line);
        fputc('\n', writer->stream);
        file = inlined->call_file;
        line = inlined->call_line;
    }
    fprintf(writer->stream, "%*s=> ", LOG_INDENT, "");
    put_function(writer, symbol);
    put_position(writer, file, line);
    end_line(writer, symbol);
}

void text_write_symbol(struct profio_writer *writer, const struct profio_symbol *symbol,
                       size_t log_line)
{
    (log_line ? write_frames : write_answer)(writer, symbol);
}
