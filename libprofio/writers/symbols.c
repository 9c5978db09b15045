/* Writes the answers of a symbolizer. */
#include <inttypes.h>

#include "base/error.h"
#include "base/lines.h"
#include "writers/handle.h"

enum profio_status profio_write_symbol(struct profio_writer *writer,
                                       const struct profio_symbol *symbol,
                                       struct profio_error *error)
{
    enum profio_status status = result_start(writer, writer->format->write->symbol, error);
    if (status != PROFIO_OK)
        return status;
    writer->format->write->symbol(writer, symbol, 0);
    return result_end(writer, error);
}

/* A terminal would obey the control characters in a log. Anything else gets its very bytes, and
 * the `end` bytes that close the line. Returns whether a line feed was the last of them. */
static bool repeat_log_line(struct profio_writer *writer, struct text_piece line, size_t end)
{
    if (!writer->is_terminal) {
        fwrite(line.text, 1, line.length + end, writer->stream);
        return line.text[line.length + end - 1] == '\n';
    }
    for (size_t done = 0; done < line.length && !writer->error_number;) {
        char *part = strndup(line.text + done, line.length - done);
        if (writer_require(writer, part)) {
            fputs(writer_escape(writer, part, ESCAPE_ALL_BUT_TABS), writer->stream);
            done += strlen(part) + 1;
        }
        free(part);
    }
    fputc('\n', writer->stream);
    return true;
}

static void write_code(struct profio_writer *writer, const struct profio_symbolizer *symbolizer)
{
    const struct profio_logged_instruction *instruction;
    int width = 0;
    for (size_t i = 0; (instruction = profio_symbolizer_instruction(symbolizer, i)) != NULL; i++)
        width = MAX_OF(width, (int)strlen(instruction->code));
    for (size_t i = 0; (instruction = profio_symbolizer_instruction(symbolizer, i)) != NULL; i++)
        fprintf(writer->stream, "        %s 0x%" PRIx64 "  %-*s  %s%s\n",
                instruction->is_marked ? "->" : "  ", instruction->address, width,
                instruction->code, instruction->text,
                instruction->is_fault ? "  <- faulting instruction" : "");
}

static enum profio_status write_log_line(struct profio_writer *writer,
                                         struct profio_symbolizer *symbolizer,
                                         struct text_piece line, size_t end,
                                         struct profio_error *error)
{
    bool is_open = writer->format->write->repeats_logs && !repeat_log_line(writer, line, end);
    writer->log_lines++;
    if (writer->format->write->repeats_logs && profio_symbolizer_instruction(symbolizer, 0)) {
        fputs(is_open ? "\n" : "", writer->stream);
        is_open = false;
        write_code(writer, symbolizer);
    }
    const struct profio_symbol *symbol;
    enum profio_status status;
    for (; (status = profio_symbolizer_next(symbolizer, &symbol, error)) == PROFIO_OK;
         is_open = false) {
        if (is_open)
            fputc('\n', writer->stream);
        writer->format->write->symbol(writer, symbol, writer->log_lines);
    }
    return status == PROFIO_END ? result_end(writer, error) : status;
}

enum profio_status profio_write_log(struct profio_writer *writer,
                                    struct profio_symbolizer *symbolizer, const char *log,
                                    size_t size, struct profio_error *error)
{
    struct arena converted = {0};
    struct text_piece whole = {0}, line;
    enum profio_status status = result_start(writer, writer->format->write->symbol, error);
    if (status == PROFIO_OK)
        status = lines_decode((struct bytes){(const uint8_t *)log, size}, "the log", &converted,
                              &whole, error);
    for (struct text_piece rest = whole; status == PROFIO_OK && lines_next(&rest, &line);) {
        status = profio_symbolizer_read_log(symbolizer, whole.text, whole.length,
                                            (size_t)(line.text - whole.text), line.length, error);
        if (status == PROFIO_OK)
            status = write_log_line(writer, symbolizer, line,
                                    (size_t)(rest.text - line.text) - line.length, error);
    }
    arena_free(&converted);
    return status;
}
