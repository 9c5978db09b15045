#include "writers/exports/firefox.h"

#include <inttypes.h>

#include "views/calls/paths.h"

#define NS_PER_MS 1e6

enum {
    /* Of its processed format, and of Gecko's. Later releases upgrade what they read. */
    PROCESSED_VERSION = 50,
    GECKO_VERSION = 30
};

struct track_key {
    int64_t pid, tid, event;
};

struct tick {
    int64_t time_ns;
    uint32_t sample, node;
};

/* The samples of one event in one thread. */
struct track {
    const struct profio_thread *thread; /* with its last names */
    VECTOR(struct tick) ticks;
};

/* A node of a track's call tree. The frames are its functions. */
struct node_key {
    uint32_t parent, frame; /* the first is NO_ID for a root */
};

struct firefox {
    struct json *json;
    const struct profio_profile *profile;
    const struct profile_event *main_event; /* whose tracks have the plain names */
    struct ranking ranking;
    struct paths paths;
    struct table tracks;
    /* Of the present track. */
    struct table nodes, frames; /* the keys of the second are ranks */
    uint32_t *node_of_stack;    /* plus 1 */
};

static bool measures_time(const struct profio_event *event)
{
    return event->busy_rate > 0 || text_compare(event->measure, "cycles") == 0;
}

static const struct profile_event *choose_main_event(const struct profio_profile *profile)
{
    const struct profile_event *chosen = NULL;
    for (const struct profile_event *event = NULL; (event = profile_next_sampled(profile, event));)
        if (event->event.sampled &&
            (!chosen || (measures_time(&event->event) && !measures_time(&chosen->event))))
            chosen = event;
    return chosen;
}

static bool sort_samples(struct firefox *firefox)
{
    const struct profio_profile *profile = firefox->profile;
    for (uint32_t id = 0; id < profile->samples.count; id++) {
        const struct timed_sample *sample = &profile->samples.items[id];
        const struct stack *stack = sample_stack(profile, sample);
        const struct profio_thread *thread = context_thread(profile, stack_context(profile, stack));
        if (sample->time_ns < 0 || !profile_event(profile, stack_key(stack)->event)->event.sampled)
            continue;
        int64_t pid = thread->pid == PROFIO_UNKNOWN ? WHOLE_SYSTEM : thread->pid;
        struct track_key key = {pid, thread->tid == PROFIO_UNKNOWN ? pid : thread->tid,
                                stack_key(stack)->event};
        struct track *track = table_get(&firefox->tracks, &key, sizeof key, sizeof *track, NULL);
        if (!track || !vector_push(&track->ticks, (struct tick){sample->time_ns, id, 0}))
            return false;
        track->thread = thread;
    }
    return true;
}

/* A stack belongs to one track. */
static bool find_node(struct firefox *firefox, struct tick *tick)
{
    const struct timed_sample *sample = &firefox->profile->samples.items[tick->sample];
    uint32_t *known = &firefox->node_of_stack[sample->stack];
    if (!*known && !paths_trace(&firefox->paths, sample_stack(firefox->profile, sample)))
        return false;
    for (size_t i = *known ? 0 : firefox->paths.chain.count; i-- > 0;) {
        const void *frame =
            table_get(&firefox->frames, &firefox->paths.chain.items[i], sizeof(uint32_t), 0, NULL);
        struct node_key key = {*known - 1, frame ? table_index(frame) : 0};
        const void *node = frame ? table_get(&firefox->nodes, &key, sizeof key, 0, NULL) : NULL;
        if (!node)
            return false;
        *known = table_index(node) + 1;
    }
    tick->node = *known - 1;
    return true;
}

static const struct profio_function *function_of(const struct firefox *firefox, size_t frame)
{
    return ranking_at(&firefox->ranking,
                      *(const uint32_t *)table_key(table_at(&firefox->frames, frame)));
}

/* What a column of one of its tables holds in each row. */
enum filling {
    NULLS,
    ZEROS,
    MINUS_ONES,
    ROW_NUMBERS,
    FRAME_CATEGORIES,
    NODE_CATEGORIES,
    NODE_FRAMES,
    NODE_PARENTS
};

struct column {
    const char *name;
    enum filling filling;
};

static void put_cell(const struct firefox *firefox, enum filling filling, size_t row)
{
    struct json *json = firefox->json;
    const struct node_key *node =
        filling >= NODE_CATEGORIES ? table_key(table_at(&firefox->nodes, row)) : NULL;
    size_t frame = node ? node->frame : row;
    if (filling == NULLS || (node && filling == NODE_PARENTS && node->parent == NO_ID))
        json_put_text(json, NULL);
    else if (filling == MINUS_ONES)
        json_put_real(json, -1);
    else if (filling == FRAME_CATEGORIES || filling == NODE_CATEGORIES)
        json_put_count(json, !function_of(firefox, frame)->name    ? 0
                             : function_of(firefox, frame)->kernel ? 2
                                                                   : 1);
    else
        json_put_count(json, filling == ZEROS                  ? 0
                             : node && filling == NODE_PARENTS ? node->parent
                                                               : frame);
}

/* `columns` ends with a name of NULL. */
static void put_table(const struct firefox *firefox, const char *key, size_t rows,
                      const struct column *columns)
{
    struct json *json = firefox->json;
    json_open(json, key, '{');
    cells_count(&json->cells, "length", rows);
    for (; columns->name; columns++) {
        json_open(json, columns->name, '[');
        for (size_t row = 0; row < rows; row++)
            put_cell(firefox, columns->filling, row);
        json_close(json);
    }
    json_close(json);
}

#define COLUMNS(...) ((const struct column[]){__VA_ARGS__, {NULL, NULLS}})

static void put_tables(const struct firefox *firefox)
{
    size_t frames = table_count(&firefox->frames);
    put_table(firefox, "stackTable", table_count(&firefox->nodes),
              COLUMNS({"frame", NODE_FRAMES}, {"prefix", NODE_PARENTS},
                      {"category", NODE_CATEGORIES}, {"subcategory", ZEROS}));
    put_table(firefox, "frameTable", frames,
              COLUMNS({"func", ROW_NUMBERS}, {"category", FRAME_CATEGORIES}, {"subcategory", ZEROS},
                      {"address", MINUS_ONES}, {"inlineDepth", ZEROS}, {"nativeSymbol", NULLS},
                      {"innerWindowID", NULLS}, {"implementation", NULLS}, {"line", NULLS},
                      {"column", NULLS}));
    put_table(firefox, "funcTable", frames,
              COLUMNS({"name", ROW_NUMBERS}, {"isJS", ZEROS}, {"relevantForJS", ZEROS},
                      {"resource", MINUS_ONES}, {"fileName", NULLS}, {"lineNumber", NULLS},
                      {"columnNumber", NULLS}));
    put_table(firefox, "resourceTable", 0,
              COLUMNS({"lib", NULLS}, {"name", NULLS}, {"host", NULLS}, {"type", NULLS}));
    put_table(
        firefox, "nativeSymbols", 0,
        COLUMNS({"libIndex", NULLS}, {"address", NULLS}, {"name", NULLS}, {"functionSize", NULLS}));
    put_table(firefox, "markers", 0,
              COLUMNS({"data", NULLS}, {"name", NULLS}, {"startTime", NULLS}, {"endTime", NULLS},
                      {"phase", NULLS}, {"category", NULLS}));
    json_open(firefox->json, "stringArray", '[');
    for (size_t frame = 0; frame < frames; frame++)
        json_put_text(firefox->json, function_of(firefox, frame)->label);
    json_close(firefox->json);
}

static void put_samples(const struct firefox *firefox, const struct track *track, bool are_waits)
{
    struct json *json = firefox->json;
    const struct tick *ticks = track->ticks.items;
    json_open(json, "samples", '{');
    cells_count(&json->cells, "length", track->ticks.count);
    cells_text(&json->cells, "weightType", are_waits ? "tracing-ms" : "samples");
    json_open(json, "stack", '[');
    for (size_t i = 0; i < track->ticks.count; i++)
        json_put_count(json, ticks[i].node);
    json_close(json);
    json_open(json, "time", '[');
    for (size_t i = 0; i < track->ticks.count; i++)
        json_put_real(json, (double)ticks[i].time_ns / NS_PER_MS);
    json_close(json);
    if (are_waits) {
        json_open(json, "weight", '[');
        for (size_t i = 0; i < track->ticks.count; i++)
            json_put_real(json, (double)firefox->profile->samples.items[ticks[i].sample].weight /
                                    NS_PER_MS);
        json_close(json);
    } else {
        cells_text(&json->cells, "weight", NULL);
    }
    json_close(json);
}

static bool describe_track(struct firefox *firefox, const struct track *track)
{
    struct cells *cells = &firefox->json->cells;
    struct arena *arena = &firefox->nodes.arena;
    const struct track_key *key = table_key(track);
    const struct profile_event *event = profile_event(firefox->profile, (size_t)key->event);
    const char *process = track->thread->comm        ? track->thread->comm
                          : key->pid == WHOLE_SYSTEM ? "whole system"
                                                     : "process";
    const char *thread = track->thread->name ? track->thread->name : process;
    bool is_main = event == firefox->main_event;
    const char *name = is_main ? thread : arena_format(arena, "%s [%s]", thread, event->event.name),
               *pid = arena_format(arena, "%" PRId64, key->pid),
               *tid = arena_format(arena, "%" PRId64 " %s", key->tid, event->event.name);
    cells_text(cells, "name", name);
    cells_text(cells, "processName", process);
    cells_text(cells, "processType", "default");
    cells_text(cells, "pid", pid);
    if (is_main)
        cells_signed(cells, "tid", key->tid);
    else
        cells_text(cells, "tid", tid);
    cells_flag(cells, "isMainThread", is_main && key->pid == key->tid);
    cells_count(cells, "processStartupTime", 0);
    cells_count(cells, "registerTime", 0);
    cells_text(cells, "processShutdownTime", NULL);
    cells_text(cells, "unregisterTime", NULL);
    return name && pid && tid;
}

static int compare_ticks(const void *left, const void *right)
{
    const struct tick *a = left, *b = right;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
                                    : COMPARE(a->sample, b->sample);
}

static bool put_track(struct firefox *firefox, struct track *track)
{
    const struct track_key *key = table_key(track);
    table_free(&firefox->nodes);
    table_free(&firefox->frames);
    vector_sort(&track->ticks, compare_ticks);
    for (size_t i = 0; i < track->ticks.count; i++)
        if (!find_node(firefox, &track->ticks.items[i]))
            return false;
    json_open(firefox->json, NULL, '{');
    bool ok = describe_track(firefox, track);
    json_open(firefox->json, "pausedRanges", '[');
    json_close(firefox->json);
    put_samples(firefox, track,
                profile_event(firefox->profile, (size_t)key->event)->event.measures_waits);
    put_tables(firefox);
    json_close(firefox->json);
    return ok;
}

/* In ms, from one sample of a busy thread to the next. */
static double sampling_interval(const struct profio_event *event)
{
    return event->busy_rate && event->period ? (double)event->period / NS_PER_MS
           : event->frequency_hz ? NS_PER_SECOND / NS_PER_MS / (double)event->frequency_hz
                                 : 1;
}

static void put_meta(const struct firefox *firefox)
{
    static const char *const categories[][2] = {
        {"Other", "grey"}, {"User", "yellow"}, {"Kernel", "orange"}};
    struct json *json = firefox->json;
    json_open(json, "meta", '{');
    cells_count(&json->cells, "preprocessedProfileVersion", PROCESSED_VERSION);
    cells_count(&json->cells, "version", GECKO_VERSION);
    cells_text(&json->cells, "product", "profio");
    cells_real(&json->cells, "interval", sampling_interval(&firefox->main_event->event));
    cells_count(&json->cells, "startTime", 0);
    cells_count(&json->cells, "processType", 0);
    cells_flag(&json->cells, "symbolicated", true);
    json_open(json, "markerSchema", '[');
    json_close(json);
    json_open(json, "categories", '[');
    for (size_t i = 0; i < COUNT_OF(categories); i++) {
        json_open(json, NULL, '{');
        cells_text(&json->cells, "name", categories[i][0]);
        cells_text(&json->cells, "color", categories[i][1]);
        cells_texts(&json->cells, "subcategories", categories[0], 1);
        json_close(json);
    }
    json_close(json);
    json_close(json);
    json_open(json, "libs", '[');
    json_close(json);
}

bool firefox_put_profile(struct json *json, const struct profio_profile *profile)
{
    struct firefox firefox = {.json = json,
                              .profile = profile,
                              .main_event = choose_main_event(profile),
                              .paths = paths_start(profile, &firefox.ranking, JOIN_UNRESOLVED)};
    if (!firefox.main_event)
        return true;
    bool ok = (firefox.node_of_stack = calloc(table_count(&profile->stacks), sizeof(uint32_t))) &&
              ranking_init(&firefox.ranking, profile, RANK_EACH) && sort_samples(&firefox);
    put_meta(&firefox);
    json_open(json, "threads", '[');
    for (size_t i = 0; i < table_count(&firefox.tracks); i++) {
        struct track *track = table_at(&firefox.tracks, i);
        ok = ok && put_track(&firefox, track);
        free(track->ticks.items);
    }
    json_close(json);
    table_free(&firefox.nodes);
    table_free(&firefox.frames);
    table_free(&firefox.tracks);
    free(firefox.node_of_stack);
    paths_free(&firefox.paths);
    ranking_free(&firefox.ranking);
    return ok;
}
