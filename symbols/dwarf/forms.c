#include "symbols/dwarf/forms.h"

#include <dwarf.h>

int form_size(uint64_t form, const struct encoding *encoding)
{
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_data1:
    case DW_FORM_ref1:
    case DW_FORM_flag:
    case DW_FORM_strx1:
    case DW_FORM_addrx1:
        return 1;
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2:
        return 2;
    case DW_FORM_strx3:
    case DW_FORM_addrx3:
        return 3;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4:
        return 4;
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sig8:
    case DW_FORM_ref_sup8:
        return 8;
    case DW_FORM_data16:
        return 16;
    case DW_FORM_addr:
        return (int)encoding->address_size;
    case DW_FORM_ref_addr:
        return (int)(encoding->version <= 2 ? encoding->address_size : encoding->offset_size);
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
        return (int)encoding->offset_size;
    default:
        return SIZE_VARIES;
    }
}

static uint64_t take_fixed(struct cursor *cursor, int size)
{
    switch (size) {
    case 1:
    case 2:
    case 4:
    case 8:
        return cursor_number(cursor, (unsigned)size);
    default:
        cursor_take(cursor, size == SIZE_VARIES ? UINT64_MAX : (uint64_t)size);
        return 0;
    }
}

uint64_t form_take(struct cursor *cursor, uint64_t form, const struct encoding *encoding)
{
    if (form == DW_FORM_indirect)
        form = cursor_leb128(cursor, false);
    switch (form) {
    case DW_FORM_string:
        cursor_string(cursor);
        return 0;
    case DW_FORM_block1:
    case DW_FORM_block2:
    case DW_FORM_block4:
        cursor_take(cursor, take_fixed(cursor, form == DW_FORM_block1   ? 1
                                               : form == DW_FORM_block2 ? 2
                                                                        : 4));
        return 0;
    case DW_FORM_block:
    case DW_FORM_exprloc:
        cursor_take(cursor, cursor_leb128(cursor, false));
        return 0;
    case DW_FORM_sdata:
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        return cursor_leb128(cursor, false);
    default:
        return take_fixed(cursor, form_size(form, encoding));
    }
}
