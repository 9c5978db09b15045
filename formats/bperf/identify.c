#include "formats/bperf/identify.h"

#include "base/error.h"
#include "base/text.h"

enum {
    LAYOUT_COUNT = 2 * 2 * 2 * 5,
    BYTES_EXAMINED = 1 << 16,
    OPEN_CALLS_KEPT = 256,
    SAME_FRAME = 4096, /* the two hooks' own frames differ by less */
    LOWEST_CODE = 4096,
    PAIRS_TO_NOTICE = 2,
    PAIRS_TO_TRUST = 8
};

struct evidence {
    size_t entries, impossible, backward, pairs;
};

struct candidates {
    struct bperf_layout layouts[LAYOUT_COUNT];
    size_t count, pairs;
};

static struct bperf_layout layout_number(unsigned number)
{
    return bperf_native_layout(number / 20, number / 10 % 2 ? 8 : 4, number / 5 % 2, number % 5);
}

static bool is_allowed(const struct bperf_layout *layout, const struct settings *settings)
{
    const char *core_name = settings->own[BPERF_SET_CORE].text;
    const struct bperf_core *core = core_name ? bperf_find_core(core_name) : NULL;
    struct setting_value counters = settings->own[BPERF_SET_COUNTERS];
    unsigned word = bperf_address_bytes(settings);
    return settings_allow_order(settings, layout->big_endian) && (!word || word == layout->word) &&
           setting_allows(settings->own[BPERF_SET_VARIANT],
                          layout->threaded ? VARIANT_THREADED : VARIANT_SINGLE) &&
           (counters.text
                ? counters.number == layout->counters
                : !core || strcmp(core->name, "clock") == 0 || layout->counters <= core->counters);
}

/* Whether the value lies in user space or in one of the kernel's segments. */
static bool is_address(uint64_t value, unsigned word)
{
    if (word == 4)
        return value >= LOWEST_CODE && value <= UINT32_MAX - LOWEST_CODE;
    return (value >= LOWEST_CODE && value >> 48 == 0) || value >> 31 == UINT64_MAX >> 31 ||
           (value >> 63 && (value >> 40 & 0xffff) == 0);
}

/* Threads are not known yet, so an exit may close any open call near its stack address. */
static bool close_call(struct bperf_entry *open, size_t *count, const struct bperf_entry *exit)
{
    for (size_t i = *count; i-- > 0;) {
        if (open[i].function == exit->function &&
            open[i].stack - exit->stack + SAME_FRAME < 2 * (uint64_t)SAME_FRAME) {
            open[i] = open[--*count];
            return true;
        }
    }
    return false;
}

static struct evidence examine(const struct bperf_layout *layout, struct bytes bytes)
{
    struct bperf_entry open[OPEN_CALLS_KEPT];
    size_t open_count = 0;
    uint32_t time = 0;
    bytes.size = MIN_OF(bytes.size, BYTES_EXAMINED);
    struct evidence evidence = {.entries = bperf_count_entries(layout, bytes)};
    for (size_t i = 0; i < evidence.entries; i++) {
        struct bperf_entry entry;
        bperf_read_entry(layout, bytes.data + i * layout->size, &entry);
        if (entry.kind > BPERF_EXIT || !is_address(entry.function, layout->word) ||
            (layout->threaded && !is_address(entry.stack, layout->word))) {
            evidence.impossible++;
            continue;
        }
        evidence.backward += i > 0 && (uint32_t)entry.time - time > INT32_MAX;
        time = (uint32_t)entry.time;
        if (entry.kind == BPERF_EXIT)
            evidence.pairs += close_call(open, &open_count, &entry);
        else if (open_count < OPEN_CALLS_KEPT)
            open[open_count++] = entry;
        else
            open[i % OPEN_CALLS_KEPT] = entry;
    }
    return evidence;
}

static bool fits(struct evidence evidence)
{
    return evidence.entries > 0 && evidence.impossible <= evidence.entries / 32 &&
           evidence.backward <= evidence.entries / 8;
}

/* Ranks the layouts by how many exits they match with entries. A multiple of the true entry size
 * also reads valid entries, but matches at most half as many. Stack words match up even without the
 * functions, so the threaded layout wins a tie. */
static void find_candidates(struct candidates *found, struct bytes bytes,
                            const struct settings *settings)
{
    size_t best = found->count = found->pairs = 0;
    for (unsigned number = 0; number < LAYOUT_COUNT; number++) {
        struct bperf_layout layout = layout_number(number);
        if (!is_allowed(&layout, settings))
            continue;
        struct evidence evidence = examine(&layout, bytes);
        size_t rank = evidence.pairs ? 2 * evidence.pairs + layout.threaded : 0;
        if (!fits(evidence) || rank < best)
            continue;
        found->count = rank > best ? 0 : found->count;
        best = rank;
        found->pairs = evidence.pairs;
        found->layouts[found->count++] = layout;
    }
}

static const struct settings no_settings;

enum confidence bperf_probe(struct bytes bytes, const struct settings *settings)
{

    struct candidates found;
    find_candidates(&found, bytes, &no_settings);
    if (found.pairs >= PAIRS_TO_TRUST)
        return CONFIDENCE_PATTERN;
    bool has_own_settings =
        settings->own[BPERF_SET_FORM].text || settings->own[BPERF_SET_CORE].text ||
        settings->own[BPERF_SET_VARIANT].text || settings->own[BPERF_SET_COUNTERS].text;
    return found.pairs >= PAIRS_TO_NOTICE || has_own_settings ? CONFIDENCE_WEAK : CONFIDENCE_NONE;
}

bool bperf_may_be_table(struct bytes bytes)
{
    struct candidates found;
    find_candidates(&found, bytes, &no_settings);
    return found.pairs > 0;
}

/* Lists the settings for each candidate. Unless `in_full` is set, it leaves out those that all
 * candidates share. */
static void list_choices(const struct candidates *found, bool in_full, char *list, size_t size)
{
    bool order = in_full, word = in_full, variant = in_full, counters = in_full;
    const struct bperf_layout *first = found->layouts;
    for (const struct bperf_layout *other = first; other < first + found->count; other++) {
        order |= other->big_endian != first->big_endian;
        word |= other->word != first->word;
        variant |= other->threaded != first->threaded;
        counters |= other->counters != first->counters;
    }
    for (const struct bperf_layout *layout = first; layout < first + found->count; layout++) {
        char choice[96] = "";
        if (order)
            text_append(choice, sizeof choice, " ", "--set byte_order=%s",
                        byte_order_name(layout->big_endian));
        if (word)
            text_append(choice, sizeof choice, " ", "--set abi=%s",
                        layout->word == 4 ? "o32" : "n64");
        if (variant)
            text_append(choice, sizeof choice, " ", "--set variant=%s",
                        layout->threaded ? "threaded" : "single");
        if (counters)
            text_append(choice, sizeof choice, " ", "--set counters=%u", layout->counters);
        if (strlen(list) + strlen(choice) + 16 > size) {
            text_append(list, size, "; ", "and more");
            return;
        }
        text_append(list, size, "; ", "%s", choice);
    }
}

/* A table that is far out of order fits no layout, so a layout that the user gave in full is
 * accepted anyway. A detected layout with the same entry size still overrules it. */
static bool accepts_user_layout(const struct source *source, const struct candidates *detected,
                                struct bperf_layout *layout)
{
    if (!bperf_layout_of_settings(&source->settings, layout))
        return false;
    struct evidence evidence = examine(layout, source->bytes);
    if (detected->pairs < PAIRS_TO_NOTICE)
        return evidence.impossible <= evidence.entries / 2;
    return evidence.pairs >= detected->pairs && detected->layouts[0].size != layout->size;
}

enum profio_status bperf_identify(const struct source *source, struct bperf_layout *layout,
                                  struct profio_error *error)
{
    struct candidates allowed, any;
    find_candidates(&allowed, source->bytes, &source->settings);
    find_candidates(&any, source->bytes, &no_settings);
    bool is_contradicted = any.pairs >= PAIRS_TO_NOTICE && allowed.pairs <= any.pairs / 2;
    if (allowed.count == 1 && !is_contradicted) {
        *layout = allowed.layouts[0];
        return PROFIO_OK;
    }
    if (accepts_user_layout(source, &any, layout))
        return PROFIO_OK;
    if (allowed.count == 0 && !is_contradicted)
        return fail_at(error, PROFIO_ERROR_FORMAT, source->name, 0,
                       "it is an empty table, or no layout of one fits; bare snapshots need --set "
                       "form=snapshots or --set form=pairs, with core, mode and byte_order");
    char choices[380] = "";
    list_choices(is_contradicted ? &any : &allowed, is_contradicted, choices, sizeof choices);
    return fail(error, PROFIO_ERROR_FORMAT, source->name, "%s%s; these fit: %s",
                any.pairs == 0 ? "unless it holds snapshots (--set form=snapshots), " : "",
                is_contradicted ? "the table does not have the layout that was set"
                                : "the bytes do not settle the table's layout",
                choices);
}
