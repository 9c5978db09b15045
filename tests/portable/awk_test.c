#include "tests/support/support.h"

/* Debian's original-awk is the awk of FreeBSD's base system, whose grammar is stricter. */
Test(awk, the_one_of_freebsd_makes_the_same_tables)
{
    need_program("original-awk");
    output("for table in formats/*/*.tsv; do script=${table%%/*}/tables.awk; "
           "test -f $script || script=formats/tables.awk; original-awk -f $script $table | "
           "cmp - \"$B/${table%%.tsv}.inc\" >&2 || exit; done");
}
