/* The export "profio": a saved profile. man/profio-saved.5 is its specification. */
#include "base/bounds.h"
#include "base/options.h"
#include "saved/code.h"
#include "saved/names.h"
#include "writers/saved/saver.h"

enum chunk_kind {
    CHUNK_NAMES,
    CHUNK_CAPTURES,
    CHUNK_TIMES,
    CHUNK_CODE,
    CHUNK_SOURCES,
    CHUNK_KINDS
};

static bool allocate_maps(struct saver *saver)
{
    const struct profio_profile *profile = saver->profile;
    struct arena *arena = &saver->tables.arena;
    size_t functions = profile->shared.functions.count, each = sizeof(void *);
    return (saver->images = arena_alloc(arena, profile->images.count * each)) &&
           (saver->functions = arena_alloc(arena, functions * each)) &&
           (saver->code = arena_alloc(arena, functions * each)) &&
           (saver->locations = arena_alloc(arena, profile->shared.locations.count * each)) &&
           (saver->tasks = arena_alloc(arena, table_count(&profile->shared.contexts) * each));
}

static enum profio_status check_job(const struct export_job *job)
{
    size_t captures = job->profile->shared.captures.count;
    if (captures == 0 || captures > MAX_CAPTURES)
        return fail(job->error, captures ? PROFIO_ERROR_LIMIT : PROFIO_ERROR_ABSENT, NULL,
                    "a saved profile holds from 1 to %d captures, and not %zu", MAX_CAPTURES,
                    captures);
    return options_check_sources(job->options.source_dirs, job->options.source_maps, job->error);
}

/* The images' files are read only in here. */
static enum profio_status fill_chunks(struct saver *saver, struct codec *codecs)
{
    struct profio_error *error = saver->job->error;
    enum profio_status status = saver->source->check(saver->source, error);
    if (status == PROFIO_OK)
        status = allocate_maps(saver) ? saver_list_code(saver) : fail_memory(error);
    if (status == PROFIO_OK)
        status = saver_add_names(saver)
                     ? saver_write_captures(saver, &codecs[CHUNK_CAPTURES], &codecs[CHUNK_TIMES])
                     : fail_memory(error);
    if (status != PROFIO_OK)
        return status;
    code_names(&codecs[CHUNK_NAMES], &saver->tables, NULL);
    write_code(&codecs[CHUNK_CODE], &saver->tables);
    write_sources(&codecs[CHUNK_SOURCES], &saver->tables);
    return saver->source->check(saver->source, error);
}

static enum profio_status put_chunks(const struct saver *saver, const struct codec *codecs)
{
    static const char *const types[CHUNK_KINDS] = {"NAME", "CAPT", "TIME", "CODE", "SRCE"};
    static const char *const facts[] = {"format=profio", "byte_order=big",
                                        "writer=profio " PROFIO_VERSION, NULL};
    saver_put_header(saver);
    enum profio_status status = saver_put_chunk(saver, "INFO", facts, NULL);
    for (enum chunk_kind kind = 0; status == PROFIO_OK && kind < CHUNK_KINDS; kind++)
        if ((kind != CHUNK_TIMES || !saver_has(saver, PROFIO_EXPORT_NO_TIMES)) &&
            (kind != CHUNK_SOURCES || saver_has(saver, PROFIO_EXPORT_SOURCE)))
            status = saver_put_chunk(saver, types[kind], NULL, &codecs[kind]);
    return status == PROFIO_OK ? saver_put_chunk(saver, "DONE", NULL, NULL) : status;
}

static bool warn_of_sources(const struct saver *saver)
{
    size_t found = 0, count = table_count(&saver->tables.sources);
    const char *missing = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct named_source *source = table_at(&saver->tables.sources, i);
        found += source->line_count > 0;
        missing = missing || source->line_count > 0 ? missing : source->file->path;
    }
    struct warnings *warnings = &saver->job->writer->warnings;
    return (found == 0 || warnings_add(warnings, "included-source", NOTICE, NULL,
                                       "the saved profile holds source lines of %zu file%s", found,
                                       plural(found))) &&
           (!missing || warnings_add(warnings, "missing-source", NOTICE, NULL,
                                     "it lacks the text of %zu source file%s, such as %s; give "
                                     "--source-dir DIR or --source-map OLD=NEW",
                                     count - found, plural(count - found), missing));
}

static enum profio_status export_saved(const struct export_job *job)
{
    struct saver saver = {
        .job = job, .profile = job->profile, .source = job->profile->shared.image_source};
    struct codec codecs[CHUNK_KINDS] = {0};
    enum profio_status status = check_job(job);
    if (status == PROFIO_OK)
        status = fill_chunks(&saver, codecs);
    if (status == PROFIO_OK)
        status = warn_of_sources(&saver) ? put_chunks(&saver, codecs) : fail_memory(job->error);
    for (size_t i = 0; i < CHUNK_KINDS; i++)
        codec_free(&codecs[i]);
    table_free(&saver.files);
    table_free(&saver.texts);
    table_free(&saver.version_by_name);
    named_tables_free(&saver.tables);
    return status;
}

const struct result_writers saved_writers = {.export_profile = export_saved};
