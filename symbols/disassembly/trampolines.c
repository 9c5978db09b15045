#include "symbols/disassembly/trampolines.h"

#include <string.h>

#include "base/text.h"
#include "symbols/disassembly/calls.h"

static bool holds_restorer(const struct image *image, uint64_t address)
{
    const struct image_code *code = image_code_at(image, address);
    const struct bytes *restorer = image->machine->signal_restorers;
    for (; code && code->bytes && restorer && restorer->data; restorer++)
        if (code->size - (address - code->address) >= restorer->size &&
            memcmp(code->bytes + (address - code->address), restorer->data, restorer->size) == 0)
            return true;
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
