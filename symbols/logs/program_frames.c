#include "symbols/logs/program_frames.h"

#include "base/text.h"

#define BUILD_ID_START "BuildId: "

/* The place of the last such character, or the length. */
static size_t find_last(struct text_piece text, char wanted)
{
    for (size_t i = text.length; i-- > 0;)
        if (text.text[i] == wanted)
            return i;
    return text.length;
}

/* Takes "(inside)" or the like off the end, with the blanks before it. */
static bool take_ending(struct text_piece *text, const char *brackets, struct text_piece *inside)
{
    size_t open = find_last(*text, brackets[0]);
    if (open == text->length || text->text[text->length - 1] != brackets[1])
        return false;
    *inside = piece_part(*text, open + 1, text->length - 1);
    *text = lines_trim(piece_part(*text, 0, open));
    return true;
}

static bool read_hex(struct text_piece text, uint64_t *value)
{
    return piece_starts_with(text, "0x") && text_to_hex(text.text, text.length, value);
}

/* Finds "#12", and reads the address that may follow. */
static bool read_frame_number(struct text_piece start, struct pasted_frame *frame)
{
    for (struct text_piece word; (word = lines_next_word(&start)).length > 0;) {
        uint64_t number;
        if (word.text[0] != '#' || !text_to_decimal(word.text + 1, word.length - 1, &number))
            continue;
        frame->text.text = word.text;
        word = lines_next_word(&start);
        frame->has_address = read_hex(word, &frame->address);
        frame->is_interrupted = number == 0;
        return !piece_is(word, "pc"); /* Android's frames have a function in the brackets */
    }
    return false;
}

static bool read_sanitizer_frame(struct text_piece line, struct pasted_frame *frame)
{
    struct text_piece start = line, place;
    if (!take_ending(&start, "()", &place))
        return false;
    if (piece_starts_with(place, BUILD_ID_START)) {
        frame->build_id = piece_part(place, strlen(BUILD_ID_START), place.length);
        if (!take_ending(&start, "()", &place))
            return false;
    }
    frame->text.text = place.text - 1;
    frame->is_inside_call = true;
    frame->is_interrupted = piece_find(start, "SUMMARY: ") < start.length;
    frame->file = place;
    return piece_take_offset(&frame->file, &frame->file_address) && frame->file.length > 0 &&
           (frame->is_interrupted || read_frame_number(start, frame));
}

/* The last word, unless an earlier one starts a path with blanks in it. */
static struct text_piece last_path(struct text_piece text)
{
    struct text_piece rest = text, path = {0}, word = piece_part(text, text.length, text.length);
    for (struct text_piece next; (next = lines_next_word(&rest)).length > 0; word = next) {
        bool ends_prefix = piece_ends_with(word, ":") || piece_ends_with(word, "]");
        if (next.text[0] == '/' || piece_starts_with(next, "./") || piece_starts_with(next, "../"))
            path = next;
        else if (ends_prefix)
            path = (struct text_piece){0};
    }
    return piece_part(text, (size_t)((path.text ? path : word).text - text.text), text.length);
}

/* Without a symbol, the offset counts from where the file was loaded. A file that lies where it was
 * linked has neither. */
static bool read_glibc_frame(struct text_piece line, struct pasted_frame *frame)
{
    struct text_piece start = line, address, place = {0};
    if (!take_ending(&start, "[]", &address) || !read_hex(address, &frame->address))
        return false;
    bool is_joined = start.text + start.length + 1 == address.text,
         has_place = take_ending(&start, "()", &place);
    frame->has_address = true;
    frame->file_address = frame->address;
    if (!has_place && (start.length == 0 || piece_ends_with(start, ":"))) {
        frame->text.text = address.text - 1;
        frame->is_register = true;
        return piece_find(start, "0x") == start.length;
    }
    frame->file = last_path(start);
    frame->text.text = frame->file.text;
    frame->name = place;
    if (frame->file.length == 0 || !(has_place || is_joined) ||
        (has_place && frame->file.text + frame->file.length + 1 != place.text) ||
        (place.length > 0 && !piece_take_offset(&frame->name, &frame->offset)))
        return false;
    frame->is_register = !has_place && !memchr(frame->file.text, '/', frame->file.length);
    frame->has_offset = frame->name.length > 0;
    if (place.length > 0)
        frame->file_address = frame->offset;
    return true;
}

bool program_frame_of(struct text_piece line, struct pasted_frame *frame)
{
    line = lines_trim(line);
    *frame = (struct pasted_frame){.is_of_program = true};
    if (line.length == 0 || !(line.text[line.length - 1] == ')' ? read_sanitizer_frame(line, frame)
                                                                : read_glibc_frame(line, frame)))
        return false;
    frame->text.length = (size_t)(line.text + line.length - frame->text.text);
    return true;
}

bool program_line_is_of_data(struct text_piece line)
{
    return piece_ends_with(lines_trim(line), ")") &&
           piece_find(line, "Location is global") < line.length;
}
