#include "formats/bperf/entry.h"

enum {
    KIND_BITS = 3
};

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

struct bperf_entry bperf_entry_at(const struct bperf_layout *layout, const uint8_t *p)
{
    struct cursor cursor = cursor_at((struct bytes){p, layout->size}, 0, layout->big_endian);
    struct bperf_entry entry = {0};
    if (layout->is_from_shim) {
        entry.time = cursor_u64(&cursor);
        entry.function = cursor_word(&cursor, layout->word);
        entry.call_site = cursor_word(&cursor, layout->word);
        entry.stack = cursor_u32(&cursor);
        entry.hook = cursor_u32(&cursor);
        uint32_t tag = cursor_u32(&cursor);
        entry.kind = tag & KIND_BITS;
        entry.thread = tag >> 2;
    } else {
        uint64_t first = cursor_word(&cursor, layout->word);
        entry.kind = first & KIND_BITS;
        first -= entry.kind;
        entry.stack = layout->threaded ? first : 0;
        entry.function = layout->threaded ? cursor_word(&cursor, layout->word) : first;
        entry.time = cursor_u32(&cursor);
        /* A Linux kernel's hook clears the stack word's top bit. */
        entry.is_interrupt =
            layout->threaded && (entry.function & ~entry.stack) >> (8 * layout->word - 1);
    }
    for (unsigned i = 0; i < layout->counters; i++)
        entry.counters[i] = cursor_u32(&cursor);
    return entry;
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
        if (bperf_entry_at(layout, p).function == 0 || is_stray_counter(layout, p))
            break;
        count++;
    }
    return count;
}
