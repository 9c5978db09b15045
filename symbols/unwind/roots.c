#include "symbols/unwind/roots.h"

#include "symbols/unwind/exits.h"

enum {
    /* In bytes up to the first call. */
    LONGEST_ENTRY = 160,
    LONGEST_THREAD_START = 16
};

/* A name that ends in '*' stands for all that start so. Go adds ".abi0" to some. */
static bool is_listed(const char *name, const char *const *list)
{
    for (; *list; list++) {
        if ((*list)[0] != name[0] || (*list)[1] != name[1])
            continue;
        size_t length = strcspn(*list, "*");
        if (strncmp(name, *list, length) == 0 &&
            ((*list)[length] || !name[length] || strcmp(name + length, ".abi0") == 0))
            return true;
    }
    return false;
}

/* Of glibc, musl, uClibc, Bionic, FreeBSD and Go. */
static const char *const near_roots[] = {"__libc_start_main*",
                                         "__libc_start_call_main",
                                         "generic_start_main*",
                                         "libc_start_main_stage2",
                                         "__uClibc_main",
                                         "__libc_init",
                                         "__libc_start1*",
                                         "_start_c",
                                         "_start1",
                                         "start_thread",
                                         "__pthread_start*",
                                         "_ZL15__pthread_startPv",
                                         "_dl_start",
                                         "_dl_init",
                                         "_rtld",
                                         "runtime.mstart0",
                                         "runtime.mstart1",
                                         NULL};
static const char *const roots[] = {
    "_start",       "__start",        "_dl_start_user", ".rtld_start",     "_rtld_start",
    "thread_start", "__thread_start", "__start_thread", "__start_context", "__startcontext",
    "_ctx_start",   "runtime.goexit", "runtime.mstart", "runtime.rt0_go",  NULL};

/* A new thread makes its first call from these. Where they are sampled, it is mostly the old one.
 */
static const char *const thread_makers[] = {"clone",    "__clone",       "clone3",
                                            "__clone3", "__GI___clone*", NULL};

/* Where Linux's and FreeBSD's walks end: at the start of a thread or of a CPU, or where a system
 * call, a trap or an interrupt from user code arrives. */
static const char *const kernel_roots[] = {"_start",
                                           "ret_from_fork*",
                                           "ret_from_kernel_thread",
                                           "start_kernel_thread",
                                           "kthread",
                                           "start_kernel",
                                           "start_secondary",
                                           "secondary_start*",
                                           "common_startup_64",
                                           "cpu_startup_entry",
                                           "__primary_switched",
                                           "__secondary_switched",
                                           "entry_SYS*",
                                           "entry_INT80*",
                                           "do_syscall_64",
                                           "el0t_*",
                                           "el0_*",
                                           "ret_fast_syscall",
                                           "ret_to_user*",
                                           "work_pending",
                                           "system_call*",
                                           "handle_sys*",
                                           "syscall_common",
                                           "ret_from_syscall",
                                           "fork_exit",
                                           "fork_trampoline",
                                           "mi_startup",
                                           "btext",
                                           "amd64_syscall",
                                           "ia32_syscall",
                                           "int0x80_syscall*",
                                           "syscall",
                                           "fast_syscall_common",
                                           "Xfast_syscall*",
                                           "Xint0x80_syscall*",
                                           "calltrap",
                                           "trap",
                                           "ast",
                                           "doreti_ast",
                                           "lapic_handle_*",
                                           "do_el0_sync",
                                           "handle_el0_*",
                                           "swi_handler",
                                           "swi_entry",
                                           "do_trap_user",
                                           "cpu_exception_handler_user",
                                           "MipsUser*",
                                           NULL};

enum root_kind root_by_name(const char *name, bool is_interrupted, bool in_kernel)
{
    if (!name || in_kernel)
        return name && is_listed(name, kernel_roots) ? NEAR_ROOT : NO_ROOT;
    if (is_listed(name, roots) || (!is_interrupted && is_listed(name, thread_makers)))
        return THE_ROOT;
    return is_main_function(name) || is_listed(name, near_roots) ? NEAR_ROOT : NO_ROOT;
}

bool is_main_function(const char *name)
{
    static const char *const names[] = {"main", "main.cold", "runtime.main", NULL};
    return is_listed(name, names);
}

bool is_injected_function(const char *name)
{
    static const char *const names[] = {"runtime.asyncPreempt", "runtime.sigpanic*", NULL};
    return name && is_listed(name, names);
}

/* glibc's start_thread and __libc_start_call_main have no names in a stripped library. They are the
 * functions there that call _setjmp and never return. */
static bool starts_thread(struct unwinder *unwinder, struct extent extent)
{
    const struct exits *exits = unwinder_exits(unwinder, extent);
    for (size_t i = 0; !exits->returns && i < exits->count; i++) {
        const char *name = exits->items[i].callee.name;
        if (name && exits->items[i].callee.kind == CALLEE_DIRECT && strcmp(name, "_setjmp") == 0)
            return true;
    }
    return false;
}

/* Whether the code runs straight from the entry point to the address. Some linkers give a library
 * an entry point too, which is then an ordinary function. */
static bool is_in_entry(struct code *code, uint64_t address)
{
    uint64_t entry = code->image->entry;
    if (entry == 0 || address - entry >= LONGEST_ENTRY)
        return false;
    struct step step = {.next = entry};
    while (step.next <= address) {
        code_read(code, step.next, &step);
        if (step.operation.flow >= FLOW_JUMP && !step.operation.is_conditional &&
            step.next <= address)
            return false;
    }
    return true;
}

/* glibc's symbol for clone ends ahead of what the new thread runs. */
static bool follows_thread_maker(const struct image *image, uint64_t address)
{
    for (uint64_t back = 2; back <= LONGEST_THREAD_START; back += 2) {
        const struct function *function = functions_find(&image->functions, address - back);
        if (function)
            return is_listed(function->name, thread_makers);
    }
    return false;
}

enum root_kind root_by_code(struct unwinder *unwinder, struct code_place place)
{
    struct code *code = &unwinder->code;
    if (!unwinder->is_c_library &&
        place.address - code_plain_address(code, code->image->entry) >= LONGEST_ENTRY)
        return NO_ROOT;
    uint64_t instruction = unwinder_instruction(unwinder, place);
    struct extent extent = unwinder_extent(unwinder, instruction);
    if (extent.name)
        return NO_ROOT;
    if (is_in_entry(code, instruction) ||
        (!extent.end && follows_thread_maker(code->image, instruction)))
        return THE_ROOT;
    return unwinder->is_c_library && extent.end && !place.is_interrupted &&
                   starts_thread(unwinder, extent)
               ? NEAR_ROOT
               : NO_ROOT;
}
