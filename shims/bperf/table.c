/* Saves the table of Broadcom's own bprofile library. */
#include "images.h"

#include <errno.h>

#include "bshim.h"

enum {
    MAX_COUNTERS = 4,
    ENTRIES_IN_A_CHUNK = 4096
};

int bshim_save_table(const char *path, const struct bshim_table *table)
{
    if (!table->core || table->counters > MAX_COUNTERS)
        return EINVAL;
    struct pfc_file file;
    if (!pfc_open(&file, path, "bperf", PFC_BIG_ENDIAN))
        return file.error;
    bshim_describe_machine(&file);
    pfc_fact(&file, "core=%s", table->core);
    if (table->mode)
        pfc_fact(&file, "mode=%s", table->mode);
    pfc_fact(&file, "variant=%s", table->is_threaded ? "threaded" : "single");
    pfc_fact(&file, "counters=%u", table->counters);
    if (table->clock_hz)
        pfc_fact(&file, "clock_hz=%llu", (unsigned long long)table->clock_hz);
    pfc_write(&file, "INFO", NULL, 0);
    bshim_save_images(&file, &(struct bshim_images){0});

    size_t word = sizeof(void *);
    size_t size = word * (table->is_threaded ? 2 : 1) + 4 * (1 + (size_t)table->counters);
    size = (size + word - 1) / word * word;
    for (size_t done = 0, count; done < table->count; done += count) {
        count = table->count - done < ENTRIES_IN_A_CHUNK ? table->count - done : ENTRIES_IN_A_CHUNK;
        pfc_write(&file, "BTAB", (const char *)table->entries + done * size, count * size);
    }
    file.start_ns = 0;
    pfc_close(&file);
    return file.error;
}
