/* What the addresses of a sample mean. LLVM's tools say where the functions and calls are. */
#include "tests/support/log_builder.h"
#include "tests/support/programs.h"

#define ARM64_BASE 0xffff000000000000
#define AMD64_BASE 0xffffffff80200000
#define ARM64_CPUID "0x00000000410fd0c0"

enum {
    WITH_USER_STACK = 0x100,
    MULTIPART = 2
};

static const char *build_kernel(const char *target, uint64_t base, const char *flags)
{
    return build_layers("kernel", target,
                        text("%s -static -Wl,-Ttext=%s", flags, hex(base + 4096)));
}

static struct log kernel_log(struct log log, uint64_t base, uint32_t flags)
{
    log.address_bytes = log.address_bytes ? log.address_bytes : 8;
    log_start(&log);
    log_map(&log, KERNEL, base, "/boot/kernel/kernel");
    log_allocate(&log, log_pmcid(&log, 0, 0, 15, 0), 0x20000, flags, 1000, "CLOCK.HARD");
    return log;
}

static const char *stacks_of(const struct log *log, const char *options)
{
    return sorted(output("profio export --to folded --samples --inline %s -k \"$T/kernel\" '%s'",
                         options, log_save(log, "log")));
}

static const char *call_sites_of(const struct log *log, const char *options)
{
    json_t *rows = at(document("profio callsites --strict %s '%s'", options, log_save(log, "log")),
                      "events.0.rows");
    return pick(where(rows, "callee", "hidden"), "caller line");
}

/* The line is that of `hidden();` in layers.c. The instruction ahead of the call has another. */
#define CALL_OF_HIDDEN "outer 25"

Test(pmclog_addresses, arm64_kernel_callers_are_calls_from_version_9_4_on)
{
    need_library("libdw");
    const char *kernel = build_kernel("aarch64-linux-gnu", ARM64_BASE, "");
    uint64_t call = instruction_with(kernel, "outer", "<hidden>")->address;
    const struct {
        struct log log;
        unsigned distance; /* from the call to the logged address */
    } cases[] = {
        {{.major = 10, .cpu_type = CPU_CORTEX_A76, .cpuid = ARM64_CPUID}, 0},
        {{.major = 9, .minor = 4, .cpu_type = CPU_CORTEX_A76, .cpuid = ARM64_CPUID}, 0},
        {{.major = 10, .cpu_type = CPU_GENERIC}, 0},
        {{.major = 10, .cpu_type = CPU_GENERIC, .build_id = "", .machine = 2}, 0},
        {{.major = 9, .minor = 3, .cpu_type = CPU_CORTEX_A76, .cpuid = ARM64_CPUID}, 4},
        {{.major = 3, .minor = 1, .cpu_type = CPU_CORTEX_A76}, 4},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct log log = kernel_log(cases[i].log, ARM64_BASE, 0);
        uint64_t logged = call + cases[i].distance;
        log_sample(&log, 0, KERNEL_MODE, address_of(kernel, "hidden"), logged);
        expect_text(call_sites_of(&log, "-k \"$T/kernel\""), CALL_OF_HIDDEN);
        expect_text(pick(where(records("profio dump \"$T/log\""), "type", "sample"), "pcs.1"),
                    hex(logged));
    }
}

Test(pmclog_addresses, arm64_user_callers_are_return_addresses)
{
    need_library("libdw");
    const char *kernel = build_kernel("aarch64-linux-gnu", ARM64_BASE, "");
    const char *program = build_layers("app", "aarch64-linux-gnu", "-static");
    uint64_t leaf = address_of(program, "hidden"),
             caller = instruction_with(program, "outer", "<hidden>")->address + 4;
    struct log log = kernel_log((struct log){.major = 10, .cpu_type = CPU_CORTEX_A76}, ARM64_BASE,
                                WITH_USER_STACK);
    log_exec(&log, 7, 0, 0, "/app");
    log_sample(&log, 7, USER_MODE, leaf, caller);
    log_sample(&log, 7, KERNEL_MODE, address_of(kernel, "set_up"), leaf, caller);
    expect_text(call_sites_of(&log, "-k \"$T/kernel\" -r \"$T\""), CALL_OF_HIDDEN);
}

Test(pmclog_addresses, other_kernels_log_return_addresses)
{
    need_library("libdw");
    const struct {
        const char *target;
        uint32_t cpu_type;
    } cases[] = {{"armv7a-linux-gnueabi", CPU_CORTEX_A9}, {"i386-linux-gnu", CPU_GENERIC}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *kernel = build_kernel(cases[i].target, 0xc0000000, "");
        struct log log =
            kernel_log((struct log){.major = 10, .address_bytes = 4, .cpu_type = cases[i].cpu_type},
                       0xc0000000, 0);
        log_sample(&log, 0, KERNEL_MODE, address_of(kernel, "hidden"),
                   instruction_with(kernel, "outer", "<hidden>")[1].address);
        expect_text(call_sites_of(&log, "-k \"$T/kernel\""), CALL_OF_HIDDEN);
    }
}

Test(pmclog_addresses, an_arm64_log_that_may_hold_link_registers_gets_a_warning)
{
    const char *cpuids[] = {"", ARM64_CPUID};
    for (size_t i = 0; i < COUNT_OF(cpuids); i++) {
        struct log log = kernel_log(
            (struct log){.major = 9, .minor = 3, .cpu_type = CPU_CORTEX_A76, .cpuid = cpuids[i]},
            ARM64_BASE, 0);
        json_t *warnings = at(document("profio info '%s'", log_save(&log, "log")), "warnings");
        cr_expect_eq(json_array_size(where(warnings, "code", "doubtful-event")), i == 0);
    }
}

enum ibs_part {
    IBS_FETCH = 2,
    IBS_OP = 3
};

/* The registers and their bits are those of AMD's manual. The chain ends with 0. */
static void log_ibs(struct log *log, uint32_t mode, enum ibs_part part, uint64_t tagged,
                    bool is_valid, const uint64_t *pcs)
{
    const uint64_t fetch[] = {(uint64_t)is_valid << 49, 0, tagged},
                   op[] = {1 << 18, tagged, (uint64_t)!is_valid << 38};
    log_open(log, 16);
    log_word(log, 7);
    log_word(log, (uint32_t)log->tid);
    log_word(log, log->pmcid);
    log_word(log, MULTIPART | mode);
    /* An unknown part of one word, the registers, and the chain. */
    log_wide(log, 0x0109 | (uint64_t)(0x0300 | part) << 16 | (uint64_t)1 << 32);
    log_wide(log, 0x1111);
    for (size_t i = 0; i < 3; i++)
        log_wide(log, part == IBS_OP ? op[i] : fetch[i]);
    for (; *pcs; pcs++)
        log_wide(log, *pcs);
    log_close(log);
}

#define CHAIN(...) ((const uint64_t[]){__VA_ARGS__, 0})

struct places {
    uint64_t hidden, outer, rarely, start;
    uint64_t into_outer, into_set_up; /* return addresses */
};

static struct places places_in(const char *file)
{
    return (struct places){address_of(file, "hidden"),
                           address_of(file, "outer"),
                           address_of(file, "rarely"),
                           address_of(file, "start"),
                           instruction_with(file, "outer", "<hidden>")[1].address,
                           instruction_with(file, "set_up", "<outer>")[1].address};
}

static struct places amd64_kernel(void)
{
    return places_in(build_kernel(X86_64, AMD64_BASE, "-mcmodel=kernel"));
}

static struct log ibs_log(uint32_t flags)
{
    struct log log = kernel_log(
        (struct log){.major = 10, .minor = 3, .cpu_type = CPU_K8, .clock_hz = NS_PER_SECOND},
        AMD64_BASE, flags);
    log_exec(&log, 7, 0, 0, "/app");
    return log;
}

Test(pmclog_addresses, an_ibs_sample_belongs_to_the_tagged_instruction)
{
    struct places k = amd64_kernel();
    const uint64_t *chain = CHAIN(k.hidden, k.into_outer, k.into_set_up);
    for (enum ibs_part part = IBS_FETCH; part <= IBS_OP; part++) {
        struct log log = ibs_log(0);
        log_ibs(&log, KERNEL_MODE, part, k.hidden + 1, true, chain);
        log_ibs(&log, KERNEL_MODE, part, k.outer, true, chain);
        for (int repeat = 0; repeat < 3; repeat++)
            log_ibs(&log, KERNEL_MODE, part, k.rarely, true, chain);
        log_ibs(&log, KERNEL_MODE, part, k.start, true, CHAIN(0));
        log_ibs(&log, KERNEL_MODE, part, k.rarely, false, chain);
        log_ibs(&log, KERNEL_MODE, part, 0, true, chain);
        expect_text(stacks_of(&log, "--strict --no-repair"),
                    "rarely 3\nset_up;outer 1\nset_up;outer;hidden 3\nstart 1\n");
    }
}

Test(pmclog_addresses, an_ibs_sample_has_the_mode_of_the_tagged_instruction)
{
    struct places k = amd64_kernel(), u = places_in(build_layers("app", X86_64, "-static"));
    struct log log = ibs_log(WITH_USER_STACK);
    log_ibs(&log, USER_MODE, IBS_OP, k.rarely, true, CHAIN(u.rarely, u.into_set_up));
    log_ibs(&log, KERNEL_MODE, IBS_OP, u.start, true, CHAIN(k.start, k.into_outer));
    log_ibs(&log, KERNEL_MODE, IBS_OP, u.hidden, true,
            CHAIN(k.outer, k.into_set_up, u.hidden + 1, u.into_outer));
    expect_text(stacks_of(&log, "--strict --no-repair -r \"$T\""),
                "outer;hidden 1\nrarely 1\nstart 1\n");
    expect_text(pick(where(records("profio dump \"$T/log\""), "type", "sample"),
                     "mode pcs.0 ibs_interrupt"),
                text("kernel %s %s; user %s %s; user %s %s", hex(k.rarely), hex(u.rarely),
                     hex(u.start), hex(k.start), hex(u.hidden), hex(k.outer)));
}

Test(pmclog_addresses, pmcstat_lists_an_ibs_sample_as_it_was_logged)
{
    struct log log = ibs_log(0);
    log_ibs(&log, USER_MODE, IBS_OP, AMD64_BASE, true, CHAIN(0x201000, 0x202000));
    expect_contains(output("profio pmcstat -R '%s'", log_save(&log, "log")),
                    "callchain 7 0xf00 0 2 u\n...       0x201000\n...       0x202000\n");
}
