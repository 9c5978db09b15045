#include "tests/support/library.h"
#include "tests/support/toy.h"

#define SYSTEM_REPORT "profio report -r " ROOT " " CAPTURES "/system.pmclog"

/* One sample in a program of that name. */
static void write_log(const char *path)
{
    struct log log = clock_log(10);
    log_exec(&log, 7, 0, 0, path);
    log_sample(&log, 7, USER_MODE, 0x1000);
    log_save(&log, "log");
}

Test(json, a_report_has_the_documented_frame)
{
    json_t *report = document("profio report --label board=rev=2 --label ci=7 --top 1 -r " ROOT
                              " " CAPTURES "/attach-unclosed.pmclog");
    expect_text(pick(report, "schema labels"),
                "profio.report/1 {\"board\":\"rev=2\",\"ci\":\"7\"}");
    expect_text(pick(at(report, "captures"), "path format start_time duration_ns"),
                CAPTURES "/attach-unclosed.pmclog pmclog 2026-12-25T10:37:31Z 144015485");
    expect_text(pick(at(report, "events"), "name sampled unit period weight ledger"),
                "CLOCK.HARD true events 2 10 "
                "{\"read\":5,\"attributed\":3,\"unresolved\":2,\"filtered\":0,\"lost\":null}");
    expect_text(
        pick(at(report, "events.0.rows.0"),
             "function image address self_samples total_samples self total self_share self_ci95"),
        "plugin_run /usr/local/lib/one.so 0x12a0 3 3 6 6 0.6 [0.2307,0.8824]");
    cr_expect_gt(json_array_size(at(report, "events.0.rows")), 1);
}

Test(json, symbolize_has_the_documented_keys)
{
    expect_text(pick(records("profio symbolize -e " SYMBOLS "/nested.elf 0X001024 5"),
                     "address function offset file line inlined"),
                "0x1024 inner 4 - - []; 0x5 - - - - []");
}

Test(json, odd_names_stay_text)
{
    write_log("/bin/caf\xc3\xa9\"\\\n\033\xff");
    expect_text(
        pick(at(document("profio report --by process \"$T/log\""), "events.0.rows"), "comm"),
        "caf\xc3\xa9\"\\\n\033\\xff");
}

Test(csv, a_report_is_one_table_with_every_row)
{
    write_log("/bin/a");
    expect_text(output("profio report --format csv \"$T/log\" | cut -d, -f1-11,13"),
                "event,unit,function,image,address,self_samples,total_samples,self,total,self_"
                "share,total_share,self_ci95_high\n"
                "CLOCK.HARD,events,,/bin/a,,1,1,1000,1000,1,1,1\n");
    expect_text(
        output(SYSTEM_REPORT
               " --format csv --top 1 | awk -F, 'NF != 20 { exit 1 } { n += $6 } END { print n }'"),
        "4423\n");
    expect_text(
        output("profio report --by cpu --format csv " CAPTURES "/counting.pmclog | cut -d, -f1-4"),
        "event,unit,cpu,self_samples\n");
}

Test(csv, names_are_quoted_and_never_run_as_formulas)
{
    const char *cases[][2] = {{"=1+1", ",'=1+1,"},
                              {"@a,b", ",\"'@a,b\","},
                              {"-x", ",'-x,"},
                              {"a\"b\nc", ",\"a\"\"b\\x0ac\","},
                              {"a\033[2J", ",a\\x1b[2J,"}};
    const char *commands[] = {"report --by process", "dump"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_log(cases[i][0]);
        for (size_t j = 0; j < COUNT_OF(commands); j++)
            expect_contains(output("profio %s --format csv \"$T/log\"", commands[j]), cases[i][1]);
    }
}

Test(csv, dump_info_and_symbolize_have_one_header)
{
    write_log("/bin/a");
    expect_text(
        output("profio dump --format csv \"$T/log\" \"$T/log\" | grep -e ^type -e ^sample"),
        "type,event,pid,tid,cpu,time_ns,weight,mode,pcs,kind,value,path,address,name,details\n"
        "sample,CLOCK.HARD,7,100100,0,0,1000,user,0x1000,,,,,,\n"
        "sample,CLOCK.HARD,7,100100,0,0,1000,user,0x1000,,,,,,\n");
    expect_text(
        output("profio info --format csv \"$T/log\" | grep -e ^section -e ,read, -e ,comm, -e "
               ",status,"),
        "section,index,key,value\nevent,0,read,1\nprocess,0,comm,a\nimage,0,status,missing\n");
    expect_text(
        output("cd " SYMBOLS " && profio symbolize --format csv -e nested.elf 1024 5"),
        "address,function,offset,image,file,line,symbol,input,reason,message,inlined_function,"
        "function_address\n"
        "0x1024,inner,4,nested.elf,,,inner,1024,,,,0x1020\n0x5,,,,,,,5,no-image,no image covers "
        "it,,\n");
}

Test(text_output, hidden_rows_are_accounted_for)
{
    /* Of 4423 samples, 959 are in the top row. */
    expect_contains(output(SYSTEM_REPORT " --top 1"), "with 3464 samples (78.32%)");
    expect_lacks(output(SYSTEM_REPORT " --top 0"), "more row");
}

Test(text_output, no_line_is_wider_than_the_terminal)
{
    const char *commands[] = {SYSTEM_REPORT, SYSTEM_REPORT " --by thread",
                              SYSTEM_REPORT " --by address",
                              "profio info -r " ROOT " " CAPTURES "/system.pmclog"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        for (size_t width = 60; width <= 90; width += 10) {
            const char *page = output("COLUMNS=%zu %s", width, commands[i]);
            expect_contains(page, "tree");
            for (const char *line = page; *line; line += strcspn(line, "\n") + 1)
                cr_assert_leq(strcspn(line, "\n"), width, "%s", page);
        }
    }
}

Test(text_output, control_characters_never_reach_the_terminal)
{
    write_log("/bin/\033]0;x\007\r");
    const char *commands[] = {"report", "report --by process", "info", "dump"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *all = output("profio %s \"$T/log\" 2>&1", commands[i]);
        expect_contains(all, "\\x1b]0;x\\x07\\x0d");
        cr_expect_null(strpbrk(all, "\033\007\r"));
    }
}

#define CONTROLS "\033\a\t\r\x7f\xc2\x9b"

Test(text_output, no_format_passes_on_a_control_character_in_a_name)
{
    struct log log = clock_log(10);
    log_allocate(&log, log.pmcid, 0x20000, 0x180, 1000, "hidden" CONTROLS "event");
    log_exec(&log, 7, 0, 0, "/hidden" CONTROLS "program");
    log_thread_name(&log, 7, log.tid, "hidden" CONTROLS);
    log_sample(&log, 7, USER_MODE, 0x1000);
    toy_samples(&log, 2, TOY(0), TOY(0));
    log_save(&log, "log");
    toy_kernel("k", (const char *[]){"hidden\033\a\x7f\xc2\x9b", NULL});
    const char *exports = "";
    for (const char *const *kind = library_exports(false); *kind; kind++)
        exports = text("%s %s", exports, *kind);
    const char *all =
        output("set -e; cd \"$T\"; exec 2>&1; for f in text json csv; do "
               "for c in info report 'report --by thread' callgraph callsites annotate 'diff log' "
               "'trend log' timeline 'callgraph --by process'; do "
               "profio $c --format $f -k k log; done; profio dump --format $f log; done; "
               "for f in %s; do "
               "profio export --to $f -k k log; done; "
               "for f in '' -G- -F- -m- -a- '-g -M-'; do profio pmcstat -R log -k k $f; done",
               exports);
    expect_contains(all, "hidden\\x1b\\x07\\x09\\x0d\\x7f\\xc2\\x9bprogram");
    expect_contains(all, "hidden\\u001B\\u0007\\t\\r\\u007f\\u009Bprogram");
    expect_contains(all, " hidden_______event/2");
    cr_expect_null(strpbrk(all, "\033\a\t\r\x7f\x9b"));
}

Test(text_output, dump_has_one_line_for_each_record)
{
    write_log("/bin/two words");
    expect_text(output("profio dump \"$T/log\" | tail -n 2"),
                "0.000000000 exec    pid=7 path=\"/bin/two words\" address=0x0 anchor=bias "
                "linker_bias=0x0\n"
                "0.000000000 sample  event=CLOCK.HARD pid=7 tid=100100 cpu=0 weight=1000 mode=user "
                "pcs=0x1000\n");
}
