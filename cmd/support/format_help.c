#include "support/format_help.h"

#include <profio/reader.h>

#include <stdio.h>
#include <string.h>

enum {
    KEYS_COLUMN = 9
};

void format_help_list_names(char *list, size_t size)
{
    const struct profio_format *format;
    list[0] = '\0';
    for (size_t i = 0; (format = profio_reader_format(i)) != NULL; i++) {
        const char *separator = i == 0 ? "" : profio_reader_format(i + 1) ? ", " : " or ";
        snprintf(list + strlen(list), size - strlen(list), "%s%s", separator, format->name);
    }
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
