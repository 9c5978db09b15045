/* Records on an SB1250 that runs Linux, by draining the profiling driver's two buffers. */
#include "images.h"
#include "plan.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

const char command_name[] = "sb1250-drain";
const char command_usage[] =
    "Usage: sb1250-drain [OPTION...] -o FILE\n" PLAN_USAGE
    "  -d DEVICE          the driver's device (default /dev/sbprof)\n"
    "  -O OFFSET          where its block lies in the device (default 0)\n"
    "  -R                 read the block, for a driver that cannot map it\n"
    "  -V                 pass a buffer's number to ioctl by value, not by pointer\n";

/* As MIPS encodes them. */
#define SBPROF_START 0x82405301u
#define SBPROF_STOP 0x20005302u
#define SBPROF_BUFFULL 0xc0045303u
#define SBPROF_BUFEMPTY 0x80045304u

enum {
    BLOCK_SIZE = 65536,
    NEWPID_COUNTS = 6,
    FULL = 16,
    HEADER_SIZE = 1120,
    NEWPID_TABLES = 1152,
    NEWPID_ENTRIES = 160,
    BUFFERS = 2448,
    BUFFER_SIZE = 31544,
    START_SLOT_SIZE = 72,
    NAME_OFFSET = 28,
    POLL_MS = 10,
    TICK_US = 100000
};

struct drain {
    const char *device;
    int fd;
    off_t offset;
    bool reads, passes_values;
    const uint8_t *block;
    unsigned next; /* the buffer that fills first */
    unsigned long count;
    struct pfc_file file;
};

static bool fetch(const struct drain *drain, size_t offset, void *to, size_t size)
{
    __sync_synchronize(); /* the interrupt handler may run on the other CPU */
    if (drain->block) {
        memcpy(to, drain->block + offset, size);
        return true;
    }
    ssize_t count;
    do
        count = pread(drain->fd, to, size, drain->offset + (off_t)offset);
    while (count < 0 && errno == EINTR);
    errno = count < 0 ? errno : EIO;
    return count == (ssize_t)size || command_fail(drain->device, "read");
}

static int control_buffer(const struct drain *drain, unsigned long request)
{
    int number = (int)drain->next;
    return drain->passes_values ? ioctl(drain->fd, request, (long)number)
                                : ioctl(drain->fd, request, &number);
}

static bool open_device(struct drain *drain)
{
    drain->fd = open(drain->device, O_RDWR);
    if (drain->fd < 0)
        return command_fail(drain->device, "open");
    if (drain->reads)
        return true;
    drain->block = mmap(NULL, BLOCK_SIZE, PROT_READ, MAP_SHARED, drain->fd, drain->offset);
    return drain->block != MAP_FAILED || command_fail(drain->device, "map (-R reads it instead)");
}

static bool start(const struct drain *drain, const struct plan *plan)
{
    _Alignas(8) uint8_t slots[PLAN_SLOTS][START_SLOT_SIZE] = {0};
    for (size_t i = 0; i < plan->slot_count; i++) {
        const struct plan_slot *slot = &plan->slots[i];
        slots[i][64] = (uint8_t)slot->used;
        for (size_t counter = 0; counter < slot->used; counter++) {
            slots[i][16 * counter] = slots[i][16 * counter + 1] = slot->codes[counter];
            memcpy(&slots[i][16 * counter + 8], &slot->periods[counter], 8);
        }
    }
    return ioctl(drain->fd, SBPROF_START, slots) == 0 || command_fail(drain->device, "start");
}

/* The header holds the slot table and the totals. A copy follows each buffer, in case the shim is
 * killed. */
static bool save_header(struct drain *drain, bool stopped)
{
    uint8_t header[HEADER_SIZE];
    if (!fetch(drain, 0, header, sizeof header))
        return false;
    pfc_fact(&drain->file, "stopped=%d", stopped);
    pfc_write(&drain->file, "SHDR", header, sizeof header);
    return true;
}

static void save_process(struct drain *drain, const uint8_t *buffer, uint32_t size, uint32_t offset)
{
    if (size < PID_IMAGE_SIZE || offset > size - PID_IMAGE_SIZE ||
        buffer[offset] != MESSAGE_PID_IMAGE)
        return;
    uint32_t pid;
    char name[PID_IMAGE_SIZE - NAME_OFFSET + 1] = "";
    memcpy(&pid, buffer + offset + 4, sizeof pid);
    memcpy(name, buffer + offset + NAME_OFFSET, sizeof name - 1);
    images_save_process(&drain->file, drain->count, offset, pid, name);
}

/* Hands the buffer back before writing it, since the driver drops samples while both are full. */
static bool drain_buffer(struct drain *drain, bool *was_full)
{
    static uint8_t buffer[BUFFER_SIZE];
    uint32_t size = 0, newpids[NEWPID_ENTRIES];
    uint8_t newpid_count;
    size_t i = drain->next;
    bool has_size = fetch(drain, FULL + 4 * i, &size, sizeof size);
    *was_full = has_size && size > 0;
    if (!*was_full)
        return has_size;
    if (size > BUFFER_SIZE) {
        command_say("%s: a buffer claims %lu bytes; this is not the block of the SB1250 driver",
                    drain->device, (unsigned long)size);
        return false;
    }
    if (!fetch(drain, BUFFERS + i * BUFFER_SIZE, buffer, size) ||
        !fetch(drain, NEWPID_COUNTS + i, &newpid_count, 1) ||
        !fetch(drain, NEWPID_TABLES + i * sizeof newpids, newpids, sizeof newpids))
        return false;
    int result;
    while ((result = control_buffer(drain, SBPROF_BUFEMPTY)) < 0 && errno == EINTR)
        continue;
    bool ok = result >= 0 || command_fail(drain->device, "hand a buffer back");

    for (size_t entry = 0; entry < newpid_count && entry < NEWPID_ENTRIES; entry++)
        save_process(drain, buffer, size, newpids[entry]);
    pfc_fact(&drain->file, "buffer=%lu", drain->count++);
    pfc_write(&drain->file, "SMSG", buffer, size);
    drain->next ^= 1;
    return ok;
}

static void do_nothing(int number)
{
    (void)number;
}

/* BUFFULL may sleep until a buffer fills, so a timer interrupts it now and then. */
static bool record(struct drain *drain)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, TICK_US}, {0, TICK_US}}, NULL);
    bool ok = save_header(drain, false), was_full;
    while (ok && !drain->file.error && !command_should_stop()) {
        if (control_buffer(drain, SBPROF_BUFFULL) < 0 && errno != EINTR && errno != EAGAIN)
            ok = command_fail(drain->device, "wait for a buffer");
        else if ((ok = drain_buffer(drain, &was_full)) && was_full)
            ok = save_header(drain, false);
        else
            command_sleep(POLL_MS);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);

    if (ioctl(drain->fd, SBPROF_STOP, 0L) != 0)
        return command_fail(drain->device, "stop");
    return ok && drain_buffer(drain, &was_full) && drain_buffer(drain, &was_full) &&
           save_header(drain, true);
}

int main(int argc, char **argv)
{
    static struct drain drain = {.device = "/dev/sbprof"};
    struct plan plan;
    plan_start(&plan);
    for (int option; (option = getopt(argc, argv, PLAN_OPTIONS "d:O:RV")) != -1;) {
        if (option == 'd')
            drain.device = optarg;
        else if (option == 'O')
            drain.offset = (off_t)command_number(optarg, "an offset", 0, INT64_MAX / 2);
        else if (option == 'R')
            drain.reads = true;
        else if (option == 'V')
            drain.passes_values = true;
        else
            plan_take_option(&plan, option, optarg);
    }
    if (!plan.output || optind != argc)
        command_usage_error("give -o FILE and no operands");
    command_start(plan.duration_ns);
    if (!open_device(&drain) || !start(&drain, &plan))
        return COMMAND_FAILED;
    /* The file is opened late, so that a failure to start leaves an earlier capture alone. */
    if (!pfc_open(&drain.file, plan.output, "sb1250", PFC_BIG_ENDIAN)) {
        command_fail(plan.output, "open");
        ioctl(drain.fd, SBPROF_STOP, 0L);
        return COMMAND_FAILED;
    }
    pfc_fact_of_release(&drain.file);
    pfc_write(&drain.file, "INFO", NULL, 0);
    images_save_kernel(&drain.file);
    return command_finish(&drain.file, plan.output, record(&drain));
}
