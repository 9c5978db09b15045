/* Below the limits. Each input is so large that work or memory that grew with its square would run
 * into the cap many times over. */
#include "tests/support/blob.h"
#include "tests/support/toy.h"

#define TREE ROOT "/usr/local/bin/tree"

enum {
    MANY = 100000
};

static const char *ledger_of(struct log *log, const char *options)
{
    log_flush(log);
    return pick(
        at(document(CAPPED "profio report -j 1 --top 1 %s $T/log", options), "events.0.ledger"),
        "read attributed");
}

Test(growth, many_mappings_in_falling_order)
{
    struct log log = clock_log(10);
    for (uint64_t i = MANY; i > 0; i--, log.time++) {
        log_map(&log, 7, i << 16, "/lib/one");
        log_sample(&log, 7, USER_MODE, (i << 16) + 8);
    }
    expect_text(ledger_of(&log, ""), "100000 0");
}

Test(growth, a_fork_storm_from_a_process_with_many_mappings)
{
    struct log log = clock_log(10);
    for (uint64_t i = 1; i <= MANY; i++)
        log_map(&log, 7, i << 16, "/lib/one");
    for (int32_t pid = 7; pid < 7 + MANY; pid++, log.time++) {
        log_fork(&log, pid, pid + 1);
        log_map(&log, pid + 1, (uint64_t)pid << 16, "/lib/two");
        log_sample(&log, pid + 1, USER_MODE, 0x10008);
    }
    expect_text(ledger_of(&log, ""), "100000 0");
}

Test(growth, the_deepest_recursion)
{
    enum {
        DEPTH = 8187 /* fills a record */
    };
    struct log log = clock_log(10);
    uint64_t *pcs = allocate((DEPTH + 1) * sizeof *pcs), seed = 1;
    for (int i = 0; i < 200; i++) {
        for (size_t j = 0; j < DEPTH; j++)
            pcs[j] = TOY(draw(&seed, 2));
        log_chain(&log, 7, KERNEL_MODE, pcs);
    }
    expect_text(ledger_of(&log, toy_kernel("kernel", (const char *[]){"ping", "pong", NULL})),
                "200 200");
}

Test(growth, keys_that_differ_only_in_their_high_bits)
{
    struct log log = clock_log(10);
    for (uint32_t i = 1; i <= 2 * MANY; i++)
        log_sample(&log, (int32_t)(i % 8192 << 18), USER_MODE, (uint64_t)i << 40,
                   (uint64_t)i << 44);
    expect_text(ledger_of(&log, "--by address"), "200000 0");
}

Test(growth, one_file_under_many_spellings)
{
    output("mkdir -p $T/root; (cat " TREE "; yes | head -c 100000000) | gzip -1 >$T/root/tree");
    struct log log = clock_log(10);
    for (int32_t pid = 1; pid < 2048; pid++, log.time++) {
        const char *path = "tree";
        for (int bit = 0; bit < 11; bit++)
            path = text("%s%s", pid >> bit & 1 ? "/./" : "/", path);
        log_exec(&log, pid, 0x200000, 0, path);
        log_sample(&log, pid, USER_MODE, 0x201500);
    }
    expect_text(ledger_of(&log, "-r $T/root"), "2047 2047");
}

Test(growth, damage_everywhere)
{
    struct log log = clock_log(10);
    for (int i = 0; i < MANY; i++) {
        for (int j = 0; j < 3; j++)
            log_sample(&log, 7, USER_MODE, 0x1000);
        log_word(&log, 0x12345678);
    }
    expect_text(ledger_of(&log, ""), "300000 0");
}

Test(growth, a_line_of_many_addresses)
{
    output("yes '[<ffffffff81000108>]' | head -n %d | tr '\\n' ' ' >$T/line", 2 * MANY);
    expect_text(
        output(CAPPED "profio symbolize -k " SYMBOLS "/System.map <$T/line | grep -c timer_irq"),
        "200000\n");
}
