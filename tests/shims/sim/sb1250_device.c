/* The Linux driver's ioctls, on an ordinary file that stands in for the device.
 * $SIM: "value" takes buffer numbers by value; "stall" fills both buffers once; "kill" kills the
 * shim at its third wait. */
#include "sb1250_driver.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>

static struct block *block;
static unsigned waits;

int sim_open(const char *path, int flags, ...)
{
    const char *notes = getenv("SIM_KERNEL_NOTES"), *symbols = getenv("SIM_KALLSYMS");
    if (strcmp(path, "/sys/kernel/notes") == 0)
        path = notes ? notes : "";
    if (strcmp(path, "/proc/kallsyms") == 0)
        path = symbols ? symbols : "";
    return (open)(path, flags, 0666);
}

static void start(int fd, const uint8_t *slots)
{
    block = mmap(NULL, sizeof *block, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    sim_require(block != MAP_FAILED);
    driver_start(block, true);
    for (unsigned slot = 0; slot < 8; slot++, slots += 72) {
        for (size_t i = 0; i < slots[64]; i++) {
            uint64_t period;
            memcpy(&period, slots + 16 * i + 8, sizeof period);
            driver_set_counter(slot, (unsigned)i, slots[16 * i + 1], period);
        }
    }
}

/* When the workload ends, the user presses Ctrl-C. */
static int wait_for(int buffer)
{
    if (++waits == 3 && sim_wants("kill"))
        raise(SIGKILL);
    if (waits == 2 && sim_wants("stall"))
        driver_stall();
    while (block->full[buffer] == 0) {
        if (!driver_step()) {
            raise(SIGINT);
            errno = EINTR;
            return -1;
        }
    }
    return 0;
}

int sim_ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    const void *argument = va_arg(arguments, const void *);
    va_end(arguments);
    if (request == 0x82405301) {
        start(fd, argument);
        return 0;
    }
    if (request == 0x20005302) {
        driver_stop();
        return 0;
    }
    int buffer = sim_wants("value") ? (int)(intptr_t)argument : *(const int *)argument;
    sim_require(buffer == 0 || buffer == 1);
    if (request == 0xc0045303)
        return wait_for(buffer);
    sim_require(request == 0x80045304 && block->full[buffer] != 0);
    block->full[buffer] = 0;
    memset(block->buffers[buffer], 0xee, BUFFER_SIZE); /* the shim must have its copy by now */
    return 0;
}
