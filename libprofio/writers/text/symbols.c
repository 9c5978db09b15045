#include "writers/core/line.h"
#include "writers/text/text.h"

#define LOG_MARK "        => "

static void put(struct profio_writer *writer, const char *before, const char *text)
{
    line_put(writer, before);
    line_put(writer, writer_one_line(writer, text ? text : "?"));
}

static void put_position(struct profio_writer *writer, const char *file, int64_t line)
{
    if (file)
        put(writer, " at ", file);
    if (file && line != PROFIO_UNKNOWN)
        line_put_decimal(writer, ":", (uint64_t)line);
}

static void put_function(struct profio_writer *writer, const struct profio_symbol *symbol)
{
    put(writer, "", symbol->function ? symbol->function : "[unresolved]");
    if (symbol->function)
        line_put_hex(writer, "+0x", symbol->offset);
    if (symbol->unnamed_function)
        put(writer, " in ", symbol->unnamed_function);
    for (size_t i = 0; i < MIN_OF(symbol->other_name_count, (size_t)MOST_OTHER_NAMES); i++)
        put(writer, i == 0 ? " (or " : " or ", symbol->other_names[i]);
    if (symbol->other_name_count > MOST_OTHER_NAMES)
        line_put_decimal(writer, " or one of a further ",
                         symbol->other_name_count - MOST_OTHER_NAMES);
    if (symbol->other_name_count > 0)
        line_put(writer, ")");
}

static void end_line(struct profio_writer *writer, const struct profio_symbol *symbol)
{
    if (symbol->message)
        put(writer, ": ", symbol->message);
    line_end(writer);
}

/* Always one line, so that a program on the other end of a pipe can keep in step. */
static void write_answer(struct profio_writer *writer, const struct profio_symbol *symbol)
{
    if (symbol->has_address)
        line_put_hex(writer, "0x", symbol->address);
    else
        put(writer, "", symbol->input);
    line_put(writer, " ");
    put_function(writer, symbol);
    if (symbol->image) {
        put(writer, " (", symbol->image);
        line_put(writer, ")");
    }
    put_position(writer, symbol->file, symbol->line);
    for (const struct profio_inlined *inlined = symbol->inlined; inlined;
         inlined = inlined->outer) {
        put(writer, " in ", inlined->function);
        line_put(writer, ", inlined");
        put_position(writer, inlined->call_file ? inlined->call_file : "?", inlined->call_line);
    }
    end_line(writer, symbol);
}

/* Without the longest of the roots. */
static const char *path_in_tree(const struct profio_writer *writer,
                                const struct profio_symbol *symbol, const char *path)
{
    size_t skipped = 0;
    for (const char *const *root = symbol->source_roots;
         writer->shortens_names && path && root && *root; root++)
        if (**root && text_starts_with(path, *root) && path[strlen(*root)] == '/' &&
            !text_starts_with(path + strlen(*root), "/../"))
            skipped = MAX_OF(skipped, strlen(*root) + 1);
    return path ? path + skipped : NULL;
}

/* Innermost first, like the trace around it. */
static void write_frames(struct profio_writer *writer, const struct profio_symbol *symbol)
{
    const char *file = path_in_tree(writer, symbol, symbol->file);
    int64_t line = symbol->line;
    for (const struct profio_inlined *inlined = symbol->inlined; inlined;
         inlined = inlined->outer) {
        put(writer, LOG_MARK, inlined->function);
        line_put(writer, " (inlined)");
        put_position(writer, file, line);
        line_end(writer);
        file = path_in_tree(writer, symbol, inlined->call_file);
        line = inlined->call_line;
    }
    line_put(writer, LOG_MARK);
    put_function(writer, symbol);
    put_position(writer, file, line);
    end_line(writer, symbol);
}

void text_write_symbol(struct profio_writer *writer, const struct profio_symbol *symbol,
                       size_t log_line)
{
    (log_line ? write_frames : write_answer)(writer, symbol);
}
