/* Logs from real routers. */
#include "tests/support/support.h"

/* Each of the log's chains, with how often it occurs, against libpmc's own decoding. */
static void check_chains(const char *name, size_t samples)
{
    json_t *expected = table(output("gzip -dc '%s.chains.tsv.gz'", corpus(name)));
    json_t *dump =
        where(records("profio dump --strict '%s.pmc.gz'", corpus(name)), "type", "sample");
    json_t *counts = json_object();
    cr_expect_eq(json_array_size(dump), samples);
    for (size_t i = 0; i < json_array_size(dump); i++) {
        json_t *sample = json_array_get(dump, i), *pcs = at(sample, "pcs");
        const char *key = pick(sample, "pid cpu");
        for (size_t j = 0; j < json_array_size(pcs); j++)
            key = text("%s %s", key, field(pcs, j));
        json_object_set_new(counts, key,
                            json_integer(json_integer_value(json_object_get(counts, key)) + 1));
    }
    cr_expect_eq(json_object_size(counts), json_array_size(expected));
    for (size_t i = 0; i < json_array_size(expected); i++) {
        json_t *row = json_array_get(expected, i);
        const char *key = text("%s %s %s", field(row, 0), field(row, 1), field(row, 2));
        cr_assert_eq(json_integer_value(json_object_get(counts, key)),
                     strtol(field(row, 3), NULL, 10), "%s", key);
    }
    json_decref(counts);
}

Test(pmclog_routers, version_3_decodes_to_exactly_its_chains)
{
    check_chains("netbenches/v3-forwarding", 17362);
}

Test(pmclog_routers, version_10_decodes_to_exactly_its_chains)
{
    check_chains("netbenches/v10-forwarding", 5118);
}
