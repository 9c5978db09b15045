#include "tests/support/perf_builder.h"

#include <sys/utsname.h>

struct recording *recording_in_order(bool big_endian)
{
    struct recording *recording = allocate(sizeof *recording);
    *recording =
        (struct recording){.data = blob_new(big_endian),
                           .build_ids = blob_new(big_endian),
                           .attrs = {{.period = 1000, .fields = S_USUAL, .name = "cycles"}},
                           .attr_count = 1,
                           .attr_size = 128,
                           .host = "board",
                           .release = "6.1.0-board",
                           .machine = "x86_64",
                           .pid = 7,
                           .tid = 7,
                           .time = 5000000,
                           .period = 1000};
    return recording;
}

struct recording *recording_new(void)
{
    return recording_in_order(false);
}

static size_t open_in(struct blob *blob, uint32_t type, uint16_t misc)
{
    blob_add(blob, type, 4);
    blob_add(blob, misc, 2);
    blob_add(blob, 0, 2);
    return blob->size - 8;
}

static void close_in(struct blob *blob, size_t start)
{
    blob_set(blob, start + 6, blob->size - start, 2);
}

static void add_padded(struct blob *blob, const char *name)
{
    blob_add_bytes(blob, name, strlen(name));
    blob_add(blob, 0, 8 - strlen(name) % 8);
}

size_t record_open(struct recording *recording, uint32_t type, uint16_t misc)
{
    return open_in(&recording->data, type, misc);
}

void record_text(struct recording *recording, const char *name)
{
    add_padded(&recording->data, name);
}

/* Adds those of the fields that the event has. */
static void add_fields(struct recording *recording, const uint64_t *fields, size_t count,
                       uint64_t ip)
{
    struct blob *data = &recording->data;
    for (size_t i = 0; i < count; i++) {
        uint64_t field = fields[i] & recording->attrs[recording->event].fields;
        if (field == S_TID)
            blob_add_words(data, recording->pid, recording->tid);
        else if (field == S_CPU)
            blob_add_words(data, recording->cpu, 0);
        else if (field)
            blob_add(data,
                     field == S_IP                   ? ip
                     : field == S_TIME               ? recording->time
                     : field == S_PERIOD             ? recording->period
                     : field & (S_ID | S_IDENTIFIER) ? 100 + recording->event
                                                     : 0xdeadbeefdeadbeef,
                     8);
    }
    recording->time += recording->time ? 1000 : 0;
}

void record_close(struct recording *recording, size_t start)
{
    if (load_u32(recording->data.data + start, recording->data.big_endian) < 64)
        add_fields(recording, WORDS(S_TID, S_TIME, S_ID, S_STREAM, S_CPU, S_IDENTIFIER), 0);
    close_in(&recording->data, start);
}

static void add_words(struct blob *blob, const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        blob_add(blob, words[i], 8);
}

void record_words(struct recording *recording, uint32_t type, uint16_t misc, const uint64_t *words,
                  size_t count)
{
    size_t start = record_open(recording, type, misc);
    add_words(&recording->data, words, count);
    record_close(recording, start);
}

void record_sample(struct recording *recording, uint16_t mode, uint64_t ip, const uint64_t *chain,
                   size_t length)
{
    struct blob *data = &recording->data;
    uint64_t fields = recording->attrs[recording->event].fields;
    size_t start = record_open(recording, 9, mode);
    add_fields(recording,
               WORDS(S_IDENTIFIER, S_IP, S_TID, S_TIME, S_ADDR, S_ID, S_STREAM, S_CPU, S_PERIOD),
               ip);
    add_words(data, recording->read, fields & S_READ ? recording->read_words : 0);
    if (fields & S_CHAIN) {
        blob_add(data, length, 8);
        add_words(data, chain, length);
    }
    for (size_t i = 0; i < recording->tail_words; i++)
        blob_add(data, recording->tail ? recording->tail[i] : 0, 8);
    close_in(data, start);
}

void record_hit(struct recording *recording, uint16_t mode, uint64_t ip)
{
    record_sample(recording, mode, ip, NULL, 0);
}

void record_comm(struct recording *recording, const char *name, bool is_exec)
{
    size_t start = record_open(recording, 3, is_exec ? 0x2000 : 0);
    blob_add_words(&recording->data, recording->pid, recording->tid);
    record_text(recording, name);
    record_close(recording, start);
}

void record_fork(struct recording *recording, uint32_t parent_pid, uint32_t parent_tid)
{
    size_t start = record_open(recording, 7, 0);
    blob_add_words(&recording->data, recording->pid, parent_pid, recording->tid, parent_tid);
    blob_add(&recording->data, recording->time, 8);
    record_close(recording, start);
}

void record_map(struct recording *recording, uint16_t mode, uint64_t start, uint64_t size,
                uint64_t offset, const char *path)
{
    struct blob *data = &recording->data;
    bool is_user = (mode & 7) == IN_USER;
    size_t opened = record_open(recording, is_user ? 10 : 1, mode);
    blob_add_words(data, is_user ? recording->pid : UINT32_MAX, recording->tid);
    add_words(data, WORDS(start, size, offset));
    if (is_user) {
        blob_add_words(data, recording->device[0], recording->device[1]);
        add_words(data, WORDS(recording->inode, recording->generation));
        blob_add_words(data, 5, 2);
    }
    record_text(recording, path);
    record_close(recording, opened);
}

void record_load(struct recording *recording, const char *file, const char *path, uint64_t bias,
                 uint64_t skip)
{
    need_program("llvm-readelf");
    json_t *code = at(table(output("llvm-readelf -lW '%s' | awk 'BEGIN { print 0 } "
                                   "/LOAD.*R E/ { print $2 \"\\t\" $3 \"\\t\" $6 }'",
                                   file)),
                      "0");
    uint64_t start = number_in(code, 1) & ~(uint64_t)0xfff,
             end = (number_in(code, 1) + number_in(code, 2) + 0xfff) & ~(uint64_t)0xfff;
    record_map(recording, IN_USER, bias + start, end - start,
               skip + (number_in(code, 0) & ~(uint64_t)0xfff), path);
}

void record_count(struct recording *recording, uint64_t id, uint32_t place, uint64_t value,
                  uint64_t enabled, uint64_t running)
{
    size_t start = record_open(recording, 76, 0);
    blob_add(&recording->data, id, 8);
    blob_add_words(&recording->data, place, 0);
    add_words(&recording->data, WORDS(value, enabled, running));
    record_close(recording, start);
}

void recording_claim_this_host(struct recording *recording)
{
    struct utsname host;
    uname(&host);
    recording->host = text("%s", host.nodename);
    recording->release = text("%s", host.release);
}

void record_build_id(struct recording *recording, uint16_t mode, const char *path, const char *id)
{
    struct blob *blob = recording->is_pipe ? &recording->data : &recording->build_ids;
    size_t start = open_in(blob, recording->is_pipe ? 67 : 0, mode),
           size = strspn(id, "0123456789abcdef") / 2;
    blob_add(blob, UINT32_MAX, 4);
    for (size_t i = 0; i < 24; i++)
        blob_add(blob, i < MIN_OF(size, 20u) ? strtoul(text("%.2s", id + 2 * i), NULL, 16) : 0, 1);
    add_padded(blob, path);
    close_in(blob, start);
}

static void add_attr(struct blob *file, const struct recording *recording, size_t index)
{
    const struct attr *attr = &recording->attrs[index];
    uint64_t flags = 0;
    for (unsigned bit = 0; bit < 64; bit++)
        flags |= ((attr->flags | 1 << 18) >> bit & 1) << (file->big_endian ? 63 - bit : bit);
    size_t start = file->size;
    blob_add_words(file, attr->type, (uint32_t)recording->attr_size);
    add_words(file,
              WORDS(attr->config, attr->period, attr->fields, attr->read_format, flags, 0, 0, 0));
    add_words(file, WORDS(attr->branches, attr->user_registers));
    while (file->size < start + recording->attr_size)
        blob_add(file, 0, 8);
    file->size = start + recording->attr_size;
}

static void add_string(struct blob *file, const char *string)
{
    blob_add(file, strlen(string) / 8 * 8 + 8, 4);
    add_padded(file, string);
}

/* Feature 40 is of no known kind. */
static const unsigned features[] = {2, 3, 4, 6, 11, 12, 40, 129};

static bool has_feature(const struct recording *recording, unsigned feature)
{
    return feature == 11 ? recording->command != NULL : feature != 129 || recording->is_simpleperf;
}

static void add_command(struct blob *file, const char *const *words)
{
    size_t count = 0;
    while (words[count])
        count++;
    blob_add(file, count, 4);
    for (size_t i = 0; i < count; i++)
        add_string(file, words[i]);
}

static void add_feature(struct blob *file, const struct recording *recording, unsigned feature)
{
    if (feature == 2) {
        blob_add_bytes(file, recording->build_ids.data, recording->build_ids.size);
    } else if (feature == 11) {
        add_command(file, recording->command);
    } else if (feature != 12) {
        add_string(file, feature == 3   ? recording->host
                         : feature == 4 ? recording->release
                                        : recording->machine);
    } else {
        blob_add_words(file, (uint32_t)recording->attr_count, (uint32_t)recording->attr_size);
        for (size_t i = 0; i < recording->attr_count; i++) {
            add_attr(file, recording, i);
            blob_add(file, 1, 4);
            add_string(file, recording->attrs[i].name ? recording->attrs[i].name : "");
            blob_add(file, 100 + i, 8);
        }
    }
}

static void add_pipe(struct blob *file, const struct recording *recording)
{
    blob_add(file, 16, 8);
    for (size_t i = 0; i < recording->attr_count; i++) {
        size_t start = open_in(file, 64, 0);
        add_attr(file, recording, i);
        blob_add(file, 100 + i, 8);
        close_in(file, start);
    }
    for (size_t i = 1; i < COUNT_OF(features); i++) {
        if (!has_feature(recording, features[i]))
            continue;
        size_t start = open_in(file, 80, 0);
        blob_add(file, features[i], 8);
        add_feature(file, recording, features[i]);
        close_in(file, start);
    }
    blob_add_bytes(file, recording->data.data, recording->data.size);
}

static void add_file(struct blob *file, const struct recording *recording)
{
    size_t count = recording->attr_count, entry = recording->attr_size + 16,
           attrs = 104 + 8 * count;
    uint64_t bits[4] = {0};
    unsigned present[COUNT_OF(features)];
    size_t present_count = 0;
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        if (!has_feature(recording, features[i]))
            continue;
        bits[features[i] / 64] |= (uint64_t)1 << features[i] % 64;
        present[present_count++] = features[i];
    }
    add_words(file, WORDS(104, entry, attrs, count * entry, attrs + count * entry,
                          recording->data.size, 0, 0));
    for (size_t i = 0; i < COUNT_OF(bits); i++) {
        if (recording->has_short_longs)
            blob_add_words(file, (uint32_t)bits[i], (uint32_t)(bits[i] >> 32));
        else
            blob_add(file, bits[i], 8);
    }
    for (size_t i = 0; i < count; i++)
        blob_add(file, 100 + i, 8);
    for (size_t i = 0; i < count; i++) {
        add_attr(file, recording, i);
        add_words(file, WORDS(104 + 8 * i, 8));
    }
    blob_add_bytes(file, recording->data.data, recording->data.size);
    size_t table = file->size;
    file->size += 16 * present_count;
    for (size_t i = 0; i < present_count; i++) {
        size_t start = file->size;
        add_feature(file, recording, present[i]);
        blob_set(file, table + 16 * i, start, 8);
        blob_set(file, table + 16 * i + 8, file->size - start, 8);
    }
}

struct blob recording_bytes(const struct recording *recording)
{
    struct blob file = blob_new(recording->data.big_endian);
    blob_add(&file, 0x32454c4946524550, 8);
    (recording->is_pipe ? add_pipe : add_file)(&file, recording);
    return file;
}

const char *recording_save(const struct recording *recording)
{
    struct blob file = recording_bytes(recording);
    return blob_save(&file);
}

const char *own_rows(json_t *report)
{
    const char *rows = "";
    json_t *all = at(report, "events.0.rows");
    for (size_t i = 0; i < json_array_size(all); i++)
        if (number_at(json_array_get(all, i), "self_samples") > 0)
            rows = text("%s%s\n", rows, pick(json_array_get(all, i), "function self_samples"));
    return sorted(rows);
}
