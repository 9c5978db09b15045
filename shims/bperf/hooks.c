#include "hooks.h"

#define IDLE SIZE_MAX
#define MEASURING UINT32_MAX /* a value of `mutes` that no other thread reaches */

/* Other models of thread-local storage may allocate on first use. */
#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))

static struct entry *entries;
static atomic_size_t room, next = IDLE;
static _Atomic uint32_t threads;
static _Atomic uint32_t lost[4][2]; /* low and high words: MIPS32 has no wider atomics */
static PER_THREAD uint32_t thread, mutes;
static _Atomic uint32_t unmuted; /* the value of `mutes` with which a thread records */

UNTRACED void bshim_hooks_start(struct entry *table, size_t capacity)
{
    entries = table;
    room = capacity;
    for (size_t kind = 0; kind < PFC_COUNT_OF(lost); kind++)
        lost[kind][0] = lost[kind][1] = 0;
    next = 0;
}

uint64_t bshim_hooks_lost(enum entry_kind kind)
{
    return (uint64_t)lost[kind][1] << 32 | lost[kind][0];
}

uint32_t bshim_hooks_thread(void)
{
    if (thread == 0)
        thread = atomic_fetch_add_explicit(&threads, 1, memory_order_relaxed) + 1;
    return thread;
}

bool bshim_hooks_mute(bool muted)
{
    return (muted ? mutes++ : --mutes) == 0;
}

/* The counters are read first, and again if another thread takes the slot meanwhile. So the table
 * is in the order of time, however threads are preempted. */
UNTRACED static void record(enum entry_kind kind, const void *function, const void *call_site,
                            const void *stack, const void *hook)
{
    struct snapshot snapshot;
    uint64_t time;
    size_t slot = atomic_load_explicit(&next, memory_order_acquire);
    do {
        if (slot == IDLE || mutes != atomic_load_explicit(&unmuted, memory_order_relaxed))
            return;
        if (slot >= atomic_load_explicit(&room, memory_order_relaxed)) {
            if (function &&
                atomic_fetch_add_explicit(&lost[kind][0], 1, memory_order_relaxed) == UINT32_MAX)
                atomic_fetch_add_explicit(&lost[kind][1], 1, memory_order_relaxed);
            return;
        }
        time = bshim_counters_read(&snapshot);
    } while (!atomic_compare_exchange_weak_explicit(&next, &slot, slot + 1, memory_order_acq_rel,
                                                    memory_order_acquire));
    struct entry *entry = &entries[slot];
    entry->time = time;
    entry->function = function;
    entry->call_site = call_site;
    entry->stack = (uint32_t)(uintptr_t)stack;
    entry->hook = (uint32_t)(uintptr_t)hook;
    entry->snapshot = snapshot;
    atomic_store_explicit(&entry->tag, bshim_hooks_thread() << 2 | kind, memory_order_release);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the compiler's names */
UNTRACED __attribute__((noinline)) void __cyg_profile_func_enter(void *function, void *call_site);
UNTRACED __attribute__((noinline)) void __cyg_profile_func_exit(void *function, void *call_site);

void __cyg_profile_func_enter(void *function, void *call_site)
{
    record(ENTRY_ENTER, function, call_site, __builtin_frame_address(0),
           __builtin_return_address(0));
}

void __cyg_profile_func_exit(void *function, void *call_site)
{
    record(ENTRY_EXIT, function, call_site, NULL, NULL);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* Calls the hooks as an empty instrumented function would. */
UNTRACED __attribute__((noinline)) static void call_hooks(void)
{
    __cyg_profile_func_enter(&entries, __builtin_return_address(0));
    __cyg_profile_func_exit(&entries, __builtin_return_address(0));
}

UNTRACED void bshim_hooks_calibrate(struct entry *table, size_t count)
{
    uint32_t own_mutes = mutes, own_thread = thread;
    thread = 1;
    unmuted = mutes = MEASURING;
    bshim_hooks_start(table, count);
    for (size_t i = 0; i < count; i += 2)
        call_hooks();
    next = IDLE;
    unmuted = 0;
    mutes = own_mutes;
    thread = own_thread;
}

UNTRACED void bshim_region_start(const char *name)
{
    record(ENTRY_START, name, NULL, NULL, NULL);
}

UNTRACED void bshim_region_stop(const char *name)
{
    record(ENTRY_STOP, name, NULL, NULL, NULL);
}

size_t bshim_hooks_stop(void)
{
    record(ENTRY_STOP, NULL, NULL, NULL, NULL);
    return atomic_exchange(&next, IDLE);
}
