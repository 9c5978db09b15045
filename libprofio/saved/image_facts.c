#include "saved/common.h"
#include "saved/names.h"

static void code_file(struct codec *codec, struct profile_file *file)
{
    if (!(file->path = code_text(codec, file->path)))
        return;
    file->build_id = code_text(codec, file->build_id);
    file->architecture = code_text(codec, file->architecture);
    file->address_bytes = CODE_CHOICE(codec, file->address_bytes, 0, 4, 8);
    file->big_endian = code_flag(codec, file->big_endian);
    file->is_listing = code_flag(codec, file->is_listing);
    file->is_stripped = code_flag(codec, file->is_stripped);
    file->fits = code_flag(codec, file->fits);
    file->has_scattered_code = code_flag(codec, file->has_scattered_code);
    file->lowest = code_near(codec, COLUMN_MAIN, file->lowest, 0);
    uint64_t *addresses[] = {&file->highest, &file->code_start, &file->code_end,
                             &file->last_symbol};
    for (size_t i = 0; i < COUNT_OF(addresses); i++)
        *addresses[i] = code_near(codec, COLUMN_MAIN, *addresses[i], file->lowest);
    file->function_count = (size_t)code_up_to(codec, file->function_count, UINT32_MAX);
    file->written_ns = code_signed(codec, file->written_ns);
}

static void code_search(struct codec *codec, struct file_search *search)
{
    search->path = code_text(codec, search->path);
    search->fault = code_text(codec, search->fault);
    search->tried = code_text_list(codec, search->tried);
}

static void code_report(struct codec *codec, struct image_report *report)
{
    report->status = code_word(codec, report->status);
    code_search(codec, &report->file);
    code_search(codec, &report->debug_file);
    report->trouble = code_text(codec, report->trouble);
    report->build_id = code_text(codec, report->build_id);
    report->target = code_text(codec, report->target);
    report->symbols = code_text(codec, report->symbols);
    report->is_listing = code_flag(codec, report->is_listing);
    codec_require(codec,
                  !report->file.path || report->is_listing || (report->target && report->symbols),
                  "an image's file is not described");
    report->missing_count =
        (size_t)code_up_to(codec, report->missing_count, COUNT_OF(report->missing));
    for (size_t i = 0; i < report->missing_count; i++)
        report->missing[i] = code_word(codec, report->missing[i]);
}

static void code_advice(struct codec *codec, struct image_advice *advice)
{
    advice->looks_wrong = code_flag(codec, advice->looks_wrong);
    advice->is_trusted = code_flag(codec, advice->is_trusted);
    if ((advice->doubt = code_text(codec, advice->doubt)))
        advice->doubt_remedy = code_needed_text(codec, advice->doubt_remedy);
    if ((advice->blocked_start = code_text(codec, advice->blocked_start))) {
        advice->blocked_end = code_needed_text(codec, advice->blocked_end);
        advice->blocked_code = code_word(codec, advice->blocked_code);
    }
    if (!(advice->path = code_text(codec, advice->path)))
        return;
    advice->lacks_local_names = code_flag(codec, advice->lacks_local_names);
    advice->lacks_lines = code_flag(codec, advice->lacks_lines);
    if (advice->lacks_local_names || advice->lacks_lines)
        advice->debug_remedy = code_needed_text(codec, advice->debug_remedy);
    advice->symbol_warning_count =
        (size_t)code_up_to(codec, advice->symbol_warning_count, COUNT_OF(advice->symbol_warnings));
    for (size_t i = 0; i < advice->symbol_warning_count; i++)
        advice->symbol_warnings[i] = code_warning(codec, advice->symbol_warnings[i]);
}

/* `room` is NULL when writing. */
static void code_hashes(struct codec *codec, const uint32_t *hashes, uint32_t *room, size_t count)
{
    uint32_t last = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t step = code_number_in(codec, COLUMN_D, hashes[i] - last);
        codec_require(codec, step <= UINT32_MAX - last, "a hash is out of range");
        last += (uint32_t)step;
        if (room)
            room[i] = last;
    }
}

static void code_symbols(struct codec *codec, struct symbol_hashes *symbols)
{
    symbols->file_crc = (uint32_t)code_up_to(codec, symbols->file_crc, UINT32_MAX);
    symbols->sketch_count = (size_t)code_up_to(codec, symbols->sketch_count, SKETCH_SIZE);
    code_hashes(codec, symbols->sketch, symbols->sketch, symbols->sketch_count);
    symbols->all_count = code_length_in(codec, COLUMN_D, symbols->all_count);
    uint32_t *room =
        codec->reads ? codec_list_room(codec, &symbols->all_count, sizeof *room) : NULL;
    symbols->all = codec->reads ? room : symbols->all;
    code_hashes(codec, symbols->all, room, symbols->all_count);
}

void code_image_facts(struct codec *codec, struct image_facts *facts)
{
    code_file(codec, &facts->file);
    facts->has_doubtful_names = code_flag(codec, facts->has_doubtful_names);
    facts->has_clones = code_flag(codec, facts->has_clones);
    code_report(codec, &facts->report);
    code_advice(codec, &facts->advice);
    code_symbols(codec, &facts->symbols);
    size_t count = code_length(codec, facts->listing_warning_count);
    struct profio_warning *room =
        codec->reads ? codec_list_room(codec, &count, sizeof *room) : NULL;
    facts->listing_warnings = codec->reads ? room : facts->listing_warnings;
    facts->listing_warning_count = count;
    for (size_t i = 0; i < count; i++) {
        struct profio_warning warning = code_warning(codec, facts->listing_warnings[i]);
        if (room)
            room[i] = warning;
    }
}
