#include "tests/support/log_builder.h"

enum {
    CAPACITY = 1 << 22,
    STALE = 0xa5
};

static bool has_counter(const struct log *log)
{
    return log->major >= 9;
}

static void put_plain(struct log *log, uint64_t value, unsigned size)
{
    if (log->size + size > CAPACITY)
        abort();
    for (unsigned i = 0; i < size; i++)
        log->data[log->size++] = (uint8_t)(value >> 8 * (log->big_endian ? size - 1 - i : i));
}

void log_word(struct log *log, uint32_t word)
{
    put_plain(log, word, 4);
}

void log_wide(struct log *log, uint64_t value)
{
    log_word(log, (uint32_t)value);
    log_word(log, (uint32_t)(value >> 32));
}

static void put_address(struct log *log, uint64_t address)
{
    if (log->address_bytes == 8)
        log_wide(log, address);
    else
        log_word(log, (uint32_t)address);
}

static void put_field(struct log *log, const char *value, size_t size)
{
    for (size_t i = 0, length = strlen(value); i < size; i++)
        put_plain(log, i <= length ? (uint8_t)value[i] : STALE, 1);
}

void log_path(struct log *log, const char *path)
{
    put_field(log, path, (strlen(path) + 4) / 4 * 4);
}

void log_open(struct log *log, unsigned type)
{
    log->record_start = log->size;
    log_word(log, 0xee000000 | type << 16);
    if (has_counter(log)) {
        log_word(log, STALE * 0x01010101u);
        put_plain(log, log->time, 8);
    } else {
        log_word(log, (uint32_t)(log->time / NS_PER_SECOND));
        log_word(log, (uint32_t)(log->time % NS_PER_SECOND) & 0xfffffff);
    }
}

void log_close(struct log *log)
{
    size_t end = log->size;
    log->size = log->record_start + (log->big_endian ? 2 : 0);
    put_plain(log, end - log->record_start, 2);
    log->size = end;
    if (end > CAPACITY - UINT16_MAX)
        log_flush(log);
}

void log_flush(struct log *log)
{
    FILE *stream = fopen(scratch("log"), "ab");
    if (!stream || fwrite(log->data, 1, log->size, stream) != log->size || fclose(stream) != 0)
        abort();
    log->size = 0;
}

static void put_block_header(struct log *log, unsigned type, unsigned size)
{
    put_plain(log, type, 1);
    put_plain(log, STALE, 1);
    put_plain(log, size, 2);
    log_word(log, STALE * 0x01010101u);
}

static void put_preamble(struct log *log)
{
    log_word(log, 0x504d434c);
    put_plain(log, 0, 2);
    put_plain(log, log->machine, 2);
    put_block_header(log, 1, 3 * 64);
    put_field(log, "a processor", 64);
    put_field(log, "16.0-CURRENT", 64);
    put_field(log, log->build_id, 64);
    put_block_header(log, 0, 0);
}

void log_start(struct log *log)
{
    log->data = allocate(CAPACITY);
    if (log->build_id)
        put_preamble(log);
    log->tid = 100100;
    if (!has_counter(log) && log->time == 0)
        log->time = 1300000000 * (uint64_t)NS_PER_SECOND;
    log_open(log, has_counter(log) ? 3 : 2);
    log_word(log, log->major << 24 | log->minor << 16);
    log_word(log, log->cpu_type);
    if (has_counter(log)) {
        log_wide(log, log->clock_hz);
        put_plain(log, 1600000000, 8);
        put_plain(log, 0, 8);
        put_field(log, log->cpuid ? log->cpuid : "", 64);
    }
    log_close(log);
}

struct log log_without_events(unsigned major)
{
    struct log log = {
        .major = major, .address_bytes = 8, .cpu_type = CPU_GENERIC, .clock_hz = NS_PER_SECOND};
    log_start(&log);
    return log;
}

struct log clock_log(unsigned major)
{
    struct log log = log_without_events(major);
    log_allocate(&log, log_pmcid(&log, 0, 0, 15, 0), 0x20000, 0x180, 1000, "CLOCK.HARD");
    return log;
}

struct log command_clock_log(uint64_t period)
{
    struct log log = log_without_events(10);
    log_allocate(&log, log_pmcid(&log, 0xfff, 2, 15, 0), 0x20000, 0x180, period, "CLOCK.HARD");
    return log;
}

uint32_t log_pmcid(const struct log *log, uint32_t cpu, uint32_t mode, uint32_t class_number,
                   uint32_t row)
{
    if (log->major == 9)
        return cpu << 20 | mode << 12 | (class_number & 15) << 8 | row;
    return cpu << (has_counter(log) ? 20 : 24) | mode << 16 | class_number << 8 | row;
}

void log_allocate(struct log *log, uint32_t pmcid, uint32_t event, uint32_t flags, uint64_t rate,
                  const char *name)
{
    log->pmcid = pmcid;
    log_open(log, name ? 17 : 5);
    log_word(log, pmcid);
    log_word(log, event);
    log_word(log, flags);
    if (has_counter(log)) {
        log_word(log, 0);
        log_wide(log, rate);
    }
    if (name)
        put_field(log, name, has_counter(log) ? 56 : 64);
    log_close(log);
}

void log_exec(struct log *log, int32_t pid, uint64_t entry, uint64_t dyn, const char *path)
{
    log_open(log, 9);
    log_word(log, (uint32_t)pid);
    if (has_counter(log))
        log_word(log, UINT32_MAX);
    put_address(log, entry);
    if (!has_counter(log))
        log_word(log, UINT32_MAX);
    if (log->major >= 10)
        put_address(log, dyn);
    log_path(log, path);
    log_close(log);
}

static void open_mapping(struct log *log, unsigned type, int32_t pid, uint64_t start)
{
    log_open(log, type);
    log_word(log, (uint32_t)pid);
    if (has_counter(log))
        log_word(log, 0);
    put_address(log, start);
}

void log_map(struct log *log, int32_t pid, uint64_t start, const char *path)
{
    open_mapping(log, 14, pid, start);
    log_path(log, path);
    log_close(log);
}

void log_unmap(struct log *log, int32_t pid, uint64_t start, uint64_t end)
{
    open_mapping(log, 15, pid, start);
    put_address(log, end);
    log_close(log);
}

void log_fork(struct log *log, int32_t parent, int32_t child)
{
    log_open(log, 11);
    log_word(log, (uint32_t)parent);
    log_word(log, (uint32_t)child);
    log_close(log);
}

void log_thread_name(struct log *log, int32_t pid, int32_t tid, const char *name)
{
    log_open(log, 18);
    log_word(log, (uint32_t)tid);
    log_word(log, (uint32_t)pid);
    log_wide(log, 0);
    put_field(log, name, 20);
    log_close(log);
}

void log_chain(struct log *log, int32_t pid, uint32_t mode, const uint64_t *pcs)
{
    log_open(log, log->major == 1 ? 4 : 16);
    log_word(log, (uint32_t)pid);
    if (log->major == 1)
        put_address(log, *pcs);
    if (has_counter(log))
        log_word(log, (uint32_t)log->tid);
    log_word(log, log->pmcid);
    log_word(log, log->cpu << 16 | mode);
    for (; log->major > 1 && *pcs; pcs++)
        put_address(log, *pcs);
    log_close(log);
}

const char *log_save(const struct log *log, const char *name)
{
    return write_file(name, log->data, log->size);
}

const char *log_rows(const struct log *log, const char *options, const char *keys)
{
    return pick(
        at(document("profio report %s '%s'", options, log_save(log, "log")), "events.0.rows"),
        keys);
}
