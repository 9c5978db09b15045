#include "support/format_help.h"

#include <profio/reader.h>

#include <stdio.h>
#include <string.h>

enum {
    KEYS_COLUMN = 9
};

const struct profio_export_format *format_help_export(size_t index)
{
    const struct profio_export_format *format;
    for (size_t i = 0; (format = profio_export_format(i)) != NULL; i++)
        if (strncmp(format->name, "pmcstat-", strlen("pmcstat-")) != 0 &&
            strcmp(format->name, "profio") != 0 && index-- == 0)
            break;
    return format;
}

static void append_name(char list[FORMAT_LIST_SIZE], size_t index, const char *name, bool has_more)
{
    size_t length = index == 0 ? 0 : strlen(list);
    snprintf(list + length, FORMAT_LIST_SIZE - length, "%s%s",
             index == 0 ? ""
             : has_more ? ", "
                        : " or ",
             name);
}

void format_help_list_readers(char list[FORMAT_LIST_SIZE])
{
    for (size_t i = 0; profio_reader_format(i); i++)
        append_name(list, i, profio_reader_format(i)->name, profio_reader_format(i + 1));
}

void format_help_list_exports(char list[FORMAT_LIST_SIZE])
{
    for (size_t i = 0; format_help_export(i); i++)
        append_name(list, i, format_help_export(i)->name, format_help_export(i + 1));
}

/* A `format` of NULL stands for the settings that all formats have. */
static void print_keys(const struct profio_format *format)
{
    const struct profio_setting *setting;
    size_t column = 0;
    for (size_t i = 0; (setting = profio_reader_setting(format, i)) != NULL; i++) {
        size_t width = strlen(setting->key) + strlen(setting->values) + strlen(" =,");
        if (i == 0)
            printf("  %-*s", KEYS_COLUMN - 2, format ? format->name : "any");
        if (column + width > HELP_WIDTH - KEYS_COLUMN) {
            printf("\n%*s", KEYS_COLUMN, "");
            column = 0;
        }
        printf(" %s=%s%c", setting->key, setting->values,
               profio_reader_setting(format, i + 1) ? ',' : '\n');
        column += width;
    }
}

void format_help_print_settings(void)
{
    puts("\nKeys of --set (a shim's file needs none):");
    print_keys(NULL);
    for (size_t i = 0; profio_reader_format(i); i++)
        print_keys(profio_reader_format(i));
}
