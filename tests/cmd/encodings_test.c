/* Text in UTF-16 and UTF-32, for each command that reads text. */
#include <profio/text.h>

#include "tests/support/programs.h"

#define MAP SYMBOLS "/System.map"

static const char *const encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"};

/* A command that prints the text with a byte order mark. */
static const char *marked(const char *line, const char *encoding)
{
    return text("printf '\\357\\273\\277%s' | iconv -f UTF-8 -t %s", line, encoding);
}

Test(encodings, a_stream_may_be_split_at_any_byte)
{
    const char *line = "caf\xc3\xa9 \xe2\x82\xac \xf0\x9f\x90\x9b\n";
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        output("%s >$T/text", marked(line, encodings[i]));
        struct bytes file = read_file(scratch("text"));
        struct profio_decoder *decoder;
        cr_assert_eq(profio_decoder_create("text", &decoder, NULL), PROFIO_OK);
        const char *all = "", *piece;
        for (size_t offset = 0, length; offset <= file.size; offset++) {
            cr_assert_eq(profio_decoder_convert(decoder, file.data + offset, offset < file.size,
                                                &piece, &length, NULL),
                         PROFIO_OK);
            all = text("%s%.*s", all, (int)length, piece);
        }
        profio_decoder_free(decoder);
        expect_text(all, line);
    }
}

Test(encodings, symbolize_answers_each_line_of_an_open_pipe)
{
    for (size_t i = 0; i < COUNT_OF(encodings); i++)
        for (int is_log = 0; is_log < 2; is_log++)
            expect_contains(
                output("rm -f $T/in $T/out; mkfifo $T/in $T/out; profio symbolize --format json %s "
                       "-k " MAP " <$T/in >$T/out & exec 4>$T/in 3<$T/out; %s >&4; timeout 20 head "
                       "-n 1 <&3; exec 4>&-; wait $!",
                       is_log ? "--filter" : "", marked("[<ffffffff81000108>]\\n", encodings[i])),
                "timer_irq");
}

Test(encodings, utf16_without_a_mark_is_refused_with_the_remedy)
{
    const char *cases[][2] = {{MAP, "symbolize -e $T/wide 0"},
                              {MAP, "symbolize -k " MAP " --filter $T/wide"},
                              {BPERF "/bmips3300-btrc.txt", "counters $T/wide"},
                              {BPERF "/bmips3300-btrc.txt", "counters --from btrc $T/wide"}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++)
        expect_failure(shell("iconv -t %s %s >$T/wide; profio %s", encodings[1 + i % 2],
                             cases[i / 2][0], cases[i / 2][1]),
                       1,
                       "/wide: every other byte is zero, as in UTF-16 without a byte order mark; "
                       "convert it first, with `iconv");
    expect_failure(shell("echo ffffffff81000108 | iconv -t UTF-16LE | profio symbolize -k " MAP), 1,
                   "standard input: every other byte is zero");
}

Test(encodings, unmarked_utf16_is_refused_in_pieces_of_any_size)
{
    static const char wide[8] = "a\0b\0c\0d";
    for (size_t size = 1; size <= sizeof wide; size *= 2) {
        struct profio_decoder *decoder;
        cr_assert_eq(profio_decoder_create("text", &decoder, NULL), PROFIO_OK);
        enum profio_status status = PROFIO_OK;
        const char *piece;
        for (size_t offset = 0, length; status == PROFIO_OK && offset < sizeof wide; offset += size)
            status = profio_decoder_convert(decoder, wide + offset, size, &piece, &length, NULL);
        cr_expect_eq(status, PROFIO_ERROR_FORMAT);
        profio_decoder_free(decoder);
    }
}

Test(encodings, a_stream_that_ends_inside_a_character_is_an_error)
{
    expect_failure(shell("{ %s; printf x; } | profio symbolize -k " MAP, marked("ab", "UTF-16LE")),
                   1, "standard input: offset 6: malformed UTF-16");
}
