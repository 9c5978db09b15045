#include "formats/pmclog/sample.h"

#include <string.h>

#include "formats/pmclog/catalog.h"
#include "formats/pmclog/ibs.h"

enum {
    VERSION_9_4 = 9 << 24 | 4 << 16,
    ARM64_INSTRUCTION_BYTES = 4,
    ARM64_KERNEL_PREFIX = 0xffff00 /* the top 24 bits of an address; no other kernel lies there */
};

static bool looks_like_kernel(const struct pmclog_log *log, uint64_t pc)
{
    if (log->layout.address_bytes == 8)
        return pc >> 63;
    return pc >= (pmclog_cpu_is_x86(log->cpu_type) ? 0xc0000000 : 0x80000000);
}

/* Since FreeBSD 13.3, whose version is 9.4, the arm64 kernel walks its own stack with the
 * debugger's unwinder. That logs each caller as the call instruction. User stacks, older kernels
 * and all other machines have return addresses. */
static unsigned kernel_caller_shift(const struct pmclog_log *log, uint64_t pc)
{
    bool is_arm64 = log->architecture ? log->is_arm64 : pc >> 40 == ARM64_KERNEL_PREFIX;
    return is_arm64 && (log->layout.major >= 10 || log->version >= VERSION_9_4)
               ? ARM64_INSTRUCTION_BYTES
               : 0;
}

/* Removes the frames that are in the other mode than the tagged instruction. A user chain says
 * nothing of the kernel's callers, but a kernel chain may continue into user code. */
static void change_mode(struct profio_sample *sample, uint64_t *pcs, bool has_user_stack)
{
    size_t dropped = sample->kernel && has_user_stack ? 0 : sample->depth;
    while (dropped < sample->depth && pcs[dropped] >> 63)
        dropped++;
    sample->depth -= dropped;
    memmove(pcs, pcs + dropped, sample->depth * sizeof *pcs);
    sample->kernel = !sample->kernel;
}

/* An IBS sample belongs to the instruction that the processor tagged. The logged mode and chain are
 * those of the interrupt, which arrives later. On i386 an address does not show its mode. */
static void move_to_tagged_instruction(const struct pmclog_log *log, uint64_t tagged,
                                       bool has_user_stack, uint64_t *pcs,
                                       struct profio_sample *sample)
{
    if (log->layout.address_bytes == 8 && looks_like_kernel(log, tagged) != sample->kernel)
        change_mode(sample, pcs, has_user_stack);
    sample->interrupted_pc = sample->depth > 0 ? pcs[0] : 0;
    sample->depth = sample->interrupted_pc ? sample->depth : 1;
    pcs[0] = tagged;
}

void pmclog_read_sample(const struct pmclog_log *log, const struct pmclog_entry *entry,
                        const struct pmclog_counter *counter, uint64_t *pcs,
                        struct detail_list *details, struct profio_sample *sample)
{
    pmclog_read_chain(&log->layout, entry, pcs);
    *sample = blank_sample;
    sample->pcs = pcs;
    sample->depth = entry->depth;
    sample->weight = counter->weight;
    sample->kernel =
        entry->short_form ? looks_like_kernel(log, pcs[0]) : !(entry->flags & PMCLOG_USER_MODE);

    if (counter->records_callers || entry->depth > 1)
        sample->callers = PROFIO_CALLERS_FRAME_POINTERS;

    bool is_multipart = entry->header.type == PMCLOG_CALLCHAIN && entry->flags & PMCLOG_MULTIPART;
    uint64_t tagged = is_multipart ? pmclog_read_ibs(entry, details) : 0;
    if (tagged && !log->source->is_verbatim) {
        if (sample->depth > 0)
            details_add_hex(details, "ibs_interrupt", pcs[0]);
        move_to_tagged_instruction(log, tagged, counter->appends_user_stack, pcs, sample);
    }
    if (!sample->kernel)
        return;
    sample->kernel_depth = counter->appends_user_stack ? PROFIO_DEPTH_BY_ADDRESS : sample->depth;
    sample->kernel_caller_shift = sample->depth > 1 ? kernel_caller_shift(log, pcs[0]) : 0;
}

/* Every kernel that states an arm64 cpuid is newer than the fix for this bug. */
bool pmclog_warn_of_addresses(const struct pmclog_log *log)
{
    bool is_affected = log->is_arm64 && log->identity.has_initialize &&
                       log->version < VERSION_9_4 && !log->cpuid[0];
    return !is_affected ||
           source_warn(log->source, "doubtful-event",
                       "on arm64, FreeBSD 12.2 and older log the link register in place of the "
                       "sampled address, so the samples of a leaf function go to its caller");
}
