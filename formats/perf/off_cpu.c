/* perf adds up the waits of each thread and stack, and writes the sums when the recording ends,
 * with a dummy time that sorts last. Newer versions also write each long wait as it ends, and keep
 * the task, the time waited and the chain of either kind in the sample's RAW field. */
#include "formats/perf/perf.h"
#include "formats/perf/sample.h"

#define FIRST_DUMMY_TIME 0xffffffff00000000u

static bool is_process(const struct perf *perf, uint64_t id)
{
    return table_find(&perf->processes, &id, sizeof id) != NULL;
}

/* perf puts the process id in the low half of the word for a sum, and in the high half for a single
 * wait. Its own reader expects the low half for both, so that may change. If only one half is a
 * known process, that half is used. */
static void set_task(const struct perf *perf, uint64_t word, struct perf_sample *sample)
{
    uint32_t low = (uint32_t)word, high = (uint32_t)(word >> 32);
    bool is_low = is_process(perf, low) != is_process(perf, high) ? is_process(perf, low)
                                                                  : sample->is_sum_of_run;
    sample->origin.pid = perf_id_of(is_low ? low : high);
    sample->origin.tid = perf_id_of(is_low ? high : low);
}

bool perf_read_wait(const struct perf *perf, const struct perf_record *record,
                    struct perf_sample *sample)
{
    sample->mode = PERF_MODE_USER;
    sample->is_sum_of_run = sample->origin.time >= FIRST_DUMMY_TIME;
    if (sample->is_sum_of_run)
        sample->origin.cpu = PROFIO_UNKNOWN;
    if (sample->origin.event->sample_type & HAS_RAW) {
        struct cursor raw = perf_raw_field(record, sample);
        set_task(perf, cursor_u64(&raw), sample);
        sample->period = cursor_u64(&raw);
        uint64_t length = cursor_u64(&raw);
        sample->chain = perf_take_array(&raw, length, 8);
        if (raw.failed)
            return false;
        sample->chain_length = (size_t)length;
    }
    /* The chain starts with the address. The field for that holds 0, or the scheduler's. */
    sample->has_ip &= !sample->chain;
    return true;
}
