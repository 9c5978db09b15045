#include "tests/support/toy.h"

#include <inttypes.h>

const char *const awkward_names[] = {
    "</script><b>", "a;b",  "worker 12", "say \"hi\\", "bad\xff\033[2J",
    "(7) x",        "=1+1", "<!--",      NULL};

const char *toy_kernel(const char *name, const char *const *functions)
{
    const char *listing = "";
    for (size_t i = 0; functions[i]; i++)
        listing = text("%s%016" PRIx64 " %016x T %s\n", listing, TOY_START(i), 0x100, functions[i]);
    return text("-k '%s'", write_file(name, listing, strlen(listing)));
}

void toy_repeat(struct log *log, unsigned count, const uint64_t *pcs)
{
    for (unsigned i = 0; i < count; i++) {
        log->time += 1000;
        log_chain(log, 7, KERNEL_MODE, pcs);
    }
}

const char *awkward_capture(void)
{
    const char *functions[COUNT_OF(awkward_names) + 1] = {"main"};
    struct log log = clock_log(10);
    for (unsigned i = 0; awkward_names[i]; i++) {
        functions[i + 1] = awkward_names[i];
        toy_samples(&log, i + 1, TOY(i + 1), TOY(0));
    }
    return text("%s '%s'", toy_kernel("awkward.nm", functions), log_save(&log, "awkward.pmclog"));
}
