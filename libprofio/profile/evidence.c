/* With the right file all three tests pass, save for the odd junk frame. A kernel's chains also
 * hold interrupted instructions, and its code is patched as it runs, so it gets more slack. */
#include "profile/evidence.h"

#include <gelf.h>
#include <inttypes.h>

#include "base/text.h"
#include "symbols/code.h"
#include "symbols/disassembler.h"

enum {
    FEWEST_CONTRADICTIONS = 2,
    PROGRAM_ONE_IN = 20, /* of the distinct addresses */
    KERNEL_ONE_IN = 2,   /* of the frames */
    MOST_BYTES_DECODED = 1 << 15
};

enum test {
    TEST_RETURN,
    TEST_BOUNDARY,
    TEST_INSIDE,
    TEST_COUNT
};

static const char *const failures[TEST_COUNT][2] = {
    {"return addresses", "follow no call instruction"},
    {"sampled addresses", "fall in the middle of an instruction"},
    {"sampled addresses", "lie outside its code"},
};

struct score {
    uint64_t tested, failed; /* distinct addresses */
    uint64_t tested_frames, failed_frames;
};

struct evidence {
    struct score scores[TEST_COUNT];
    uint64_t distant; /* a sampled address near a program, but beyond all its segments; or 0 */
    struct disassembler *disassembler;
    uint64_t decoded;
};

static void note(struct score *score, enum verdict verdict, const struct location *location)
{
    if (verdict == VERDICT_UNKNOWN)
        return;
    score->tested++;
    score->tested_frames += location->frames;
    score->failed += verdict == VERDICT_NO;
    score->failed_frames += verdict == VERDICT_NO ? location->frames : 0;
}

/* Only x86 has instructions of such lengths that few addresses start one. */
static bool test_boundary(struct evidence *evidence, const struct image *file,
                          const struct location *location)
{
    const struct function *function = location->function;
    if ((file->machine != EM_386 && file->machine != EM_X86_64) || !function ||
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
         location);
    return true;
}

static bool test_location(struct evidence *evidence, const struct profile_image *image,
                          const struct location *location)
{
    const struct image *file = image->found.image;
    if (location->kind == RETURN_ADDRESS) {
        /* A function's own address on the stack is a pointer, or a trampoline's. */
        enum verdict verdict =
            image_follows_call(file, location->address, image->role != ROLE_USER);
        const struct function *next = functions_find(&file->functions, location->address);
        if (verdict == VERDICT_YES || !next || (next->address ^ location->address) > 1)
            note(&evidence->scores[TEST_RETURN], verdict, location);
        return true;
    }
    bool is_inside = location->placed && image_code_at(file, location->address);
    note(&evidence->scores[TEST_INSIDE], is_inside ? VERDICT_YES : VERDICT_NO, location);
    return !is_inside || image->role != ROLE_USER || test_boundary(evidence, file, location);
}

static bool is_suspect(const struct score *score, enum image_role role)
{
    return score->failed > 0 &&
           (role == ROLE_USER ? score->failed * PROGRAM_ONE_IN >= score->tested
                              : score->failed_frames * KERNEL_ONE_IN >= score->tested_frames);
}

static bool judge(const struct evidence *evidence, struct images *images,
                  struct profile_image *image)
{
    char findings[512] = "";
    uint64_t contradictions = 0;
    for (enum test test = 0; test < TEST_COUNT; test++) {
        const struct score *score = &evidence->scores[test];
        if (!is_suspect(score, image->role))
            continue;
        contradictions += score->failed;
        text_append(findings, sizeof findings, ", and ", "%" PRIu64 " of %" PRIu64 " %s %s",
                    score->failed, score->tested, failures[test][0], failures[test][1]);
    }
    const char *path = image->found.image->path;
    if (contradictions >= FEWEST_CONTRADICTIONS)
        return images_note_trouble(images, image, PLACE_DOUBTFUL,
                                   "%s looks like another build than the %s that ran: %s", path,
                                   image->name, findings);
    return !evidence->distant || image->samples.anywhere > 0 ||
           images_note_trouble(images, image, PLACE_DOUBTFUL,
                               "%s looks like another build than the %s that ran: it holds none of "
                               "the sampled addresses, such as 0x%" PRIx64,
                               path, image->name, evidence->distant);
}

static bool is_in_question(const struct profile_image *image)
{
    const struct image *file = image->found.image;
    return file && file->code.count > 0 && image->trouble == PLACED &&
           !(image->build_id && file->build_id);
}

bool evidence_weigh(const struct locations *locations, struct images *images)
{
    size_t count = table_count(&images->by_name);
    struct evidence *all = calloc(count + 1, sizeof *all);
    bool ok = all != NULL;
    for (uint32_t i = 0; ok && i < table_count(&locations->distinct); i++) {
        const struct location *location = location_at(locations, i);
        const struct profile_image *image =
            location->placed ? location->image : location->neighbour;
        if (!image || !is_in_question(image) || location->kind == FUNCTION_START)
            continue;
        if (location->is_distant)
            all[table_index(image)].distant = location->address;
        else
            ok = test_location(&all[table_index(image)], image, location);
    }
    for (size_t i = 0; all && i < count; i++) {
        struct profile_image *image = table_at(&images->by_name, i);
        ok = ok && (!is_in_question(image) || judge(&all[i], images, image));
        disassembler_close(all[i].disassembler);
    }
    free(all);
    return ok;
}
