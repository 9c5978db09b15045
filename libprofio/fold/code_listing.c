/* Lists the instructions of a function, with their source lines. */
#include "fold/image_reader.h"
#include "fold/name_copies.h"
#include "symbols/disassembly/disassembler.h"
#include "symbols/image/demangle.h"
#include "symbols/names/positions.h"
#include "symbols/unwind/unnamed.h"

/* Every function here returns false when memory runs out. */
struct lister {
    struct image_reader *reader;
    struct code_listing *listing;
    struct image *file;
    const struct scope *scope; /* of the latest instruction */
    size_t next_sampled;
};

static bool position_at(const struct lister *lister, uint64_t address, struct position *position)
{
    *position = (struct position){0};
    return lister->reader->images.finder.skips_lines ||
           image_position(lister->file, address, position);
}

static bool add_instruction(struct lister *lister, struct profio_instruction instruction)
{
    struct image_reader *reader = lister->reader;
    struct position position;
    if (!position_at(lister, instruction.address, &position))
        return false;
    bool is_new_scope = position.scope != lister->scope;
    lister->scope = position.scope;
    instruction.inlined_function = scope_is_inlined(position.scope) ? position.scope->name : NULL;
    return name_copy(&reader->names, &reader->arena, &instruction.inlined_function) &&
           name_copy(&reader->names, &reader->arena, &instruction.target_function) &&
           lister->listing->add(lister->listing->data, instruction, position.line, is_new_scope);
}

static bool add_decoded(struct lister *lister, const struct instruction *decoded)
{
    const struct function *function =
        decoded->has_target ? functions_find(&lister->file->functions, decoded->target) : NULL;
    const char *symbol = function ? function->name : decoded->foreign_target;
    struct function unnamed = {0};
    if (decoded->has_target && !function &&
        !image_unnamed_function(lister->file, decoded->target, &unnamed))
        return false;
    function = unnamed.end ? &unnamed : function;
    struct profio_instruction instruction = {
        .address = decoded->address,
        .text = decoded->text,
        .size = decoded->bytes.size,
        .has_target = decoded->has_target,
        .target = decoded->target,
        .target_offset = function ? decoded->target - function->address : 0,
        .target_function = symbol ? demangle(lister->file->context, symbol)
                           : unnamed.end
                               ? label_unnamed(&lister->reader->arena,
                                               lister->listing->function->image, unnamed.address)
                               : NULL};
    return (!(symbol || unnamed.end) || instruction.target_function) &&
           add_instruction(lister, instruction);
}

/* After an x86 instruction that Capstone does not know, the next byte starts no instruction, and to
 * go on from there would show some that do not exist. A sample or a new line does start one. */
static bool skip_unknown(struct lister *lister, struct instruction *decoded, uint64_t end)
{
    const struct code_listing *listing = lister->listing;
    while (lister->next_sampled < listing->sampled_count &&
           listing->sampled[lister->next_sampled] <= decoded->address)
        lister->next_sampled++;
    if (lister->next_sampled < listing->sampled_count)
        end = MIN_OF(end, listing->sampled[lister->next_sampled]);
    struct position first, next;
    if (!position_at(lister, decoded->address, &first))
        return false;
    for (; decoded->address + decoded->bytes.size < end; decoded->bytes.size++) {
        if (!position_at(lister, decoded->address + decoded->bytes.size, &next))
            return false;
        if (next.line.file != first.line.file || next.line.number != first.line.number)
            break;
    }
    return true;
}

static bool disassemble(struct lister *lister, struct disassembler *disassembler)
{
    const struct profio_function *function = lister->listing->function;
    uint64_t end = function->address + function_entry(function)->code_size;
    struct instruction decoded;
    for (uint64_t address = function->address; address < end; address += decoded.bytes.size) {
        disassembler_read(disassembler, address, end, &decoded);
        if ((!decoded.is_known && decoded.bytes.size == 1 &&
             !skip_unknown(lister, &decoded, end)) ||
            !add_decoded(lister, &decoded))
            return false;
    }
    return true;
}

static bool list_sampled(struct lister *lister)
{
    const uint64_t *sampled = lister->listing->sampled;
    for (size_t i = 0; i < lister->listing->sampled_count; i++)
        if ((i == 0 || sampled[i] != sampled[i - 1]) &&
            !add_instruction(lister, (struct profio_instruction){.address = sampled[i]}))
            return false;
    return true;
}

static bool find_definition(const struct lister *lister)
{
    struct finder *finder = &lister->reader->images.finder;
    struct code_listing *listing = lister->listing;
    struct position position;
    if (finder->skips_lines)
        return true;
    return (!listing->warns_of_lines ||
            image_warn_of_lines(lister->file, &finder->context.warnings)) &&
           image_position(lister->file, listing->sampled[0], &position) &&
           image_definition(lister->file, &(struct function){.address = listing->function->address},
                            &position, &listing->definition);
}

bool image_reader_list_code(struct image_source *source, struct code_listing *listing)
{
    struct image *file = image_reader_file(source, function_entry(listing->function)->image);
    struct lister lister = {.reader = image_reader_of(source), .listing = listing, .file = file};
    struct disassembler **disassembler =
        table_get(&lister.reader->disassemblers, &file, sizeof file, sizeof *disassembler, NULL);
    if (!disassembler || (!*disassembler && !(*disassembler = disassembler_open(file))))
        return false;
    listing->no_disassembly = disassembler_obstacle(*disassembler, listing->function->address);
    return find_definition(&lister) &&
           (listing->no_disassembly ? list_sampled(&lister) : disassemble(&lister, *disassembler));
}
