#include "formats/format_table.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/options.h"
#include "base/text.h"

/* Formats with a magic number come first, since a match makes the other probes needless. One
 * that searches the whole file comes last. */
/* clang-format off */
#define FORMATS(X) X(perf) X(pmclog) X(sb1250) X(xlr) X(bperf) X(saved) X(pprof) X(folded) \
    X(perf_script) X(pmcstat_graph) X(btrc)
/* clang-format on */

#define DECLARE(name) extern const struct format name##_format;
#define LIST(name) &name##_format,

FORMATS(DECLARE)

const struct format *const format_table[] = {FORMATS(LIST) NULL};

const struct profio_format *profio_reader_format(size_t index)
{
    return index < COUNT_OF(format_table) - 1 ? &format_table[index]->about : NULL;
}

const struct profio_setting *profio_reader_setting(const struct profio_format *format, size_t index)
{
    const struct setting *setting = format ? format_find(format->name)->settings : common_settings;
    for (; setting && setting->about.key; setting++)
        if (index-- == 0)
            return &setting->about;
    return NULL;
}

const struct format *format_find(const char *name)
{
    const struct format *const *format = format_table;
    while (*format && strcmp((*format)->about.name, name) != 0)
        format++;
    return *format;
}

enum profio_status format_choose(const char *name, const struct format **format,
                                 struct profio_error *error)
{
    *format = format_find(name);
    if (*format)
        return PROFIO_OK;
    char known[256] = "";
    for (size_t i = 0; format_table[i]; i++)
        text_append(known, sizeof known, " ", "%s", format_table[i]->about.name);
    return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "unknown format '%s'; the formats are: %s",
                name, known);
}

/* Adds the keys of a format, or the common ones, that the list does not hold yet. */
static void append_keys(char *list, size_t size, const struct profio_format *format)
{
    const struct profio_setting *setting;
    for (size_t i = 0; (setting = profio_reader_setting(format, i)) != NULL; i++) {
        const char *key = list;
        while (*key && (strcspn(key, ",") != strlen(setting->key) ||
                        !text_starts_with(key, setting->key))) {
            key += strcspn(key, ",");
            key += strspn(key, ", ");
        }
        if (!*key)
            text_append(list, size, ", ", "%s", setting->key);
    }
}

/* Several formats may have the same key, each with its own values. */
static enum profio_status check_setting(const char *pair, struct profio_error *error)
{
    char list[400] = "";
    struct setting_value value;
    const struct setting *setting = setting_find(common_settings, pair);
    size_t owners = 0;
    for (size_t i = 0; format_table[i] && !(setting && setting_parse(setting, pair, &value)); i++) {
        const struct setting *own = setting_find(format_table[i]->settings, pair);
        if (own) {
            setting = own;
            owners++;
            text_append(list, sizeof list, "; ", "%s for %s", own->expected,
                        format_table[i]->about.name);
        }
    }
    if (setting)
        return setting_parse(setting, pair, &value)
                   ? PROFIO_OK
                   : fail(error, PROFIO_ERROR_ARGUMENT, NULL, "setting '%s': the value must be %s",
                          pair, owners > 1 ? list : setting->expected);
    append_keys(list, sizeof list, NULL);
    for (size_t i = 0; format_table[i]; i++)
        append_keys(list, sizeof list, &format_table[i]->about);
    return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "unknown setting '%s'; the keys are %s", pair,
                list);
}

enum profio_status format_check_settings(const char *const *pairs, struct profio_error *error)
{
    enum profio_status status = options_check_pairs(pairs, "setting", "KEY=VALUE", error);
    for (; status == PROFIO_OK && *pairs; pairs++)
        status = check_setting(*pairs, error);
    return status;
}

const char *format_main_path(const char *path, struct arena *arena)
{
    for (const struct format *const *format = format_table; *format && path[0]; format++) {
        if (!(*format)->main_file)
            continue;
        const char *inner =
            arena_format(arena, "%.*s/%s", folder_length(path), path, (*format)->main_file);
        struct stat file;
        if (!inner || (stat(inner, &file) == 0 && S_ISREG(file.st_mode)))
            return inner;
    }
    return path;
}

enum profio_status profio_reader_list_files(const char *path, const char *const *settings,
                                            void (*found)(void *data, const char *path), void *data,
                                            struct profio_error *error)
{
    struct arena arena = {0};
    bool ok = (path = format_main_path(path, &arena)) != NULL;
    if (ok)
        found(data, path);
    for (const struct format *const *format = format_table; ok && *format; format++) {
        for (size_t i = 0; settings && settings[i]; i++) {
            const struct setting *setting = setting_find((*format)->settings, settings[i]);
            if (setting && setting->kind == SETTING_FILE)
                found(data, text_pair_value(settings[i]));
        }
        if (text_compare((*format)->main_file, text_base_name(path)) == 0)
            ok = (*format)->list_folder(path, found, data);
    }
    arena_free(&arena);
    return fail_memory_unless(ok, error);
}
