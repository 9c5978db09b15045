#include "symbols/logs/code_line.h"

#include "base/text.h"

#define LABEL "Code: "

/* x86, MIPS and PowerPC mark it as "<8b>", and the ARMs as "(e5920008)". */
static bool take_mark(struct text_piece *word)
{
    char first = word->text[0], last = word->text[word->length - 1];
    bool is_marked = (first == '<' && last == '>') || (first == '(' && last == ')');
    *word = is_marked ? piece_part(*word, 1, word->length - 1) : *word;
    return is_marked;
}

/* A unit that could not be read is shown by other characters. Only those next to the mark count. */
bool code_line_of(struct text_piece line, struct code_line *code)
{
    size_t label = piece_find(line, LABEL);
    if (label == line.length)
        return false;
    struct text_piece rest = piece_part(line, label + strlen(LABEL), line.length);
    *code = (struct code_line){.fault = SIZE_MAX};
    for (struct text_piece word; (word = lines_next_word(&rest)).length > 0;) {
        bool is_marked = take_mark(&word);
        unsigned unit = (unsigned)(word.length / 2);
        uint64_t value;
        if ((word.length != 2 && word.length != 4 && word.length != 8) ||
            !piece_has_only(word, "0123456789abcdefABCDEF") ||
            !text_to_hex(word.text, word.length, &value) || (code->size && unit != code->unit) ||
            code->size + unit > MOST_CODE_BYTES) {
            if (code->fault != SIZE_MAX)
                break;
            code->size = 0;
            continue;
        }
        code->fault = is_marked && code->fault == SIZE_MAX ? code->size : code->fault;
        code->unit = unit;
        for (unsigned i = 0; i < unit; i++)
            code->bytes[code->size++] = (uint8_t)(value >> 8 * i);
    }
    return code->fault != SIZE_MAX;
}
