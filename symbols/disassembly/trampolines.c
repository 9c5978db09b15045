#include "symbols/disassembly/trampolines.h"

#include <string.h>

#include "base/text.h"
#include "symbols/disassembly/calls.h"
#include "symbols/elf/elf_file.h"

#define CODE(bytes) bytes, sizeof(bytes) - 1

/* Linux's sigreturn and rt_sigreturn calls, in little-endian order. */
static const struct restorer {
    unsigned machine;
    const char *bytes;
    size_t size;
} restorers[] = {
    {EM_X86_64, CODE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05")},
    {EM_X86_64, CODE("\xb8\x0f\0\0\0\x0f\x05")},
    {EM_386, CODE("\xb8\xad\0\0\0\xcd\x80")},
    {EM_386, CODE("\x58\xb8\x77\0\0\0\xcd\x80")},
    {EM_AARCH64, CODE("\x68\x11\x80\xd2\x01\0\0\xd4")},
    {EM_ARM, CODE("\x77\x70\xa0\xe3\0\0\0\xef")},
    {EM_ARM, CODE("\xad\x70\xa0\xe3\0\0\0\xef")},
    {EM_ARM, CODE("\x4f\xf0\x77\x07\0\xdf")},
    {EM_ARM, CODE("\x4f\xf0\xad\x07\0\xdf")},
};

static bool holds_restorer(const struct image *image, uint64_t address)
{
    const struct image_code *code = image_code_at(image, address);
    for (size_t i = 0; code && code->bytes && i < COUNT_OF(restorers); i++) {
        const struct restorer *restorer = &restorers[i];
        if (restorer->machine == image->machine &&
            code->size - (address - code->address) >= restorer->size &&
            memcmp(code->bytes + (address - code->address), restorer->bytes, restorer->size) == 0)
            return true;
    }
    return false;
}

/* Those of glibc, musl, FreeBSD's libc, the vdso and Linux. */
static bool is_trampoline_name(const char *name)
{
    static const char *const names[] = {"__restore_rt",
                                        "__restore",
                                        "__default_sa_restorer",
                                        "__default_rt_sa_restorer",
                                        "__start_context",
                                        "__startcontext",
                                        "_ctx_start",
                                        "__kernel_rt_sigreturn",
                                        "__kernel_sigreturn",
                                        "__vdso_rt_sigreturn",
                                        "__vdso_sigreturn",
                                        "__kernel_sigtramp32",
                                        "__kernel_sigtramp_rt32",
                                        "__kernel_sigtramp_rt64",
                                        "ret_from_fork",
                                        "ret_from_fork_asm",
                                        "ret_fast_syscall",
                                        "fork_trampoline",
                                        "return_to_handler",
                                        "kretprobe_trampoline",
                                        "__kretprobe_trampoline",
                                        "arch_rethook_trampoline"};
    return text_is_among(name, names, COUNT_OF(names));
}

/* A function that ends in a call which never returns leaves the start of the next function as its
 * return address. So a call ahead settles it, unless what follows is known. */
bool image_is_entered_by_return(const struct image *image, uint64_t return_address, bool in_kernel)
{
    uint64_t address = image_instruction_address(image, return_address);
    const struct function *ahead =
        functions_find(&image->functions, image_call_address(image, return_address));
    if (ahead && address < ahead->end)
        return false;
    const struct function *own = functions_find(&image->functions, address);
    if ((own && own->address == address && is_trampoline_name(own->name)) ||
        holds_restorer(image, address))
        return true;
    return (ahead || own) && image_follows_call(image, return_address, in_kernel) == VERDICT_NO;
}
