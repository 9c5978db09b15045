/* The places where Linux keeps a kernel, its list of symbols and its vdso. Each function does
 * nothing once the search has ended, and returns false when memory runs out. */
#ifndef SYMBOLS_LOCATE_LINUX_H
#define SYMBOLS_LOCATE_LINUX_H

#include "symbols/locate/finder.h"

bool linux_try_vmlinux(struct search *search, const struct image_request *request);
bool linux_try_vdso(const struct finder *finder, struct search *search,
                    const struct image_request *request);

/* Tries only the kallsyms that the user gave. */
bool linux_try_given_listing(const struct finder *finder, struct search *search,
                             const struct image_request *request);

/* For a kernel or module with no ELF file, tries each kallsyms or System.map of that build. */
bool linux_try_listings(const struct finder *finder, struct search *search,
                        const struct image_request *request);

#endif
