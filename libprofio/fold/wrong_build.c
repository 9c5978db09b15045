/* Where no build id shows that a file is the one that ran, tests the sampled addresses against its
 * code.
 *
 * With the right file all tests pass, but for junk frames: in code without frame pointers the walk
 * yields any word, though seldom two in a row that lie in code. A kernel's chains also hold
 * interrupted instructions, and its code is patched as it runs, so it gets more slack. */
#include "fold/builder.h"

#include <inttypes.h>

#include "base/text.h"
#include "fold/chain_marks.h"
#include "symbols/disassembly/calls.h"
#include "symbols/disassembly/disassembler.h"

enum {
    FEWEST_CONTRADICTIONS = 2,
    FEWEST_CONFIRMATIONS = 8,
    PROGRAM_ONE_IN = 20, /* of the distinct addresses */
    TELLING_ONE_IN = 50, /* of the samples */
    KERNEL_ONE_IN = 5,   /* of its samples; a loader adds stubs behind a module's code */
    LENIENT_ONE_IN = 2,  /* of the frames or samples */
    MOST_BYTES_DECODED = 1 << 15
};

enum test {
    TEST_RETURN,     /* in chains that look real */
    TEST_ANY_RETURN, /* for want of those: the direct callers of its own samples */
    TEST_BOUNDARY,
    TEST_INSIDE,
    TEST_EXTENT,
    TEST_COUNT
};

static const char *const failures[TEST_COUNT][2] = {
    {"return addresses", "follow no call instruction"},
    {"return addresses", "follow no call instruction"},
    {"sampled addresses", "fall in the middle of an instruction"},
    {"sampled addresses", "lie outside its code"},
    {"sampled addresses", "lie past the end of its code"},
};

struct score {
    uint64_t tested, failed; /* distinct addresses */
    uint64_t tested_frames, failed_frames;
};

struct evidence {
    struct score scores[TEST_COUNT];
    uint64_t samples;  /* with any frame in the image */
    size_t last_stack; /* its number plus 1 */
    uint64_t distant;  /* a sampled address that may be the image's, far from its code; or 0 */
    struct disassembler *disassembler;
    uint64_t decoded;
};

/* Of one location. */
struct usage {
    uint64_t frames;           /* once in a chain */
    size_t last_stack;         /* its number plus 1 */
    struct evidence *evidence; /* of its image, or NULL */
    bool is_in_code, is_in_real_chain;
    bool may_be_link;
    bool calls_own_image; /* it is the caller of a sample in its own image */
};

/* What every frame of every stack is asked. A byte for each location stays in the cache. */
enum {
    IS_PLACED_RETURN = 1,
    ENDS_REAL_PART = 2, /* of a chain */
    IS_TESTED = 4       /* so its usage is counted */
};

static void note(struct score *score, enum verdict verdict, const struct usage *usage)
{
    if (verdict == VERDICT_UNKNOWN)
        return;
    score->tested++;
    score->tested_frames += usage->frames;
    score->failed += verdict == VERDICT_NO;
    score->failed_frames += verdict == VERDICT_NO ? usage->frames : 0;
}

/* A link register may hold anything, and so may the first saved return address on PowerPC. */
static bool is_from_link(const struct builder *builder, const struct stack_key *key, size_t index)
{
    const struct resolved_address *location =
        location_at(&builder->locations, key->locations[index]);
    if (!(key->marks & MARK_LINUX) ||
        (key->marks & MARK_CALLERS) != PROFIO_CALLERS_FRAME_POINTERS || !location->placed ||
        location->kind != RETURN_ADDRESS)
        return false;
    const struct convention *convention = location->image->found.image->machine->convention;
    size_t count = !convention ? 0
                   : convention->has_back_chain
                       ? 2
                       : location->image->role == ROLE_USER &&
                             (convention->linux_starts_with_link || key->marks & MARK_HAS_LINK);
    for (size_t back = 1; back <= MIN_OF(count, index); back++)
        if (location_at(&builder->locations, key->locations[index - back])->kind == INTERRUPTED)
            return true;
    return false;
}

/* Frames in a missing image are no evidence for or against. */
static void count_usage(const struct builder *builder, const struct stack *stack,
                        const uint8_t *traits, struct usage *usages)
{
    const uint32_t *frames = stack_key(stack)->locations;
    size_t depth = stack_depth(stack), real = 0, returns = 0;
    size_t number = table_index(stack) + 1;
    bool has_link = stack_key(stack)->marks & MARK_HAS_LINK;
    for (; real < depth && !(traits[frames[real]] & ENDS_REAL_PART); real++)
        returns += traits[frames[real]] & IS_PLACED_RETURN;
    for (size_t i = 0; i < depth; i++) {
        if (!(traits[frames[i]] & IS_TESTED))
            continue;
        struct usage *usage = &usages[frames[i]];
        if (usage->evidence && usage->evidence->last_stack != number) {
            usage->evidence->samples += stack->samples;
            usage->evidence->last_stack = number;
        }
        if ((has_link || usage->may_be_link) && is_from_link(builder, stack_key(stack), i))
            continue;
        usage->frames += usage->last_stack == number ? 0 : stack->samples;
        usage->last_stack = number;
        usage->is_in_real_chain |= i < real && returns >= 2;
    }
    if (depth > 1 && traits[frames[1]] & IS_TESTED &&
        usages[frames[0]].evidence == usages[frames[1]].evidence)
        usages[frames[1]].calls_own_image = true;
}

/* Tests that the address starts an instruction. That tells something only on x86, where few
 * addresses do. */
static bool test_boundary(struct evidence *evidence, const struct image *file,
                          const struct resolved_address *location, const struct usage *usage)
{
    const struct function *function = location->function;
    if (!file->machine->has_unaligned_code || !function ||
        location->address - function->address > MOST_BYTES_DECODED - evidence->decoded)
        return true;
    if (!evidence->disassembler && !(evidence->disassembler = disassembler_open(file)))
        return false;
    uint64_t address = function->address;
    evidence->decoded += location->address - address;
    for (struct instruction instruction; address < location->address;
         address += instruction.bytes.size) {
        if (disassembler_obstacle(evidence->disassembler, address))
            return true;
        disassembler_read(evidence->disassembler, address, UINT64_MAX, &instruction);
        if (!instruction.is_known)
            return true;
    }
    note(&evidence->scores[TEST_BOUNDARY], address == location->address ? VERDICT_YES : VERDICT_NO,
         usage);
    return true;
}

static bool test_location(struct evidence *evidence, const struct mapped_image *image,
                          const struct resolved_address *location, const struct usage *usage)
{
    const struct image *file = image->found.image;
    if (location->kind == RETURN_ADDRESS) {
        if (location->follows_no_call)
            return true;
        enum verdict verdict =
            image_follows_call(file, location->address, image->role != ROLE_USER);
        if (verdict == VERDICT_NO && image_may_start_function(file, location->address))
            return true;
        note(&evidence->scores[TEST_ANY_RETURN], usage->calls_own_image ? verdict : VERDICT_UNKNOWN,
             usage);
        note(&evidence->scores[TEST_RETURN], usage->is_in_real_chain ? verdict : VERDICT_UNKNOWN,
             usage);
        return true;
    }
    bool is_past_end = !location->placed && location->nearness == PAST_THE_CODE;
    note(&evidence->scores[TEST_EXTENT], is_past_end ? VERDICT_NO : VERDICT_YES, usage);
    if (is_past_end)
        return true;
    note(&evidence->scores[TEST_INSIDE], usage->is_in_code ? VERDICT_YES : VERDICT_NO, usage);
    /* A recorder that moves callers back does the same to where a system call was made. */
    return !usage->is_in_code || image->role != ROLE_USER ||
           image->request.capture->has_callers_in_calls ||
           test_boundary(evidence, file, location, usage);
}

/* Whether the sampled addresses all start instructions, which most would not in another build. If
 * so, a bad return address is junk from the stack, as in an interpreter that keeps the addresses of
 * its handlers where the frame pointer leads. */
static bool samples_fit(const struct evidence *evidence)
{
    const struct score *boundaries = &evidence->scores[TEST_BOUNDARY];
    return boundaries->failed == 0 && boundaries->tested >= FEWEST_CONFIRMATIONS;
}

static bool is_suspect(const struct evidence *evidence, enum test test,
                       const struct mapped_image *image)
{
    const struct score *score = &evidence->scores[test];
    if (score->failed == 0)
        return false;
    if (test == TEST_EXTENT)
        return score->failed_frames * (image->role == ROLE_USER ? TELLING_ONE_IN : KERNEL_ONE_IN) >=
               score->tested_frames;
    if (test == TEST_ANY_RETURN)
        return evidence->scores[TEST_RETURN].tested == 0 && !samples_fit(evidence) &&
               score->failed_frames * LENIENT_ONE_IN >=
                   MAX_OF(evidence->samples, score->tested_frames);
    return image->role == ROLE_USER ? score->failed * PROGRAM_ONE_IN >= score->tested &&
                                          score->failed_frames * TELLING_ONE_IN >= evidence->samples
                                    : score->failed_frames * LENIENT_ONE_IN >= score->tested_frames;
}

static bool judge(const struct evidence *evidence, struct images *images,
                  struct mapped_image *image)
{
    char findings[512] = "";
    uint64_t contradictions = 0;
    for (enum test test = 0; test < TEST_COUNT; test++) {
        const struct score *score = &evidence->scores[test];
        if (!is_suspect(evidence, test, image))
            continue;
        /* An interrupted address is never junk, so one that cannot be the file's is enough. */
        contradictions += test == TEST_EXTENT ? FEWEST_CONTRADICTIONS : score->failed;
        text_append(findings, sizeof findings, ", and ", "%" PRIu64 " of %" PRIu64 " %s %s",
                    score->failed, score->tested, failures[test][0], failures[test][1]);
    }
    const char *path = image->found.image->path;
    if (contradictions >= FEWEST_CONTRADICTIONS)
        return images_note_trouble(images, image, PLACE_DOUBTFUL,
                                   "%s looks like another build than the %s that ran: %s", path,
                                   image->name, findings);
    return !evidence->distant || evidence->samples > 0 ||
           images_note_trouble(images, image, PLACE_DOUBTFUL,
                               "%s looks like another build than the %s that ran: it holds none of "
                               "the sampled addresses, such as 0x%" PRIx64,
                               path, image->name, evidence->distant);
}

static bool needs_testing(const struct mapped_image *image)
{
    const struct image *file = image->found.image;
    return file && file->code.count > 0 && image->trouble == PLACED && !image->found.is_same_file &&
           (!image->build_id || !file->build_id || image->found.is_unconfirmed);
}

static uint8_t traits_of(const struct resolved_address *location, bool is_in_code)
{
    bool is_tested = (location->image && needs_testing(location->image)) ||
                     (location->neighbour && needs_testing(location->neighbour));
    return (uint8_t)((location->placed && location->kind == RETURN_ADDRESS ? IS_PLACED_RETURN : 0) |
                     (!is_in_code && (location->placed || !location->image) ? ENDS_REAL_PART : 0) |
                     (is_tested ? IS_TESTED : 0));
}

/* NULL when memory runs out. */
static struct usage *list_usages(const struct builder *builder, struct evidence *all)
{
    size_t count = table_count(&builder->locations.distinct);
    uint8_t *traits = calloc(count + 1, sizeof *traits);
    struct usage *usages = traits ? calloc(count + 1, sizeof *usages) : NULL;
    for (uint32_t i = 0; usages && i < count; i++) {
        const struct resolved_address *location = location_at(&builder->locations, i);
        usages[i].is_in_code = location->placed &&
                               (location->function ||
                                image_code_at(location->image->found.image, location->instruction));
        usages[i].evidence = location->image ? &all[table_index(location->image)] : NULL;
        usages[i].may_be_link = location_has_link_step(location);
        traits[i] = traits_of(location, usages[i].is_in_code);
    }
    for (size_t i = 0; usages && i < table_count(&builder->profile->stacks); i++)
        count_usage(builder, stack_in_turn(&builder->profile->stacks, i), traits, usages);
    free(traits);
    return usages;
}

bool detect_wrong_builds(const struct builder *builder)
{
    struct images *images = builder->images;
    const struct locations *locations = &builder->locations;
    size_t count = table_count(&images->by_name);
    bool is_needed = false;
    for (size_t i = 0; i < count; i++)
        is_needed |= needs_testing(table_at(&images->by_name, i));
    if (!is_needed)
        return true;
    struct evidence *all = calloc(count + 1, sizeof *all);
    struct usage *usages = all ? list_usages(builder, all) : NULL;
    bool ok = usages;
    for (uint32_t i = 0; ok && i < table_count(&locations->distinct); i++) {
        const struct resolved_address *location = location_at(locations, i);
        const struct mapped_image *image = location->placed ? location->image : location->neighbour;
        if (!image || !needs_testing(image) || location->kind == FUNCTION_START ||
            location->kind == INSIDE_CALL || usages[i].frames == 0)
            continue;
        if (!location->placed && location->nearness == DISTANT)
            all[table_index(image)].distant = location->address;
        else
            ok = test_location(&all[table_index(image)], image, location, &usages[i]);
    }
    for (size_t i = 0; all && i < count; i++) {
        struct mapped_image *image = table_at(&images->by_name, i);
        ok = ok && (!needs_testing(image) || judge(&all[i], images, image));
        disassembler_close(all[i].disassembler);
    }
    free(usages);
    free(all);
    return ok;
}

bool withdraw_wrong_names(const struct builder *builder)
{
    bool has_wrong = false;
    for (size_t i = 0; i < table_count(&builder->images->by_name); i++)
        has_wrong |= image_looks_wrong(table_at(&builder->images->by_name, i));
    if (!has_wrong || builder->images->finder.trusts_images)
        return has_wrong;
    for (size_t i = 0; i < table_count(&builder->locations.distinct); i++) {
        struct resolved_address *location = table_at(&builder->locations.distinct, i);
        if (location->image && image_looks_wrong(location->image))
            *location = (struct resolved_address){.image = location->image,
                                                  .address = location->address,
                                                  .kind = location->kind,
                                                  .call_site = location->call_site};
    }
    return true;
}
