#include "base/signature.h"

#include "base/text.h"

#define OMITTED "..."
#define OPERATOR "operator"

enum {
    SHORT_LIST = 32, /* a marked list of so many bytes is kept whole */
    DEEPEST_LIST = 32
};

/* A place in a name, between two pieces. A piece is a character, an operator or a bracket. */
struct place {
    const char *at;
    bool follows_name;
};

static bool is_word_character(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '$' || (unsigned char)c >= 0x80;
}

static bool is_opener(char c)
{
    return c == '(' || c == '<' || c == '[' || c == '{';
}

static bool is_closer(char c)
{
    return c == ')' || c == '>' || c == ']' || c == '}';
}

/* Steps over a word with the operator that it names, an arrow, or else one character. */
static struct place past_token(const char *c)
{
    static const char *const operators[] = {"<=>", "<<=", ">>=", "->*", "()", "[]", "<<",
                                            ">>",  "<=",  ">=",  "->",  "<",  ">",  ","};
    if (!is_word_character(*c))
        return (struct place){c + (text_starts_with(c, "->") ? 2 : 1), false};
    const char *word = c;
    while (is_word_character(*c))
        c++;
    if (c - word != sizeof OPERATOR - 1 || !text_starts_with(word, OPERATOR))
        return (struct place){c, true};
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (text_starts_with(c, operators[i]))
            return (struct place){c + strlen(operators[i]), true};
    return (struct place){c + strspn(c, "+-*/%^&|~!="), true};
}

/* NULL if the bracket is not closed. Within other brackets, '<' and '>' may be comparisons. */
static const char *past_bracket(const char *c)
{
    size_t others = 0, angles = 0;
    do {
        if (!*c || (is_closer(*c) && others == 0 && *c != '>'))
            return NULL;
        if (*c == '<' || *c == '>')
            angles += others > 0 ? 0 : *c == '<' ? 1 : (size_t)-1;
        else
            others += (size_t)is_opener(*c) - (size_t)is_closer(*c);
        c = past_token(c).at;
    } while (others > 0 || angles > 0);
    return c;
}

/* `at` is NULL behind a bracket that is not closed. */
static struct place past_piece(const char *c)
{
    return is_opener(*c) ? (struct place){past_bracket(c), *c != '('} : past_token(c);
}

/* Rust's "::<u8>" has arguments, and "::<impl Trait>" or Java's "::<init>" a name. */
static bool starts_rust_arguments(const char *c)
{
    static const char *const types[] = {"bool>", "char>", "str>", "isize>", "usize>"};
    if (!text_starts_with(c, "::<") || text_starts_with(c += 3, "impl "))
        return false;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_starts_with(c, types[i]))
            return true;
    return c[strspn(c, "abcdefghijklmnopqrstuvwxyz")] != '>';
}

/* The bracket of a list that the short form leaves out, if such a list starts here; or NULL. */
static const char *list_at(struct place place)
{
    const char *c = place.at;
    if (text_starts_with(c, " [clone "))
        return c + 1;
    return !place.follows_name                                      ? NULL
           : *c == '(' || *c == '<' || text_starts_with(c, "[abi:") ? c
           : text_starts_with(c, " <") && c[-1] == '<'              ? c + 1 /* operator<< <T> */
           : starts_rust_arguments(c)                               ? c + 2
                                                                    : NULL;
}

/* Parameters include the qualifiers behind them. NULL if the list is not closed. */
static const char *past_list(const char *bracket)
{
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
    const char *c = past_bracket(bracket);
    for (size_t i = 0; c && *bracket == '(' && i < COUNT_OF(qualifiers); i++)
        c += text_starts_with(c, qualifiers[i]) ? strlen(qualifiers[i]) : 0;
    return c;
}

/* Only the name of a template's instance has a return type. */
const char *signature_body(const char *name)
{
    if (!strpbrk(name, "(<"))
        return NULL;
    const char *start = name, *body = NULL;
    bool is_in_operator = false;
    for (struct place place = {name, false}; *place.at;) {
        const char *c = place.at;
        /* A function that returns a pointer to a function is named inside brackets. */
        if (!body && (text_starts_with(c, "(*") || text_starts_with(c, "(&")))
            return NULL;
        if (!body && *c == '(' && place.follows_name)
            body = c[-1] == '>' && !strstr(name, " thunk to ") ? start : name;
        place = past_piece(c);
        /* Java's "f(I)V" has a word behind its parameters. */
        if (!place.at || is_closer(*c) || (*c == '(' && is_word_character(*place.at)))
            return NULL;
        is_in_operator |= text_starts_with(c, OPERATOR) && !is_word_character(c[strlen(OPERATOR)]);
        start = *c == ' ' && !is_in_operator ? place.at : start;
    }
    return body ? body : name;
}

struct shortening {
    const char *body;
    struct signature_marks marks;
    char *out;
};

/* Both ends count. */
static bool has_mark(const struct shortening *shortening, const char *first, const char *last)
{
    for (size_t i = 0; i < shortening->marks.count; i++) {
        const char *mark = shortening->body + shortening->marks.offsets[i];
        if (mark >= first && mark <= last)
            return true;
    }
    return false;
}

static void put(struct shortening *shortening, const char *text, const char *end)
{
    memcpy(shortening->out, text, (size_t)(end - text));
    shortening->out += end - text;
}

/* At the comma or the bracket behind it. */
static const char *argument_end(const char *c)
{
    while (*c && *c != ',' && !is_closer(*c)) {
        const char *next = past_piece(c).at;
        c = next ? next : c + strlen(c);
    }
    return c;
}

static void put_part(struct shortening *shortening, const char *first, const char *end,
                     size_t depth);

/* `end` is at the closing bracket. */
/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST_LIST bounds it */
static void put_arguments(struct shortening *shortening, const char *c, const char *end,
                          size_t depth)
{
    while (c < end) {
        const char *stop = argument_end(c);
        stop = stop < end && *stop == ',' ? stop : end;
        if (has_mark(shortening, c, stop)) {
            /* The space of "> >" goes if the inner list does. */
            bool has_space = stop - c > 1 && stop[-1] == ' ' && stop[-2] == '>';
            put_part(shortening, c, stop - has_space, depth);
            put(shortening, stop - (has_space && shortening->out[-1] == '>'), stop);
        } else {
            stop = has_mark(shortening, c, end) ? stop : end;
            shortening->out = stpcpy(shortening->out, OMITTED);
        }
        c = stop == end ? end : stop + 1 + (stop[1] == ' ');
        put(shortening, stop, c);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void put_part(struct shortening *shortening, const char *first, const char *end,
                     size_t depth)
{
    for (struct place place = {first, false}; place.at < end;) {
        const char *c = place.at, *list = list_at(place), *bracket = list ? list : c;
        place = past_piece(bracket);
        if (!place.at || place.at > end || depth == DEEPEST_LIST) {
            put(shortening, c, end);
            return;
        }
        const char *closer = place.at - 1;
        place.at = list ? MIN_OF(past_list(list), end) : place.at;
        if (list && !has_mark(shortening, c, place.at - (*place.at != '\0')))
            continue;
        if (!is_opener(*bracket) || (list && closer - list <= SHORT_LIST)) {
            put(shortening, c, place.at);
            continue;
        }
        put(shortening, c, bracket + 1);
        (list ? put_arguments : put_part)(shortening, bracket + 1, closer, depth + 1);
        put(shortening, closer, place.at);
    }
}

/* An empty argument, which takes one comma, can become "...,". */
size_t signature_room(const char *body)
{
    return sizeof OMITTED * strlen(body) + 1;
}

void signature_shorten(const char *body, struct signature_marks marks, char *out)
{
    struct shortening shortening = {body, marks, out};
    put_part(&shortening, body, body + strlen(body), 0);
    out[shortening.out - out] = '\0';
}

/* Steps over the arguments that "..." stands for, where `rest` follows that. */
static const char *past_omitted(const char *c, const char *rest)
{
    c = argument_end(c);
    while (*c == ',' && *rest != ',')
        c = argument_end(c + 1);
    return c;
}

static bool starts_form(const char *name, const char *given)
{
    for (struct place place = {name, false}; place.at;) {
        const char *c = place.at, *list = list_at(place);
        if (list && strncmp(c, given, (size_t)(list + 1 - c)) != 0) {
            place = (struct place){past_list(list), *list != '('};
            if (place.at && text_starts_with(place.at, " >") && *given == '>')
                place.at++;
        } else if (!*c || !*given) {
            return *c == *given;
        } else if (text_starts_with(given, OMITTED) && !text_starts_with(c, OMITTED)) {
            given += strlen(OMITTED);
            place = (struct place){past_omitted(c, given), false};
        } else {
            place = past_token(c);
            place.follows_name |= is_closer(*c) && *c != ')';
            if (strncmp(c, given, (size_t)(place.at - c)) != 0)
                return false;
            given += place.at - c;
        }
    }
    return false;
}

bool signature_has_form(const char *name, const char *given)
{
    const char *body = *given ? signature_body(name) : NULL;
    for (const char *c = body; c && *c; c = past_piece(c).at)
        if ((c == body || (c - body >= 2 && c[-1] == ':' && c[-2] == ':')) && starts_form(c, given))
            return true;
    return false;
}
