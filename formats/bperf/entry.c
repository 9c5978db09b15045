#include "formats/bperf/entry.h"

struct bperf_layout bperf_native_layout(bool big_endian, unsigned word, bool threaded,
                                        unsigned counters)
{
    size_t size = word * (1u + threaded) + 4 * (1 + counters);
    return (struct bperf_layout){big_endian, threaded, false,
                                 word,       counters, (size + word - 1) / word * word};
}

bool bperf_layout_of_settings(const struct settings *settings, struct bperf_layout *layout)
{
    *layout = bperf_native_layout(settings->byte_order == ORDER_BIG,
                                  MAX_OF(bperf_address_bytes(settings), 4u),
                                  settings->own[BPERF_SET_VARIANT].number == VARIANT_THREADED,
                                  (unsigned)settings->own[BPERF_SET_COUNTERS].number);
    return settings->byte_order && bperf_address_bytes(settings) &&
           settings->own[BPERF_SET_VARIANT].text && settings->own[BPERF_SET_COUNTERS].text;
}

/* With three counters the producer stores a fourth just past the entry, where the next one would
 * start. */
static bool is_stray_counter(const struct bperf_layout *layout, const uint8_t *p)
{
    if (layout->counters != 3)
        return false;
    size_t i = 4;
    while (i < layout->size && p[i] == 0)
        i++;
    return i == layout->size;
}

size_t bperf_count_entries(const struct bperf_layout *layout, struct bytes bytes)
{
    size_t count = 0;
    for (const uint8_t *p = bytes.data; count < bytes.size / layout->size; p += layout->size) {
        struct bperf_entry entry;
        bperf_read_entry(layout, p, &entry);
        if (entry.function == 0 || is_stray_counter(layout, p))
            break;
        count++;
    }
    return count;
}
