/* Says what is wrong with an image's file, and what to do about it. */
#include "base/text.h"
#include "fold/image_reader.h"
#include "symbols/names/load.h"
#include "symbols/names/positions.h"

static const char *remedy_for_missing(const struct images *images, const struct mapped_image *image)
{
    const struct profio_capture *capture = image->request.capture;
    bool has_sysroot = images->finder.context.sysroot;
    if (!has_sysroot && !image->build_id && capture->system && !capture->host)
        return "the capture does not say where it was made: give -r / if that was here, or else -r "
               "DIR";
    if (image->request.is_generated)
        return "have the run-time write it, as `node --perf-basic-prof` does, and give -r DIR or "
               "--image NAME=FILE";
    if (image->role == ROLE_KERNEL)
        return capture->system ? "give its vmlinux, or a copy of its /proc/kallsyms, with -k FILE"
                               : "fetch it and give -k FILE";
    if (text_starts_with(image->name, "[vdso") && image->build_id)
        return "perf keeps a copy in .debug in the home folder of the target; give that with "
               "--debug-dir DIR";
    if (image->role == ROLE_USER && image->name[0] != '/')
        return "the capture has no full path for it; give --image NAME=FILE";
    if (has_sysroot)
        return "fetch it into the sysroot";
    return image->role == ROLE_MODULE ? "fetch it and give --module-dir DIR"
                                      : "fetch it and give -r DIR";
}

/* These return false when memory runs out. */

static bool advise_on_blocked(struct image_reader *reader, const struct mapped_image *image,
                              struct image_advice *advice)
{
    struct arena *arena = &reader->arena;
    const struct image *file = image->found.image;
    const char *trouble = image->trouble_text, *code = "unplaced-image", *start, *end = "";
    if (image->found.fault) {
        code = "damaged-image";
        start = arena_format(arena, "%s; a sound copy of %s would name ", image->found.fault,
                             image->name);
    } else if (!file) {
        code = "missing-image";
        start = arena_format(arena, "missing %s, which would name ", image->name);
        end =
            arena_format(arena, "; %s%s", remedy_for_missing(&reader->images, image),
                         context_fetching_advice(&reader->images.finder.context, image->build_id));
    } else if (!trouble) {
        return true;
    } else if (image->trouble == PLACE_NEEDS_KALLSYMS) {
        start = arena_format(
            arena,
            "%s; a copy of /proc/kallsyms from that boot, given with --kallsyms FILE, would name ",
            trouble);
    } else if (image->trouble != PLACE_UNKNOWN) {
        code = "mismatched-image";
        start = arena_format(arena, "%s; the right file would name ", trouble);
    } else {
        start = arena_format(arena, "%s; --image %s=%s@%s would name ", trouble,
                             text_base_name(image->name), file->path,
                             file->kind == IMAGE_LISTING ? "+SLIDE" : "ADDR");
    }
    advice->blocked_code = code;
    advice->blocked_start = start;
    advice->blocked_end = end;
    return start && end;
}

static bool advise_on_symbols(struct image_reader *reader, struct image *file, bool asks_for_lines,
                              struct image_advice *advice)
{
    const struct warnings *raised = &reader->symbol_warnings;
    size_t first = raised->list.count;
    if (!image_warn_of_symbols(file, NULL, &reader->symbol_warnings))
        return false;
    for (size_t i = first; i < raised->list.count; i++)
        advice->symbol_warnings[advice->symbol_warning_count++] = *warnings_at(raised, i);
    advice->path = file->path;
    advice->lacks_local_names = image_is_stripped(file) && file->functions.spans.count > 0;
    advice->lacks_lines = asks_for_lines && image_lacks_lines(file);
    return (advice->debug_remedy = image_debug_remedy(file)) != NULL;
}

bool image_reader_advise(struct image_source *source, uint32_t id, bool asks_for_lines,
                         struct image_advice *advice)
{
    struct image_reader *reader = image_reader_of(source);
    const struct mapped_image *image = table_at(&reader->images.by_name, id);
    struct image *file = image->found.image;
    *advice = (struct image_advice){.looks_wrong = image_looks_wrong(image),
                                    .is_trusted = reader->images.finder.trusts_images};
    if (image->trouble == PLACE_DOUBTFUL) {
        advice->doubt = image->trouble_text;
        advice->doubt_remedy = image->role == ROLE_KERNEL && file->functions.has_text_symbol
                                   ? ". If KASLR moved it, give @ADDR or its kallsyms"
                                   : "";
        return true;
    }
    return advise_on_blocked(reader, image, advice) &&
           (!file || !file->functions.is_loaded ||
            advise_on_symbols(reader, file, asks_for_lines, advice));
}
