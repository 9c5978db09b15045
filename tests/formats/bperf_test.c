#include <inttypes.h>

#include "tests/support/blob.h"

#define SINGLE BPERF "/bmips3300-be-single-k2.bin"

enum {
    OUTER = 0x400100,
    INNER = 0x400200,
    OTHER = 0x400300,
    STACK = 0x7fff0000
};

static const char *const names[] = {"bmips3300-be-single-k2", "bmips4380-le-threaded-k4"};

static const char *options_of(const char *name)
{
    output("awk 'NR > 1 { printf \"%%s %%08x T %%s\\n\", substr($1, 3), $2, $3 }' " BPERF
           "/%s.symbols.tsv >$T/demux.nm",
           name);
    return text("--strict -e $T/demux.nm --set core=%.9s --set mode=dcache " BPERF "/%s.bin", name,
                name);
}

static const char *function_at(json_t *symbols, json_t *sample, size_t frame)
{
    json_t *pc = json_array_get(at(sample, "pcs"), frame);
    for (size_t i = 0; pc && i < json_array_size(symbols); i++)
        if (number_in(json_array_get(symbols, i), 0) == strtoull(json_string_value(pc), NULL, 16))
            return field(json_array_get(symbols, i), 2);
    return "-";
}

Test(bperf, the_facts_and_the_self_costs_are_the_expected_ones)
{
    for (size_t n = 0; n < COUNT_OF(names); n++) {
        json_t *report = document("profio report %s", options_of(names[n]));
        json_t *facts = table_file(text(BPERF "/%s.facts.tsv", names[n]));
        for (size_t i = 0; i < json_array_size(facts); i++)
            expect_text(pick(at(report, "captures.0"), field(json_array_get(facts, i), 0)),
                        field(json_array_get(facts, i), 1));
        json_t *profile = table_file(text(BPERF "/%s.profile.tsv", names[n])),
               *events = at(report, "events");
        cr_assert_eq(json_array_size(events), json_array_size(json_array_get(profile, 0)) - 1);
        for (size_t e = 0; e < json_array_size(events); e++) {
            json_t *rows = at(json_array_get(events, e), "rows");
            cr_expect_eq(json_array_size(rows), json_array_size(profile));
            for (size_t i = 0; i < json_array_size(profile); i++)
                expect_text(
                    pick(only(rows, "function", field(json_array_get(profile, i), 0)), "self"),
                    field(json_array_get(profile, i), 1 + e));
            expect_text(pick(only(rows, "function", "demux_run"), "total"),
                        pick(json_array_get(events, e), "weight"));
        }
        expect_contains(pick(events, "name unit"),
                        "calls events; time ticks; D-Cache miss events; D-Cache hit events");
    }
}

Test(bperf, the_entries_and_the_edges_are_the_expected_ones)
{
    for (size_t n = 0; n < COUNT_OF(names); n++) {
        json_t *dump = records("profio dump %s", options_of(names[n]));
        json_t *samples = where(dump, "type", "sample"), *events = where(dump, "type", "event");
        json_t *symbols = table_file(text(BPERF "/%s.symbols.tsv", names[n]));
        json_t *entries = table_file(text(BPERF "/%s.entries.tsv", names[n]));
        json_t *calls = where(samples, "event", "calls");
        const char *edges = "";
        for (size_t i = 0, call = 0; i < json_array_size(entries); i++) {
            json_t *entry = json_array_get(entries, i);
            bool enters = strcmp(field(entry, 1), "enter") == 0;
            json_t *sample = enters ? json_array_get(calls, call++)
                                    : json_array_get(where(samples, "event", "time"), i - 1);
            expect_text(text("%s %s", function_at(symbols, sample, 0), pick(sample, "tid")),
                        text("%s %s", field(entry, 2), field(entry, 3)));
            if (enters)
                edges = text("%s%s\t%s\n", edges, function_at(symbols, sample, 1), field(entry, 2));
            for (size_t e = 1; i > 0 && e < json_array_size(events); e++) {
                json_t *own = where(samples, "event", pick(json_array_get(events, e), "event"));
                cr_expect_eq(number_at(json_array_get(own, i - 1), "weight"),
                             number_in(entry, 3 + e) -
                                 number_in(json_array_get(entries, i - 1), 3 + e));
            }
        }
        expect_text(sorted(output("awk '{ n[$0]++ } END { for (k in n) print k \"\\t\" n[k] }' %s",
                                  write_file("edges", edges, strlen(edges)))),
                    sorted(output("sed 1d " BPERF "/%s.edges.tsv", names[n])));
    }
}

struct table {
    struct blob blob;
    unsigned word, counters;
    bool threaded, falls;
    uint32_t time, mask;
};

static struct table table_of(bool big_endian, unsigned word, bool threaded, unsigned counters)
{
    return (struct table){blob_new(big_endian), word,      counters, threaded, true,
                          0xfffffe00,           UINT32_MAX};
}

/* Counter i moves (i + 1) times as fast as the time, and both soon wrap. */
static void add_entry(struct table *table, uint32_t ticks, uint64_t stack, uint64_t function,
                      bool exits)
{
    table->time += ticks;
    if (table->threaded)
        blob_add(&table->blob, stack | exits, table->word);
    blob_add(&table->blob, function | (exits && !table->threaded), table->word);
    blob_add(&table->blob, table->time, 4);
    for (uint32_t i = 1; i <= table->counters; i++)
        blob_add(&table->blob, (table->falls ? -(i * table->time) : i * table->time) & table->mask,
                 4);
    table->blob.size += table->blob.size % table->word;
}

/* Ten times over, outer spends 30 ticks itself and inner 100. */
static void add_calls(struct table *table)
{
    for (int i = 0; i < 10; i++) {
        add_entry(table, 0, STACK, OUTER, false);
        add_entry(table, 10, STACK - 64, INNER, false);
        add_entry(table, 100, STACK - 64, INNER, true);
        add_entry(table, 20, STACK, OUTER, true);
    }
}

static json_t *report_on(const struct table *table, const char *options)
{
    const char listing[] =
        "00400100 00000100 T outer\n00400200 00000100 T inner\n00400300 00000100 T other\n";
    write_file("nm", listing, strlen(listing));
    return document("profio report -e $T/nm %s %s", options, blob_save(&table->blob));
}

static const char *costs(json_t *report, size_t event)
{
    return pick(at(report, text("events.%zu.rows", event)), "function self total");
}

Test(bperf, every_layout_is_found_and_gives_the_same_costs)
{
    for (unsigned choice = 0; choice < 40; choice++) {
        struct table table = table_of(choice & 1, choice & 2 ? 8 : 4, choice & 4, choice / 8);
        add_calls(&table);
        if (table.counters == 3)
            blob_add(&table.blob, 0x12345678, 4); /* the stray fourth counter */
        table.blob.size += choice % 3 ? 0 : 1000;
        json_t *report =
            report_on(&table, table.word == 8 ? text("--set counters=%u", table.counters) : "");
        expect_text(pick(at(report, "captures.0"), "byte_order abi variant counters entries"),
                    text("%s %s %s %u 40", choice & 1 ? "big" : "little",
                         choice & 2 ? "n64" : "o32", choice & 4 ? "threaded" : "single",
                         table.counters));
        for (unsigned i = 0; i <= table.counters; i++) {
            unsigned factor = MAX_OF(i, 1u);
            expect_text(costs(report, 1 + i), text("inner %u %u; outer %u %u", 1000 * factor,
                                                   1000 * factor, 300 * factor, 1300 * factor));
        }
        expect_text(warnings_of(report), table.counters ? "unnamed-event" : "");
    }
}

Test(bperf, an_unsettled_or_wrong_layout_lists_the_choices)
{
    struct table table = table_of(true, 8, true, 2);
    add_calls(&table);
    expect_failure(
        shell("profio report %s", blob_save(&table.blob)), 1,
        "do not settle the table's layout; these fit: --set counters=2; --set counters=3\n");
    const char *mistakes[] = {
        "variant=threaded", "counters=4", "byte_order=little", "abi=n64",
        "counters=1 --set variant=threaded --set abi=o32 --set byte_order=big"};
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        expect_failure(shell("profio report --set %s " SINGLE, mistakes[i]), 1,
                       "these fit: --set byte_order=big --set abi=o32 --set variant=single --set "
                       "counters=2\n");
    expect_failure(shell("profio report --set core=bmips5000 " SINGLE), 1,
                   "these fit: --set core=bmips3300; --set core=bmips4380");
    expect_failure(shell("profio report --set core=z80 " SINGLE), 2, "the cores are bmips3300,");
    expect_failure(shell("profio report --set core=mips5k --set mode=idle " SINGLE), 2,
                   "its modes are dcache, icache, instructions");
    expect_failure(shell("profio report --from bperf LICENSE"), 1, "--set form=snapshots");
}

Test(bperf, each_core_has_its_own_arithmetic)
{
    struct table table = table_of(true, 4, true, 2);
    table.falls = false;
    table.mask = INT32_MAX;
    add_calls(&table);
    const char *keys = "name weight";
    expect_text(
        pick(at(report_on(&table, "--set core=bmips5000 --set mode=memory"), "events"), keys),
        "calls 20; time 1300; uncached Load 1300; uncached Store 2600");
    expect_text(pick(at(report_on(&table, "--set core=clock"), "events"), "name unit weight"),
                "calls events 20; time ns 1300000");
    /* The 5K's hook stores a control word, and then counter 0. */
    for (size_t offset = 12; offset < table.blob.size; offset += 20)
        blob_set(&table.blob, offset, 0x1ff, 4);
    json_t *report = report_on(&table, "--set core=mips34k --set mode=instructions");
    expect_text(pick(at(report, "events"), "name measure"), "calls -; time -; Instructions -");
    expect_text(warnings_of(report), "doubtful-event");
}

Test(bperf, a_call_may_outlast_many_wraps_and_recursion_counts_once)
{
    struct table table = table_of(false, 4, false, 0);
    for (int i = 0; i < 8; i++)
        add_entry(&table, 2000000000, 0, OUTER, i >= 4);
    expect_text(costs(report_on(&table, ""), 1), "outer 14000000000 14000000000");
    expect_text(costs(report_on(&table, "--set clock_hz=3000000000"), 1),
                "outer 4666666666 4666666666");
}

Test(bperf, threads_are_told_by_their_stacks_and_keep_their_own_calls)
{
    struct table table = table_of(true, 4, true, 0);
    for (int i = 0; i < 5; i++) {
        add_entry(&table, 0, STACK, OUTER, false);
        add_entry(&table, 1, STACK - 0x10000, OTHER, false);
        add_entry(&table, 20, STACK - 64, INNER, false);
        add_entry(&table, 300, STACK - 0x10000, OTHER, true);
        add_entry(&table, 4000, STACK - 64, INNER, true);
        add_entry(&table, 50000, STACK, OUTER, true);
    }
    json_t *report = report_on(&table, "");
    expect_text(costs(report, 1),
                "outer 250005 251505; - 20000 20000; inner 1500 1500; other 100 100");
    expect_text(warnings_of(report), "assumed-setting");
    expect_text(pick(at(report_on(&table, "--by thread"), "events.1.rows"), "tid self"),
                "0 251505; 1 20100");
    expect_text(pick(at(report_on(&table, "--by thread --set stack_gap=70000"), "events.1.rows"),
                     "tid self"),
                "0 271605");
}

Test(bperf, odd_entries_are_left_out_with_a_word)
{
    struct table table = table_of(true, 4, false, 1);
    add_entry(&table, 0, 0, OTHER, true);
    add_calls(&table);
    add_entry(&table, 0, 0, OUTER, false);
    add_entry(&table, 7, 0, INNER, false); /* which longjmps */
    add_entry(&table, 0x90000000, 0, OUTER, true);
    add_entry(&table, 0, 0, OTHER, false);
    table.blob.size += 4 * (size_t)12;
    json_t *report = report_on(&table, "--set core=bmips3300 --set mode=icache");
    expect_text(costs(report, 2), "inner 1000 1000; outer 307 1307");
    expect_text(costs(report, 0), "outer 11 22; inner 11 11; other 1 1");
    expect_text(warnings_of(report),
                "partial-capture; uncertain-order; partial-capture; partial-capture");
    expect_contains(pick(at(report, "warnings"), "message"), "1 call ended with no exit");
    expect_text(pick(at(report, "captures.0"), "table_filled"), "yes");
}

Test(bperf, a_preempted_hook_counts_no_time_twice)
{
    for (size_t late = 4; late <= 8; late += 4) { /* from the time on, or only the counter */
        struct table table = table_of(true, 4, false, 1);
        add_calls(&table);
        size_t entry = 5 * (size_t)12, later = 11 * (size_t)12;
        memcpy(table.blob.data + entry + late, table.blob.data + later + late, 12 - late);
        json_t *report = report_on(&table, "--set core=bmips3300 --set mode=dcache");
        expect_text(pick(at(report, "events"), "weight"), "20; 1300; 1300");
        expect_text(warnings_of(report), "uncertain-order");
    }
}

Test(bperf, the_time_after_an_interrupt_is_the_interrupted_functions)
{
    struct table table = table_of(true, 4, true, 0);
    for (int i = 0; i < 5; i++) {
        add_entry(&table, 0, 0x81001f00, 0x80000000 | OUTER, false);
        add_entry(&table, 1, 0x01001e00, 0x80000000 | INNER, false);
        add_entry(&table, 20, 0x01001e00, 0x80000000 | INNER, true);
        add_entry(&table, 300, 0x81001f00, 0x80000000 | OUTER, true);
    }
    expect_text(costs(report_on(&table, "-k $T/nm@+80000000"), 1),
                "outer 1505 1505; inner 100 100");
}

Test(bperf, a_very_deep_stack_keeps_its_self_costs)
{
    struct table table = table_of(true, 4, false, 0);
    add_calls(&table);
    for (int i = 0; i < 6000; i++)
        add_entry(&table, 1, 0, OTHER, i >= 3000);
    json_t *report = report_on(&table, "");
    expect_text(costs(report, 1), "other 5999 5999; inner 1000 1000; outer 300 1300; - 1 1");
    expect_contains(pick(at(report, "warnings"), "message"), "more than 2048 calls were open");
}

Test(bperf, a_traced_address_must_start_its_function)
{
    struct table table = table_of(true, 4, false, 0);
    add_calls(&table);
    const char listing[] = "00400100 T outer\n00400300 T other\n";
    write_file("rebuilt", listing, strlen(listing));
    json_t *report = document("profio report -e $T/rebuilt %s", blob_save(&table.blob));
    expect_text(costs(report, 1), "- 1000 1000; outer 300 1300");
    expect_text(warnings_of(report), "mismatched-image");
    expect_failure(shell("profio report --strict $T/capture"), 3, "give -e FILE");
    expect_failure(shell("profio report --strict -e " SYMBOLS "/System.map $T/capture"), 3,
                   "refused by --strict");
}

Test(bperf, snapshots_give_differences_for_every_core_and_mode)
{
    json_t *modes = table_file("formats/bperf/modes.tsv");
    for (size_t i = 0, count; i < json_array_size(modes); i += count) {
        const char *core = field(json_array_get(modes, i), 0), *expected = "";
        bool falls = strstr("bmips3300 bmips4380", core), is_short = strcmp(core, "bmips5000") == 0;
        count = falls ? 4 : is_short ? 5 : core[0] == 'c' ? 1 : 2;
        uint32_t start = falls ? 0x10 : is_short ? 0x7ffffff0 : 0xfffffff0;
        struct blob blob = blob_new(i % 3 == 0);
        for (size_t word = 0; word < 2 * count; word++)
            blob_add(&blob, word < count ? start : falls ? 0xfffffff0 : 0x10, 4);
        json_t *events =
            at(document("profio counters --set core=%s --set mode=%s --set byte_order=%s %s", core,
                        field(json_array_get(modes, i), 1), blob.big_endian ? "big" : "little",
                        blob_save(&blob)),
               "events");
        cr_assert_eq(json_array_size(events), count);
        for (size_t j = 0; j < count; j++) {
            expected = field(json_array_get(modes, i + j), 3);
            cr_expect_eq(
                strncmp(pick(json_array_get(events, j), "name"), expected, strlen(expected)), 0);
            expect_text(pick(json_array_get(events, j), "rows.0.total"), "32");
        }
    }
}

Test(bperf, pairs_leave_out_what_lies_between_them)
{
    struct blob blob = blob_new(true);
    blob_add_words(&blob, 10, 15, 100, 107);
    const char *command = text("profio counters --set core=clock %s", blob_save(&blob));
    expect_text(pick(document("%s --set byte_order=big --set form=pairs", command),
                     "events.0.rows.0.total"),
                "12");
    expect_text(pick(document("%s --set byte_order=big --set form=snapshots", command),
                     "events.0.rows.0.total"),
                "97");
    expect_failure(shell("%s --set form=pairs", command), 1,
                   "--set byte_order=big; --set byte_order=little");
}
