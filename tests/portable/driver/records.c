/* Prints every field of every record and warning of some captures, one record a line.
 *
 *     records timed|relaxed|joined|verbatim [KEY=VALUE] CAPTURE...
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "formats/reader.h"

#define TEXT(from, field) printf(" " #field "=%s", (from)->field ? (from)->field : "-")
#define COUNT(from, field) printf(" " #field "=%" PRIu64, (uint64_t)(from)->field)
#define SIGNED(from, field) print_signed(#field, (from)->field)

static void print_signed(const char *name, int64_t value)
{
    if (value == PROFIO_UNKNOWN)
        printf(" %s=-", name);
    else
        printf(" %s=%" PRId64, name, value);
}

static void print_addresses(const char *name, const uint64_t *addresses, size_t count)
{
    printf(" %s=[", name);
    for (size_t i = 0; addresses && i < count; i++)
        printf("%s\"0x%" PRIx64 "\"", i ? "," : "", addresses[i]);
    putchar(']');
}

static void print_details(struct profio_details details)
{
    for (size_t i = 0; i < details.count; i++) {
        const struct profio_detail *detail = &details.items[i];
        if (detail->kind == PROFIO_DETAIL_TEXT)
            printf(" %s=%s", detail->name, detail->text ? detail->text : "-");
        else
            printf(detail->kind == PROFIO_DETAIL_HEX ? " %s=0x%" PRIx64 : " %s=%" PRIu64,
                   detail->name, detail->number);
    }
}

static void print_capture(const struct profio_capture *capture)
{
    TEXT(capture, path), TEXT(capture, format), TEXT(capture, version), TEXT(capture, cpu);
    TEXT(capture, architecture), COUNT(capture, big_endian), COUNT(capture, timed);
    COUNT(capture, addresses_cut), COUNT(capture, is_text), COUNT(capture, address_bytes);
    SIGNED(capture, start_time), SIGNED(capture, duration_ns), SIGNED(capture, lost);
    TEXT(capture, system), TEXT(capture, release), TEXT(capture, host), TEXT(capture, kallsyms);
    SIGNED(capture, written_ns);
    print_details(capture->details);
}

static void print_event(const struct profio_event *event)
{
    COUNT(event, index), TEXT(event, unit), COUNT(event, sampled), COUNT(event, unnamed);
    COUNT(event, counts_lost), COUNT(event, period), TEXT(event, measure);
    COUNT(event, measure_scale), TEXT(event, conditions), COUNT(event, counts_calls);
    print_details(event->details);
}

static void print_sample(const struct profio_sample *sample, const struct repeats *repeats)
{
    COUNT(sample, weight);
    print_addresses("pcs", sample->pcs, sample->depth);
    print_addresses("call_sites", sample->call_sites, sample->depth);
    /* SIZE_MAX differs between the hosts. */
    if (sample->kernel_depth != PROFIO_DEPTH_BY_ADDRESS)
        COUNT(sample, kernel_depth);
    COUNT(sample, kernel), COUNT(sample, traced), COUNT(sample, guest_depth);
    COUNT(repeats, count), COUNT(repeats, weight);
    printf(" squared_weights=%a", repeats->squared_weights);
}

static void print_reading(const struct profio_reading *reading)
{
    COUNT(reading, value), COUNT(reading, kind), SIGNED(reading, duration_ns);
    SIGNED(reading, hw_thread), SIGNED(reading, span_start_ns), SIGNED(reading, span_ns);
    TEXT(reading, region), COUNT(reading, passes), SIGNED(reading, min), SIGNED(reading, max);
    COUNT(reading, approximate);
}

static void print_map(const struct profio_map *map)
{
    TEXT(map, path), COUNT(map, anchor), COUNT(map, address), COUNT(map, page_size);
    COUNT(map, kernel), TEXT(map, build_id), TEXT(map, symbol), COUNT(map, size);
    COUNT(map, file_offset), COUNT(map, device), COUNT(map, inode), COUNT(map, generation);
}

static void print_exec(const struct profio_exec *exec)
{
    TEXT(exec, path), COUNT(exec, anchor), COUNT(exec, address), COUNT(exec, linker_bias);
    TEXT(exec, linker), TEXT(exec, compat_linker), TEXT(exec, build_id), COUNT(exec, page_size);
}

static void print_payload(const struct profio_record *record, const struct profio_reader *reader)
{
    switch (record->kind) {
    case PROFIO_RECORD_CAPTURE:
        print_capture(record->as.capture);
        break;
    case PROFIO_RECORD_EVENT:
        if (record->event)
            print_event(record->event);
        break;
    case PROFIO_RECORD_SAMPLE:
        print_sample(&record->as.sample, reader_repeats(reader));
        break;
    case PROFIO_RECORD_READING:
        print_reading(&record->as.reading);
        break;
    case PROFIO_RECORD_MAP:
        print_map(&record->as.map);
        break;
    case PROFIO_RECORD_UNMAP:
        COUNT(&record->as.unmap, start), COUNT(&record->as.unmap, end);
        COUNT(&record->as.unmap, kernel);
        break;
    case PROFIO_RECORD_EXEC:
        print_exec(&record->as.exec);
        break;
    case PROFIO_RECORD_FORK:
        SIGNED(&record->as, parent);
        break;
    case PROFIO_RECORD_EXIT:
        break;
    case PROFIO_RECORD_NAME:
    case PROFIO_RECORD_MARKER:
        TEXT(&record->as, name);
        break;
    case PROFIO_RECORD_LOST:
        SIGNED(&record->as, lost);
        break;
    }
}

static void print_record(const struct profio_record *record, const struct profio_reader *reader)
{
    static const char *const kinds[] = {"capture", "event", "sample", "reading", "map",  "unmap",
                                        "exec",    "fork",  "exit",   "name",    "lost", "marker"};
    printf("%s %s", kinds[record->kind], record->event ? record->event->name : "-");
    SIGNED(record, pid), SIGNED(record, tid), SIGNED(record, cpu), SIGNED(record, time_ns);
    print_payload(record, reader);
    print_details(record->details);
    putchar('\n');
}

static void print_warnings(const struct profio_reader *reader)
{
    const struct profio_warning *warning;
    for (size_t i = 0; (warning = profio_reader_warning(reader, i)) != NULL; i++) {
        printf("warning %s", warning->code);
        COUNT(warning, severe), TEXT(warning, message);
        print_details(warning->details);
        putchar('\n');
    }
}

static void print_file(const char *path, const char *order, const char *setting)
{
    struct profio_reader_options options = {
        .size = sizeof options,
        .settings = (const char *[]){setting, NULL},
        .flags = strcmp(order, "verbatim") == 0 ? PROFIO_VERBATIM : 0,
        .jobs = 2,
    };
    struct profio_reader *reader;
    struct profio_error error;
    enum profio_status status = profio_reader_open(path, &options, &reader, &error);
    if (status == PROFIO_OK && strcmp(order, "relaxed") == 0)
        reader_relax_order(reader);
    if (status == PROFIO_OK && strcmp(order, "joined") == 0)
        reader_group_samples(reader, GROUP_COUNTS | GROUP_READINGS);
    const struct profio_record *record;
    while (status == PROFIO_OK &&
           (status = profio_reader_next(reader, &record, &error)) == PROFIO_OK)
        print_record(record, reader);
    if (reader)
        print_warnings(reader);
    if (status != PROFIO_END)
        printf("error %d %s\n", (int)status, error.message);
    profio_reader_close(reader);
}

int main(int argc, char **argv)
{
    const char *setting = argc > 2 && strchr(argv[2], '=') ? argv[2] : NULL;
    for (int i = setting ? 3 : 2; i < argc; i++)
        print_file(argv[i], argv[1], setting);
    return argc < 3 || fflush(stdout) != 0;
}
