#include "views/diff/clones.h"

#include <string.h>

#include "base/text.h"

/* What stands between two dots, or behind the last. */
struct word {
    const char *text;
    size_t length;
};

static struct word word_after(const char *dot)
{
    return (struct word){dot + 1, strcspn(dot + 1, ".")};
}

/* BOLT adds "/1" to a local name. */
static bool is_number(struct word word)
{
    return word.length > 0 && word.text[0] != '/' &&
           strspn(word.text, "0123456789/") >= word.length;
}

static bool is_among(struct word word, const char *const *list, size_t count, bool as_start)
{
    for (size_t i = 0; i < count; i++)
        if ((as_start || strlen(list[i]) == word.length) && text_starts_with(word.text, list[i]))
            return true;
    return false;
}

static bool is_clone_word(struct word word)
{
    static const char *const words[] = {/* GCC */
                                        "isra", "constprop", "part", "cold", "clone", "lto_priv",
                                        "localalias", "simdclone", "_omp_fn",
                                        /* LLVM and BOLT */
                                        "llvm", "__uniq", "__part", "specialized", "argprom",
                                        "argelim", "retelim", "memprof", "extracted", "cfi",
                                        "cfi_jt", "split", "eh", "warm", "org", "omp_outlined",
                                        "omp_outlined_debug__", "internalized", "Tgm", "content",
                                        /* Versions for different processors */
                                        "default", "resolver", "ifunc", "fma", "popcnt"};
    static const char *const starts[] = {"arch_", "avx", "sse", "ssse", "bmi", "_M"};
    return is_among(word, words, COUNT_OF(words), false) ||
           is_among(word, starts, COUNT_OF(starts), true);
}

/* A C name has no dot of its own. Names in other languages do, so further on only a word with a
 * number, or ".cold", starts a suffix. */
size_t length_without_clone(const char *name)
{
    const char *demangled = strstr(name, " [clone ."),
               *first = *name ? strchr(name + 1, '.') : NULL;
    if (demangled && demangled > name)
        return (size_t)(demangled - name);
    /* LLVM goes on with a hash, or with the name of the block that it took out. */
    if (first && (is_number(word_after(first)) || text_starts_with(first, ".llvm.")))
        return (size_t)(first - name);
    const char *start = NULL;
    for (const char *dot = first; dot; dot = strchr(dot + 1, '.')) {
        struct word word = word_after(dot);
        const char *next = word.text + word.length;
        if (!is_number(word) && !is_clone_word(word))
            start = NULL;
        else if (!start && (dot == first ||
                            (is_clone_word(word) && (*next ? is_number(word_after(next))
                                                           : strcmp(word.text, "cold") == 0))))
            start = dot;
    }
    return start ? (size_t)(start - name) : strlen(name);
}

/* Only qualifiers may follow the list, which leaves a Go name such as "main.(*T).run" whole. */
size_t length_without_parameters(const char *name, size_t length)
{
    size_t end = length;
    while (end > 0 && strchr("&abcdefghijklmnopqrstuvwxyz ", name[end - 1]))
        end--;
    if (end == 0 || name[end - 1] != ')' || (end < length && name[end] != ' '))
        return length;
    for (size_t depth = 0; end-- > 1;) {
        depth += (size_t)(name[end] == ')') - (size_t)(name[end] == '(');
        if (depth == 0)
            return name[end - 1] == ' ' || (end >= 8 && memcmp(name + end - 8, "operator", 8) == 0)
                       ? length
                       : end;
    }
    return length;
}

size_t length_of_result(const char *name, size_t length)
{
    if (length == 0 || name[length - 1] != '>')
        return 0;
    size_t result = 0;
    ptrdiff_t depth = 0;
    for (size_t i = 0; i < length && (depth > 0 || !text_starts_with(name + i, "operator")); i++) {
        depth += (strchr("<({[", name[i]) != NULL) - (strchr(">)}]", name[i]) != NULL);
        /* A lambda in a const method is "f() const::{lambda()#1}". */
        if (depth == 0 && name[i] == ' ' && name[i + 1] != '<' &&
            !text_starts_with(name + i, " const::"))
            result = i + 1;
    }
    return result;
}
