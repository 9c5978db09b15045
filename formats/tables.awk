# Turns a table with a header into the rows of a C array. A field of "-" becomes 0 or NULL.
BEGIN { FS = "\t" }
NR > 1 {
    for (i = 1; i <= NF; i++) {
        field = $i == "-" ? 0 : $i ~ /^([0-9]+|0x[0-9a-f]+)$/ ? $i : "\"" $i "\""
        printf "%s%s", (i == 1 ? "{" : ", "), field
    }
    print "},"
}
