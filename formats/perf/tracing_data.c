#include "formats/perf/tracing_data.h"

#include "base/lines.h"
#include "base/text.h"

#define TRACING_MAGIC "\x17\x08\x44tracing"

enum {
    LONGEST_FORMAT = 1 << 16 /* sched_switch's takes about 2,000 bytes */
};

/* What follows the first `mark`, or nothing. */
static struct text_piece after(struct text_piece text, const char *mark)
{
    size_t start = piece_find(text, mark);
    return piece_part(text, start < text.length ? start + strlen(mark) : start, text.length);
}

static struct text_piece before(struct text_piece text, const char *mark)
{
    return lines_trim(piece_part(text, 0, piece_find(text, mark)));
}

static bool read_number(struct text_piece text, uint64_t *number)
{
    return piece_starts_with(text, "0x") ? text_to_hex(text.text, text.length, number)
                                         : text_to_decimal(text.text, text.length, number);
}

/* From a line such as "field:pid_t prev_pid; offset:24; size:4; signed:1;". */
static bool read_field(struct text_piece format, const char *name, struct trace_field *field)
{
    struct text_piece line = before(after(format, name), "\n");
    return read_number(before(after(line, "offset:"), ";"), &field->offset) &&
           read_number(before(after(line, "size:"), ";"), &field->size) &&
           (field->size == 4 || field->size == 8);
}

/* The text that prints a record lists the states, as in { 0x01, "S" }. */
static void read_states(struct text_piece format, struct switch_layout *layout)
{
    struct text_piece rest = after(format, "print fmt:");
    while ((rest = after(rest, "{")).length > 0) {
        struct text_piece pair = before(rest, "}"), letter = lines_trim(after(pair, ","));
        uint64_t bits;
        rest = after(rest, "}");
        if (!read_number(before(pair, ","), &bits))
            continue;
        layout->stopped_states |= bits;
        if (piece_is_in_any_case(letter, "\"X\"") || piece_is(letter, "\"Z\""))
            layout->dead_states |= bits;
    }
}

static bool read_format(struct text_piece format, struct switch_layout *layout)
{
    *layout = (struct switch_layout){0};
    read_states(format, layout);
    return read_number(before(after(format, "\nID:"), "\n"), &layout->id) &&
           read_field(format, " prev_pid;", &layout->previous) &&
           read_field(format, " prev_state;", &layout->state) &&
           read_field(format, " next_pid;", &layout->next) && layout->dead_states != 0;
}

static struct text_piece take_file(struct cursor *cursor)
{
    uint64_t size = cursor_u64(cursor);
    const char *text = (const char *)cursor_take(cursor, size);
    return text ? (struct text_piece){text, (size_t)size} : (struct text_piece){"", 0};
}

/* Steps over all that comes ahead of the systems of events. */
static void skip_preamble(struct cursor *cursor)
{
    cursor_string(cursor); /* the magic number, and the version */
    const uint8_t *order = cursor_take(cursor, 2);
    cursor->big_endian = order && order[0];
    cursor_u32(cursor); /* the size of a page */
    for (int header = 0; header < 2; header++) {
        cursor_string(cursor);
        take_file(cursor);
    }
    for (uint32_t count = cursor_u32(cursor); count > 0 && !cursor->failed; count--)
        take_file(cursor);
}

bool perf_find_switch_layout(struct bytes data, struct switch_layout *layout)
{
    if (!bytes_hold(data, 0, TRACING_MAGIC))
        return false;
    struct cursor cursor = cursor_at(data, 0, false);
    skip_preamble(&cursor);
    for (uint32_t systems = cursor_u32(&cursor); systems > 0 && !cursor.failed; systems--) {
        bool is_scheduler = text_compare(cursor_string(&cursor), "sched") == 0;
        for (uint32_t count = cursor_u32(&cursor); count > 0 && !cursor.failed; count--) {
            struct text_piece format = take_file(&cursor);
            if (is_scheduler && piece_starts_with(format, "name: sched_switch\n"))
                return format.length <= LONGEST_FORMAT && read_format(format, layout);
        }
    }
    return false;
}
