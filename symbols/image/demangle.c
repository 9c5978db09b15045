#include "symbols/image/demangle.h"

#include <string.h>

#include "base/text.h"

#ifdef WITHOUT_libiberty

static const char *readable_name(struct symbol_context *context, const char *symbol)
{
    bool ok = table_count(&context->demangled) > 1 ||
              warnings_add(&context->warnings, "missing-library", NOTICE, NULL,
                           "names stay mangled, as this profio was built without libiberty");
    return ok ? symbol : NULL;
}

#else

#define HAVE_DECL_BASENAME 1 /* or libiberty declares one that clashes with libc's */
#include <setjmp.h>

/* Debian and FreeBSD keep the header in a folder, and Fedora does not. */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

enum {
    LONGEST_NAME = 1 << 14,
    LONGEST_D_SYMBOL = 1 << 11,
    MOST_D_WORK = 1 << 24
};

struct name_buffer {
    char text[LONGEST_NAME];
    size_t length;
    jmp_buf overflow;
};

/* Back references let a short symbol stand for a name of exponential length, and a jump is the only
 * way to stop libiberty. */
static void append(const char *text, size_t length, void *data)
{
    struct name_buffer *buffer = data;
    if (length > sizeof buffer->text - buffer->length)
        longjmp(buffer->overflow, 1);
    memcpy(buffer->text + buffer->length, text, length);
    buffer->length += length;
}

/* D's demangler cannot be stopped, so this bounds its work beforehand. A reference, "Q" and a
 * distance in base 26, repeats one identifier, or a type that ends before the reference does. */
static bool is_modest_d_symbol(const char *symbol)
{
    uint32_t work[LONGEST_D_SYMBOL + 1] = {0}; /* for the symbol up to each place */
    size_t length = strlen(symbol);
    for (size_t i = 0; i < length; i++) {
        if (i == LONGEST_D_SYMBOL || work[i] > MOST_D_WORK)
            return false;
        size_t distance = 0, end = i + 1;
        for (; symbol[i] == 'Q' && distance <= i && symbol[end] >= 'A' && symbol[end] <= 'Z'; end++)
            distance = 26 * distance + (size_t)(symbol[end] - 'A');
        distance = 26 * distance + (size_t)(symbol[end] - 'a');
        bool repeats_type = symbol[i] == 'Q' && symbol[end] >= 'a' && distance <= i &&
                            (symbol[i - distance] < '0' || symbol[i - distance] > '9');
        work[i + 1] = work[i] + 1 + (repeats_type ? work[i] - work[i - distance] : 0);
    }
    return true;
}

static bool decode_d(const char *symbol, struct name_buffer *buffer)
{
    char *name = is_modest_d_symbol(symbol) ? dlang_demangle(symbol, DMGL_DLANG) : NULL;
    buffer->length = name && strlen(name) <= sizeof buffer->text ? strlen(name) : 0;
    if (buffer->length > 0)
        memcpy(buffer->text, name, buffer->length);
    free(name);
    return buffer->length > 0;
}

/* Rust's older names are valid C++ names too, so Rust goes first. */
static bool decode(const char *symbol, struct name_buffer *buffer)
{
    if (symbol[1] == 'D')
        return decode_d(symbol, buffer);
    if (setjmp(buffer->overflow))
        return false;
    buffer->length = 0;
    if (rust_demangle_callback(symbol, 0, append, buffer))
        return true;
    buffer->length = 0;
    return cplus_demangle_v3_callback(symbol, DMGL_PARAMS | DMGL_ANSI, append, buffer);
}

/* A suffix such as "@plt" or "@@VERSION" is no part of the mangling. */
static const char *readable_name(struct symbol_context *context, const char *symbol)
{
    const char *suffix = symbol + strcspn(symbol, "@");
    const char *bare =
        *suffix ? arena_copy_text(&context->arena, symbol, (size_t)(suffix - symbol)) : symbol;
    struct name_buffer buffer;
    if (!bare || !decode(bare, &buffer) || buffer.length == 0)
        return bare ? symbol : NULL;
    return arena_format(&context->arena, "%.*s%s", (int)buffer.length, buffer.text, suffix);
}

#endif

const char *demangle(struct symbol_context *context, const char *symbol)
{
    if (!context->demangles || !is_mangled(symbol))
        return symbol;
    const char **name = table_get(&context->demangled, symbol, strlen(symbol), sizeof *name, NULL);
    if (name && !*name)
        *name = readable_name(context, symbol);
    return name ? *name : NULL;
}
