#include "base/names.h"
#include "base/text.h"
#include "tests/support/support.h"

static const char *escaped(const char *raw, size_t room, enum escape escape)
{
    char *out = allocate(room);
    text_escape(out, room, raw, escape);
    return out;
}

Test(text, malformed_utf8_is_escaped_and_sound_utf8_is_kept)
{
    expect_text(escaped("caf\xc3\xa9 \xf0\x9f\x94\xa5", 99, ESCAPE_CONTROLS),
                "caf\xc3\xa9 \xf0\x9f\x94\xa5");
    expect_text(escaped("\xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82", 99, ESCAPE_INVALID),
                "\\xc0\\xaf \\xed\\xa0\\x80 \\xf4\\x90\\x80\\x80 \\xe2\\x82");
}

Test(text, controls_are_escaped_as_asked)
{
    expect_text(escaped("\033\n\xc2\x9b", 99, ESCAPE_CONTROLS), "\\x1b\\x0a\\xc2\\x9b");
    expect_text(escaped("\t\033\r", 99, ESCAPE_ALL_BUT_TABS), "\t\\x1b\\x0d");
    expect_text(escaped("\033\n", 99, ESCAPE_INVALID), "\033\n");
}

Test(text, a_short_buffer_cuts_between_characters)
{
    expect_text(escaped("a\xc3\xa9z", 3, ESCAPE_CONTROLS), "a");
    cr_expect_eq(text_escape(NULL, 0, "a\xc3\xa9\033", ESCAPE_CONTROLS), 7);
}

Test(text, numbers_refuse_overflow_and_stray_characters)
{
    uint64_t value;
    cr_expect(text_to_hex("0XFFFFffffFFFFffff", 18, &value) && value == UINT64_MAX);
    cr_expect_not(text_to_hex("10000000000000000", 17, &value));
    cr_expect_not(text_to_hex("0x", 2, &value));
    cr_expect_not(text_to_decimal("18446744073709551616", 20, &value));
    cr_expect_not(text_to_decimal("1a", 2, &value));
}

Test(text, repeated_names_are_numbered_around_those_that_are_taken)
{
    struct table taken = {0};
    const char *claims[][2] = {{"a", "a"}, {"a#2", "a#2"}, {"a", "a#3"}, {"b", "b"}, {"a", "a#4"}};
    for (size_t i = 0; i < COUNT_OF(claims); i++)
        expect_text(names_claim(&taken, claims[i][0]), claims[i][1]);
    table_free(&taken);
}

Test(text, only_printable_ascii_is_plain_wherever_it_stands)
{
    size_t faults = 0;
    for (size_t place = 0; place < 19; place++) {
        for (unsigned byte = 0; byte <= UINT8_MAX; byte++) {
            char line[] = " ~ abcdefghijklm~ ~";
            line[place] = (char)byte;
            faults += text_is_plain(line, 19) != (byte >= 0x20 && byte <= 0x7e);
        }
    }
    cr_expect_eq(faults, 0);
}
