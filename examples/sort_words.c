/* Something to profile, for the README's quick start. It sorts a million made-up words by length.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORDS = 1000000,
    WORD_SIZE = 16
};

static char words[WORDS][WORD_SIZE];

static int compare_words(const void *left, const void *right)
{
    size_t a = strlen(left), b = strlen(right);
    return a != b ? (a > b) - (a < b) : strcmp(left, right);
}

int main(void)
{
    for (unsigned i = 0; i < WORDS; i++)
        snprintf(words[i], WORD_SIZE, "%x", i * 2654435761U);
    qsort(words, WORDS, WORD_SIZE, compare_words);
    return puts(words[WORDS - 1]) < 0;
}
