/* Opens, flushes and closes a capture: everything that a hook must not do. */
#include "hook_cost.h"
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
static _Atomic pid_t owner; /* of the open capture, or 0 */

static struct {
    struct pfc_file file;
    struct bshim_images images;
    struct entry *table;
    size_t capacity, saved;
    const void *named[256]; /* regions that this flush has named; a collision only repeats one */
    unsigned flush_ms;
    pthread_t flusher;
    atomic_bool has_flusher;
    bool is_stopping;
} capture;

static pthread_key_t starter; /* is set in the thread that started the flusher */

UNTRACED static void nap(void)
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

static void save_info(const char *mode, uint64_t clock_hz, const struct hook_cost *cost)
{
    struct pfc_file *file = &capture.file;
    bshim_describe_machine(file);
    pfc_fact(file, "core=%s", CORE_NAME);
    if (mode && !CORE_IS_CLOCK)
        pfc_fact(file, "mode=%s", mode);
    if (clock_hz)
        pfc_fact(file, "clock_hz=%llu", (unsigned long long)clock_hz);
    pfc_fact(file, "entry_bytes=%zu", sizeof(struct entry));
    pfc_fact(file, "snapshot_words=%d", CORE_COUNTERS);
    pfc_fact(file, "time_bits=%d", CORE_IS_CLOCK ? 64 : 32);
    pfc_fact(file, "timeline=%s", CORE_IS_CLOCK ? "thread" : "shared");
    pfc_fact(file, "hooks_measured=%d", HOOKS_IN_A_ROUND);
    pfc_fact(file, "hook_ticks=%lu", (unsigned long)cost->ticks);
    for (int i = 0; i < CORE_COUNTERS; i++)
        pfc_fact(file, "hook_counter%d=%lu", i, (unsigned long)cost->counts.counters[i]);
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

/* Saves the entries up to the first one that a hook is still filling. */
static void save_entries(void)
{
    size_t end = capture.saved;
    memset(capture.named, 0, sizeof capture.named); /* an address may now hold another name */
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

/* Takes the lock, unless it gives an error. A signal handler may call in while its thread has it.
 */
UNTRACED static int enter(pid_t wanted_owner)
{
    int error = !bshim_hooks_mute(true) ? EDEADLK : 0;
    if (!error) {
        pthread_mutex_lock(&lock);
        error = owner == wanted_owner ? 0 : wanted_owner ? EBADF : EBUSY;
        if (error)
            pthread_mutex_unlock(&lock);
    }
    if (error)
        bshim_hooks_mute(false);
    return error;
}

UNTRACED static int leave(int error)
{
    pthread_mutex_unlock(&lock);
    bshim_hooks_mute(false);
    return error;
}

UNTRACED int bshim_flush(void)
{
    int error = enter(getpid());
    if (error)
        return error;
    save_entries();
    return leave(capture.file.error);
}

UNTRACED int bshim_name_thread(const char *name)
{
    int error = enter(getpid());
    if (error)
        return error;
    pfc_fact(&capture.file, "tid=%lu", (unsigned long)bshim_hooks_thread());
    pfc_fact(&capture.file, "name=%s", name);
    pfc_write(&capture.file, "THRD", NULL, 0);
    return leave(capture.file.error);
}

UNTRACED static void *keep_flushing(void *unused)
{
    for (unsigned ms = 0; capture.has_flusher; ms += NAP_MS, nap()) {
        if (ms >= capture.flush_ms) {
            bshim_flush();
            ms = 0;
        }
    }
    return unused;
}

/* This also runs when the thread that started the flusher ends. Otherwise the flusher could be the
 * last thread and keep the process alive. */
UNTRACED static void stop_flusher(void *unused)
{
    (void)unused;
    if (atomic_exchange(&capture.has_flusher, false))
        pthread_join(capture.flusher, NULL);
}

/* The flusher blocks all signals, so that they go to the program's own threads. */
static int start_flusher(void)
{
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    capture.has_flusher = true;
    int error = pthread_create(&capture.flusher, NULL, keep_flushing, NULL);
    capture.has_flusher = !error;
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    pthread_setspecific(starter, &capture);
    return error;
}

/* A flush holds the run-time linker's lock, which a child must not inherit. */
UNTRACED static void before_fork(void)
{
    if (bshim_hooks_mute(true))
        pthread_mutex_lock(&lock);
}

UNTRACED static void after_fork(void)
{
    if (bshim_hooks_mute(false))
        pthread_mutex_unlock(&lock);
}

/* The child leaves the parent's capture alone, and may start its own. */
UNTRACED static void after_fork_in_child(void)
{
    bshim_hooks_stop();
    capture.has_flusher = false;
    owner = 0;
    after_fork();
}

UNTRACED static void prepare_process(void)
{
    pthread_key_create(&starter, stop_flusher);
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

static int open_capture(const struct bshim_options *options)
{
    const char *mode = options->mode ? options->mode : "dcache";
    int error = options->path ? bshim_counters_start(mode, options) : EINVAL;
    if (error)
        return error;
    memset(&capture, 0, sizeof capture);
    capture.capacity = options->entries ? options->entries : DEFAULT_ENTRIES;
    size_t room = capture.capacity > ENTRIES_IN_A_ROUND ? capture.capacity : ENTRIES_IN_A_ROUND;
    capture.table = calloc(room, sizeof *capture.table);
    if (!capture.table)
        return ENOMEM;
    for (size_t i = 0; i < capture.capacity; i++) /* or the hooks would take the page faults */
        atomic_store_explicit(&capture.table[i].tag, 0, memory_order_relaxed);
    uint64_t clock_hz = CORE_IS_CLOCK       ? 1000000000
                        : options->clock_hz ? options->clock_hz
                                            : measure_clock();
    struct hook_cost cost = bshim_measure_hooks(capture.table, room);
    if (pfc_open(&capture.file, options->path, "bperf", PFC_BIG_ENDIAN)) {
        bool knows_mode = !CORE_NEEDS_DRIVER || options->write_config || options->mode;
        save_info(knows_mode ? mode : NULL, clock_hz, &cost);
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
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_process);
    int error = enter(0);
    return error ? error : leave(open_capture(options));
}

/* A hook that a signal handler jumped out of leaves a hole. One that is merely slow still needs the
 * table, so that is then never freed. */
static int close_capture(size_t begun)
{
    capture.file.end_ns = pfc_now_ns();
    unsigned long long holes = 0, lost = 0;
    save_entries();
    for (int naps = 0; capture.saved < begun; save_entries()) {
        if (naps++ < NAPS_FOR_A_HOOK) {
            nap();
        } else {
            capture.saved++;
            holes++;
        }
    }
    if (holes == 0)
        free(capture.table);
    for (enum entry_kind kind = ENTRY_ENTER; kind <= ENTRY_STOP; kind++)
        lost += bshim_hooks_lost(kind);
    pfc_fact(&capture.file, "lost_calls=%llu", (unsigned long long)bshim_hooks_lost(ENTRY_ENTER));
    pfc_fact(&capture.file, "lost_entries=%llu", lost + holes);
    pfc_fact(&capture.file, "filled=%d", lost > 0);
    pfc_close(&capture.file);
    owner = 0;
    return capture.file.error;
}

UNTRACED int bshim_stop(void)
{
    int error = enter(getpid());
    if (error)
        return error;
    if (capture.is_stopping)
        return leave(EBADF);
    capture.is_stopping = true;
    leave(0); /* the flusher may be waiting for the lock */
    size_t begun = bshim_hooks_stop();
    stop_flusher(NULL);
    error = enter(getpid());
    return error ? error : leave(close_capture(begun));
}

/* It has the lowest priority that a program may use, so that the program's own destructors run
 * first. */
UNTRACED __attribute__((destructor(101))) static void stop_at_exit(void)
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
UNTRACED __attribute__((constructor(101))) static void start_from_environment(void)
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
    unsetenv("BSHIM_OUTPUT"); /* or a child would overwrite the file */
}
