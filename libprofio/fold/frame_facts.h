/* What the code shows about a location as a frame of a call chain. Each fact is found out once,
 * when it is first needed. */
#ifndef FOLD_FRAME_FACTS_H
#define FOLD_FRAME_FACTS_H

#include "fold/locations.h"
#include "symbols/unwind/roots.h"

enum standing {
    STANDING_UNREAD,
    STANDING_UNMAPPED,
    STANDING_NO_CODE,    /* so there is nothing to judge it by */
    STANDING_SOUND,      /* an interrupted instruction, or an address behind a call */
    STANDING_UNDECIDED,  /* in code whose calls profio cannot recognise */
    STANDING_TRAMPOLINE, /* a signal's restorer, or the known start of a thread or context */
    /* The start of another function. It starts a context if it is surely in the place of a return
     * address, and is otherwise a pointer that lay on the stack. */
    STANDING_ENTRY,
    STANDING_FALSE
};

/* It is small, as every frame of every stack looks at one. */
struct frame_facts {
    /* Keys of the function that it lies in, and inverted, of the one that it calls directly. */
    uint32_t function, inverted_callee;
    uint8_t standing;  /* an enum standing */
    uint8_t root, use; /* an enum root_kind and an enum pointer_use, each plus 1 */
    bool has_keys : 1, calls_indirectly : 1, is_interrupted : 1;
    bool has_link_step : 1; /* as location_has_link_step says */
};

/* A zeroed list is empty. Running out of memory makes a fact unknown, and facts_have_memory false.
 */
struct fact_list {
    struct locations *locations;
    VECTOR(struct frame_facts) facts; /* by location */
    VECTOR(const void *) rules;       /* the same; only as far as stack copies need them */
    VECTOR(void *) unwinders;         /* by image; each may be NULL */
    bool is_out_of_memory;
};

/* Makes room for the facts of all locations, which may move them. False when memory runs out. */
bool facts_grow(struct fact_list *list);

/* Forgets what may have come from an image that has turned out to be another build. */
void facts_forget(struct fact_list *list);

bool facts_have_memory(const struct fact_list *list);

/* Each gives NULL if there is no code to judge by. */
struct unwinder *facts_image_unwinder(struct fact_list *list, const struct mapped_image *image);
struct unwinder *facts_unwinder(struct fact_list *list, uint32_t id);

struct code_place facts_place(const struct fact_list *list, uint32_t id);

/* Zeros if it is not known. */
struct extent facts_extent(struct fact_list *list, uint32_t id);

/* Whether both lie in one function. */
bool facts_share_function(struct fact_list *list, uint32_t first, uint32_t second);

/* Whether a run-time system enters its function with no call, so that any address may follow. */
bool facts_is_injected(const struct fact_list *list, uint32_t id);

/* Part of facts_standing. */
enum standing facts_read_standing(struct fact_list *list, uint32_t id);

static inline enum standing facts_standing(struct fact_list *list, uint32_t id)
{
    enum standing standing = (enum standing)list->facts.items[id].standing;
    return standing ? standing : facts_read_standing(list, id);
}

/* Other keys stand for no function, or no code. */
static inline bool facts_is_function_key(uint32_t key)
{
    return key & 1;
}

/* Part of facts_with_keys. */
const struct frame_facts *facts_read_keys(struct fact_list *list, uint32_t id);

/* Fills in the keys and the flags. */
static inline const struct frame_facts *facts_with_keys(struct fact_list *list, uint32_t id)
{
    return list->facts.items[id].has_keys ? &list->facts.items[id] : facts_read_keys(list, id);
}

/* Whether the caller's call leads straight to the callee's function, or neither has code. It is
 * false until both have their keys. */
static inline bool facts_agree(const struct frame_facts *callee, const struct frame_facts *caller)
{
    return caller->inverted_callee == ~callee->function;
}

/* Whether what is known so far shows that a walk has found the callee's own return address. */
static inline bool facts_are_plain_call(const struct frame_facts *callee,
                                        const struct frame_facts *caller)
{
    return facts_agree(callee, caller) ||
           (caller->calls_indirectly && callee->use == POINTER_OWN_FRAME + 1);
}

/* Part of facts_root. */
enum root_kind facts_read_root(struct fact_list *list, uint32_t id);

static inline enum root_kind facts_root(struct fact_list *list, uint32_t id)
{
    unsigned root = list->facts.items[id].root;
    return root ? (enum root_kind)(root - 1) : facts_read_root(list, id);
}

enum pointer_use facts_pointer_use(struct fact_list *list, uint32_t id);

/* The rule that unwinds it, or NULL. */
const struct frame_rule *facts_rule(struct fact_list *list, uint32_t id);

void facts_free(struct fact_list *list);

#endif
