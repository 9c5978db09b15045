#include "symbols/unwind/code.h"

enum {
    MIPS_FLAG_N32 = 0x20,
    WORDS_FOR_MODE = 12 /* on each side */
};

struct code code_of(struct image *image)
{
    const struct machine *machine = image->machine;
    bool is_n32 = machine == &machine_mips && image->elf_flags & MIPS_FLAG_N32;
    unsigned word_size = is_n32 ? 8 : image->address_bytes;
    return (struct code){.image = image,
                         .convention = machine->convention,
                         .word_size = machine->word_size ? machine->word_size : word_size};
}

/* Until it is loaded, a module's calls lead nowhere, and so do those of a kernel's indirect
 * functions. The field then holds 0, or only an addend. */
static bool lacks_relocation(const struct code *code, uint64_t address,
                             const struct operation *operation)
{
    bool is_module = code->image->kind == IMAGE_RELOCATABLE;
    if (operation->is_conditional && !is_module)
        return false;
    if (operation->target == address + operation->size || operation->target == address)
        return is_module || operation->flow == FLOW_CALL;
    return is_module && operation->flow == FLOW_CALL && operation->has_delay_slot;
}

static void decode(struct code *code, uint64_t address, struct operation *operation)
{
    const struct image *image = code->image;
    uint64_t plain = code_plain_address(code, address);
    if (!code->section || plain - code->section->address >= code->section->size)
        code->section = image_code_at(image, plain);
    const struct image_code *section = code->section;
    memset(operation, 0, offsetof(struct operation, effects));
    operation->via = NO_REGISTER;
    struct code_site site = {{.failed = true}, address, 0, image->elf_flags, code->word_size};
    if (section && section->bytes) {
        site.section_address = section->address;
        site.code = cursor_at((struct bytes){section->bytes, (size_t)section->size},
                              plain - section->address, image_code_is_big_endian(image));
        code->convention->decode(&site, operation);
        operation->size = (unsigned)(site.code.position - (plain - section->address));
    }
    if (site.code.failed) {
        *operation = (struct operation){.size = MAX_OF(operation->size, 2u), .flow = FLOW_STOP};
        return;
    }
    if (image->address_bytes == 4)
        operation->target = (uint32_t)operation->target;
    if (operation->destination == TO_ADDRESS && lacks_relocation(code, address, operation))
        operation->destination = TO_FUNCTION;
}

void code_read(struct code *code, uint64_t address, struct step *step)
{
    decode(code, address, &step->operation);
    step->next = address + step->operation.size;
    if (!step->operation.has_delay_slot)
        return;
    decode(code, step->next, &step->slot);
    if (step->slot.data.address) /* it counts from the jump */
        step->slot.data.address -= (step->next & ~(uint64_t)3) - (address & ~(uint64_t)3);
    step->next += step->slot.size;
}

/* On x86 the bytes may be read in several ways. A direct call is tried first, and counts only if it
 * leads to code. */
bool code_read_call(struct code *code, uint64_t return_address, struct step *step)
{
    static const uint8_t unaligned_sizes[] = {5, 6, 2, 3, 7, 4, 0},
                         aligned_sizes[] = {8, 4, 6, 2, 0};
    bool is_unaligned = code->image->machine->has_unaligned_code;
    for (const uint8_t *size = is_unaligned ? unaligned_sizes : aligned_sizes; *size; size++) {
        code_read(code, return_address - *size, step);
        const struct operation *call = &step->operation;
        if (call->flow == FLOW_CALL && step->next == return_address &&
            (!is_unaligned || call->destination != TO_ADDRESS ||
             image_code_at(code->image, call->target)))
            return true;
    }
    return false;
}

bool code_never_returns(const struct code *code, const struct operation *operation)
{
    static const char *const names[] = {"abort",
                                        "exit",
                                        "_exit",
                                        "__stack_chk_fail",
                                        "__stack_chk_fail_local",
                                        "__assert_fail",
                                        "__assert",
                                        "__cxa_throw",
                                        "__cxa_rethrow",
                                        "_Unwind_Resume",
                                        "longjmp",
                                        "siglongjmp",
                                        "__longjmp_chk",
                                        "pthread_exit"};
    const struct function *function =
        operation->flow == FLOW_CALL && operation->destination == TO_ADDRESS
            ? functions_find(&code->image->functions, code_plain_address(code, operation->target))
            : NULL;
    size_t length = function ? strcspn(function->name, "@") : 0;
    for (size_t i = 0; length > 0 && i < COUNT_OF(names); i++)
        if (names[i][0] == function->name[0] && strncmp(names[i], function->name, length) == 0 &&
            !names[i][length])
            return true;
    return false;
}

/* Judges by the top byte of the words around, the nearest most. ARM's commonest instructions have
 * the condition "always". Thumb's would have "minus", one about overflow, or none. */
static bool looks_like_thumb(const struct image *image, uint64_t address)
{
    const struct image_code *section = image_code_at(image, address);
    int score = 0;
    for (int distance = -WORDS_FOR_MODE; section && section->bytes && distance <= WORDS_FOR_MODE;
         distance++) {
        struct cursor word =
            cursor_at((struct bytes){section->bytes, (size_t)section->size},
                      address - section->address + (uint64_t)(4 * (int64_t)distance),
                      image_code_is_big_endian(image));
        uint32_t top = cursor_u32(&word) >> 24;
        int weight = 2 * WORDS_FOR_MODE / (1 + abs(distance));
        if (top >> 2 == 0xe0 >> 2 || top == 0xe5)
            score -= weight;
        else if (top >> 4 == 4 || top >> 5 == 3 || top == 0xbf || top >> 1 == 0xf0 >> 1 ||
                 top == 0xf8)
            score += 2 * weight;
    }
    return score > 0;
}

/* MIPS keeps the mode in the program counter. ARM does not, and perf does not record it. In a
 * stripped file, the mark of an earlier symbol says nothing. */
uint64_t code_with_mode(const struct code *code, uint64_t address)
{
    const struct image *image = code->image;
    if (!image->machine->has_mode_bit || address % 4 != 0)
        return address | image->machine->has_mode_bit;
    const struct function *function = functions_find(&image->functions, address);
    uint64_t end;
    if (function && !strchr(function->name, '@'))
        return address | (image_code_kind(image, address, &end) == CODE_COMPRESSED);
    return address | (image->machine == &machine_arm && looks_like_thumb(image, address));
}

const struct frame_rule *code_keep_rule(struct code *code, const struct frame_rule *rule)
{
    const void *entry = table_get(
        &code->rules, rule,
        offsetof(struct frame_rule, saved) + rule->count * sizeof rule->saved[0], 0, NULL);
    return code_check_memory(code, entry) ? table_key(entry) : NULL;
}
