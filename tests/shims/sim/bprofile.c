/* Saves a table as Broadcom's library leaves it: threaded, with two counters of a BMIPS3300.
 * Usage: bprofile CAPTURE */
#include "../../../shims/bperf/bshim.h"

int main(int argc, char **argv)
{
    uintptr_t stack = 0x7fff0000, outer = (uintptr_t)main, inner = (uintptr_t)bshim_save_table;
    const struct {
        uintptr_t stack, function;
        uint32_t time, counters[2];
    } entries[] = {
        {stack, outer, 0xffffff00, {5, 0}},
        {stack - 64, inner, 0xffffff40, {2, 0xfffffff0}},
        {stack - 64 + 1, inner, 0x100, {0xfffffffe, 0xffffff00}},
        {stack + 1, outer, 0x110, {0xfffffffd, 0xfffffeff}},
    };
    struct bshim_table table = {entries, 4, "bmips3300", "dcache", 2, 1, 0};
    return argc != 2 || bshim_save_table(argv[1], &table) != 0;
}
