/* The functions and locations of a profile. */
#ifndef MODEL_FUNCTIONS_H
#define MODEL_FUNCTIONS_H

#include <profio/rows.h>

#include "base/labels.h"
#include "base/source_file.h"
#include "named/kinds.h"

#define NO_ID UINT32_MAX

enum {
    UNRESOLVED_FUNCTION, /* the id for addresses in no image, and for samples with no address */
    MISSING_FUNCTION     /* the id of the frame that stands for missing callers */
};

/* Every struct profio_function is the start of one of these. */
struct function_entry {
    struct profio_function function;
    const struct source_file *file; /* of its definition, or NULL */
    uint64_t code_size;             /* how many of its bytes the image's file holds */
    uint32_t image;                 /* or NO_ID */
};

static inline const struct function_entry *function_entry(const struct profio_function *function)
{
    return (const struct function_entry *)function;
}

/* Whether it stands for all the unresolved code of an image, and so for any number of functions. */
static inline bool function_is_rest(const struct profio_function *function)
{
    return !function->name && !function->has_address;
}

static inline struct source_line function_definition(const struct profio_function *function)
{
    return (struct source_line){function_entry(function)->file,
                                function->line == PROFIO_UNKNOWN ? 0 : (uint32_t)function->line};
}

/* An address in an image. */
struct location {
    uint64_t address;     /* as the image's symbols number it; as captured with no usable file */
    uint64_t instruction; /* the same, but inside the call for a return address */
    uint32_t image;       /* or NO_ID */
    uint32_t function;    /* never an inlined one */
    uint32_t first_frame, last_frame; /* from the innermost inlined call to `function` */
    uint32_t call_site;               /* the location that a traced function returns to, or NO_ID */
    uint32_t without_site; /* the same location with no `call_site`, which may be this one */
    uint8_t kind, naming;  /* an enum address_kind, and an enum naming */
    bool follows_no_call;  /* a return address that was put on the stack by other means */
    bool is_in_function;   /* with or without a name */
};

/* False if the location stands for a whole function, or for none. */
static inline bool location_has_address(const struct location *location)
{
    return location->kind < UNKNOWN_SITE;
}

/* Whether an annotation of its function has a place for it. */
static inline bool location_can_be_listed(const struct location *location)
{
    return location->is_in_function && location->image != NO_ID &&
           location->kind != FUNCTION_START && location->kind != NO_ADDRESS;
}

/* A location has a frame for each call that was inlined there, and one for its function. */
struct frame {
    struct source_line line; /* in the function itself, and not in what was inlined into it */
    uint32_t function;       /* NO_ID for an inlined function whose name is not known */
    bool is_last;
};

enum {
    MOST_OTHER_NAMES = 2 /* that a label spells out */
};

/* "audit (or crunch and 2 more)", or `name` if there are no others. NULL when memory runs out. */
const char *label_with_other_names(struct arena *arena, const char *name, const char *const *others,
                                   size_t count);

/* By label, and then by what else tells them apart. */
int function_compare(const struct profio_function *a, const struct profio_function *b);

#endif
