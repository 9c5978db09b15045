#include "fold/frame_facts.h"

#include "base/hash.h"
#include "symbols/disassembly/calls.h"
#include "symbols/unwind/exits.h"

/* These are even, as facts_is_function_key expects. */
enum {
    KEY_NO_CODE = 2,
    KEY_NO_FUNCTION = 4,
    KEY_NO_CALLEE = 6,
    KEY_HIDES_RECURSION = 8 /* changes a key, so that no call agrees with it */
};

static const struct frame_rule no_rule, outermost_rule = {.flags = RULE_OUTERMOST};

bool facts_grow(struct fact_list *list)
{
    while (list->facts.count < table_count(&list->locations->distinct)) {
        const struct resolved_address *location =
            location_at(list->locations, (uint32_t)list->facts.count);
        struct frame_facts facts = {.is_interrupted = location->kind == INTERRUPTED,
                                    .has_link_step = location_has_link_step(location)};
        if (!vector_push(&list->facts, facts))
            return false;
    }
    return true;
}

void facts_forget(struct fact_list *list)
{
    list->facts.count = list->rules.count = 0;
}

bool facts_have_memory(const struct fact_list *list)
{
    for (size_t i = 0; i < list->unwinders.count; i++) {
        const struct unwinder *unwinder = list->unwinders.items[i];
        if (unwinder && unwinder->code.is_out_of_memory)
            return false;
    }
    return !list->is_out_of_memory;
}

/* A run-time system patches the code that it generates, and lays out frames as it likes. */
struct unwinder *facts_image_unwinder(struct fact_list *list, const struct mapped_image *image)
{
    struct image *file = image->found.image;
    if (!file || !file->functions.is_loaded || !image_can_unwind(file) ||
        image->request.is_written_later || image->trouble == PLACE_DOUBTFUL)
        return NULL;
    size_t index = table_index(image);
    while (list->unwinders.count <= index && !list->is_out_of_memory)
        list->is_out_of_memory = !vector_push(&list->unwinders, NULL);
    if (!list->is_out_of_memory && !list->unwinders.items[index])
        list->is_out_of_memory = !(list->unwinders.items[index] = unwinder_open(file));
    struct unwinder *unwinder = list->is_out_of_memory ? NULL : list->unwinders.items[index];
    return unwinder && !unwinder->is_blank ? unwinder : NULL;
}

struct unwinder *facts_unwinder(struct fact_list *list, uint32_t id)
{
    const struct resolved_address *location = location_at(list->locations, id);
    return location->placed && location->kind <= RETURN_ADDRESS
               ? facts_image_unwinder(list, location->image)
               : NULL;
}

struct code_place facts_place(const struct fact_list *list, uint32_t id)
{
    const struct resolved_address *location = location_at(list->locations, id);
    return (struct code_place){location->address, location->kind == INTERRUPTED};
}

struct extent facts_extent(struct fact_list *list, uint32_t id)
{
    struct unwinder *unwinder = facts_unwinder(list, id);
    return unwinder
               ? unwinder_extent(unwinder, unwinder_instruction(unwinder, facts_place(list, id)))
               : (struct extent){0};
}

/* Code that is in no known function counts as one, as it does in views. */
bool facts_share_function(struct fact_list *list, uint32_t first, uint32_t second)
{
    const struct resolved_address *a = location_at(list->locations, first),
                                  *b = location_at(list->locations, second);
    if (a->image != b->image || (a->function && b->function))
        return a->image == b->image && a->function->address == b->function->address;
    struct extent own = facts_extent(list, first), other = facts_extent(list, second);
    return !a->function && !b->function && own.start == other.start;
}

static const char *function_name(const struct resolved_address *location)
{
    return location->function ? location->function->name : NULL;
}

bool facts_is_injected(const struct fact_list *list, uint32_t id)
{
    const char *name = function_name(location_at(list->locations, id));
    return name && is_injected_function(name);
}

/* Go starts its threads just behind the start of a function. */
static bool is_trampoline(const struct unwinder *unwinder, const struct resolved_address *location)
{
    return image_has_trampoline_at(unwinder->code.image,
                                   code_plain_address(&unwinder->code, location->address)) ||
           root_by_name(function_name(location), true, false) == THE_ROOT;
}

static enum standing standing_of(struct fact_list *list, uint32_t id)
{
    const struct resolved_address *location = location_at(list->locations, id);
    struct unwinder *unwinder = facts_unwinder(list, id);
    if (!unwinder)
        return location->image ? STANDING_NO_CODE : STANDING_UNMAPPED;
    const struct image *file = unwinder->code.image;
    const struct image_code *code = image_code_at(file, location->instruction);
    if (code ? !code->bytes : location->kind == INTERRUPTED)
        return STANDING_NO_CODE;
    if (location->kind == INTERRUPTED)
        return STANDING_SOUND;
    enum verdict verdict =
        image_follows_call(file, location->address, location->image->role != ROLE_USER);
    if (verdict == VERDICT_YES && !location->follows_no_call)
        return STANDING_SOUND;
    if (code && is_trampoline(unwinder, location))
        return STANDING_TRAMPOLINE;
    if (code && unwinder_extent(unwinder, location->address).start == location->address)
        return STANDING_ENTRY;
    return verdict == VERDICT_UNKNOWN && code && !location->follows_no_call ? STANDING_UNDECIDED
                                                                            : STANDING_FALSE;
}

enum standing facts_read_standing(struct fact_list *list, uint32_t id)
{
    enum standing standing = standing_of(list, id);
    list->facts.items[id].standing = (uint8_t)standing;
    return standing;
}

/* Two functions with one key only spare a rare pair of frames its check. */
static uint32_t key_of(const struct resolved_address *location, uint64_t address)
{
    return (
        uint32_t)(hash_mix(address + ((uint64_t)table_index(location->image) << 48), HASH_FACTOR) |
                  1);
}

/* If a function that calls itself has no frame, a walk finds a call of it that is not the latest.
 */
static bool hides_recursion(struct fact_list *list, uint32_t id)
{
    const struct function *function = location_at(list->locations, id)->function;
    struct unwinder *unwinder = facts_unwinder(list, id);
    struct extent extent = function && !unwinder->code.image->machine->has_mode_bit
                               ? (struct extent){function->address, function->end, function->name}
                               : facts_extent(list, id);
    return extent.end && unwinder_calls_itself(unwinder, extent) &&
           facts_pointer_use(list, id) == POINTER_UNTOUCHED;
}

const struct frame_facts *facts_read_keys(struct fact_list *list, uint32_t id)
{
    struct frame_facts *facts = &list->facts.items[id];
    const struct resolved_address *location = location_at(list->locations, id);
    enum standing standing = facts_standing(list, id);
    facts->has_keys = true;

    facts->function = standing <= STANDING_NO_CODE ? KEY_NO_CODE : KEY_NO_FUNCTION;
    facts->inverted_callee =
        ~(uint32_t)(standing <= STANDING_NO_CODE && !facts->is_interrupted ? KEY_NO_CODE
                                                                           : KEY_NO_CALLEE);
    struct unwinder *unwinder = standing == STANDING_SOUND ? facts_unwinder(list, id) : NULL;
    if (!unwinder)
        return facts;
    uint64_t start = location->function ? location->function->address
                                        : unwinder_extent(unwinder, location->instruction).start;
    if (start)
        facts->function = key_of(location, start);
    if (facts->is_interrupted) {
        facts->function ^= hides_recursion(list, id) ? KEY_HIDES_RECURSION : 0;
        return facts;
    }
    struct callee callee = unwinder_callee(unwinder, location->address);
    facts->calls_indirectly = callee.kind == CALLEE_INDIRECT;
    if (callee.address)
        facts->inverted_callee =
            ~key_of(location, code_plain_address(&unwinder->code, callee.address));
    return facts;
}

static enum root_kind root_of(struct fact_list *list, uint32_t id)
{
    const struct resolved_address *location = location_at(list->locations, id);
    enum standing standing = facts_standing(list, id);
    bool in_kernel = location->image && location->image->role != ROLE_USER;
    if (standing == STANDING_FALSE && !in_kernel)
        return NO_ROOT;
    enum root_kind root =
        root_by_name(function_name(location), location->kind == INTERRUPTED, in_kernel);
    struct unwinder *unwinder = root || in_kernel ? NULL : facts_unwinder(list, id);
    if (unwinder && standing >= STANDING_TRAMPOLINE)
        return image_restorer_at(unwinder->code.image,
                                 code_plain_address(&unwinder->code, location->address))
                   ? NO_ROOT
                   : NEAR_ROOT;
    return unwinder ? root_by_code(unwinder, facts_place(list, id)) : root;
}

enum root_kind facts_read_root(struct fact_list *list, uint32_t id)
{
    enum root_kind root = root_of(list, id);
    list->facts.items[id].root = (uint8_t)(root + 1);
    return root;
}

enum pointer_use facts_pointer_use(struct fact_list *list, uint32_t id)
{
    struct frame_facts *facts = &list->facts.items[id];
    if (!facts->use) {
        struct unwinder *unwinder =
            facts_standing(list, id) == STANDING_SOUND ? facts_unwinder(list, id) : NULL;
        facts->use = (uint8_t)(1 + (unwinder ? unwinder_pointer_use(unwinder, facts_place(list, id))
                                             : POINTER_UNKNOWN));
    }
    return (enum pointer_use)(facts->use - 1);
}

const struct frame_rule *facts_rule(struct fact_list *list, uint32_t id)
{
    while (list->rules.count <= id)
        if (!vector_push(&list->rules, NULL)) {
            list->is_out_of_memory = true;
            return NULL;
        }
    const struct frame_rule *rule = list->rules.items[id];
    if (!rule) {
        struct unwinder *unwinder = facts_unwinder(list, id);
        rule = facts_root(list, id) == THE_ROOT ? &outermost_rule
               : unwinder                       ? unwinder_rule(unwinder, facts_place(list, id))
                                                : NULL;
        list->rules.items[id] = rule ? rule : &no_rule;
    }
    return rule == &no_rule ? NULL : rule;
}

void facts_free(struct fact_list *list)
{
    for (size_t i = 0; i < list->unwinders.count; i++)
        unwinder_close(list->unwinders.items[i]);
    free(list->unwinders.items);
    free(list->facts.items);
    free(list->rules.items);
}
