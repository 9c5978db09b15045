/* A sample as `perf script -F +pid --ns` prints it, so that the scripts which read that read this.
 */
#include <inttypes.h>

#include "model/time_filter.h"
#include "views/calls/stacks.h"
#include "writers/core/line.h"
#include "writers/text/text.h"

#define UNKNOWN "[unknown]"

static int64_t id_or_none(int64_t id)
{
    return id == PROFIO_UNKNOWN ? -1 : id;
}

static void write_heading(struct profio_writer *writer, const struct named_sample *sample)
{
    const struct profio_thread *thread = sample->stack.thread;
    const char *name = thread->name ? thread->name : thread->comm;
    fprintf(writer->stream, "%s %" PRId64 "/%" PRId64,
            writer_one_line(writer, name && *name ? name : UNKNOWN), id_or_none(thread->pid),
            id_or_none(thread->tid));
    if (sample->stack.cpu != PROFIO_UNKNOWN)
        fprintf(writer->stream, " [%03" PRId64 "]", sample->stack.cpu);
    if (sample->time_ns >= 0) {
        int64_t zero = capture_clock_zero(sample->capture);
        uint64_t ns = (uint64_t)sample->time_ns + (uint64_t)MAX_OF(zero, 0);
        fprintf(writer->stream, " %" PRIu64 ".%09" PRIu64 ":", ns / NS_PER_SECOND,
                ns % NS_PER_SECOND);
    }
    fprintf(writer->stream, " %10" PRIu64 " %s:\n", sample->stack.amount.weight,
            writer_one_line(writer, sample->event->name));
}

static void put_frame(struct profio_writer *writer, const struct profio_frame *frame,
                      struct profio_names *names)
{
    const struct profio_function *function = frame->function;
    line_put_hex(writer, "\t", frame->has_address ? frame->address : 0);
    line_put(writer, " ");
    line_put(writer, !function_is_rest(function)
                         ? writer_one_line(writer, profio_names_label(names, function))
                         : UNKNOWN);
    if (frame_has_offset(frame))
        line_put_hex(writer, "+0x", frame->address - function->address);
    line_put(writer, " (");
    line_put(writer, function->inlined ? "inlined"
                     : function->image ? writer_one_line(writer, function->image)
                                       : UNKNOWN);
    line_put(writer, ")\n");
}

void text_write_sample(struct profio_writer *writer, const struct named_sample *sample,
                       struct profio_names *names)
{
    write_heading(writer, sample);
    for (const struct profio_frame *frame = sample->stack.frames; frame && line_drain(writer);
         frame = frame->caller)
        put_frame(writer, frame, names);
    line_end(writer);
}
