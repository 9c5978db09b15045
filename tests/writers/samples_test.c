/* `dump --symbolize`. */
#include "tests/support/toy.h"

#define THREADS "-r " PERF "/root " PERF "/threads.data"

static const char *toy(void)
{
    struct log log = clock_log(10);
    toy_samples(&log, 1, TOY(1), TOY(0));
    toy_samples(&log, 1, TOY(7), TOY(1) + 4, TOY(0));
    return text("%s %s", toy_kernel("k", (const char *[]){"main", "parse", NULL}),
                log_save(&log, "log"));
}

Test(samples, each_has_its_frames_in_every_format)
{
    json_t *samples = records("profio dump --symbolize --format json %s", toy());
    expect_text(pick(samples, "type event pid samples weight mode"),
                "stack CLOCK.HARD 7 1 1000 kernel; stack CLOCK.HARD 7 1 1000 kernel");
    expect_text(pick(at(samples, "1.frames"), "function address offset"),
                "- 0xffffffff80001710 -; parse 0xffffffff80001114 20; main 0xffffffff80001010 16");
    expect_contains(output("profio dump --symbolize %s", toy()),
                    " 1000 CLOCK.HARD:\n\tffffffff80001110 parse+0x10 (kernel)\n\tffffffff80001010 "
                    "main+0x10 (kernel)\n\n");
    expect_text(output("profio dump --symbolize --format csv %s | cut -d, -f1,15,16", toy()),
                "id,depth,function\n0,0,parse\n0,1,main\n1,0,\n1,1,parse\n1,2,main\n");
}

/* two.txt.gz is what perf script printed for that recording. */
Test(samples, text_has_the_threads_times_and_periods_of_perf_script)
{
    const char *headings = "awk '/^[^#\\t]/ && /cpu-clock:/ { sub(/.*\\//, \"\", $2); print $1, "
                           "$2, substr($(NF - 2), 1, index($(NF - 2), \".\") + 6), $(NF - 1) }'";
    const char *theirs = output("gzip -dc tests/testdata/perf_script/two.txt.gz | %s", headings);
    cr_expect_gt(strlen(theirs), 1000);
    expect_text(output("profio dump --symbolize " PERF "/two.data | %s", headings), theirs);
}

Test(samples, the_text_reads_back_as_the_same_stacks)
{
    const char *keep = "sed 's/.*work::/work::/' | grep ^work:: | sort";
    need_library("libiberty");
    expect_text(output("profio dump --symbolize --full-names " THREADS
                       " | profio export --to folded - | %s",
                       keep),
                output("profio export --to folded " THREADS " | %s", keep));
    expect_text(pick(at(document("profio dump --symbolize --mode user " THREADS
                                 " | profio report --format json -"),
                        "events.0.ledger"),
                     "read"),
                "72");
}
