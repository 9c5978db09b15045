#include "tests/shims/targets.h"

static const char *machine(bool big_endian)
{
    return big_endian ? "mips" : "mipsel";
}

const char *target_cc(bool big_endian)
{
    const char *compiler = text("%s-linux-gnu-gcc", machine(big_endian));
    need_program(compiler);
    need_program(text("qemu-%s", machine(big_endian)));
    if (shell("echo '#include <stdio.h>' | %s -E -", compiler).status != 0)
        skip(text("%s has no C library", compiler));
    return text("%s -std=c11 -O2 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror", compiler);
}

const char *target_build(bool big_endian, const char *name, const char *arguments)
{
    output("%s -o $T/%s %s", target_cc(big_endian), name, arguments);
    return text("qemu-%s -r 4.4.0 -L /usr/%s-linux-gnu $T/%s", machine(big_endian),
                machine(big_endian), name);
}
