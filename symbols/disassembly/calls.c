#include "symbols/disassembly/calls.h"

#include "base/text.h"

static struct return_site site_at(const struct image *image, uint64_t return_address,
                                  bool in_kernel)
{
    uint64_t end =
        image->machine->has_unaligned_code ? return_address : return_address & ~(uint64_t)1;
    const struct image_code *code = image_code_at(image, end - 1);
    struct return_site site = {
        return_address, {0}, image->elf_flags, image_code_is_big_endian(image), in_kernel};
    if (code && code->bytes)
        site.before = (struct bytes){code->bytes, (size_t)(end - code->address)};
    return site;
}

uint64_t image_call_address(const struct image *image, uint64_t return_address)
{
    if (!image->machine->call_distance)
        return return_address - 1;
    struct return_site site = site_at(image, return_address, false);
    return return_address - image->machine->call_distance(&site);
}

enum verdict image_follows_call(const struct image *image, uint64_t return_address, bool in_kernel)
{
    struct return_site site = site_at(image, return_address, in_kernel);
    return site.before.data && image->machine->follows_call ? image->machine->follows_call(&site)
                                                            : VERDICT_UNKNOWN;
}

bool image_may_start_function(const struct image *image, uint64_t address)
{
    const struct function *function = functions_find(&image->functions, address);
    if (function)
        return (function->address ^ address) <= 1;
    struct return_site site = site_at(image, address, false);
    return image->machine->may_start_function && image->machine->may_start_function(&site);
}

bool image_holds_code(const struct image *image, uint64_t address, struct bytes wanted)
{
    const struct image_code *code = image_code_at(image, address);
    if (!code || !code->bytes || code->size - (address - code->address) < wanted.size)
        return false;
    size_t flip = image_code_is_big_endian(image) && wanted.size % 4 == 0 ? 3 : 0;
    for (size_t i = 0; i < wanted.size; i++)
        if (code->bytes[address - code->address + (i ^ flip)] != wanted.data[i])
            return false;
    return true;
}

const struct signal_frame *image_restorer_at(const struct image *image, uint64_t address)
{
    const struct convention *convention = image->machine->convention;
    for (const struct signal_frame *frame = convention ? convention->signal_frames : NULL;
         frame && frame->width; frame++)
        if (signal_frame_suits(frame, image->address_bytes) &&
            image_holds_code(image, address, frame->code))
            return frame;
    return NULL;
}

/* The names that glibc, musl, FreeBSD's libc, the vdso and Linux give their trampolines. */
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

bool image_has_trampoline_at(const struct image *image, uint64_t address)
{
    const struct function *function = functions_find(&image->functions, address);
    return (function && function->address == address && is_trampoline_name(function->name)) ||
           image_restorer_at(image, address);
}

/* If a function ends in a call that never returns, its return address is the start of the next
 * function. So an address behind a call counts as a trampoline only if it is a known one. */
bool image_is_entered_by_return(const struct image *image, uint64_t return_address, bool in_kernel)
{
    uint64_t address = image_instruction_address(image, return_address);
    const struct function *ahead =
        functions_find(&image->functions, image_call_address(image, return_address));
    if (ahead && address < ahead->end)
        return false;
    return image_has_trampoline_at(image, address) ||
           ((ahead || functions_find(&image->functions, address)) &&
            image_follows_call(image, return_address, in_kernel) == VERDICT_NO);
}
