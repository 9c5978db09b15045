#include "symbols/disassembly/disassembler.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "symbols/elf/elf_file.h"

#ifdef WITHOUT_capstone

struct disassembler *disassembler_open(const struct image *image)
{
    (void)image;
    return malloc(1);
}

const char *disassembler_obstacle(const struct disassembler *disassembler, uint64_t address)
{
    (void)disassembler, (void)address;
    return "this profio was built without Capstone";
}

void disassembler_read(struct disassembler *disassembler, uint64_t address, uint64_t end,
                       struct instruction *instruction)
{
    (void)disassembler;
    *instruction = (struct instruction){.address = address, .bytes.size = (size_t)(end - address)};
}

void disassembler_close(struct disassembler *disassembler)
{
    free(disassembler);
}

#else

#include <capstone/capstone.h>

/* Capstone 6 renamed AArch64. It decodes only the MIPS release that it is asked for, and jalr only
 * with 64-bit pointers. */
#if CS_API_MAJOR >= 6
#define ARCH_AARCH64 CS_ARCH_AARCH64
#define MODE_MIPS_BEFORE_R6 (CS_MODE_MIPS64R5 | CS_MODE_OCTEON | CS_MODE_MIPS_PTR64)
#define MODE_MIPS_R6(is_wide) (CS_MODE_MIPS64R6 | CS_MODE_MIPS_PTR64)
#else
#define ARCH_AARCH64 CS_ARCH_ARM64
#define MODE_MIPS_BEFORE_R6 CS_MODE_MIPS64
#define MODE_MIPS_R6(is_wide) (CS_MODE_MIPS32R6 | ((is_wide) ? CS_MODE_MIPS64 : 0))
#endif

/* How Capstone decodes each machine. The 64-bit modes of MIPS and PowerPC include the 32-bit
 * instructions. */
static const struct {
    const struct machine *machine;
    enum code_kind kind;
    cs_arch arch;
    unsigned mode;
} decoders[] = {
    {&machine_i386, CODE_STANDARD, CS_ARCH_X86, CS_MODE_32},
    {&machine_x86_64, CODE_STANDARD, CS_ARCH_X86, CS_MODE_64},
    {&machine_arm, CODE_STANDARD, CS_ARCH_ARM, CS_MODE_ARM},
    {&machine_arm, CODE_COMPRESSED, CS_ARCH_ARM, CS_MODE_THUMB},
    {&machine_aarch64, CODE_STANDARD, ARCH_AARCH64, CS_MODE_ARM},
    {&machine_mips, CODE_STANDARD, CS_ARCH_MIPS, MODE_MIPS_BEFORE_R6},
    {&machine_powerpc, CODE_STANDARD, CS_ARCH_PPC, CS_MODE_64},
    {&machine_powerpc64, CODE_STANDARD, CS_ARCH_PPC, CS_MODE_64},
};

enum {
    LONGEST_DECIMAL = 20
};

/* A relocation of a module's code. */
struct patch {
    uint64_t address, value;
    const char *foreign; /* the symbol, if it is not the module's own */
    bool has_addend;
};

struct disassembler {
    const struct image *image;
    csh engines[2]; /* for standard and for compressed code; 0 if there is none */
    cs_insn *results[2];
    VECTOR(struct patch) patches; /* sorted */
};

/* False when memory runs out. This Capstone may lack the machine, which is no failure. */
static bool open_engine(struct disassembler *disassembler, enum code_kind kind, cs_arch arch,
                        unsigned mode)
{
    const struct image *image = disassembler->image;
    csh *engine = &disassembler->engines[kind];
    if (arch == CS_ARCH_MIPS && mips_is_release_6(image->elf_flags))
        mode = MODE_MIPS_R6(image->address_bytes == 8);
    if (image_code_is_big_endian(image))
        mode |= (unsigned)CS_MODE_BIG_ENDIAN;
    cs_err fault = cs_open(arch, (cs_mode)mode, engine);
    if (fault != CS_ERR_OK) {
        *engine = 0;
        return fault != CS_ERR_MEM;
    }
    if (arch == CS_ARCH_X86 || arch == CS_ARCH_ARM) /* is_branch needs their groups */
        cs_option(*engine, CS_OPT_DETAIL, CS_OPT_ON);
    if (arch == CS_ARCH_X86)
        cs_option(*engine, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    disassembler->results[kind] = cs_malloc(*engine);
    return disassembler->results[kind];
}

static int compare_patches(const void *left, const void *right)
{
    return COMPARE(((const struct patch *)left)->address, ((const struct patch *)right)->address);
}

static bool list_patches(struct disassembler *disassembler, const struct elf_section *section)
{
    const struct image *image = disassembler->image;
    const struct elf_section *code = elf_section_at(image, section->header.sh_info);
    struct elf_relocations list;
    if (!code || !(code->header.sh_flags & SHF_EXECINSTR) ||
        !elf_relocations_open(&list, image, section))
        return true;
    for (size_t i = 0; i < list.count; i++) {
        struct elf_relocation relocation = elf_relocation_at(&list, i);
        const struct elf_section *home = elf_section_at(image, relocation.symbol.st_shndx);
        struct patch patch = {code->address + relocation.offset,
                              (home ? home->address : 0) + relocation.symbol.st_value +
                                  relocation.addend,
                              home ? NULL : relocation.name, list.has_addends};
        if (home)
            elf_follow_descriptor(image, home, relocation.symbol.st_value + relocation.addend,
                                  &patch.value);
        if (!vector_push(&disassembler->patches, patch))
            return false;
    }
    return true;
}

struct disassembler *disassembler_open(const struct image *image)
{
    struct disassembler *disassembler = calloc(1, sizeof *disassembler);
    if (!disassembler)
        return NULL;
    disassembler->image = image;
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(decoders); i++)
        if (decoders[i].machine == image->machine)
            ok = open_engine(disassembler, decoders[i].kind, decoders[i].arch, decoders[i].mode);
    size_t sections =
        image->elf && image->kind == IMAGE_RELOCATABLE ? image->elf->sections.count : 0;
    for (size_t i = 0; ok && i < sections; i++)
        ok = list_patches(disassembler, &image->elf->sections.items[i]);
    vector_sort(&disassembler->patches, compare_patches);
    if (!ok)
        disassembler_close(disassembler);
    return ok ? disassembler : NULL;
}

const char *disassembler_obstacle(const struct disassembler *disassembler, uint64_t address)
{
    const struct image_code *code = image_code_at(disassembler->image, address);
    uint64_t end;
    if (!code || !code->bytes)
        return "the file holds symbols, but not the code";
    if (!disassembler->engines[CODE_STANDARD])
        return "there is no disassembler for its machine";
    if (image_code_kind(disassembler->image, address, &end) == CODE_COMPRESSED &&
        !disassembler->engines[CODE_COMPRESSED])
        return "there is no disassembler for MIPS16 and microMIPS";
    return NULL;
}

static bool is_powerpc(const struct image *image)
{
    return image->machine == &machine_powerpc || image->machine == &machine_powerpc64;
}

/* Capstone's groups miss some branches, so they are used only for x86 and ARM. */
static bool is_branch(const struct image *image, csh engine, const cs_insn *result)
{
    if (image->machine == &machine_mips)
        return strchr("bj", result->mnemonic[0]) && strcmp(result->mnemonic, "break") != 0 &&
               !text_starts_with(result->mnemonic, "ji") && !strchr(result->mnemonic, '.') &&
               strcmp(result->mnemonic, "balign") != 0;
    if (is_powerpc(image)) {
        unsigned opcode = load_u32(result->bytes, image->big_endian) >> 26;
        return opcode == 16 || opcode == 18;
    }
    if (image->machine == &machine_aarch64) {
        unsigned top = load_u32(result->bytes, false) >> 24;
        return (top & 0x5c) == 0x14 || top == 0x54; /* b, bl, cbz, tbz and the like; b.cond */
    }
    return cs_insn_group(engine, result, CS_GRP_JUMP) ||
           cs_insn_group(engine, result, CS_GRP_CALL) ||
           cs_insn_group(engine, result, CS_GRP_BRANCH_RELATIVE);
}

/* Reads a branch's target from its last operand. Returns that operand, or NULL if no number. */
static char *read_target(struct instruction *instruction)
{
    char *operand = strrchr(instruction->text, ' ');
    if (!operand++)
        return NULL;
    const char *number = operand + (*operand == '#');
    bool is_negative = *number == '-'; /* in the upper half of the addresses */
    if (!text_to_hex(number + is_negative, strlen(number + is_negative), &instruction->target))
        return NULL;
    instruction->target = is_negative ? -instruction->target : instruction->target;
    return operand;
}

/* Applies a relocation. Until then, a branch in a module holds at most an addend. */
static void apply_patch(const struct disassembler *disassembler, struct instruction *instruction)
{
    const struct image *image = disassembler->image;
    uint64_t end = instruction->address + instruction->bytes.size;
    size_t count = SORTED_UP_TO(&disassembler->patches, address, end - 1);
    const struct patch *patch = count > 0 ? &disassembler->patches.items[count - 1] : NULL;
    if (!patch || patch->address < instruction->address)
        return;
    bool is_absolute = image->machine == &machine_mips && instruction->text[0] == 'j';
    if (patch->foreign) {
        instruction->has_target = false;
        instruction->foreign_target = *patch->foreign ? patch->foreign : NULL;
    } else if (patch->has_addend) {
        bool counts_from_end = image->machine == &machine_i386 ||
                               image->machine == &machine_x86_64 ||
                               (image->machine == &machine_mips && !is_absolute);
        instruction->target = patch->value + (counts_from_end ? end - patch->address : 0);
    } else {
        instruction->target += patch->value - (is_absolute ? 0 : patch->address);
    }
}

static void find_target(const struct disassembler *disassembler, struct instruction *instruction)
{
    const struct image *image = disassembler->image;
    char *operand = read_target(instruction);
    if (!operand)
        return;
    instruction->has_target = true;
    /* Capstone cuts a MIPS jump to 32 bits. */
    if (image->machine == &machine_mips && instruction->target <= UINT32_MAX)
        instruction->target |= instruction->address & ~(uint64_t)UINT32_MAX;
    apply_patch(disassembler, instruction);
    if (image->address_bytes == 4)
        instruction->target &= image->machine == &machine_arm ? UINT32_MAX - 1 : UINT32_MAX;
    size_t room = (size_t)(instruction->text + sizeof instruction->text - operand);
    if (instruction->has_target)
        snprintf(operand, room, "0x%" PRIx64, instruction->target);
    else
        operand[-1] = '\0';
}

static void describe_unknown(const struct image *image, enum code_kind kind,
                             struct instruction *instruction)
{
    size_t unit = image->machine->has_unaligned_code ? 1 : kind == CODE_COMPRESSED ? 2 : 4;
    instruction->bytes.size = MIN_OF(instruction->bytes.size, unit);
    if (instruction->bytes.size == 4)
        snprintf(instruction->text, sizeof instruction->text, ".word 0x%08" PRIx32,
                 load_u32(instruction->bytes.data,
                          kind == CODE_DATA ? image->big_endian : image_code_is_big_endian(image)));
    else
        strcpy(instruction->text, "(unknown)");
}

/* Capstone 5 prints some negative x86 immediates as unsigned decimals, which have 20 digits. */
static void mend_immediate(struct instruction *instruction, const cs_insn *result)
{
    uint64_t value;
    if (result->op_str[0] == '$' && strspn(result->op_str + 1, "0123456789") == LONGEST_DECIMAL &&
        text_to_decimal(result->op_str + 1, LONGEST_DECIMAL, &value)) {
        instruction->text[0] = '\0';
        text_append(instruction->text, sizeof instruction->text, "", "%s $-0x%" PRIx64 "%s",
                    result->mnemonic, -value, result->op_str + 1 + LONGEST_DECIMAL);
    }
}

void disassembler_read(struct disassembler *disassembler, uint64_t address, uint64_t end,
                       struct instruction *instruction)
{
    const struct image *image = disassembler->image;
    const struct image_code *code = image_code_at(image, address);
    uint64_t mark;
    enum code_kind kind = image_code_kind(image, address, &mark);
    end = MIN_OF(MIN_OF(end, mark), code->address + code->size);
    struct bytes rest = {code->bytes + (address - code->address), (size_t)(end - address)};
    *instruction = (struct instruction){.address = address, .bytes = rest};
    csh engine = kind == CODE_DATA ? 0 : disassembler->engines[kind];
    if (!engine ||
        !cs_disasm_iter(engine, &rest.data, &rest.size, &address, disassembler->results[kind])) {
        describe_unknown(image, kind, instruction);
        return;
    }
    const cs_insn *result = disassembler->results[kind];
    instruction->is_known = true;
    instruction->bytes.size = result->size;
    snprintf(instruction->text, sizeof instruction->text, "%s%s%s", result->mnemonic,
             result->op_str[0] ? " " : "", result->op_str);
    mend_immediate(instruction, result);
    if (!is_branch(image, engine, result))
        return;
    /* Capstone omits the target of a PowerPC branch to itself, which is common in modules. */
    if (is_powerpc(image) && !strstr(result->op_str, "0x") &&
        (load_u32(result->bytes, image->big_endian) & 0xfffe) == 0)
        text_append(instruction->text, sizeof instruction->text, result->op_str[0] ? ", " : " ",
                    "0x%" PRIx64, instruction->address);
    find_target(disassembler, instruction);
}

void disassembler_close(struct disassembler *disassembler)
{
    for (size_t i = 0; disassembler && i < COUNT_OF(disassembler->engines); i++) {
        if (disassembler->results[i])
            cs_free(disassembler->results[i], 1);
        if (disassembler->engines[i])
            cs_close(&disassembler->engines[i]);
    }
    if (disassembler)
        free(disassembler->patches.items);
    free(disassembler);
}

#endif
