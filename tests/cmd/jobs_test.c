/* Threads and the progress line. */
#include "tests/support/perf_builder.h"
#include "tests/support/programs.h"
#include "tests/support/toy.h"

#define PROCESS "-r " ROOT " " CAPTURES "/process.pmclog"

static void expect_one_result(const char *command, const char *arguments)
{
    const char *alone =
        output("profio %s --jobs 1 %s 2>&1 >\"$T/out\" && cat \"$T/out\"", command, arguments);
    cr_expect_gt(strlen(alone), 100);
    for (int jobs = 0; jobs <= 6; jobs += 3)
        expect_text(output("profio %s --jobs %d %s 2>&1 >\"$T/out\" && cat \"$T/out\"", command,
                           jobs, arguments),
                    alone);
}

/* Some 40 MB, which is several pieces to scan and several batches, with damage in the middle. */
Test(jobs, a_long_log_gives_one_result)
{
    const char *kernel = toy_kernel("toy.nm", (const char *[]){"a", "b", "c", "d", NULL});
    struct log log = clock_log(10);
    size_t head = log.size;
    uint64_t seed = 1;
    for (unsigned i = 0; i < 10000; i++)
        toy_samples(&log, 4, TOY(draw(&seed, 4)), TOY(draw(&seed, 4)), TOY(draw(&seed, 4)));
    log_save(&log, "long");
    write_file("samples", log.data + head, log.size - head);
    output("cd \"$T\"; for i in $(seq 17); do cat samples; [ $i != 9 ] || echo noise; done >>long");
    const char *arguments = text("%s \"$T/long\"", kernel);
    cr_expect_eq(number_at(document("profio report --format json %s", arguments),
                           "events.0.ledger.attributed"),
                 720000);
    expect_one_result("report --format json", arguments);
    expect_one_result("export --to callgrind", arguments);
}

/* Some 9 MB, with damage in the middle. Its stacks fill many blocks of the thread that counts them.
 */
Test(jobs, a_long_recording_gives_one_result)
{
    struct recording *recording = recording_new();
    recording->is_pipe = true;
    size_t head = recording_bytes(recording).size;
    uint64_t seed = 1;
    for (unsigned i = 0; i < 8000; i++) {
        recording->pid = recording->tid = 7 + draw(&seed, 3);
        recording->period = 1000 + i % 2;
        uint64_t chain[] = {TO_USER, 0x1000 + draw(&seed, 50), 0x2000 + draw(&seed, 50), 0x3000};
        record_sample(recording, IN_USER, chain[1], chain, COUNT_OF(chain) - i % 2);
        if (i % 1000 == 0)
            record_comm(recording, text("name%u", i), false);
    }
    struct blob whole = recording_bytes(recording);
    write_file("long", whole.data, whole.size);
    write_file("samples", whole.data + head, whole.size - head);
    output(
        "cd \"$T\"; for i in $(seq 11); do cat samples; [ $i != 6 ] || echo noise..; done >>long");
    json_t *event = at(document("profio report \"$T/long\""), "events.0");
    expect_text(pick(event, "ledger.read weight"), "96000 96048000");
    expect_one_result("report --by process,address --format json", "\"$T/long\"");
    expect_one_result("export --to speedscope", "\"$T/long\"");
    expect_text(output("profio report --by process,address --format csv \"$T/long\""),
                output("profio report --by process,address --format csv --time 0.. \"$T/long\""));
}

Test(jobs, captures_are_merged_in_their_order)
{
    /* Both are large enough to be opened ahead of their turn. */
    output("log=" CAPTURES
           "/system.pmclog; for i in $(seq 8); do gzip -1 <$log; done >\"$T/packed\";"
           "head -c 300001 $log >\"$T/cut\"");
    const char *captures = PROCESS " \"$T/cut\" \"$T/packed\" " CAPTURES
                                   "/counting.pmclog \"$T/cut\" " PERF "/build.data";
    expect_one_result("report --format json", captures);
    expect_one_result("dump", captures);
    expect_failure(shell("profio report -j4 " PROCESS " LICENSE \"$T/cut\" Makefile"), 1,
                   "LICENSE: unknown format");
}

/* Addresses that are given as arguments are answered one by one. */
Test(jobs, units_give_what_they_give_alone)
{
    need_library("libdw");
    output(
        "cd \"$T\"; for i in $(seq 24); do echo \"volatile int v$i; static inline void in$i(void) "
        "{ v$i++; }\nvoid f$i(void) { in$i(); }\" >u$i.c; done; echo 'int main(void) { return 0; "
        "}' >main.c;"
        "gcc -O1 -g *.c -o program; nm program | awk '$3 ~ /^f[0-9]/ { print $1 }' >addresses");
    const char *alone = output("profio symbolize -e \"$T/program\" $(cat \"$T/addresses\")");
    expect_contains(alone, "u24.c:1 in in24, inlined at ");
    for (int jobs = 1; jobs <= 4; jobs++)
        expect_text(output("profio symbolize -j%d -e \"$T/program\" <\"$T/addresses\"", jobs),
                    alone);
}

/* Of so many units, each is given up once its addresses are answered. Those in brackets are not
 * announced ahead, and need their units again. */
Test(jobs, very_many_units_give_what_they_give_alone)
{
    need_library("libdw");
    output("cd \"$T\"; printf 'static volatile int v;\\nstatic inline void in(void) { v++; }\\n"
           "__attribute__((used)) static void f(void) { in(); }' >u.c; echo 'int main(void) { "
           "return 0; }' >main.c;"
           "gcc -O1 -g -c u.c; gcc main.c $(yes u.o | head -n 300) -o program;"
           "nm program | awk '$3 == \"f\" { print $1 }' >once; sed 's/.*/[<&>]/' once | cat once - "
           ">twice");
    const char *alone = output("profio symbolize -e \"$T/program\" $(cat \"$T/once\" \"$T/once\")");
    expect_contains(alone, "u.c:2 in in, inlined at ");
    for (int jobs = 1; jobs <= 3; jobs += 2)
        expect_text(output("profio symbolize -j%d -e \"$T/program\" <\"$T/twice\"", jobs), alone);
}

Test(jobs, it_takes_a_number)
{
    expect_failure(shell("profio report --jobs many " PROCESS), 2, "--jobs needs a number");
}

static const char *first_rows(int top, int count)
{
    return output("profio report --top %d " PROCESS " | grep '%%  ' | head -n %d | tr -s ' '", top,
                  count);
}

/* Text reads DWARF only for the rows that it shows. */
Test(jobs, the_first_rows_have_the_lines_that_all_rows_have)
{
    for (int top = 1; top <= 27; top *= 3) {
        const char *rows = first_rows(top, top);
        expect_text(rows, first_rows(0, top));
        check_contains(rows, ", hot ", has_library("libdw"), __FILE__, __LINE__);
    }
}

/* The pause is in the input, so that the machine's speed does not matter. */
#define SLOW_REPORT                                                                                \
    "{ head -c 100000 " CAPTURES "/process.pmclog; sleep 2; tail -c +100001 " CAPTURES             \
    "/process.pmclog; } | profio report -r " ROOT " -"

Test(progress, it_shows_on_a_terminal_and_is_gone_before_the_result)
{
    need_program("script");
    const char *screen = output("TERM=vt100 script -qec '" SLOW_REPORT "' /dev/null </dev/null");
    const char *last = strstr(screen, "\r\033[Kprofio: 1 s, receiving 0 MB of standard input");
    cr_assert(last, "%s", screen);
    for (const char *next; (next = strstr(last + 1, "\r\033[K")) != NULL;)
        last = next;
    expect_lacks(last, " s, receiving");
    expect_contains(last, "standard input: pmclog");
}

Test(progress, it_stays_out_of_files_and_pipes)
{
    struct result result = shell("TERM=vt100; export TERM; " SLOW_REPORT);
    expect_contains(result.out, "1679 samples");
    expect_lacks(result.err, "receiving");
}
