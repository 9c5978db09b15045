#include "symbols/dwarf/entries.h"

#include <dwarf.h>

#include "base/macros.h"
#include "base/sort.h"

static bool is_local_reference(uint64_t form)
{
    return form >= DW_FORM_ref1 && form <= DW_FORM_ref_udata;
}

static bool read_attributes(struct entries *entries, struct cursor *cursor,
                            struct abbreviation *abbreviation)
{
    for (;;) {
        uint64_t name = cursor_leb128(cursor, false), form = cursor_leb128(cursor, false);
        if (name == 0 && form == 0)
            return true;
        if (form == DW_FORM_implicit_const)
            cursor_leb128(cursor, true);
        abbreviation->has_ranges |= name == DW_AT_low_pc || name == DW_AT_ranges;
        bool is_sibling = name == DW_AT_sibling && is_local_reference(form);
        int size = form_size(form, &entries->encoding);
        if (size != SIZE_VARIES && !is_sibling) {
            abbreviation->rest += (size_t)size;
            continue;
        }
        if (!vector_push(&entries->steps, (struct skip_step){abbreviation->rest, form, is_sibling}))
            return false;
        abbreviation->rest = 0;
        abbreviation->step_count++;
    }
}

static int compare_abbreviations(const void *left, const void *right)
{
    const struct abbreviation *a = left, *b = right;
    return a->code != b->code ? COMPARE(a->code, b->code) : COMPARE(a->first_step, b->first_step);
}

/* If the table is cut short, the rest is left out, and entries that use it count as damaged. */
static bool read_abbreviations(struct entries *entries, struct cursor cursor)
{
    entries->table.count = entries->steps.count = 0;
    for (uint64_t code; (code = cursor_leb128(&cursor, false)) != 0;) {
        struct abbreviation abbreviation = {.code = code,
                                            .first_step = (uint32_t)entries->steps.count};
        abbreviation.tag = (unsigned)cursor_leb128(&cursor, false);
        abbreviation.has_children = cursor_u8(&cursor) == DW_CHILDREN_yes;
        if (!read_attributes(entries, &cursor, &abbreviation) ||
            (!cursor.failed && !vector_push(&entries->table, abbreviation)))
            return false;
    }
    vector_sort_by(&entries->table, struct abbreviation, code, compare_abbreviations);
    return true;
}

static struct quick_skip quick_skip_of(const struct entries *entries,
                                       const struct abbreviation *abbreviation)
{
    if (abbreviation->step_count == 0 && !abbreviation->has_children &&
        abbreviation->rest < UINT8_MAX)
        return (struct quick_skip){(uint8_t)(1 + abbreviation->rest), 0};
    const struct skip_step *step =
        abbreviation->step_count == 1 ? &entries->steps.items[abbreviation->first_step] : NULL;
    if (step && abbreviation->has_children && step->is_sibling && step->form == DW_FORM_ref4 &&
        step->skip + abbreviation->rest < UINT8_MAX - 5)
        return (struct quick_skip){(uint8_t)(5 + step->skip + abbreviation->rest),
                                   (uint8_t)(1 + step->skip)};
    return (struct quick_skip){0};
}

/* Compilers number abbreviations from 1, and gcc gives the most used ones the lowest numbers. */
static void list_quick_skips(struct entries *entries)
{
    memset(entries->quick_skips, 0, sizeof entries->quick_skips);
    for (size_t i = 0; i < MIN_OF(entries->table.count, (size_t)INT8_MAX); i++) {
        const struct abbreviation *abbreviation = &entries->table.items[i];
        if (abbreviation->code == i + 1 && !entries->is_wanted(abbreviation->tag))
            entries->quick_skips[i + 1] = quick_skip_of(entries, abbreviation);
    }
}

bool entries_start(struct entries *entries, Dwarf_Die *root, struct bytes info,
                   struct bytes abbreviations, bool big_endian, bool (*is_wanted)(unsigned tag))
{
    Dwarf_Half version = 0;
    Dwarf_Off offset = 0;
    uint8_t address_size = 0, offset_size = 0;
    dwarf_cu_die(root->cu, &entries->root, &version, &offset, &address_size, &offset_size, NULL,
                 NULL);
    struct encoding encoding = {version, address_size, offset_size};
    struct cursor table = cursor_at(abbreviations, offset, big_endian);
    const void *start = cursor_take(&table, 0);
    if (start != entries->abbreviations || is_wanted != entries->is_wanted ||
        memcmp(&encoding, &entries->encoding, sizeof encoding) != 0) {
        entries->abbreviations = start;
        entries->encoding = encoding;
        entries->is_wanted = is_wanted;
        if (!read_abbreviations(entries, table))
            return false;
        list_quick_skips(entries);
    }

    /* References count from the unit's header. */
    uint64_t header = dwarf_dieoffset(root) - dwarf_cuoffset(root);
    entries->cursor = cursor_at(bytes_part(info, header, info.size - header), 0, big_endian);
    cursor_enter_table(&entries->cursor);
    cursor_take(&entries->cursor, dwarf_cuoffset(root) - entries->cursor.position);
    entries->cursor.failed |= cursor_take(&entries->cursor, 0) != (const uint8_t *)root->addr;
    entries->root_position = entries->cursor.position;
    entries->depth = 0;
    entries->sibling = 0;
    return true;
}

/* Compilers number abbreviations from 1, so a search is seldom needed. */
static const struct abbreviation *abbreviation_of(const struct entries *entries, uint64_t code)
{
    size_t place = code <= entries->table.count && entries->table.items[code - 1].code == code
                       ? (size_t)code
                       : SORTED_UP_TO(&entries->table, code, code);
    return place > 0 && entries->table.items[place - 1].code == code
               ? &entries->table.items[place - 1]
               : NULL;
}

static void step_over(struct entries *entries, const struct abbreviation *abbreviation)
{
    entries->sibling = 0;
    for (uint32_t i = 0; i < abbreviation->step_count; i++) {
        const struct skip_step *step = &entries->steps.items[abbreviation->first_step + i];
        cursor_take(&entries->cursor, step->skip);
        uint64_t value = form_take(&entries->cursor, step->form, &entries->encoding);
        entries->sibling =
            step->is_sibling && abbreviation->has_children ? value : entries->sibling;
    }
    cursor_take(&entries->cursor, abbreviation->rest);
    entries->depth += abbreviation->has_children;
}

/* Passes most of the unwanted entries, with no branch that depends on their kind. */
static void skip_quickly(struct entries *entries)
{
    const struct cursor cursor = entries->cursor;
    size_t position = cursor.position;
    while (cursor.size - position > UINT8_MAX + 4) {
        const uint8_t *entry = cursor.data + position;
        struct quick_skip skip = entries->quick_skips[*entry];
        size_t end = position + skip.size,
               sibling = load_u32(entry + skip.sibling, cursor.big_endian);
        size_t next = end ^ ((end ^ sibling) & -(size_t)(skip.sibling > 0));
        if (skip.size == 0 || next < end || next > cursor.size)
            break;
        fetch_near(entry, FETCH_AHEAD);
        fetch_near(entry, FETCH_AHEAD + CACHE_LINE);
        position = next;
    }
    entries->cursor.position = position;
}

bool entries_next(struct entries *entries, size_t deepest, struct entry *entry)
{
    struct cursor *cursor = &entries->cursor;
    while (!cursor->failed && cursor_left(cursor) > 0) {
        if (entries->depth > deepest && entries->sibling > cursor->position) {
            cursor_take(cursor, entries->sibling - cursor->position);
            entries->depth--;
        }
        entries->sibling = 0;
        if (entries->depth > 0)
            skip_quickly(entries);
        size_t position = cursor->position, depth = entries->depth;
        fetch_near(cursor->data + position, FETCH_AHEAD);
        uint64_t code = cursor_left(cursor) > 0 ? cursor_leb128(cursor, false) : 0;
        if (code == 0 && depth <= 1) { /* only padding may follow the end */
            while (!cursor->failed && cursor_left(cursor) > 0)
                cursor->failed |= cursor_u8(cursor) != 0;
            return false;
        }
        if (code == 0) {
            entries->depth--;
            continue;
        }
        const struct abbreviation *abbreviation = abbreviation_of(entries, code);
        cursor->failed |= !abbreviation;
        if (abbreviation)
            step_over(entries, abbreviation);
        if (abbreviation && depth <= deepest && !cursor->failed) {
            char *address = (char *)entries->root.addr + (position - entries->root_position);
            *entry = (struct entry){{.addr = address, .cu = entries->root.cu},
                                    abbreviation->tag,
                                    depth,
                                    abbreviation->has_ranges};
            return true;
        }
    }
    return false;
}

void entries_free(struct entries *entries)
{
    free(entries->table.items);
    free(entries->steps.items);
}
