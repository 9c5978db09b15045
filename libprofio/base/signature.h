/* The syntax of demangled C++ and Rust names. The short form of a name lacks its return type,
 * parameters, template arguments, ABI tags and the suffix of a compiler's clone. */
#ifndef BASE_SIGNATURE_H
#define BASE_SIGNATURE_H

#include <stdbool.h>
#include <stddef.h>

/* Offsets into a name, in rising order. */
struct signature_marks {
    const size_t *offsets;
    size_t count;
};

/* The name behind its return type. NULL if it has nothing to leave out, or is not understood. */
const char *signature_body(const char *name);

/* Writes the short form of a body, but keeps the arguments in which a mark lies. The others in
 * their lists become "...". `out` needs room for signature_room(body) bytes. */
void signature_shorten(const char *body, struct signature_marks marks, char *out);

size_t signature_room(const char *body);

/* Whether `given` is a short form of `name`, with any marks, and perhaps without outer scopes. */
bool signature_has_form(const char *name, const char *given);

#endif
