#include "writers/tables/describe.h"

#include <string.h>

static void describe_target(struct cells *cells, const struct profio_capture *capture)
{
    cells_text(cells, "path", capture->path);
    cells_text(cells, "format", capture->format);
    cells_time(cells, "start_time", capture->start_time);
    cells_signed(cells, "duration_ns", capture->duration_ns);
    cells_text(cells, "version", capture->version);
    cells_text(cells, "processor", capture->cpu);
    cells_text(cells, "architecture", capture->architecture);
    cells_text(cells, "byte_order", capture->big_endian ? "big" : "little");
    cells_last_if(cells, !capture->is_text);
    cells_count(cells, "address_bytes", capture->address_bytes);
    cells_last_if(cells, capture->address_bytes != 0);
    cells_signed(cells, "lost", capture->lost);
}

void describe_capture(struct cells *cells, const struct profio_capture *capture)
{
    describe_target(cells, capture);
    cells_details(cells, capture->details);
}

void describe_shared_capture(struct cells *cells, const struct profio_capture *capture)
{
    describe_target(cells, capture);
    for (size_t i = 0; i < capture->details.count; i++) {
        const struct profio_detail *detail = &capture->details.items[i];
        if (!detail_is_private(detail))
            cells_details(cells, (struct profio_details){detail, 1});
    }
}

static void describe_counting(struct cells *cells, const struct profio_event *event)
{
    cells_flag(cells, "sampled", event->sampled);
    cells_text(cells, "unit", event->unit);
    cells_count(cells, "period", event->period);
    cells_last_if(cells, event->period != 0);
    cells_text(cells, "measure", event->measure);
    cells_text(cells, "conditions", event->conditions);
    cells_details(cells, event->details);
}

static void describe_hooks(struct cells *cells, const struct profio_event_totals *totals)
{
    static const char *const states[] = {NULL, "included", "subtracted", "partly-subtracted"};
    if (totals->event->hooks == PROFIO_HOOKS_NONE)
        return;
    cells_text(cells, "hooks", states[totals->event->hooks]);
    cells_count(cells, "hook_cost", totals->hook_weight);
    cells_last_if(cells, event_has_measured_hooks(totals->event));
}

void describe_hook_cost(struct cells *cells, const struct profio_event *event, uint64_t hook_weight,
                        uint64_t weight)
{
    if (!event_has_measured_hooks(event))
        return;
    cells_count(cells, "hook_cost", hook_weight);
    cells_flag(cells, "hooks_dominate", hooks_dominate(hook_weight, weight));
}

void describe_event(struct cells *cells, const struct profio_event_totals *totals)
{
    cells_text(cells, "name", totals->event->name);
    describe_counting(cells, totals->event);
    cells_count(cells, "weight", totals->weight);
    cells_count(cells, "readings", totals->readings);
    describe_hooks(cells, totals);
    if (!totals->event->measures_waits)
        return;
    cells_count(cells, "blocked", totals->blocked_weight);
    cells_count(cells, "preempted", totals->preempted_weight);
}

void describe_ledger(struct cells *cells, const struct profio_ledger *ledger)
{
    cells_count(cells, "read", ledger->read);
    cells_count(cells, "attributed", ledger->attributed);
    cells_count(cells, "unresolved", ledger->unresolved);
    cells_count(cells, "filtered", ledger->filtered);
    cells_signed(cells, "lost", ledger->lost);
}

void describe_chains(struct cells *cells, const struct profio_chains *chains)
{
    cells_count(cells, "whole", chains->whole);
    cells_count(cells, "cut", chains->cut);
    cells_count(cells, "broken", chains->broken);
    cells_count(cells, "unchecked", chains->unchecked);
    cells_count(cells, "repaired", chains->repaired);
}

void describe_other_names(struct cells *cells, const char *key, const char *const *names,
                          size_t count)
{
    if (count > 0)
        cells_texts(cells, key, names, count);
}

void describe_function_name(struct cells *cells, const struct profio_function *function)
{
    cells_text(cells, "function", function->name);
    describe_other_names(cells, "other_names", function->other_names, function->other_name_count);
}

static void describe_code(struct cells *cells, const struct profio_row *row, enum profio_by by)
{
    if (by == PROFIO_BY_LINE) {
        cells_text(cells, "file", row->file);
        cells_signed(cells, "line", row->line);
        cells_text(cells, "function", row->function);
        describe_other_names(cells, "other_names", row->other_names, row->other_name_count);
        cells_text(cells, "image", row->image);
    }
    if (by == PROFIO_BY_FUNCTION || by == PROFIO_BY_ADDRESS) {
        cells_text(cells, "function", row->function);
        describe_other_names(cells, "other_names", row->other_names, row->other_name_count);
        cells_text(cells, "image", row->image);
        cells_hex(cells, "address", row->address);
        cells_last_if(cells, row->has_address);
    }
    if (by == PROFIO_BY_ADDRESS) {
        cells_count(cells, "offset", row->offset);
        cells_last_if(cells, row->has_offset);
    }
    if (by == PROFIO_BY_IMAGE)
        cells_text(cells, "image", row->image);
}

void describe_row_key(struct cells *cells, const struct profio_row *row, const struct keys *keys)
{
    if (keys_have(keys, PROFIO_BY_TIME))
        cells_signed(cells, "time_ns", row->time_ns);
    if (keys_have(keys, PROFIO_BY_THREAD)) {
        cells_signed(cells, "tid", row->tid);
        cells_text(cells, "thread_name", row->thread_name);
    }
    if (keys_have(keys, PROFIO_BY_PROCESS) || keys_have(keys, PROFIO_BY_THREAD)) {
        cells_signed(cells, "pid", row->pid);
        cells_text(cells, "comm", row->comm);
    }
    if (keys_have(keys, PROFIO_BY_CPU))
        cells_signed(cells, "cpu", row->cpu);
    if (keys_have(keys, PROFIO_BY_TAGS))
        cells_text(cells, "tags", row->tags);
    if (keys->set & CODE_KEYS)
        describe_code(cells, row, keys_code(keys));
}

void describe_waiter(struct cells *cells, const struct profio_row *row, const struct keys *keys)
{
    describe_row_key(cells, row, keys);
    cells_count(cells, "samples", row->self_samples);
    cells_count(cells, "weight", row->self);
    cells_real(cells, "share", row->self_share);
}

void describe_row(struct cells *cells, const struct profio_row *row, const struct keys *keys,
                  bool has_noise)
{
    describe_row_key(cells, row, keys);
    cells_count(cells, "self_samples", row->self_samples);
    cells_count(cells, "total_samples", row->total_samples);
    cells_count(cells, "self", row->self);
    cells_count(cells, "total", row->total);
    cells_real(cells, "self_share", row->self_share);
    cells_real(cells, "total_share", row->total_share);
    cells_interval(cells, "self_ci95", row->self_ci95);
    cells_last_if(cells, has_noise);
}

void describe_row_source(struct cells *cells, const struct profio_row *row, const struct keys *keys)
{
    enum profio_by by = keys_code(keys);
    if (by != PROFIO_BY_FUNCTION && by != PROFIO_BY_ADDRESS)
        return;
    cells_text(cells, "symbol", row->symbol);
    cells_text(cells, "file", row->file);
    cells_signed(cells, "line", row->line);
    if (by != PROFIO_BY_FUNCTION)
        return;
    cells_text(cells, "hot_file", row->hot_file);
    cells_signed(cells, "hot_line", row->hot_line);
    cells_count(cells, "hot_samples", row->hot_samples);
    cells_last_if(cells, row->hot_file != NULL);
    cells_flag(cells, "inlined", row->inlined);
}

void describe_fraction(struct cells *cells, size_t ratio, struct fraction fraction)
{
    double value, interval[2] = {0};
    bool has_value = ratio_value(ratio, fraction, &value);
    bool has_interval = has_value && ratio_interval(ratio, fraction, interval);
    cells_real(cells, "value", value);
    cells_last_if(cells, has_value);
    cells_interval(cells, "ci95", interval);
    cells_last_if(cells, has_interval);
}

void describe_counted_event(struct cells *cells, const struct profio_event_totals *totals)
{
    cells_text(cells, "name", totals->event->name);
    describe_counting(cells, totals->event);
    cells_count(cells, "readings", totals->readings);
    describe_hooks(cells, totals);
    cells_signed(cells, "lost", totals->ledger->lost);
}

void describe_place(struct cells *cells, const struct profio_place *place)
{
    cells_signed(cells, "cpu", place->cpu);
    cells_signed(cells, "hw_thread", place->hw_thread);
    cells_signed(cells, "pid", place->pid);
    cells_text(cells, "comm", place->comm);
    cells_signed(cells, "tid", place->tid);
    cells_text(cells, "thread_name", place->thread_name);
    cells_text(cells, "region", place->region);
}

void describe_counter_key(struct cells *cells, const struct profio_counter *counter)
{
    describe_place(cells, counter->place);
    cells_text(cells, "kind", counter->is_level ? "level" : "delta");
}

static uint64_t whole_number(double real)
{
    return real < 0x1p64 ? (uint64_t)(real + 0.5) : UINT64_MAX;
}

void describe_figures(struct cells *cells, const struct profio_counter *counter)
{
    cells_count(cells, "count", counter->count);
    cells_count(cells, "total", counter->total);
    cells_last_if(cells, !counter->is_level);
    cells_flag(cells, "approximate", counter->approximate);
    cells_count(cells, "estimate",
                counter->elapsed_ns > 0 ? whole_number(counter->estimate) : counter->total);
    cells_last_if(cells, !counter->is_level);
    cells_real(cells, "rate", counter->rate);
    cells_last_if(cells, counter->has_rate);
    cells_count(cells, "counted_ns", whole_number(counter->counted_ns));
    cells_last_if(cells, counter->counted_ns + counter->elapsed_ns > 0);
    cells_count(cells, "elapsed_ns", whole_number(counter->elapsed_ns));
    cells_last_if(cells, counter->elapsed_ns > 0);
    cells_real(cells, "average", counter->average);
    cells_last_if(cells, counter->has_average);
    cells_signed(cells, "min", counter->min);
    cells_signed(cells, "max", counter->max);
}

void describe_process(struct cells *cells, const struct inventory_process *process)
{
    cells_signed(cells, "pid", process->pid);
    cells_text(cells, "comm", process->comm);
    cells_count(cells, "samples", process->samples);
    cells_count(cells, "readings", process->readings);
}

void describe_image(struct cells *cells, const struct inventory_image *entry)
{
    const struct profile_image *image = entry->image;
    const struct image_report *report = &entry->report;
    cells_text(cells, "image", image->name);
    cells_text(cells, "status", report->status);
    cells_text(cells, "file", report->file.path);
    cells_text(cells, "build_id", image->build_id);
    cells_texts(cells, "tried", report->file.tried.items, report->file.tried.count);
    cells_text(cells, "error", report->file.path ? report->trouble : report->file.fault);
    cells_count(cells, "samples", image->samples.innermost);
    cells_count(cells, "chain_samples", image->samples.anywhere);
    cells_count(cells, "unresolved", image_unresolved(image));
    cells_text(cells, "file_build_id", report->build_id);
    cells_text(cells, "target", report->target);
    cells_text(cells, "symbols", report->symbols);
    cells_text(cells, "debug_file", report->debug_file.path);
    cells_texts(cells, "debug_tried", report->debug_file.tried.items,
                report->debug_file.tried.count);
    cells_text(cells, "debug_error", report->debug_file.fault);
    cells_texts(cells, "missing", report->missing, report->missing_count);
}

void describe_warning(struct cells *cells, const struct profio_warning *warning)
{
    cells_text(cells, "code", warning->code);
    cells_text(cells, "message", warning->message);
    cells_details(cells, warning->details);
}

void describe_symbol(struct cells *cells, const struct profio_symbol *symbol, size_t log_line)
{
    cells_hex(cells, "address", symbol->address);
    cells_last_if(cells, symbol->has_address);
    cells_text(cells, "function", symbol->function);
    describe_other_names(cells, "other_names", symbol->other_names, symbol->other_name_count);
    cells_count(cells, "offset", symbol->offset);
    cells_last_if(cells, symbol->function || symbol->unnamed_function);
    cells_text(cells, "image", symbol->image);
    cells_text(cells, "file", symbol->file);
    cells_signed(cells, "line", symbol->line);
    cells_text(cells, "symbol", symbol->symbol);
    cells_text(cells, "input", symbol->input);
    cells_text(cells, "reason", symbol->reason);
    cells_text(cells, "message", symbol->message);
    if (log_line)
        cells_count(cells, "log_line", log_line);
}

void describe_symbol_start(struct cells *cells, const struct profio_symbol *symbol)
{
    cells_hex(cells, "function_address", symbol->function_address);
    cells_last_if(cells, symbol->function || symbol->unnamed_function);
}

void describe_inlined(struct cells *cells, const struct profio_inlined *inlined)
{
    cells_text(cells, "function", inlined->function);
    cells_text(cells, "call_file", inlined->call_file);
    cells_signed(cells, "call_line", inlined->call_line);
}

static void describe_cost(struct cells *cells, const struct profio_cost *cost, double share)
{
    cells_count(cells, "self_samples", cost->self_samples);
    cells_count(cells, "total_samples", cost->total_samples);
    cells_count(cells, "self", cost->self);
    cells_count(cells, "total", cost->total);
    cells_real(cells, "self_share", share);
}

void describe_position(struct cells *cells, const char *file, int64_t line)
{
    cells_text(cells, "file", file);
    cells_signed(cells, "line", line);
}

void describe_annotated(struct cells *cells, const struct profio_annotated *annotated)
{
    const struct profio_function *function = annotated->function;
    describe_function_name(cells, function);
    cells_text(cells, "image", function->image);
    cells_hex(cells, "address", function->address);
    cells_last_if(cells, function->has_address);
    cells_text(cells, "symbol", function->symbol);
    describe_position(cells, annotated->file, annotated->line);
    cells_text(cells, "source_file", annotated->source_file);
    cells_text(cells, "no_disassembly", annotated->no_disassembly);
    describe_cost(cells, &annotated->cost, annotated->self_share);
}

void describe_line(struct cells *cells, const struct profio_line *line)
{
    describe_position(cells, line->file, line->line);
    cells_text(cells, "text", line->text);
    describe_cost(cells, &line->cost, line->self_share);
    cells_flag(cells, "hot", line->hot);
}

void describe_instruction(struct cells *cells, const struct profio_function *function,
                          const struct profio_instruction *instruction)
{
    cells_hex(cells, "address", instruction->address);
    cells_count(cells, "offset", instruction->address - function->address);
    cells_last_if(cells, function->has_address);
    cells_count(cells, "size", instruction->size);
    cells_last_if(cells, instruction->text != NULL);
    cells_text(cells, "text", instruction->text);
    cells_hex(cells, "target", instruction->target);
    cells_last_if(cells, instruction->has_target);
    cells_text(cells, "target_function", instruction->target_function);
    cells_count(cells, "target_offset", instruction->target_offset);
    cells_last_if(cells, instruction->target_function != NULL);
    describe_position(cells, instruction->line->file, instruction->line->line);
    cells_text(cells, "inlined_function", instruction->inlined_function);
    describe_cost(cells, &instruction->cost, instruction->self_share);
}

static void describe_sample(struct cells *cells, const struct profio_sample *sample)
{
    cells_count(cells, "weight", sample->weight);
    cells_text(cells, "mode", sample->kernel ? "kernel" : "user");
    cells_addresses(cells, "pcs", sample->pcs, sample->depth);
    if (sample->guest_depth)
        cells_count(cells, "guest_depth", sample->guest_depth);
    if (sample->tags)
        cells_text(cells, "tags", sample->tags);
    if (sample->traced)
        cells_flag(cells, "traced", true);
    if (sample->call_sites)
        cells_addresses(cells, "call_sites", sample->call_sites, sample->depth);
}

static void describe_reading(struct cells *cells, const struct profio_reading *reading)
{
    static const char *const kinds[] = {"delta", "total", "level"};
    cells_signed(cells, "hw_thread", reading->hw_thread);
    cells_signed(cells, "duration_ns", reading->duration_ns);
    cells_text(cells, "kind", kinds[reading->kind]);
    cells_count(cells, "value", reading->value);
    if (reading->span_ns != PROFIO_UNKNOWN) {
        cells_signed(cells, "span_start_ns", reading->span_start_ns);
        cells_signed(cells, "span_ns", reading->span_ns);
    }
    if (reading->region) {
        cells_text(cells, "region", reading->region);
        cells_count(cells, "count", reading->passes);
        cells_signed(cells, "min", reading->min);
        cells_signed(cells, "max", reading->max);
    }
    if (reading->approximate)
        cells_flag(cells, "approximate", true);
}

static void describe_load(struct cells *cells, const char *path, enum profio_anchor anchor,
                          uint64_t address)
{
    static const char *const anchors[] = {NULL,     "bias",   "entry", "code",    "start",
                                          "kernel", "offset", "jit",   "function"};
    cells_text(cells, "path", path);
    cells_hex(cells, "address", address);
    cells_last_if(cells, anchor != PROFIO_ANCHOR_NONE);
    cells_text(cells, "anchor", anchors[anchor]);
}

static void describe_map(struct cells *cells, const struct profio_map *map)
{
    cells_text(cells, "mode", map->kernel ? "kernel" : "user");
    describe_load(cells, map->path, map->anchor, map->address);
    cells_count(cells, "page_size", map->page_size);
    cells_last_if(cells, map->page_size != 0);
    cells_text(cells, "build_id", map->build_id);
    if (map->symbol)
        cells_text(cells, "symbol", map->symbol);
    if (map->size)
        cells_hex(cells, "end", map->address + map->size);
    if (map->anchor == PROFIO_ANCHOR_OFFSET)
        cells_hex(cells, "file_offset", map->file_offset);
}

static void describe_payload(struct cells *cells, const struct profio_record *record)
{
    switch (record->kind) {
    case PROFIO_RECORD_CAPTURE:
        describe_capture(cells, record->as.capture);
        break;
    case PROFIO_RECORD_EVENT:
        if (record->event)
            describe_counting(cells, record->event);
        break;
    case PROFIO_RECORD_SAMPLE:
        describe_sample(cells, &record->as.sample);
        break;
    case PROFIO_RECORD_READING:
        describe_reading(cells, &record->as.reading);
        break;
    case PROFIO_RECORD_MAP:
        describe_map(cells, &record->as.map);
        break;
    case PROFIO_RECORD_UNMAP:
        cells_text(cells, "mode", record->as.unmap.kernel ? "kernel" : "user");
        cells_hex(cells, "start", record->as.unmap.start);
        cells_hex(cells, "end", record->as.unmap.end);
        break;
    case PROFIO_RECORD_EXEC:
        describe_load(cells, record->as.exec.path, record->as.exec.anchor, record->as.exec.address);
        cells_hex(cells, "linker_bias", record->as.exec.linker_bias);
        cells_last_if(cells, record->as.exec.anchor == PROFIO_ANCHOR_BIAS);
        cells_text(cells, "build_id", record->as.exec.build_id);
        break;
    case PROFIO_RECORD_FORK:
        cells_signed(cells, "parent", record->as.parent);
        break;
    case PROFIO_RECORD_NAME:
    case PROFIO_RECORD_MARKER:
        cells_text(cells, "name", record->as.name);
        break;
    case PROFIO_RECORD_LOST:
        cells_signed(cells, "samples", record->as.lost);
        break;
    case PROFIO_RECORD_EXIT:
        break;
    }
}

void describe_record(struct cells *cells, const struct profio_record *record)
{
    static const char *const types[] = {"capture", "event", "sample", "reading", "map",  "unmap",
                                        "exec",    "fork",  "exit",   "name",    "lost", "marker"};
    cells_text(cells, "type", types[record->kind]);
    cells_text(cells, "event", record->event ? record->event->name : NULL);
    cells_signed(cells, "pid", record->pid);
    cells_signed(cells, "tid", record->tid);
    cells_signed(cells, "cpu", record->cpu);
    cells_signed(cells, "time_ns", record->time_ns);
    describe_payload(cells, record);
    cells_details(cells, record->details);
}
