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
    LONGEST_NAME = 1 << 14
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

/* Rust's older names are valid C++ names too, so Rust goes first. */
static bool decode(const char *symbol, struct name_buffer *buffer)
{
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
