#include "symbols/unwind/path.h"

static struct value value_in(const struct path *path, unsigned number)
{
    return number < REGISTER_PC      ? path->registers[number]
           : number == REGISTER_ZERO ? first_value(REGISTER_ZERO)
                                     : (struct value){0};
}

static bool is_constant(struct value value)
{
    return value.kind == RECIPE_SUM && value.base == REGISTER_ZERO;
}

static struct value plus(struct value value, int64_t amount)
{
    if (amount == 0)
        return value;
    int64_t sum = amount == (int32_t)amount ? value.offset + amount : INT64_MAX;
    return value.kind == RECIPE_SUM && sum == (int32_t)sum
               ? (struct value){(int32_t)sum, RECIPE_SUM, value.base}
               : (struct value){0};
}

void path_start(struct path *path, uint64_t address, uint64_t known)
{
    memset(path, 0, offsetof(struct path, slots));
    path->address = address;
    path->has_changed = true;
    for (unsigned number = 0; number < REGISTER_PC; number++)
        if (known >> number & 1)
            path->registers[number] = first_value(number);
}

const struct slot *path_slot_at(const struct path *path, struct value address)
{
    for (size_t i = 0; i < path->slot_count; i++)
        if (value_equals(path->slots[i].address, address))
            return &path->slots[i];
    return NULL;
}

/* Whether the caller needs the value, or it shows where the stack is. */
static bool is_of_frame(const struct convention *convention, struct value value)
{
    uint64_t needed = convention->preserved | REGISTER_BIT(convention->link);
    return value.kind == VALUE_STALE_LINK ||
           (value.kind == RECIPE_SUM &&
            (value.base == convention->stack_pointer || value.base == BASE_REALIGNED ||
             (value.offset == 0 && needed >> value.base & 1)));
}

static void set_register(struct path *path, const struct convention *convention, unsigned number,
                         struct value value)
{
    if (number >= REGISTER_COUNT)
        return;
    struct value *old = &path->registers[number];
    if (number == convention->stack_pointer && value.kind == RECIPE_UNKNOWN &&
        old->kind == RECIPE_SUM && old->base == number && convention->pushes_return_address)
        value = first_value(BASE_REALIGNED);
    path->has_changed |= is_of_frame(convention, *old) || is_of_frame(convention, value);
    *old = value;
}

/* Pointers to local variables could fill all slots. Only those that link frames are kept. */
static void store(struct path *path, const struct convention *convention, unsigned number,
                  struct value address)
{
    struct value value = value_in(path, number);
    const struct slot *old = path_slot_at(path, address);
    path->has_strayed |= value.kind == VALUE_STALE_LINK;
    bool is_pointer = value.kind == RECIPE_SUM &&
                      (value.base == BASE_REALIGNED ||
                       (value.base == convention->stack_pointer && value.offset <= 0));
    /* The function at the end of a tail call saves again what was just restored. */
    bool is_restored = value.kind == RECIPE_LOADED && value.base == address.base &&
                       (convention->preserved >> number & 1 ||
                        value_equals(value, path->registers[convention->link]));
    bool is_new =
        !old && path->slot_count < MOST_SLOTS && (is_restored || is_of_frame(convention, value)) &&
        (!is_pointer || number == convention->stack_pointer || number == convention->frame_pointer);
    if (address.kind != RECIPE_SUM || is_constant(address) || (!old && !is_new))
        return;
    path->slots[old ? (size_t)(old - path->slots) : path->slot_count++] =
        (struct slot){address, value};
    path->has_changed = true;
}

/* What lies below the first stack pointer was written on the way. */
static struct value load(const struct path *path, const struct convention *convention,
                         struct value address)
{
    if (address.kind != RECIPE_SUM || is_constant(address))
        return (struct value){0};
    const struct slot *slot = path_slot_at(path, address);
    if (slot || address.base == BASE_REALIGNED ||
        (address.base == convention->stack_pointer && address.offset < 0))
        return slot ? slot->value : (struct value){0};
    return (struct value){address.offset, RECIPE_LOADED, address.base};
}

static struct value compute(const struct path *path, const struct convention *convention,
                            const struct effect *effect)
{
    struct value base = value_in(path, effect->base);
    if (effect->kind == EFFECT_SET)
        return plus(base, effect->offset);
    if (effect->kind == EFFECT_LOAD)
        return load(path, convention, plus(base, effect->offset));
    if (effect->kind == EFFECT_OR)
        return is_constant(base) ? plus(first_value(REGISTER_ZERO), base.offset | effect->offset)
               : effect->offset == 0 ? base
                                     : (struct value){0};
    struct value other = value_in(path, (unsigned)effect->offset);
    if (is_constant(other))
        return plus(base, effect->kind == EFFECT_ADD ? other.offset : -(int64_t)other.offset);
    return effect->kind == EFFECT_ADD && is_constant(base) ? plus(other, base.offset)
                                                           : (struct value){0};
}

static void forget(struct path *path, const struct convention *convention, uint64_t mask)
{
    for (; mask; mask &= mask - 1)
        set_register(path, convention, (unsigned)__builtin_ctzll(mask), (struct value){0});
}

static void apply(struct path *path, const struct convention *convention,
                  const struct operation *operation)
{
    for (size_t i = 0; i < operation->effect_count; i++) {
        const struct effect *effect = &operation->effects[i];
        if (effect->kind == EFFECT_STORE)
            store(path, convention, effect->number,
                  plus(value_in(path, effect->base), effect->offset));
        else
            set_register(path, convention, effect->number, compute(path, convention, effect));
    }
    forget(path, convention, operation->clobbered);
}

static uint64_t written_by(const struct operation *operation)
{
    uint64_t written = operation->clobbered;
    for (size_t i = 0; i < operation->effect_count; i++)
        if (operation->effects[i].kind != EFFECT_STORE)
            written |= REGISTER_BIT(operation->effects[i].number);
    return written;
}

bool starts_conditional_return(const struct convention *convention,
                               const struct operation *operation)
{
    return operation->is_conditional && operation->flow == FLOW_NEXT &&
           written_by(operation) >> convention->stack_pointer & 1;
}

void path_read(struct path *path, struct code *code, struct step *step)
{
    code_read(code, path->address, step);
    struct operation *operation = &step->operation;
    operation->is_conditional |= path->conditional_count > 0;
    path->conditional_count =
        path->conditional_count > 0 ? path->conditional_count - 1 : operation->conditional_count;
    if (operation->is_conditional || operation->conditional_count) {
        operation->is_conditional &= !path->takes_conditions;
        return;
    }
    path->has_changed |= path->has_skipped;
    path->has_skipped = path->takes_conditions = false;
}

void path_pass(struct path *path, const struct code *code, const struct step *step)
{
    const struct convention *convention = code->convention;
    const struct operation *operation = &step->operation;
    bool calls = operation->flow == FLOW_CALL;
    path->address = step->next;
    if (calls || (operation->flow == FLOW_NEXT && !operation->is_conditional))
        apply(path, convention, operation);
    else if (starts_conditional_return(convention, operation))
        path->has_skipped = path->has_changed = true;
    else if (operation->flow == FLOW_NEXT)
        forget(path, convention, written_by(operation));
    if (operation->has_delay_slot && !operation->skips_slot_unless_taken)
        apply(path, convention, &step->slot);
    if (!calls)
        return;
    forget(path, convention,
           REGISTER_RANGE(0, REGISTER_PC) &
               ~(convention->preserved | REGISTER_BIT(convention->stack_pointer)));
    path->registers[convention->link].kind = VALUE_STALE_LINK;
    path->is_behind_call = true;
}

struct value path_leave(struct path *path, const struct code *code, const struct step *step)
{
    const struct operation *operation = &step->operation;
    apply(path, code->convention, operation);
    struct value via =
        operation->via < REGISTER_COUNT ? path->registers[operation->via] : (struct value){0};
    if (operation->has_delay_slot)
        apply(path, code->convention, &step->slot);
    path->address = operation->target;
    path->conditional_count = 0;
    path->is_behind_call = false;
    return via;
}

void path_queue_add(struct path_queue *queue, struct code *code, const struct path *path,
                    bool is_deferred)
{
    code_check_memory(code, is_deferred ? vector_push(&queue->later, *path)
                                        : vector_push(&queue->now, *path));
}

bool path_queue_take(struct path_queue *queue, struct path *path)
{
    if (queue->now.count > 0) {
        *path = queue->now.items[--queue->now.count];
        return true;
    }
    if (queue->next_later == queue->later.count)
        return false;
    *path = queue->later.items[queue->next_later++];
    if (queue->next_later == queue->later.count)
        queue->next_later = queue->later.count = 0;
    return true;
}

void path_queue_free(struct path_queue *queue)
{
    free(queue->now.items);
    free(queue->later.items);
}
