/* The keys by which a view groups samples. */
#ifndef VIEWS_CORE_KEYS_H
#define VIEWS_CORE_KEYS_H

#include <profio/flat.h>

#include "model/profile.h"

enum {
    KEY_KINDS = PROFIO_BY_TIME + 1,

    /* Sets of keys. */
    CODE_KEYS = 1 << PROFIO_BY_FUNCTION | 1 << PROFIO_BY_IMAGE | 1 << PROFIO_BY_ADDRESS |
                1 << PROFIO_BY_LINE,
    TASK_KEYS =
        1 << PROFIO_BY_PROCESS | 1 << PROFIO_BY_THREAD | 1 << PROFIO_BY_CPU | 1 << PROFIO_BY_TAGS,
    ALL_KEYS = (1 << KEY_KINDS) - 1
};

/* Zeroed, it has none. */
struct keys {
    enum profio_by list[KEY_KINDS]; /* as the user gave them */
    size_t count;
    unsigned set;
    uint64_t interval_ns; /* 0 until it is chosen */
    bool sorts_by_total;
};

/* `by` must be valid. */
static inline struct keys keys_of(enum profio_by by)
{
    return (struct keys){.list = {by}, .count = 1, .set = 1u << by};
}

static inline bool keys_have(const struct keys *keys, enum profio_by by)
{
    return keys->set >> by & 1;
}

/* Reads a comma list of names, which may be NULL for none. Fails for one that is not `allowed`. */
enum profio_status keys_parse(const char *list, unsigned allowed, struct keys *keys,
                              struct profio_error *error);

/* `grouping` may be NULL. The rows are by function unless it has keys. */
enum profio_status keys_of_grouping(const struct profio_grouping *given, struct keys *keys,
                                    struct profio_error *error);

/* The same for a single key from a caller. */
enum profio_status keys_of_number(size_t by, struct keys *keys, struct profio_error *error);

/* The finest key that names code. There must be one. */
enum profio_by keys_code(const struct keys *keys);

/* The flags of a profile that gives all such rows in the least memory. */
size_t keys_needs(const struct keys *keys);

const char *key_name(enum profio_by by);

/* What the keys keep of who ran. The rest is NULL or PROFIO_UNKNOWN. Names are interned, so it can
 * be the key of a table. */
struct task_key {
    struct profio_thread thread;
    int64_t cpu;
    const char *tags, *padding; /* the second is for 32-bit hosts */
};

struct task_key task_key_of(const struct profio_profile *profile, const struct context *context,
                            unsigned keys);

int task_key_compare(const struct task_key *a, const struct task_key *b);

/* Such as "worker (812)" or "CPU #3", for a single key. NULL when memory runs out. */
const char *task_key_label(const struct task_key *task, enum profio_by by, struct arena *arena);

#endif
