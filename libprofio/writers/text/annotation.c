#include <inttypes.h>
#include <string.h>

#include "views/annotation/annotation.h"
#include "writers/text/text.h"

enum {
    TAB_STOP = 4,
    NEIGHBOURS = 3, /* instructions shown on each side of one with samples */
    SHORT_LOOP = 24,
    SHORTEST_FOLD = 3 /* a shorter stretch is shown instead */
};

struct sheet {
    struct page *page;
    const struct profio_event *event;
    const struct annotated_entry *function;
    bool has_calls; /* so a column for the total says something */
};

/* No wait ends in the function that asked for it, so all that lies below counts as its own. */
static struct profio_amount own_amount(const struct profio_event *event,
                                       const struct profio_cost *cost)
{
    return event->measures_waits ? (struct profio_amount){cost->total_samples, cost->total}
                                 : (struct profio_amount){cost->self_samples, cost->self};
}

static void start_table(const struct sheet *sheet, const char *place)
{
    page_gap(sheet->page);
    page_column(sheet->page, "", FIT_NUMBER);
    page_column(sheet->page, "Share", FIT_NUMBER);
    page_column(sheet->page, quantity_title(sheet->event), FIT_NUMBER);
    if (sheet->has_calls)
        page_column(sheet->page, "With calls", FIT_NUMBER);
    page_column(sheet->page, place, FIT_NUMBER);
    page_column(sheet->page, "", FIT_TEXT);
}

static void add_row(const struct sheet *sheet, const struct profio_cost *cost, bool is_marked,
                    enum ink ink, const char *place, const char *text)
{
    struct page *page = sheet->page;
    struct profio_amount own = own_amount(sheet->event, cost);
    double share =
        share_of(own.weight, own_amount(sheet->event, &sheet->function->annotated.cost).weight);
    enum ink heat = is_marked || share >= HOT_SHARE ? INK_HOT : ink;
    page_cell(page, INK_HOT, is_marked ? ">" : "");
    page_cell(page, heat, own.samples ? phrase_percent(page, share) : "");
    page_cell(page, heat, own.samples ? phrase_quantity(page, sheet->event, own) : "");
    if (sheet->has_calls)
        page_cell(page, ink, cost->total_samples ? page_number(page, cost->total_samples) : "");
    page_cell(page, ink, place);
    page_cell(page, ink, text);
}

static void add_fold(const struct sheet *sheet, const char *text)
{
    add_row(sheet, &(struct profio_cost){0}, false, INK_DIM, "...", text);
}

static const char *phrase_source(struct page *page, const char *text)
{
    char *spaced = arena_alloc(&page->arena, strlen(text) * TAB_STOP + 1);
    size_t length = 0;
    for (; spaced && *text; text++) {
        do
            spaced[length++] = (char)(*text == '\t' ? ' ' : *text);
        while (*text == '\t' && length % TAB_STOP);
    }
    while (length > 0 && spaced[length - 1] == ' ')
        spaced[--length] = '\0';
    writer_require(page->writer, spaced);
    return spaced ? spaced : "";
}

static const char *phrase_line(struct page *page, const struct profio_line *line)
{
    return line->file ? phrase_position(page, line->file, line->line) : "no line";
}

/* In source order. */
static void write_lines(const struct sheet *sheet, bool only_sampled)
{
    start_table(sheet, "Line");
    const struct profio_line *previous = NULL;
    for (size_t i = 0; i < sheet->function->lines.count; i++) {
        const struct profio_line *line = sheet->function->lines.items[i];
        if (only_sampled && line->cost.total_samples == 0)
            continue;
        if (!only_sampled && previous && line->text && previous->text &&
            line->line != previous->line + 1)
            add_fold(sheet, "");
        add_row(sheet, &line->cost, line->hot, INK_PLAIN, phrase_line(sheet->page, line),
                phrase_source(sheet->page, line->text ? line->text : ""));
        previous = line;
    }
    page_end_table(sheet->page);
}

static bool has_samples(const struct annotated_entry *function, size_t first, size_t end)
{
    for (size_t i = first; i < MIN_OF(end, function->instructions.count); i++)
        if (function->instructions.items[i].instruction.cost.total_samples > 0)
            return true;
    return false;
}

/* Near a sample, or in a short loop that has one. */
static bool is_warm(const struct annotated_entry *function, size_t index)
{
    const struct instruction_entry *items = function->instructions.items;
    for (size_t last = index; last < MIN_OF(index + SHORT_LOOP, function->instructions.count);
         last++) {
        if (!items[last].instruction.has_target ||
            items[last].instruction.target > items[index].instruction.address ||
            items[last].instruction.target <= items[0].instruction.address)
            continue;
        size_t first = SORTED_UP_TO(&function->instructions, instruction.address,
                                    items[last].instruction.target) -
                       1;
        if (last - first < SHORT_LOOP && has_samples(function, first, last + 1))
            return true;
    }
    return has_samples(function, index - MIN_OF(index, (size_t)NEIGHBOURS), index + NEIGHBOURS + 1);
}

/* How many instructions from `index` on are folded away. */
static size_t fold_length(const struct sheet *sheet, size_t index)
{
    size_t end = index;
    while (sheet->page->writer->folds && end < sheet->function->instructions.count &&
           !is_warm(sheet->function, end))
        end++;
    return end - index >= SHORTEST_FOLD ? end - index : 0;
}

/* The line above a run of instructions has their sum, so that the lines add up. */
static void add_heading(const struct sheet *sheet, size_t index)
{
    const struct annotated_entry *function = sheet->function;
    const struct instruction_entry *start = &function->instructions.items[index];
    const struct profio_instruction *first = &start->instruction;
    struct profio_cost sum = {0};
    for (const struct instruction_entry *next = start;
         index++ < function->instructions.count && next->run == start->run; next++) {
        sum.self_samples += next->instruction.cost.self_samples;
        sum.self += next->instruction.cost.self;
        sum.total_samples += next->instruction.cost.total_samples;
        sum.total += next->instruction.cost.total;
    }
    sum.total_samples = MIN_OF(sum.total_samples, first->line->cost.total_samples);
    sum.total = MIN_OF(sum.total, first->line->cost.total);
    const char *text = phrase_source(sheet->page, first->line->text ? first->line->text : "");
    text += strspn(text, " ");
    if (first->inlined_function)
        text = page_format(sheet->page, "%s%s[inlined %s]", text, *text ? "  " : "",
                           phrase_name(sheet->page, first->inlined_function));
    add_row(sheet, &sum, sum.self_samples > 0 && first->line->hot, INK_BOLD,
            phrase_line(sheet->page, first->line), text);
}

static void add_instruction(const struct sheet *sheet, const struct profio_instruction *instruction)
{
    struct page *page = sheet->page;
    const char *text = instruction->text ? page_format(page, "    %s", instruction->text) : "";
    if (instruction->target_function && instruction->target_offset)
        text = page_format(page, "%s <%s+0x%" PRIx64 ">", text,
                           phrase_name(page, instruction->target_function),
                           instruction->target_offset);
    else if (instruction->target_function)
        text = page_format(page, "%s <%s>", text, phrase_name(page, instruction->target_function));
    add_row(sheet, &instruction->cost, false, instruction->cost.total_samples ? INK_PLAIN : INK_DIM,
            page_format(page, "0x%" PRIx64, instruction->address), text);
}

/* In address order. */
static void write_instructions(const struct sheet *sheet, bool has_lines)
{
    const struct instruction_entry *items = sheet->function->instructions.items, *previous = NULL;
    start_table(sheet, has_lines ? "Line, address" : "Address");
    for (size_t i = 0, folded; i < sheet->function->instructions.count; i += MAX_OF(folded, 1u)) {
        folded = fold_length(sheet, i);
        if (folded) {
            add_fold(sheet,
                     page_format(sheet->page, "    %zu instructions with no samples", folded));
            continue;
        }
        if (has_lines && (!previous || previous->run != items[i].run))
            add_heading(sheet, i);
        add_instruction(sheet, &items[i].instruction);
        previous = &items[i];
    }
    page_end_table(sheet->page);
}

/* Whether some line's samples are spread over several runs of instructions. */
static bool has_split_line(const struct annotated_entry *function)
{
    uint64_t samples = 0;
    for (size_t i = 0; i < function->instructions.count; i++) {
        const struct instruction_entry *entry = &function->instructions.items[i];
        const struct profio_instruction *instruction = &entry->instruction;
        samples += instruction->cost.self_samples;
        if (i + 1 < function->instructions.count && entry[1].run == entry->run)
            continue;
        if (samples > 0 && samples < instruction->line->cost.self_samples)
            return true;
        samples = 0;
    }
    return false;
}

static void write_function(struct page *page, const struct profio_event_totals *totals,
                           const struct annotated_entry *entry)
{
    const struct profio_annotated *annotated = &entry->annotated;
    struct profio_amount own = own_amount(totals->event, &annotated->cost);
    struct sheet sheet = {page, totals->event, entry, annotated->cost.total_samples > own.samples};
    page_gap(page);
    page_paragraph(page, INK_BOLD, 0,
                   page_format(page, "%s in %s: %s (%s)", phrase_label(page, annotated->function),
                               annotated->function->image, phrase_amount(page, totals->event, own),
                               phrase_percent(page, share_of(own.weight, totals->weight))));
    const char *path = annotated->file, *obstacle = annotated->no_disassembly;
    bool is_moved = path && annotated->source_file && strcmp(path, annotated->source_file) != 0;
    if (path)
        page_paragraph(page, INK_DIM, 2,
                       page_format(page, "%s:%" PRIu32 "%s%s", path, entry->definition.number,
                                   is_moved ? ", read from " : "",
                                   is_moved ? annotated->source_file : ""));
    if (obstacle)
        page_paragraph(page, INK_DIM, 2, page_format(page, "No instructions: %s.", obstacle));
    bool has_lines = profio_annotated_line(annotated, 0)->file != NULL;
    if (has_lines && (obstacle || has_split_line(entry)))
        write_lines(&sheet, !obstacle);
    if (!has_lines || !obstacle)
        write_instructions(&sheet, has_lines);
}

void text_write_annotation(struct profio_writer *writer, const struct profio_annotation *annotation)
{
    struct page page = page_start(writer);
    text_know_functions(&page, annotation->profile);
    text_write_captures(&page, annotation->profile);
    bool has_events = false;
    const struct profio_event_totals *totals;
    for (size_t i = 0; (totals = profio_profile_event(annotation->profile, i)) != NULL; i++) {
        if (!annotation_has_event(totals))
            continue;
        has_events = true;
        page_gap(&page);
        text_write_event(&page, totals, 0);
        for (size_t j = 0; j < annotation->events[i].functions.count; j++)
            write_function(&page, totals, annotation->events[i].functions.items[j]);
    }
    if (!has_events) {
        page_gap(&page);
        page_paragraph(&page, INK_PLAIN, 0, "No samples, so nothing to annotate.");
    }
    page_free(&page);
}
