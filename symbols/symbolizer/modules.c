/* Places the modules of a kernel that has no kallsyms. OpenWrt's prints "[name@base+size]" behind
 * an address, and since Linux 4.15 that base is hashed. The true one then follows from the code. */
#include <inttypes.h>

#include "base/text.h"
#include "symbols/disassembly/calls.h"
#include "symbols/names/load.h"
#include "symbols/symbolizer/lookahead.h"

enum {
    MOST_ADDRESSES = 64, /* that are tested */
    LEAST_CALLS = 3      /* that tell a base without a "Code:" line */
};

/* What a log says about one module. */
struct evidence {
    uint64_t size;
    uint64_t base; /* if it was printed plainly; else 0 */
    uint64_t addresses[MOST_ADDRESSES], counters[MOST_ADDRESSES];
    size_t address_count, counter_count;
    struct code_line code;
    uint64_t code_address; /* 0 if there is no such line */
};

static void add_once(uint64_t *list, size_t *count, uint64_t address)
{
    for (size_t i = 0; i < *count; i++)
        if (list[i] == address)
            return;
    if (*count < MOST_ADDRESSES)
        list[(*count)++] = address;
}

/* A hash would have to be the start of a page just below the address. */
static uint64_t plain_base(const struct pasted_frame *frame)
{
    uint64_t base;
    return text_to_hex(frame->module_base.text, frame->module_base.length, &base) &&
                   base % USUAL_PAGE == 0 && frame->address - base < frame->module_size
               ? base
               : 0;
}

/* Early in a boot the kernel cannot hash, and prints "(ptrval)" for every base. */
static bool is_placeholder(struct text_piece base)
{
    return !text_to_hex(base.text, base.length, &(uint64_t){0});
}

static void gather(struct profio_symbolizer *symbolizer, const struct pasted_frame *first,
                   struct evidence *evidence)
{
    struct lookahead ahead = lookahead_start(symbolizer, is_placeholder(first->module_base));
    evidence->size = first->module_size;
    for (struct pasted_frame frame; lookahead_next_frame(&ahead, &frame);) {
        if (!pieces_are_equal(frame.module, first->module) ||
            !pieces_are_equal(frame.module_base, first->module_base) ||
            frame.module_size != first->module_size)
            continue;
        evidence->base = evidence->base ? evidence->base : plain_base(&frame);
        if (!frame.is_interrupted) {
            add_once(evidence->addresses, &evidence->address_count, frame.address);
            continue;
        }
        add_once(evidence->counters, &evidence->counter_count, frame.address);
        if (!evidence->code_address && lookahead_find_code(ahead, frame.address, &evidence->code))
            evidence->code_address = frame.address;
    }
}

static bool is_counter(const struct evidence *evidence, uint64_t address)
{
    for (size_t i = 0; i < evidence->counter_count; i++)
        if (evidence->counters[i] == address)
            return true;
    return false;
}

static uint64_t size_of_code(const struct image *file)
{
    const struct image_piece *last =
        file->pieces.count > 0 ? &file->pieces.items[file->pieces.count - 1] : NULL;
    return last ? last->address + last->size : 0;
}

/* How many addresses follow a call with that base, or -1 if one of them cannot be in a trace. Those
 * outside the module are in its start-up code. */
static int count_calls(const struct image *file, const struct evidence *evidence, uint64_t base)
{
    int calls = 0;
    for (size_t i = 0; i < evidence->address_count; i++) {
        uint64_t own = evidence->addresses[i] - base;
        if (own >= evidence->size || is_counter(evidence, evidence->addresses[i]))
            continue;
        bool follows_call =
            own <= size_of_code(file) && image_follows_call(file, own, true) == VERDICT_YES;
        if (!follows_call && !(own < size_of_code(file) && image_may_start_function(file, own)))
            return -1;
        calls += follows_call;
    }
    return calls;
}

static enum verdict match_code(const struct image *file, const struct evidence *evidence,
                               uint64_t base)
{
    return evidence->code_address && evidence->code_address - base < size_of_code(file)
               ? code_line_matches(&evidence->code, file, evidence->code_address - base)
               : VERDICT_UNKNOWN;
}

/* Tries each page that would put a known address in the code. Gives 0 unless exactly one fits. */
static uint64_t work_out_base(const struct image *file, const struct evidence *evidence)
{
    uint64_t anchor = evidence->code_address    ? evidence->code_address
                      : evidence->counter_count ? evidence->counters[0]
                                                : evidence->addresses[0];
    uint64_t by_code = 0, by_calls = 0;
    size_t code_count = 0, call_count = 0;
    for (uint64_t own = anchor % USUAL_PAGE; own < size_of_code(file) && own < anchor;
         own += USUAL_PAGE) {
        enum verdict match = match_code(file, evidence, anchor - own);
        int calls = count_calls(file, evidence, anchor - own);
        by_code = match == VERDICT_YES ? anchor - own : by_code;
        code_count += match == VERDICT_YES;
        if (match == VERDICT_NO || calls < 0)
            continue;
        by_calls = calls >= LEAST_CALLS ? anchor - own : 0;
        call_count++;
    }
    return code_count == 1 ? by_code : call_count == 1 ? by_calls : 0;
}

static bool place(struct profio_symbolizer *symbolizer, const struct pasted_frame *frame,
                  struct logged_module *module)
{
    struct evidence evidence = {0};
    struct image *file = module->placed.image;
    if (!image_load_symbols(file))
        return false;
    gather(symbolizer, frame, &evidence);
    module->is_other_build =
        evidence.size < size_of_code(file) ||
        (evidence.base && match_code(file, &evidence, evidence.base) == VERDICT_NO);
    module->base = evidence.base ? evidence.base : work_out_base(file, &evidence);
    enum placement placement;
    return module->is_other_build || (!module->base && !file->pin) ||
           image_place(file,
                       &(struct load_record){.anchor = PROFIO_ANCHOR_START,
                                             .address = module->base,
                                             .in_kernel = true},
                       &module->placed.ranges, &placement);
}

static bool explain(struct profio_symbolizer *symbolizer, const struct pasted_frame *frame,
                    const struct logged_module *module)
{
    const struct image *file = module->placed.image;
    if (module->is_other_build)
        return symbolizer_refuse_build(symbolizer, "%s does not have the code that the log shows",
                                       file->path);
    if (!module->base && !file->pin)
        return symbolizer_explain(
            symbolizer, "no-image",
            "the base of %.*s is hashed, and the log shows too little to work "
            "it out; give -e %s@ADDR, with the address in /proc/modules",
            (int)frame->module.length, frame->module.text, file->path);
    uint64_t base = file->pin ? file->pin->value : module->base;
    return symbolizer_explain(
        symbolizer, "no-function",
        frame->address - base >= frame->module_size
            ? "it is in the start-up code of %s, whose place the log does not give"
            : "it is in a part of %s whose place only a kallsyms gives",
        file->path);
}

bool symbolizer_find_in_module(struct profio_symbolizer *symbolizer,
                               const struct pasted_frame *frame, struct image_address *where)
{
    struct image *file;
    if (!symbolizer_module_file(symbolizer, frame, &file) || !file)
        return symbolizer->symbol.reason != NULL;
    const char *key =
        arena_format(&symbolizer->scratch, "%.*s+%" PRIx64, (int)frame->module_base.length,
                     frame->module_base.text, frame->module_size);
    struct logged_module *module =
        key ? table_get(&symbolizer->modules, &file, sizeof file, sizeof *module, NULL) : NULL;
    if (!module)
        return false;
    if (text_compare(module->key, key) != 0) {
        module->placed.ranges.list.count = 0;
        module->placed.image = file;
        module->lasts_for_boot = !is_placeholder(frame->module_base);
        if (!(module->key = table_intern(&symbolizer->module_keys, key)) ||
            !place(symbolizer, frame, module))
            return false;
    }
    module->is_in_report = true;
    if (!image_ranges_find(file, &module->placed.ranges, frame->address, &where->address))
        return explain(symbolizer, frame, module);
    where->image = file;
    return true;
}

struct image_address symbolizer_find_in_placed(const struct profio_symbolizer *symbolizer,
                                               uint64_t address)
{
    for (size_t i = 0; i < table_count(&symbolizer->modules); i++) {
        const struct logged_module *module = table_at(&symbolizer->modules, i);
        struct image_address where = {module->placed.image, 0};
        if (module->key && module->is_in_report &&
            image_ranges_find(where.image, &module->placed.ranges, address, &where.address))
            return where;
    }
    return (struct image_address){0};
}

void symbolizer_forget_modules(struct profio_symbolizer *symbolizer, bool is_new_boot)
{
    for (size_t i = 0; i < table_count(&symbolizer->modules); i++) {
        struct logged_module *module = table_at(&symbolizer->modules, i);
        module->is_in_report = false;
        if (is_new_boot || !module->lasts_for_boot || module->placed.ranges.list.count == 0)
            module->key = NULL;
    }
}
