/* Where a call through the PLT leads in one image. */
#ifndef SYMBOLS_UNWIND_IMPORTS_H
#define SYMBOLS_UNWIND_IMPORTS_H

#include "symbols/unwind/unwinder.h"

struct export
{
    enum {
        EXPORT_NONE,
        EXPORT_FUNCTION, /* another than the goal, at `address` */
        EXPORT_GOAL,
        EXPORT_PERHAPS_GOAL /* an indirect function whose choices are not known */
    } kind;
    uint64_t address;
};

/* Of several versions, and of the choices of an indirect function, it prefers `goal`, which may be
 * zeros. A name ends at a NUL or an '@'. */
struct export unwinder_export(struct unwinder *unwinder, const char *name, struct extent goal);

/* Whether the name is that of an indirect function. */
bool unwinder_has_resolver(struct unwinder *unwinder, const char *name);

/* Whether code may well reach the function through a PLT. `importer` is a program or library that
 * is known to be in between, or NULL. */
bool unwinder_may_be_imported(struct unwinder *unwinder, struct extent function,
                              struct unwinder *importer);

#endif
