# Turns events.tsv or cputypes.tsv into the rows of a C array in catalog.c.
function number(field) { return field == "-" ? "NONE" : field }
function text(field) { return field == "-" ? "NULL" : "\"" field "\"" }

BEGIN { FS = "\t" }
NR == 1 { is_events = $1 == "class"; next }
is_events {
    counters = $6 == "0" ? "0,2" : $6 == "1" ? "1,3" : $6
    printf "{%s, %s, %s, %s, %s, %s, %s},\n", text($1), text($3), text(counters), $2, number($4),
        number($5), number($7)
    next
}
{ printf "{%s, %s, %s, %d},\n", text($2), $1, number($3), ($4 == "4 or 8" ? 0 : $4) }
