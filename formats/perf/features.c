/* The optional facts of a recording: its host, its events' names and groups, and build ids. */
#include "base/text.h"
#include "formats/perf/header.h"

enum {
    LONGEST_COMMAND = 1024
};

static const char *take_string(struct cursor *cursor)
{
    uint32_t room = cursor_u32(cursor);
    return room > 0 ? perf_take_text(cursor, room) : "";
}

static const char *take_fact(struct cursor *cursor)
{
    const char *text = take_string(cursor);
    return *text ? text : NULL;
}

static bool read_command(struct perf *perf, struct cursor *cursor)
{
    char *command = arena_alloc(&perf->source->arena, LONGEST_COMMAND);

    bool has_subcommand = false, follows_sleep = false;
    for (uint32_t i = 0, count = cursor_u32(cursor); command && i < count && !cursor->failed; i++) {
        const char *word = take_string(cursor);
        text_append(command, LONGEST_COMMAND, " ", "%s", word);
        if (i > 0 && !has_subcommand && (has_subcommand = word[0] != '-'))
            perf->facts.subcommand = word;
        perf->facts.has_unwound_chains |= strcmp(word, "--convert-callchain") == 0;
        if (!follows_sleep || !text_to_duration(word, strlen(word), &perf->facts.sleep_ns))
            perf->facts.sleep_ns = 0;
        follows_sleep = strcmp(text_base_name(word), "sleep") == 0;
    }
    perf->facts.command = command;
    return command != NULL;
}

/* The entries of this feature repeat the events' attributes, mostly in the same order. */
static void read_event_names(struct perf *perf, struct cursor *cursor)
{
    uint32_t count = cursor_u32(cursor), attr_size = cursor_u32(cursor);
    for (size_t i = 0; i < count && !cursor->failed; i++) {
        cursor_take(cursor, attr_size);
        uint32_t id_count = cursor_u32(cursor);
        const char *name = take_fact(cursor);
        const uint8_t *ids = perf_take_array(cursor, id_count, 8);
        struct perf_event *event =
            ids && id_count > 0 ? perf_event_of_id(perf, load_u64(ids, perf->big_endian)) : NULL;
        if (!event && i < perf->events.list.count)
            event = perf->events.list.items[i];
        if (event && name && !cursor->failed)
            perf_name_event(perf, event, name);
    }
}

static void read_groups(struct perf *perf, struct cursor *cursor)
{
    size_t total = perf->events.list.count;
    size_t count = cursor_u32(cursor);
    for (count = MIN_OF(count, total); count > 0 && !cursor->failed; count--) {
        take_string(cursor);
        size_t leader = cursor_u32(cursor), members = cursor_u32(cursor);
        for (size_t i = leader; i < total && i - leader < members; i++)
            ((struct perf_event *)perf->events.list.items[i])->leader =
                perf->events.list.items[leader];
    }
}

static bool read_build_ids(struct perf *perf, struct cursor *cursor)
{
    while (cursor_left(cursor) > 0 && !cursor->failed) {
        struct perf_record record = perf_record_in((struct bytes){cursor->data, cursor->size},
                                                   cursor->position, perf->big_endian);
        cursor_take(cursor, record.size);
        if (!perf_note_build_id(perf, &record))
            return false;
        cursor->failed |= record.body.failed;
    }
    return true;
}

static void read_clock(struct perf *perf, struct cursor *cursor)
{
    cursor_take(cursor, 8); /* the version, and which clock */
    perf->facts.wall_ns = cursor_u64(cursor);
    perf->facts.clock_ns = cursor_u64(cursor);
}

/* It is the CPUs that exist and those that are online, which early versions have in the other
 * order. */
static void read_cpu_count(struct perf *perf, struct cursor *cursor)
{
    uint32_t first = cursor_u32(cursor), second = cursor_u32(cursor);
    perf->facts.online_cpus = MIN_OF(first, second);
}

static const char **text_fact(struct perf_facts *facts, uint64_t feature)
{
    const char **places[] = {
        [FEATURE_HOSTNAME] = &facts->host,   [FEATURE_RELEASE] = &facts->release,
        [FEATURE_VERSION] = &facts->version, [FEATURE_MACHINE] = &facts->machine,
        [FEATURE_CPU] = &facts->cpu,         [FEATURE_CPUID] = &facts->cpuid};
    return feature < COUNT_OF(places) ? places[feature] : NULL;
}

bool perf_read_feature(struct perf *perf, uint64_t feature, struct cursor *content)
{
    perf->facts.is_simpleperf |= feature == FEATURE_SIMPLEPERF_FACTS;
    const char **text = text_fact(&perf->facts, feature);
    if (text)
        *text = take_fact(content);
    else if (feature == FEATURE_TRACING_DATA)
        perf_read_tracing_data(
            perf, (struct bytes){content->data + content->position, cursor_left(content)});
    else if (feature == FEATURE_CPU_COUNT)
        read_cpu_count(perf, content);
    else if (feature == FEATURE_BUILD_ID)
        return read_build_ids(perf, content);
    else if (feature == FEATURE_COMMAND)
        return read_command(perf, content);
    else if (feature == FEATURE_EVENTS)
        read_event_names(perf, content);
    else if (feature == FEATURE_GROUPS)
        read_groups(perf, content);
    else if (feature == FEATURE_CLOCK)
        read_clock(perf, content);
    return true;
}
