/* Threads and time: `timeline`, several keys, the thread filter, the clock, and frames for tasks.
 */
#include "tests/support/library.h"
#include "tests/support/perf_builder.h"

#define MS 1000000ull
#define KERNEL_TEXT 0xffffffff81000000ull
#define SPIKE "-k $T/k $T/capture"

enum function {
    MAIN,
    STEADY,
    SPIKING
};

static void sample_in(struct recording *recording, enum function function)
{
    uint64_t chain[] = {TO_KERNEL, KERNEL_TEXT + 0x100ull * function + 0x10, KERNEL_TEXT + 0x10};
    record_sample(recording, IN_KERNEL, chain[1], chain, COUNT_OF(chain));
}

/* Ten seconds that start at 500 on the capture's clock. Threads 8, 9 and 10 of "server" are on CPUs
 * 0, 1 and 2, with a sample every 100 ms. From 4 to 6, thread 9 has one every 10 ms, elsewhere.
 * Records are lost at 7.25. */
static void write_spike(void)
{
    output("printf '%%s\\n' 'ffffffff81000000 100 T main' 'ffffffff81000100 100 T steady' "
           "'ffffffff81000200 100 T spiking' >$T/k");
    struct recording *recording = recording_new();
    recording->time = 0;
    record_comm(recording, "server", true);
    for (recording->tid = 8; recording->tid <= 10; recording->tid++) {
        record_fork(recording, 7, 7);
        record_comm(recording, text("worker-%u", recording->tid - 7), false);
    }
    for (uint64_t ms = 0; ms < 10000; ms += 10) {
        for (uint32_t cpu = 0; cpu < 3; cpu++) {
            bool is_spike = cpu == 1 && ms >= 4000 && ms < 6000;
            recording->time = (500000 + ms) * MS;
            recording->cpu = cpu;
            recording->tid = 8 + cpu;
            if (is_spike || ms % 100 == 0)
                sample_in(recording, is_spike ? SPIKING : STEADY);
        }
        if (ms == 7250)
            record_words(recording, 2, 0, WORDS(100, 6));
    }
    recording_save(recording);
}

TestSuite(timeline, .init = write_spike);

Test(timeline, one_command_finds_a_spike_in_one_thread)
{
    json_t *timeline = document("profio timeline " SPIKE);
    expect_text(pick(at(timeline, "events.0.rows"), "thread_name tid samples"),
                "worker-2 9 280; worker-1 8 100; worker-3 10 100");
    expect_text(pick(at(timeline, "events.0.rows.0.stretches"), "time_ns end_ns samples function"),
                "0 4000000000 40 steady; 4000000000 6000000000 200 spiking; "
                "6000000000 10000000000 40 steady");
    expect_text(pick(at(timeline, "lost"), "time_ns cpu samples"), "7250000000 2 6");
    expect_text(output("profio timeline " SPIKE " | grep spiking | tr -s ' '"),
                " a spiking [kernel.kallsyms] 4..6 100.00% worker-2 (9)\n");
}

Test(timeline, the_drawing_has_its_letters_and_marks_at_their_times)
{
    expect_text(
        output("LC_ALL=C profio timeline --interval 1 " SPIKE " | grep -A8 Share | head -8"),
        "   Share  Thread         |0 |3 |6\n"
        "  58.33%  worker-2 (9)   ....@@....\n"
        "                         bbbbaabbbb\n"
        "  20.83%  worker-1 (8)   ..........\n"
        "                         bbbbbbbbbb\n"
        "  20.83%  worker-3 (10)  ..........\n"
        "                         bbbbbbbbbb\n"
        "          lost samples          !\n");
}

Test(timeline, rows_may_be_processes_or_cpus)
{
    expect_text(pick(at(document("profio timeline --by process " SPIKE), "events.0.rows"),
                     "comm pid samples"),
                "server 7 480");
    expect_text(
        pick(at(document("profio timeline --by cpu " SPIKE), "events.0.rows"), "cpu samples"),
        "1 280; 0 100; 2 100");
    expect_failure(shell("profio timeline --by function " SPIKE), 2, "function");
}

Test(timeline, csv_has_a_line_for_each_interval_of_a_row)
{
    expect_text(output("profio timeline --format csv --tid 9 --interval 5 " SPIKE
                       " | cut -d , -f 3,7-9,12,15"),
                "tid,time_ns,end_ns,samples,function,lost\n9,0,5000000000,140,spiking,\n"
                "9,5000000000,10000000000,140,spiking,\n,7250000000,,,,6\n");
}

Test(timeline, a_capture_without_times_is_refused)
{
    expect_failure(shell("echo 'a;b 1' | profio timeline --from folded -"), 1, "no times");
}

Test(timeline, a_report_takes_several_keys)
{
    json_t *report = document("profio report --by time,thread,function --interval 2 " SPIKE);
    expect_text(pick(report, "interval_ns"), "2000000000");
    expect_text(pick(at(report, "events.0.rows.0"), "time_ns tid function self_samples"),
                "4000000000 9 spiking 200");
    report = document("profio report --by cpu,function " SPIKE);
    expect_text(
        pick(where(at(report, "events.0.rows"), "cpu", "1"), "function self_samples total_samples"),
        "spiking 200 200; steady 80 80; main 0 280");
    expect_text(pick(at(document("profio report --by time --interval 5 " SPIKE), "events.0.rows"),
                     "time_ns self_samples"),
                "0 240; 5000000000 240");
}

Test(timeline, threads_are_chosen_by_name)
{
    const char *cases[][2] = {{"worker-2", "280"},
                              {"worker-1,worker-3", "200"},
                              {"'!worker-1'", "380"},
                              {"'work*'", "480"},
                              {"server", "0"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_text(pick(document("profio report --thread %s " SPIKE, cases[i][0]),
                         "events.0.ledger.attributed"),
                    cases[i][1]);
    expect_contains(shell("profio report --comm worker-2 " SPIKE).err, "--thread");
    expect_lacks(shell("profio report --comm server " SPIKE).err, "--thread");
}

Test(timeline, a_time_may_be_on_the_captures_own_clock)
{
    output("profio save -o $T/saved " SPIKE);
    for (const char *const *range = LIST("4..5.5", "@504..505.5", "504..505.5",
                                         "'[  504.000000]..[  505.500000]'", "504.000000:..505.5:");
         *range; range++)
        for (const char *const *input = LIST(SPIKE, "$T/saved"); *input; input++)
            expect_text(
                pick(at(document("profio report --time %s %s", *range, *input), "events.0.rows"),
                     "function self_samples"),
                "spiking 150; steady 30; main 0");
}

Test(timeline, stacks_and_trees_can_start_with_a_task)
{
    expect_text(output("profio export --to folded --samples --by process,thread --cpu 0,1 " SPIKE),
                "server (7);worker-1 (8);main;steady 100\n"
                "server (7);worker-2 (9);main;spiking 200\n"
                "server (7);worker-2 (9);main;steady 80\n");
    expect_text(
        output("profio callgraph --by thread --tid 9 --format csv " SPIKE
               " | cut -d , -f 5,6,10,17"),
        "depth,function,total_samples,kind\n0,worker-2 (9),280,thread\n1,main,280,function\n"
        "2,spiking,200,function\n2,steady,80,function\n");
}

Test(timeline, the_library_gives_the_same_tracks)
{
    struct profio_profile *profile = library_fold(
        LIST(scratch("capture")), (struct profio_image_options){.kernel_files = LIST(scratch("k"))},
        (struct profio_profile_options){.flags = PROFIO_KEEP_SAMPLES});
    struct profio_timeline_options options = {.size = sizeof options, .interval = "1"};
    struct profio_timeline *timeline;
    cr_assert_eq(profio_timeline_create(profile, &options, &timeline, NULL), PROFIO_OK);
    cr_expect_eq(profio_timeline_axis(timeline)->intervals, 10);
    const struct profio_track *track = profio_timeline_track(timeline, 0, 0);
    cr_expect_eq(track->thread->tid, 9);
    cr_expect_eq(profio_track_point(track, 4)->amount.samples, 100);
    expect_text(profio_track_stretch(track, 1)->function->name, "spiking");
    cr_expect_null(profio_track_stretch(track, 3));
    cr_expect_eq(profio_timeline_loss(timeline, 0)->count, 6);
    profio_timeline_free(timeline);
    profio_profile_free(profile);
}
