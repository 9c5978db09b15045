/* Opens, flushes and closes a capture: everything that a hook must not do. */
#include "hooks.h"
#include "images.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    DEFAULT_ENTRIES = CORE_IS_CLOCK ? 1 << 21 : 1 << 18,
    ENTRIES_IN_A_CHUNK = 4096,
    MEASURING_NS = 50000000,
    NAP_MS = 10,
    NAPS_FOR_A_HOOK = 100
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pid_t
    owner; /* of the open capture, or 0. A forked child must leave the file alone */

static struct {
    struct pfc_file file;
    struct bshim_images images;
    struct entry *table;
    size_t capacity, saved;
    const void *named[256]; /* regions that have a BREG chunk; a collision only repeats one */
    unsigned flush_ms;
    pthread_t flusher;
    atomic_bool is_stopping;
} capture;

static void nap(void)
{
    nanosleep(&(struct timespec){0, NAP_MS * 1000000L}, NULL);
}

/* Counters may stand still while the CPU sleeps, so this spins. */
static uint64_t measure_clock(void)
{
    struct snapshot snapshot;
    uint64_t start_ns = pfc_now_ns(), start = bshim_counters_read(&snapshot), ns;
    while ((ns = pfc_now_ns() - start_ns) < MEASURING_NS)
        continue;
    return (uint64_t)(uint32_t)(bshim_counters_read(&snapshot) - start) * 1000000000u / ns;
}

static void save_info(const char *mode, uint64_t clock_hz)
{
    struct pfc_file *file = &capture.file;
    bshim_describe_machine(file);
    pfc_fact(file, "core=%s", CORE_NAME);
    if (!CORE_IS_CLOCK)
        pfc_fact(file, "mode=%s", mode);
    if (clock_hz)
        pfc_fact(file, "clock_hz=%llu", (unsigned long long)clock_hz);
    pfc_fact(file, "entry_bytes=%zu", sizeof(struct entry));
    pfc_fact(file, "snapshot_words=%d", CORE_COUNTERS);
    pfc_fact(file, "time_bits=%d", CORE_IS_CLOCK ? 64 : 32);
    pfc_fact(file, "timeline=%s", CORE_IS_CLOCK ? "thread" : "shared");
    pfc_write(file, "INFO", NULL, 0);
}

static void name_region(const char *name)
{
    const void **named = &capture.named[(uintptr_t)name % PFC_COUNT_OF(capture.named)];
    if (*named == name || !name)
        return;
    *named = name;
    pfc_fact(&capture.file, "id=0x%llx", (unsigned long long)(uintptr_t)name);
    pfc_fact(&capture.file, "name=%s", name);
    pfc_write(&capture.file, "BREG", NULL, 0);
}

/* Up to the first entry that a hook is still filling. */
static void save_entries(void)
{
    size_t end = capture.saved;
    for (uint32_t tag; end < capture.capacity && (tag = capture.table[end].tag) != 0; end++)
        if (tag % 4 >= ENTRY_START)
            name_region(capture.table[end].function);
    bool lists_again = bshim_save_images(&capture.file, &capture.images);
    while (capture.saved < end) {
        size_t count =
            end - capture.saved < ENTRIES_IN_A_CHUNK ? end - capture.saved : ENTRIES_IN_A_CHUNK;
        pfc_write(&capture.file, "BCAL", capture.table + capture.saved,
                  count * sizeof(struct entry));
        capture.saved += count;
    }
    if (lists_again)
        bshim_save_images(&capture.file, &capture.images);
}

/* False, without the lock, unless this process has an open capture. */
UNTRACED static bool enter(void)
{
    if (owner != getpid())
        return false;
    pthread_mutex_lock(&lock);
    if (owner == 0) {
        pthread_mutex_unlock(&lock);
        return false;
    }
    bshim_hooks_mute(true);
    return true;
}

UNTRACED static int leave(int error)
{
    bshim_hooks_mute(false);
    pthread_mutex_unlock(&lock);
    return error;
}

UNTRACED int bshim_flush(void)
{
    if (!enter())
        return EBADF;
    save_entries();
    return leave(capture.file.error);
}

UNTRACED int bshim_name_thread(const char *name)
{
    if (!enter())
        return EBADF;
    pfc_fact(&capture.file, "tid=%lu", (unsigned long)bshim_hooks_thread());
    pfc_fact(&capture.file, "name=%s", name);
    pfc_write(&capture.file, "THRD", NULL, 0);
    return leave(capture.file.error);
}

UNTRACED static void *keep_flushing(void *unused)
{
    bshim_hooks_mute(true);
    for (unsigned ms = 0; !capture.is_stopping; ms += NAP_MS, nap()) {
        if (ms >= capture.flush_ms) {
            bshim_flush();
            ms = 0;
        }
    }
    return unused;
}

/* The program's signals are for its own threads. */
static int start_flusher(void)
{
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    int error = pthread_create(&capture.flusher, NULL, keep_flushing, NULL);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return error;
}

static int open_capture(const struct bshim_options *options)
{
    const char *mode = options->mode ? options->mode : "dcache";
    int error = options->path ? bshim_counters_start(mode, options) : EINVAL;
    if (error)
        return error;
    memset(&capture, 0, sizeof capture);
    capture.capacity = options->entries ? options->entries : DEFAULT_ENTRIES;
    capture.table = calloc(capture.capacity, sizeof *capture.table);
    if (!capture.table)
        return ENOMEM;
    for (size_t i = 0; i < capture.capacity; i++) /* or the hooks would take the page faults */
        atomic_store_explicit(&capture.table[i].tag, 0, memory_order_relaxed);
    uint64_t clock_hz = CORE_IS_CLOCK       ? 1000000000
                        : options->clock_hz ? options->clock_hz
                                            : measure_clock();
    if (pfc_open(&capture.file, options->path, "bperf", PFC_BIG_ENDIAN)) {
        save_info(mode, clock_hz);
        bshim_save_images(&capture.file, &capture.images);
        capture.flush_ms = options->flush_ms;
        if (!capture.file.error && capture.flush_ms)
            capture.file.error = start_flusher();
        if (capture.file.error)
            close(capture.file.fd);
    }
    if (capture.file.error) {
        free(capture.table);
        return capture.file.error;
    }
    owner = getpid();
    bshim_hooks_start(capture.table, capture.capacity);
    return 0;
}

UNTRACED int bshim_start(const struct bshim_options *options)
{
    if (owner != 0)
        return EBUSY;
    pthread_mutex_lock(&lock);
    bshim_hooks_mute(true);
    return leave(owner != 0 ? EBUSY : open_capture(options));
}

/* A thread that stays inside a hook costs the entries from its own on, and keeps the table. */
static int close_capture(size_t begun)
{
    save_entries();
    for (int naps = 0; capture.saved < begun && naps < NAPS_FOR_A_HOOK; naps++) {
        nap();
        save_entries();
    }
    uint64_t calls = bshim_hooks_lost(ENTRY_ENTER), entries = begun - capture.saved;
    for (size_t i = capture.saved; i < begun; i++)
        calls += capture.table[i].tag != 0 && capture.table[i].tag % 4 == ENTRY_ENTER;
    for (enum entry_kind kind = ENTRY_ENTER; kind <= ENTRY_STOP; kind++)
        entries += bshim_hooks_lost(kind);
    if (capture.saved == begun)
        free(capture.table);
    pfc_fact(&capture.file, "lost_calls=%llu", (unsigned long long)calls);
    pfc_fact(&capture.file, "lost_entries=%llu", (unsigned long long)entries);
    pfc_close(&capture.file);
    owner = 0;
    return capture.file.error;
}

UNTRACED int bshim_stop(void)
{
    if (owner != getpid() || atomic_exchange(&capture.is_stopping, true))
        return EBADF;
    bshim_hooks_mute(true);
    size_t begun = bshim_hooks_stop();
    if (capture.flush_ms)
        pthread_join(capture.flusher, NULL);
    pthread_mutex_lock(&lock);
    return leave(close_capture(begun));
}

UNTRACED static void stop_at_exit(void)
{
    int error = owner == getpid() ? bshim_stop() : 0;
    if (error)
        fprintf(stderr, "bshim: cannot write the capture: %s\n", strerror(error));
}

/* A number that is absent or malformed gives `otherwise`. */
UNTRACED static unsigned long long number_from(const char *variable, unsigned long long otherwise)
{
    const char *text = getenv(variable);
    if (text && *text && !text[strspn(text, "0123456789")])
        return strtoull(text, NULL, 10);
    if (text)
        fprintf(stderr, "bshim: %s is not a number, and is ignored\n", variable);
    return otherwise;
}

/* Records the whole of a program that has no calls to the shim. */
UNTRACED __attribute__((constructor)) static void start_from_environment(void)
{
    const char *path = getenv("BSHIM_OUTPUT");
    if (!path || !*path || getuid() != geteuid() || getgid() != getegid())
        return;
    struct bshim_options options = {.path = path,
                                    .mode = getenv("BSHIM_MODE"),
                                    .entries = (size_t)number_from("BSHIM_ENTRIES", 0),
                                    .flush_ms = (unsigned)number_from("BSHIM_FLUSH_MS", 1000),
                                    .clock_hz = number_from("BSHIM_CLOCK_HZ", 0)};
    int error = bshim_start(&options);
    if (error)
        fprintf(stderr, "bshim: %s: cannot start (core %s): %s\n", path, CORE_NAME,
                strerror(error));
    else
        atexit(stop_at_exit);
    unsetenv("BSHIM_OUTPUT"); /* or a child would overwrite the file */
}
