#include "kernel.h"

#include <sys/param.h>

#include <errno.h>
#include <fcntl.h>
#include <sys/linker.h>
#include <sys/sysctl.h>
#include <unistd.h>

#define SWITCH "debug.xlrperf.start"
#define MEMORY "/dev/kmem"

static int memory = -1;
static uintptr_t block;
static bool has_started;

static bool check(ssize_t count, size_t size, const char *action)
{
    errno = count < 0 ? errno : EIO;
    return count == (ssize_t)size || command_fail(MEMORY, action);
}

bool kernel_read(size_t offset, void *to, size_t size)
{
    return check(pread(memory, to, size, (off_t)(block + offset)), size, "read");
}

bool kernel_write(size_t offset, const void *from, size_t size)
{
    return check(pwrite(memory, from, size, (off_t)(block + offset)), size, "write");
}

static bool set_switch(int value)
{
    return sysctlbyname(SWITCH, NULL, NULL, &value, sizeof value) == 0 ||
           command_fail(SWITCH, "set");
}

bool kernel_open_block(void)
{
    static char symbol[] = "xlr_shared_config_area";
    struct kld_sym_lookup lookup = {.version = sizeof lookup, .symname = symbol};
    int is_on = 0;
    size_t size = sizeof is_on;
    if (sysctlbyname(SWITCH, &is_on, &size, NULL, 0) != 0)
        return command_fail(SWITCH, "read (does the kernel have the option XLR_PERFMON?)");
    if (kldsym(0, KLDSYM_LOOKUP, &lookup) != 0)
        return command_fail(symbol, "find in the kernel");
    if (lookup.symsize != sizeof block) {
        command_say("the kernel's pointers have %zu bytes; build this for the kernel's own ABI",
                    lookup.symsize);
        return false;
    }
    memory = open(MEMORY, O_RDWR);
    if (memory < 0)
        return command_fail(MEMORY, "open");
    if (!is_on && !(has_started = set_switch(1)))
        return false;
    block = lookup.symvalue;
    uintptr_t pointer = 0;
    if (kernel_read(0, &pointer, sizeof pointer) && pointer == 0)
        command_say("%s: the kernel has not allocated the block", symbol);
    block = pointer;
    return block != 0;
}

bool kernel_close_block(void)
{
    if (memory >= 0)
        close(memory);
    return !has_started || set_switch(0);
}
