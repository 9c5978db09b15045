/* The list of formats, and everything that must follow it. */
#include <profio/reader.h>

#include "formats/core/settings.h"
#include "tests/support/support.h"

#define XLR_DRAIN "tests/testdata/xlr/be-drain.bin"

/* "NAME KEY=VALUES KEY=VALUES ", or nothing if the format has no settings. */
static const char *settings_of(const struct profio_format *format)
{
    const char *line = "";
    const struct profio_setting *setting;
    for (size_t i = 0; (setting = profio_reader_setting(format, i)) != NULL; i++) {
        cr_expect_lt(i, MAX_OWN_SETTINGS);
        line = text("%s%s=%s ", line, setting->key, setting->values);
    }
    return *line ? text("%s %s", format ? format->name : "any", line) : "";
}

static const char *all_settings(void)
{
    const char *all = settings_of(NULL);
    for (size_t i = 0; profio_reader_format(i); i++)
        all = text("%s%s", all, settings_of(profio_reader_format(i)));
    return all;
}

/* The list that follows an option in the manual page. */
static const char *manual_list(const char *option)
{
    return text("sed -n '/^.It Fl -%s /,/^.El/p' man/profio.1 | sed '1,/^.Bl/d; $d'", option);
}

Test(format_table, the_manual_lists_each_format_with_its_summary)
{
    const char *expected = "";
    const struct profio_format *format;
    for (size_t i = 0; (format = profio_reader_format(i)) != NULL; i++)
        expected = text("%s.It Cm %s\n%s\n", expected, format->name, format->summary);
    expect_text(output("%s", manual_list("from")), expected);
}

Test(format_table, the_manual_and_the_help_list_each_setting)
{
    expect_text(
        output("%s | sed -E 's/^.(It|Cm) //; s/ Ns = Ns (Cm|Ar) /=/; s/[ ,]//g' | tr '\\n' ' '",
               manual_list("set")),
        output("printf %%s '%s' | tr A-Z a-z", all_settings()));
    expect_text(output("profio report --help | sed '1,/^Keys of/d; /^$/,$d' | tr -s ', \\n' ' '"),
                text(" %s", all_settings()));
}

Test(format_table, a_bad_setting_is_told_what_each_format_accepts)
{
    expect_failure(shell("profio info --set form=heap " XLR_DRAIN), 2,
                   "must be dump or stream for sb1250; block, area or drain for xlr; table, "
                   "snapshots or pairs for bperf\n");
    expect_failure(shell("profio info --set counters=5 " XLR_DRAIN), 2, "must be from 0 to 4\n");
    expect_failure(shell("profio info --set for=area " XLR_DRAIN), 2,
                   "address_bytes, form, state, request, cpu, core, mode, abi, variant, counters, "
                   "stack_gap, period\n");
}

Test(format_table, the_form_of_another_format_rules_a_format_out)
{
    expect_contains(output("profio info --set form=drain --set state=stopped " XLR_DRAIN), "xlr");
    expect_failure(shell("profio info --set form=dump " XLR_DRAIN), 1, "unknown format");
    expect_failure(
        shell("profio info --from xlr --set form=dump " XLR_DRAIN), 2,
        "be-drain.bin: setting 'form=dump': the value must be block, area or drain for xlr");
}

static void print_path(void *file, const char *path)
{
    fprintf(file, "%s\n", path);
}

Test(format_table, the_files_of_a_capture_are_those_of_its_folder_and_its_settings)
{
    output("mkdir $T/run && cd $T/run && touch data data.0 data.12 data.old notes");
    const char *paths[] = {scratch("run"), scratch("run/data")};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        FILE *list = fopen(scratch("list"), "w");
        cr_assert_eq(profio_reader_list_files(paths[i],
                                              (const char *[]){"core=x", "request=sent", NULL},
                                              print_path, list, NULL),
                     PROFIO_OK);
        fclose(list);
        expect_text(output("sed 's|.*/run/||' $T/list | LC_ALL=C sort | tr '\\n' ' '"),
                    "data data.0 data.12 kcore_dir/kallsyms sent ");
    }
}
