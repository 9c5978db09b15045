/* The places where Linux and perf keep a kernel, its modules and its vdso. */
#ifndef SYMBOLS_LOCATE_LINUX_H
#define SYMBOLS_LOCATE_LINUX_H

#include "symbols/files/search.h"
#include "symbols/locate/finder.h"

/* Each of these does nothing once the search has ended. */

void linux_try_vmlinux(struct search *search, const struct image_request *request);
void linux_try_vdso(struct search *search, const struct image_request *request);

void linux_try_given_listing(struct finder *finder, struct search *search,
                             const struct image_request *request);

/* For a kernel or module with no file: a kallsyms or System.map of that build. */
void linux_try_listings(struct finder *finder, struct search *search,
                        const struct image_request *request);

#endif
