/* Stands in for Linux and perf where a program runs under qemu-user. Linked into the program, it
 * samples that on a timer and writes a perf.data in pipe form to $RECORDING. With $COPY_SIZE the
 * samples have registers and a copy of the stack. Otherwise they have the chain that Linux's walk
 * gives on this machine. The program should run until `recorder_is_done`. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    DEEPEST = 127,
    MOST_REGISTERS = 40
};

/* The name from uname, and perf's numbers of the program counter, the stack pointer and the frame
 * pointer. */
#if defined __x86_64__
#define MACHINE "x86_64", 8, 7, 6
#elif defined __i386__
#define MACHINE "i686", 8, 7, 6
#elif defined __aarch64__
#define MACHINE "aarch64", 32, 31, 29
#elif defined __arm__
#define MACHINE "armv7l", 15, 13, 11
#elif defined __mips64
#define MACHINE "mips64", 0, 29, 30
#elif defined __mips__
#define MACHINE "mips", 0, 29, 30
#elif defined __riscv
#define MACHINE "riscv64", 0, 2, 8
#elif defined __powerpc64__
#define MACHINE "ppc64", 32, 1, 31
#endif

static const struct {
    const char *name;
    int pc, sp, fp;
} machine = {MACHINE};

volatile int recorder_is_done;
static int output, probe[2], samples_left;
static size_t copy_size, used;
static volatile uintptr_t restorer;
static uint64_t words[8400];

static void read_registers(const mcontext_t *context, uint64_t *registers)
{
#if defined __x86_64__
    static const int order[] = {REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI,
                                REG_RDI, REG_RBP, REG_RSP, REG_RIP};
    for (int i = 0; i < 9; i++)
        registers[i] = context->gregs[order[i]];
    for (int i = 0; i < 8; i++)
        registers[16 + i] = context->gregs[REG_R8 + i];
#elif defined __i386__
    static const int order[] = {REG_EAX, REG_EBX, REG_ECX, REG_EDX, REG_ESI,
                                REG_EDI, REG_EBP, REG_ESP, REG_EIP};
    for (int i = 0; i < 9; i++)
        registers[i] = (uint32_t)context->gregs[order[i]];
#elif defined __aarch64__
    memcpy(registers, context->regs, 31 * 8);
    registers[31] = context->sp;
    registers[32] = context->pc;
#elif defined __arm__
    for (int i = 0; i < 16; i++)
        registers[i] = (&context->arm_r0)[i];
#elif defined __mips__
    memcpy(registers, context->gregs, 32 * 8);
    registers[0] = context->pc;
#elif defined __riscv
    memcpy(registers, context->__gregs, 32 * 8);
#elif defined __powerpc64__
    memcpy(registers, context->gp_regs, 37 * 8);
#endif
}

static uint64_t register_mask(void)
{
    if (!copy_size)
        return machine.pc == 32 && machine.fp == 29 ? 1 << 30 : 0; /* AArch64's link register */
    return machine.sp == 13 ? 0xffff : machine.sp == 1 ? (1ull << 37) - 1 : (1ull << 33) - 1;
}

/* Returns how many bytes could be read. */
static size_t copy_in(void *to, uintptr_t from, size_t size)
{
    size_t done = 0;
    while (done < size) {
        size_t part = PAGE - (from + done) % PAGE;
        part = part < size - done ? part : size - done;
        if (write(probe[1], (void *)(from + done), part) != (ssize_t)part ||
            read(probe[0], (char *)to + done, part) != (ssize_t)part)
            break;
        done += part;
    }
    return done;
}

static void put(uint64_t word)
{
    words[used++] = word;
}

static void put_pair(uint32_t first, uint32_t second)
{
    memcpy(&words[used++], (uint32_t[]){first, second}, 8);
}

static void put_text(const char *text)
{
    size_t count = strlen(text) / 8 + 1;
    strncpy((char *)&words[used], text, 8 * count);
    used += count;
}

static void end_record(uint32_t type)
{
    struct {
        uint32_t type;
        uint16_t misc, size;
    } header = {type, 2, (uint16_t)(8 * used)};
    memcpy(words, &header, 8);
    if (write(output, words, 8 * used) < 0)
        abort();
    used = 1;
}

static void walk(const uint64_t *registers)
{
    size_t start = used;
    uintptr_t frame[3], pointer = registers[machine.fp];
    put(registers[machine.pc]);
#if defined __powerpc64__
    pointer = registers[machine.sp];
    for (int level = 0; used - start < DEEPEST && copy_in(frame, pointer, 24) == 24; level++) {
        put(level == 0 ? registers[36] : frame[2]);
        pointer = frame[0];
    }
#elif defined __riscv
    for (int level = 0; used - start < DEEPEST && copy_in(frame, pointer - 16, 16) == 16; level++) {
        put(level == 0 ? registers[1] : frame[1]);
        pointer = frame[0];
    }
#else
    for (size_t size = 2 * sizeof pointer;
         used - start < DEEPEST && copy_in(frame, pointer, size) == size; pointer = frame[0])
        put(frame[1]);
#endif
}

/* It fires once, so that the program gets on between samples however slow the machine is. */
static void start_timer(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 211}}, NULL);
}

static void take_sample(int number, siginfo_t *info, void *context)
{
    uint64_t registers[MOST_REGISTERS] = {0};

    read_registers(&((ucontext_t *)context)->uc_mcontext, registers);
    put(registers[machine.pc]);
    put_pair(7, 7);
    size_t length = used++;
    if (!copy_size) {
        put((uint64_t)-512);
        walk(registers);
    }
    words[length] = used - length - 1;
    if (register_mask())
        put(machine.pc == 0 && machine.name[4] == '6' ? 2 : sizeof(void *) / 4);
    for (int i = 0; i < MOST_REGISTERS; i++)
        if (register_mask() >> i & 1)
            put(registers[i]);
    if (copy_size) {
        put(copy_size);
        size_t size = copy_in(&words[used], registers[machine.sp], copy_size);
        used += copy_size / 8;
        put(size);
    }
    end_record(9);
    recorder_is_done = --samples_left <= 0;
    if (!recorder_is_done)
        start_timer();
}

static void map(uintptr_t address, uint64_t size, uint64_t offset, const char *path)
{
    put_pair(7, 7);
    put(address - address % PAGE);
    put((size + address % PAGE + PAGE - 1) / PAGE * PAGE);
    put(offset - offset % PAGE);
    put_text(path);
    end_record(1);
}

static int map_object(struct dl_phdr_info *object, size_t size, void *data)
{
    /* Only the last folder is kept, which is where a cross compiler's tree has the file. */
    const char *name = strrchr(object->dlpi_name, '/');
    while (name && name > object->dlpi_name && *--name != '/')
        ;
    for (int i = 0; i < object->dlpi_phnum && (name || !*object->dlpi_name); i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t address = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        map(address, segment->p_memsz, segment->p_offset, name ? name : "/app");
        restorer = restorer - address < segment->p_memsz ? 0 : restorer;
    }
    return 0;
}

static void note_restorer(int number)
{
    restorer = (uintptr_t)__builtin_return_address(0);
}

static void write_head(void)
{
    if (write(output, (uint64_t[]){0x32454c4946524550, 16}, 16) < 0)
        abort();
    used = 1;
    put(6);
    put_pair(12, 0);
    put(0);
    strcpy((char *)&words[2] + 4, machine.name);
    end_record(80);
    memset(words, 0, 17 * 8);
    put_pair(1, 128);
    put(0);
    put(1000);
    put(0x23 | (register_mask() ? 0x1000 : 0) | (copy_size ? 0x2000 : 0));
    words[11] = register_mask();
    used = 17;
    end_record(64);
}

__attribute__((constructor)) static void start_recording(void)
{
    output = creat(getenv("RECORDING"), 0644);
    samples_left = atoi(getenv("SAMPLES"));
    copy_size = getenv("COPY_SIZE") ? atoi(getenv("COPY_SIZE")) : 0;
    if (output < 0 || pipe(probe) != 0)
        abort();
    write_head();
    signal(SIGALRM, note_restorer);
    raise(SIGALRM);
    dl_iterate_phdr(map_object, NULL);
    if (restorer)
        map(restorer, 4, 0, "[vdso]");
    sigaction(SIGALRM,
              &(struct sigaction){.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    start_timer();
}
