/* perf's build-id cache, ~/.debug, where `perf record` keeps a copy of each file that ran. Each of
 * the user's folders of debug files may be a cache too. All return false when memory runs out. */
#ifndef SYMBOLS_FILES_PERF_CACHE_H
#define SYMBOLS_FILES_PERF_CACHE_H

#include "symbols/files/search.h"

bool perf_cache_try_image(struct search *search, const char *build_id, bool is_vdso);
bool perf_cache_try_debug_file(struct search *search, const char *build_id);

/* Calls `try_place` for each place where a cache may have the kallsyms of that build. */
bool perf_cache_try_kallsyms(struct search *search, const char *build_id,
                             bool (*try_place)(struct search *, const char *root,
                                               const char *path));

#endif
