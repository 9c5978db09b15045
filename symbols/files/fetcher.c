#include "symbols/files/fetcher.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/loading.h"
#include "base/options.h"
#include "base/text.h"
#include "symbols/files/debuginfod_cache.h"

#ifndef WITHOUT_libdebuginfod
#include <elfutils/debuginfod.h>
#endif

enum {
    USUAL_TIME_LIMIT = 120, /* seconds */
    USUAL_PATIENCE = 20
};

static const char *const kind_names[] = {"the debug file of ", "", "the source "};

/* clang-format off */
#define FUNCTIONS(X) \
    X(begin) X(end) X(find_debuginfo) X(find_executable) X(find_source) X(set_progressfn) \
    X(set_user_data) X(get_url)
/* clang-format on */

struct profio_fetcher {
    struct profio_fetcher_options options;
#ifndef WITHOUT_libdebuginfod
#define DECLARE(name) __typeof__(debuginfod_##name) *call_##name;
    FUNCTIONS(DECLARE)
    debuginfod_client *client;
#endif
    void *library;
    uint64_t time_limit, patience; /* in seconds; the second is for a server that sends nothing */
    double seconds_used;
    bool has_given_up;
    struct table asked; /* its keys describe the downloads so far */
    struct warnings warnings;

    /* Of the download that is under way. */
    const char *name;
    double start, last_news;
    long bytes;
    enum {
        IN_TIME,
        OUT_OF_TIME,
        OUT_OF_PATIENCE
    } lateness;
};

static double steady_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / NS_PER_SECOND;
}

#ifdef WITHOUT_libdebuginfod

static enum profio_status start_client(struct profio_fetcher *fetcher, struct profio_error *error)
{
    (void)fetcher;
    return fail(error, PROFIO_ERROR_UNSUPPORTED, NULL,
                "cannot fetch, as this profio was built without libdebuginfod");
}

static int ask_servers(struct profio_fetcher *fetcher, struct download download, char **path)
{
    (void)fetcher, (void)download, (void)path;
    return -ENOSYS;
}

static void end_client(struct profio_fetcher *fetcher)
{
    (void)fetcher;
}

#else

#define LIBRARY "libdebuginfod.so.1"

/* The callback has only the client, and so not the fetcher's table of functions. */
static struct profio_fetcher *fetcher_of(debuginfod_client *client)
{
    __typeof__(debuginfod_get_user_data) *get_user_data;
    void *library = library_load(LIBRARY);
    bool is_found = library && library_find(library, "debuginfod_get_user_data", &get_user_data);
    if (library)
        dlclose(library);
    return is_found ? get_user_data(client) : NULL;
}

/* libdebuginfod calls this every second at least, and stops unless it returns 0. Until a server has
 * answered, it has no URL, and `done` is no number of bytes. */
static int watch(debuginfod_client *client, long done, long total)
{
    struct profio_fetcher *fetcher = fetcher_of(client);
    if (!fetcher)
        return 1;
    double now = steady_seconds();
    done = fetcher->call_get_url(client) ? MAX_OF(done, 0) : 0;
    fetcher->last_news = done != fetcher->bytes ? now : fetcher->last_news;
    fetcher->bytes = done;
    if (fetcher->options.progress)
        fetcher->options.progress(fetcher->options.progress_data, fetcher->name, (uint64_t)done,
                                  done > 0 && total > 0 ? (uint64_t)total : 0);
    if (fetcher->seconds_used + now - fetcher->start >= (double)fetcher->time_limit)
        fetcher->lateness = OUT_OF_TIME;
    else if (now - fetcher->last_news >= (double)fetcher->patience)
        fetcher->lateness = OUT_OF_PATIENCE;
    return fetcher->lateness != IN_TIME;
}

static enum profio_status start_client(struct profio_fetcher *fetcher, struct profio_error *error)
{
    bool ok = (fetcher->library = library_load(LIBRARY)) != NULL;
#define FIND(name)                                                                                 \
    ok = ok && library_find(fetcher->library, "debuginfod_" #name, &fetcher->call_##name);
    FUNCTIONS(FIND)
    if (!ok)
        return fail(error, PROFIO_ERROR_UNSUPPORTED, NULL,
                    "cannot fetch without libdebuginfod, which does not load: %s", dlerror());
    if (!(fetcher->client = fetcher->call_begin()))
        return fail_memory(error);
    fetcher->call_set_user_data(fetcher->client, fetcher);
    fetcher->call_set_progressfn(fetcher->client, watch);
    return PROFIO_OK;
}

/* Gives a file descriptor, or an error number below 0. */
static int ask_servers(struct profio_fetcher *fetcher, struct download download, char **path)
{
    const unsigned char *id = (const unsigned char *)download.build_id;
    int result = download.kind == DOWNLOAD_SOURCE
                     ? fetcher->call_find_source(fetcher->client, id, 0, download.name, path)
                     : (download.kind == DOWNLOAD_DEBUG_FILE
                            ? fetcher->call_find_debuginfo
                            : fetcher->call_find_executable)(fetcher->client, id, 0, path);
    /* The library reports a download that broke off as a file that no server has. */
    return result == -ENOENT && fetcher->call_get_url(fetcher->client) ? -ECONNRESET : result;
}

static void end_client(struct profio_fetcher *fetcher)
{
    if (fetcher->client)
        fetcher->call_end(fetcher->client);
    if (fetcher->library)
        dlclose(fetcher->library);
}

#endif

/* As in libdebuginfod, a limit of 0 is none. */
static enum profio_status read_seconds(const char *variable, uint64_t *seconds,
                                       struct profio_error *error)
{
    const char *text = getenv(variable);
    if (text && *text && !text_to_decimal(text, strlen(text), seconds))
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "%s is '%s'; expected whole seconds",
                    variable, text);
    *seconds = *seconds ? *seconds : UINT64_MAX;
    return PROFIO_OK;
}

static enum profio_status start(struct profio_fetcher *fetcher,
                                const struct profio_fetcher_options *options,
                                struct profio_error *error)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    fetcher->time_limit = USUAL_TIME_LIMIT;
    fetcher->patience = USUAL_PATIENCE;
    enum profio_status status =
        options_read(&fetcher->options, sizeof fetcher->options, options, error);
    if (status == PROFIO_OK && (!servers || !servers[strspn(servers, " ")]))
        status = fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                      "there is no server to fetch from; set DEBUGINFOD_URLS");
    if (status == PROFIO_OK)
        status = read_seconds("DEBUGINFOD_MAXTIME", &fetcher->time_limit, error);
    if (status == PROFIO_OK)
        status = read_seconds("DEBUGINFOD_TIMEOUT", &fetcher->patience, error);
    return status == PROFIO_OK ? start_client(fetcher, error) : status;
}

enum profio_status profio_fetcher_open(const struct profio_fetcher_options *options,
                                       struct profio_fetcher **fetcher, struct profio_error *error)
{
    *fetcher = calloc(1, sizeof **fetcher);
    enum profio_status status = *fetcher ? start(*fetcher, options, error) : fail_memory(error);
    if (status != PROFIO_OK) {
        profio_fetcher_close(*fetcher);
        *fetcher = NULL;
    }
    return status;
}

/* A server's address may hold a password, so no message has it. */
static bool give_up(struct profio_fetcher *fetcher, struct download download, int number)
{
    struct arena *arena = &fetcher->asked.arena;
    const char *cause =
        fetcher->lateness == OUT_OF_TIME
            ? arena_format(arena,
                           "the time limit of %" PRIu64 " s is up; DEBUGINFOD_MAXTIME sets it",
                           fetcher->time_limit)
        : fetcher->lateness == OUT_OF_PATIENCE ? arena_format(arena,
                                                              "no server sent anything for %" PRIu64
                                                              " s; DEBUGINFOD_TIMEOUT sets that",
                                                              fetcher->patience)
                                               : strerror(number);
    fetcher->has_given_up = true;
    return cause && warnings_add(&fetcher->warnings, "fetch-failed", NOTICE, NULL,
                                 "stopped fetching from DEBUGINFOD_URLS at %s%s: %s",
                                 kind_names[download.kind], download.name, cause);
}

static bool try_download(struct profio_fetcher *fetcher, struct download download,
                         const char **path)
{
    char *found = NULL;
    fetcher->name = download.name;
    fetcher->start = fetcher->last_news = steady_seconds();
    fetcher->bytes = 0;
    fetcher->lateness = IN_TIME;
    int result = ask_servers(fetcher, download, &found);
    fetcher->seconds_used += steady_seconds() - fetcher->start;
    /* Newer versions of the library watch DEBUGINFOD_MAXTIME too, and may be first. */
    if (result != -ENOENT && fetcher->seconds_used >= (double)fetcher->time_limit)
        fetcher->lateness = OUT_OF_TIME;
    if (fetcher->options.progress)
        fetcher->options.progress(fetcher->options.progress_data, NULL, 0, 0);
    if (result >= 0) {
        close(result);
        *path = arena_copy_text(&fetcher->asked.arena, found, strlen(found));
        free(found);
        return *path != NULL;
    }
    if (result != -ENOENT || fetcher->lateness != IN_TIME)
        debuginfod_cache_forget_absence(download);
    if (result == -EFBIG)
        return warnings_add(&fetcher->warnings, "fetch-failed", NOTICE, NULL,
                            "did not fetch %s%s, which is larger than DEBUGINFOD_MAXSIZE",
                            kind_names[download.kind], download.name);
    return (result == -ENOENT && fetcher->lateness == IN_TIME) ||
           give_up(fetcher, download, -result);
}

bool fetcher_download(struct profio_fetcher *fetcher, struct download download, const char **path)
{
    const char *key =
        arena_format(&fetcher->asked.arena, "%d %s %s", download.kind, download.build_id,
                     download.kind == DOWNLOAD_SOURCE ? download.name : "");
    bool added;
    *path = NULL;
    return key && table_get(&fetcher->asked, key, strlen(key), 0, &added) &&
           (!added || fetcher->has_given_up || try_download(fetcher, download, path));
}

bool fetcher_reject(struct profio_fetcher *fetcher, struct download download, const char *path,
                    const char *reason)
{
    unlink(path);
    return warnings_add(&fetcher->warnings, "mismatched-image", SEVERE, NULL,
                        "what a server sent as %s%s is not used: %s", kind_names[download.kind],
                        download.name, reason);
}

const struct profio_warning *profio_fetcher_warning(const struct profio_fetcher *fetcher,
                                                    size_t index)
{
    return warnings_at(&fetcher->warnings, index);
}

void profio_fetcher_close(struct profio_fetcher *fetcher)
{
    if (!fetcher)
        return;
    end_client(fetcher);
    table_free(&fetcher->asked);
    warnings_free(&fetcher->warnings);
    free(fetcher);
}
