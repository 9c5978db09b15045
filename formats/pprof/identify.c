#include "formats/pprof/identify.h"

#include "formats/pprof/fields.h"

enum {
    FIELDS_TO_NOTICE = 2,
    FIELDS_TO_BE_LIKELY = 8,
    FIELDS_TO_BE_SURE = 1000 /* Go writes the strings last, and the probe does not wait for them */
};

/* A CPU profile starts with the words 0, 3, 0, its period and 0. */
static bool has_legacy_header(struct bytes bytes, unsigned word_size, bool big_endian)
{
    struct cursor cursor = cursor_at(bytes, 0, big_endian);
    uint64_t words[5];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = cursor_word(&cursor, word_size);
    return !cursor.failed && words[0] == 0 && words[1] == 3 && words[2] == 0 && words[3] > 0 &&
           words[4] == 0;
}

bool pprof_is_legacy(struct bytes bytes)
{
    static const char *const starts[] = {"heap profile: ", "goroutine profile: total ",
                                         "threadcreate profile: total ", "--- contention:\n",
                                         "--- mutex:\n"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (bytes_hold(bytes, 0, starts[i]))
            return true;
    return has_legacy_header(bytes, 8, false) || has_legacy_header(bytes, 8, true) ||
           has_legacy_header(bytes, 4, false) || has_legacy_header(bytes, 4, true);
}

struct evidence {
    size_t known_fields;
    bool has_sample_type, has_strings;
};

/* Returns false for a field that no profile has. */
static bool note_field(struct evidence *evidence, const struct wire_field *field)
{
    struct wire_numbers type;
    if (!pprof_field_has_its_type(field))
        return false;
    if (field->number == PROFILE_SAMPLE_TYPE) {
        if (!wire_read_numbers(field->body, TYPE_UNIT, &type))
            return false;
        evidence->has_sample_type |= type.is_present[TYPE_NAME];
    }
    if (field->number == PROFILE_STRING && !evidence->has_strings) {
        if (cursor_left(&field->body) > 0)
            return false;
        evidence->has_strings = true;
    }
    evidence->known_fields += field->number <= PROFILE_DEFAULT_SAMPLE_TYPE;
    return true;
}

enum confidence pprof_probe(struct bytes bytes, const struct settings *settings)
{
    (void)settings;
    if (pprof_is_legacy(bytes))
        return CONFIDENCE_GUESS;
    struct evidence evidence = {0};
    struct cursor profile = cursor_at(bytes, 0, false);
    for (struct wire_field field; wire_next_field(&profile, &field);) {
        profile.failed = !note_field(&evidence, &field);
        if (evidence.has_sample_type && evidence.known_fields >= FIELDS_TO_BE_SURE)
            return CONFIDENCE_STRUCTURE;
    }
    if (!evidence.has_sample_type)
        return CONFIDENCE_NONE;
    if (!profile.failed && evidence.has_strings)
        return CONFIDENCE_STRUCTURE;
    return evidence.known_fields >= FIELDS_TO_BE_LIKELY ? CONFIDENCE_LIKELY
           : evidence.known_fields >= FIELDS_TO_NOTICE  ? CONFIDENCE_FAINT
                                                        : CONFIDENCE_NONE;
}
