/* The list of all machines. Those that need no code of their own are defined here too. */
#include "symbols/machines/machine.h"

#include "base/text.h"

const struct machine machine_unknown = {0}, machine_parisc = {.number = 15};

const struct machine machine_s390 = {
    .number = 22,
    .relocations =
        (const struct relocation_kind[]){{4, 32, RELOCATION_SET}, {22, 64, RELOCATION_SET}, {0}},
};

static const struct machine *const machines[] = {
    &machine_i386,    &machine_x86_64,    &machine_arm,   &machine_aarch64, &machine_mips,
    &machine_powerpc, &machine_powerpc64, &machine_riscv, &machine_s390,    &machine_parisc};

const struct machine *machine_numbered(unsigned number)
{
    for (size_t i = 0; i < COUNT_OF(machines); i++)
        if (machines[i]->number == number)
            return machines[i];
    return &machine_unknown;
}

const struct machine *machine_named(const char *architecture, unsigned word_size)
{
    for (size_t i = 0; architecture && i < COUNT_OF(machines); i++)
        if (text_compare(machines[i]->architecture, architecture) == 0 &&
            (!word_size || !machines[i]->word_size || machines[i]->word_size == word_size))
            return machines[i];
    return &machine_unknown;
}
