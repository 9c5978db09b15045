#include "formats/pmclog/entry.h"

#include <string.h>

enum part_type {
    PART_END,
    PART_CHAIN,
    PART_IBS_FETCH,
    PART_IBS_OP
};

void pmclog_read_name(struct cursor *cursor, size_t size, char name[PMCLOG_LONGEST_NAME + 1])
{
    const uint8_t *field = cursor_take(cursor, size);
    memset(name, 0, PMCLOG_LONGEST_NAME + 1);
    if (field)
        memcpy(name, field, size);
}

static bool is_printable(uint8_t byte)
{
    return byte >= ' ' && byte < 0x7f;
}

int pmclog_bytes_after_path(struct bytes record, size_t offset)
{
    if (offset >= record.size || !is_printable(record.data[offset]))
        return -1;
    const uint8_t *end = memchr(record.data + offset, 0, record.size - offset);
    return end ? (int)(record.size - ((size_t)(end - record.data) / 4 + 1) * 4) : -1;
}

bool pmclog_exec_is_early(struct bytes record)
{
    /* The later form has a pmcid there, whose CPU byte is 0xff since it is tied to no CPU. */
    return pmclog_bytes_after_path(record, 16) == 0 &&
           !memchr(record.data + 16, 0xff, strlen((const char *)record.data + 16));
}

static int32_t read_id(struct cursor *cursor)
{
    return (int32_t)cursor_u32(cursor);
}

static void decode_initialize(const struct pmclog_layout *layout, struct cursor *cursor,
                              struct pmclog_entry *entry)
{
    entry->version = cursor_u32(cursor);
    entry->cpu_type = cursor_u32(cursor);
    if (layout->family == FAMILY_A)
        return;
    entry->clock_hz = pmclog_read_wide(cursor);
    bool is_i386 = cursor->size == 104; /* the one machine whose time_t has 32 bits */
    entry->wall_seconds = cursor_word(cursor, is_i386 ? 4 : 8);
    entry->wall_nanoseconds = cursor_word(cursor, is_i386 ? 4 : layout->address_room);
    cursor_take(cursor, is_i386 ? 0 : 8 - layout->address_room);
    pmclog_read_name(cursor, 64, entry->name);
}

static void decode_allocation(const struct pmclog_layout *layout, struct cursor *cursor,
                              struct pmclog_entry *entry)
{
    entry->pmcid = cursor_u32(cursor);
    entry->event = cursor_u32(cursor);
    entry->flags = cursor_u32(cursor);
    entry->value = 0;
    entry->name[0] = '\0';
    if (layout->family == FAMILY_B)
        cursor_take(cursor, 4);
    struct cursor declared_name = *cursor;
    if (layout->family == FAMILY_B)
        entry->value = pmclog_read_wide(cursor);
    if (entry->header.type != PMCLOG_PMCALLOCATEDYN)
        return;

    /* FreeBSD's header declares the name at the place where its kernel writes the rate. If a kernel
     * ever follows the declaration, the "rate" is text, whose top bytes are printable. No real rate
     * is that large. */
    pmclog_read_name(cursor, layout->family == FAMILY_B ? 56 : 64, entry->name);
    if (layout->family == FAMILY_B && !cursor->failed &&
        is_printable(declared_name.data[declared_name.position]) &&
        (!is_printable((uint8_t)entry->name[0]) || entry->value >> 56 != 0)) {
        pmclog_read_name(&declared_name, 64, entry->name);
        entry->value = 0;
    }
}

static void decode_pcsample(const struct pmclog_layout *layout, struct cursor *cursor,
                            struct pmclog_entry *entry)
{
    entry->pid = read_id(cursor);
    entry->pcs = *cursor;
    entry->depth = 1;
    cursor_take(cursor, layout->address_bytes);
    entry->pmcid = cursor_u32(cursor);
    entry->short_form = cursor->size == 20 + layout->address_room;
    entry->flags = !entry->short_form && cursor_u32(cursor) ? PMCLOG_USER_MODE : 0;
}

/* Leaves the cursor at the call chain, or at the end if the record has none. */
static void decode_parts(const struct pmclog_layout *layout, struct cursor *cursor,
                         struct pmclog_entry *entry)
{
    const uint8_t *list = cursor_take(cursor, 8);
    for (size_t i = 0; list && i < 8 && list[i] != PART_END; i += 2) {
        if (list[i] == PART_CHAIN)
            return;
        size_t size = (size_t)list[i + 1] * layout->address_bytes;
        const uint8_t *part = cursor_take(cursor, size);
        if (part && (list[i] == PART_IBS_FETCH || list[i] == PART_IBS_OP))
            *(list[i] == PART_IBS_OP ? &entry->ibs_op : &entry->ibs_fetch) =
                cursor_at((struct bytes){part, size}, 0, layout->big_endian);
    }
    cursor_take(cursor, cursor_left(cursor));
}

static void decode_callchain(const struct pmclog_layout *layout, struct cursor *cursor,
                             struct pmclog_entry *entry)
{
    entry->pid = read_id(cursor);
    if (layout->family == FAMILY_B)
        entry->tid = read_id(cursor);
    entry->pmcid = cursor_u32(cursor);
    entry->flags = cursor_u32(cursor);
    entry->ibs_fetch.size = entry->ibs_op.size = 0;
    if (layout->family == FAMILY_B && entry->flags & PMCLOG_MULTIPART)
        decode_parts(layout, cursor, entry);
    entry->pcs = *cursor;
    entry->depth = layout->address_room == 8 ? cursor_left(cursor) / 8 : cursor_left(cursor) / 4;
}

void pmclog_read_chain(const struct pmclog_layout *layout, const struct pmclog_entry *entry,
                       uint64_t *pcs)
{
    struct cursor cursor = entry->pcs;
    if (layout->address_bytes == 8 && !layout->big_endian && !HOST_IS_BIG_ENDIAN)
        memcpy(pcs, cursor.data + cursor.position, entry->depth * sizeof *pcs);
    else
        for (size_t i = 0; i < entry->depth; i++)
            pcs[i] = pmclog_read_address(layout, &cursor);
}

static void decode_exec(const struct pmclog_layout *layout, struct cursor *cursor,
                        struct pmclog_entry *entry)
{
    entry->short_form =
        layout->major == 1 && pmclog_exec_is_early((struct bytes){cursor->data, cursor->size});
    entry->pid = read_id(cursor);
    if (layout->family == FAMILY_B) {
        entry->pmcid = cursor_u32(cursor);
        entry->start = pmclog_read_address(layout, cursor);
        if (layout->major >= 10)
            entry->end = pmclog_read_address(layout, cursor);
    } else if (!entry->short_form) {
        entry->start = pmclog_read_address(layout, cursor);
        entry->pmcid = cursor_u32(cursor);
    }
    entry->path = cursor_string(cursor);
}

static void decode_count(const struct pmclog_layout *layout, struct cursor *cursor,
                         struct pmclog_entry *entry)
{
    if (layout->family == FAMILY_A) {
        entry->pmcid = cursor_u32(cursor);
        entry->value = pmclog_read_wide(cursor);
        entry->pid = read_id(cursor);
    } else if (entry->header.type == PMCLOG_PROCCSW) {
        entry->value = pmclog_read_wide(cursor);
        entry->pmcid = cursor_u32(cursor);
        entry->pid = read_id(cursor);
        entry->tid = read_id(cursor);
    } else {
        entry->pmcid = cursor_u32(cursor);
        entry->pid = read_id(cursor);
        entry->value = pmclog_read_wide(cursor);
    }
}

static void decode_mapping(const struct pmclog_layout *layout, struct cursor *cursor,
                           struct pmclog_entry *entry)
{
    entry->pid = read_id(cursor);
    entry->page_shift = 0;
    if (layout->family == FAMILY_B) {
        entry->page_shift = cursor_u8(cursor);
        cursor_take(cursor, 3);
    }
    entry->start = pmclog_read_address(layout, cursor);
    if (entry->header.type == PMCLOG_MAP_IN)
        entry->path = cursor_string(cursor);
    else
        entry->end = pmclog_read_address(layout, cursor);
}

static void decode_mapping_change(const struct pmclog_layout *layout, struct cursor *cursor,
                                  struct pmclog_entry *entry)
{
    entry->flags = cursor_u32(cursor);
    entry->start = pmclog_read_address(layout, cursor);
    entry->end = pmclog_read_address(layout, cursor);
    entry->pid = read_id(cursor);
    entry->page_shift = 0;
    entry->path = cursor_string(cursor);
}

static void decode_drop(const struct pmclog_layout *layout, struct cursor *cursor,
                        struct pmclog_entry *entry)
{
    entry->short_form = layout->family == FAMILY_A || cursor_left(cursor) < 16;
    if (entry->short_form)
        return;
    entry->pmcid = cursor_u32(cursor);
    entry->cpu = cursor_u32(cursor);
    entry->flags = cursor_u32(cursor);
    entry->value = cursor_u32(cursor);
}

static void decode_name(struct cursor *cursor, struct pmclog_entry *entry)
{
    bool of_thread = entry->header.type == PMCLOG_THR_CREATE;
    if (of_thread)
        entry->tid = read_id(cursor);
    entry->pid = read_id(cursor);
    entry->flags = cursor_u32(cursor);
    cursor_take(cursor, of_thread ? 4 : 0);
    pmclog_read_name(cursor, 20, entry->name);
}

static void decode_payload(const struct pmclog_layout *layout, struct cursor *cursor,
                           struct pmclog_entry *entry)
{
    switch (entry->header.type) {
    case PMCLOG_CALLCHAIN:
        decode_callchain(layout, cursor, entry);
        break;
    case PMCLOG_PCSAMPLE:
        decode_pcsample(layout, cursor, entry);
        break;
    case PMCLOG_INITIALIZE:
        decode_initialize(layout, cursor, entry);
        break;
    case PMCLOG_PMCALLOCATE:
    case PMCLOG_PMCALLOCATEDYN:
        decode_allocation(layout, cursor, entry);
        break;
    case PMCLOG_PMCATTACH:
    case PMCLOG_PMCDETACH:
        entry->pmcid = cursor_u32(cursor);
        entry->pid = read_id(cursor);
        entry->path = entry->header.type == PMCLOG_PMCATTACH ? cursor_string(cursor) : NULL;
        break;
    case PMCLOG_PROCCSW:
    case PMCLOG_PROCEXIT:
        decode_count(layout, cursor, entry);
        break;
    case PMCLOG_PROCEXEC:
        decode_exec(layout, cursor, entry);
        break;
    case PMCLOG_PROCFORK:
        entry->pid = read_id(cursor);
        entry->child = read_id(cursor);
        break;
    case PMCLOG_SYSEXIT:
        entry->pid = read_id(cursor);
        break;
    case PMCLOG_THR_EXIT:
        entry->tid = read_id(cursor);
        break;
    case PMCLOG_USERDATA:
        entry->value = cursor_u32(cursor);
        break;
    case PMCLOG_MAP_IN:
    case PMCLOG_MAP_OUT:
        decode_mapping(layout, cursor, entry);
        break;
    case PMCLOG_MAPPINGCHANGE:
        decode_mapping_change(layout, cursor, entry);
        break;
    case PMCLOG_DROPNOTIFY:
        decode_drop(layout, cursor, entry);
        break;
    case PMCLOG_THR_CREATE:
    case PMCLOG_PROC_CREATE:
        decode_name(cursor, entry);
        break;
    default:
        break;
    }
}

bool pmclog_decode(const struct pmclog_layout *layout, struct bytes bytes, size_t offset,
                   struct pmclog_entry *entry)
{
    if (!pmclog_read_header(layout, bytes, offset, &entry->header) ||
        entry->header.length > bytes.size - offset)
        return false;
    struct bytes record = {bytes.data + offset, entry->header.length};
    struct cursor cursor = cursor_at(record, 4, layout->big_endian);
    entry->short_form = false;
    if (layout->family == FAMILY_A) {
        entry->seconds = cursor_u32(&cursor);
        entry->nanoseconds = cursor_u32(&cursor);
    } else {
        cursor_take(&cursor, 4); /* never written, so it holds stale bytes */
        entry->counter = cursor_u64(&cursor);
    }
    decode_payload(layout, &cursor, entry);
    return !cursor.failed;
}
