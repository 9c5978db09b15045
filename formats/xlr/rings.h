/* Finds each core's samples, oldest first, in any form of XLR capture. */
#ifndef FORMATS_XLR_RINGS_H
#define FORMATS_XLR_RINGS_H

#include "formats/container/container.h"

enum {
    XLR_CORES = 8,
    XLR_ANY_CORE = XLR_CORES,
    XLR_SAMPLE_SIZE = 16,
    XLR_EVENT_SHIFT = 5, /* in the tag of a counter */
    XLR_COUNTER = 1,     /* the two categories that the kernel makes */
    XLR_CREDITS = 2,
    XLR_LAST_CATEGORY = 12,
    XLR_PARAMETER_CATEGORY = 127,
    XLR_SHARED_GROUP = 24 /* the kernel gives credit group 25 this tag too */
};

enum xlr_setting {
    XLR_SET_FORM,
    XLR_SET_CPU
};

/* In the order of the setting's choices. */
enum xlr_form {
    FORM_UNKNOWN,
    FORM_BLOCK,
    FORM_AREA,
    FORM_DRAIN
};

struct xlr_sample {
    uint32_t value, timestamp, tag, duration;
};

/* Samples of one core that lie end to end; or, for XLR_ANY_CORE, a run of RING chunks. */
struct xlr_piece {
    size_t start, end;
    const char *status;
    unsigned core;
};

/* Where a search for pieces goes on. Zeroed, it is at the start. */
struct xlr_place {
    size_t piece, offset;
};

struct xlr_core {
    int64_t cpu;
    size_t end; /* of its last chunk, in a container */
    uint64_t overflows;
    bool has_credit_mask;
    uint32_t credit_mask;
};

struct xlr_rings {
    bool big_endian;
    enum xlr_form form;
    uint32_t interval; /* 0 if the capture does not say */
    bool has_overflows;
    struct xlr_core cores[XLR_CORES];
    VECTOR(struct xlr_piece) pieces;
    struct detail_list details;
};

static inline struct xlr_sample xlr_sample_at(const uint8_t *p, bool big_endian)
{
    return (struct xlr_sample){load_u32(p, big_endian), load_u32(p + 4, big_endian),
                               load_u32(p + 8, big_endian), load_u32(p + 12, big_endian)};
}

static inline const char *xlr_form_name(enum xlr_form form)
{
    return form == FORM_BLOCK ? "block" : form == FORM_AREA ? "area" : "drain";
}

static inline unsigned xlr_category(uint32_t tag)
{
    return tag >> 24;
}

static inline bool xlr_are_pair(struct xlr_sample a, struct xlr_sample b)
{
    return a.tag == b.tag && a.timestamp == b.timestamp;
}

static inline bool xlr_tag_is_valid(uint32_t tag)
{
    unsigned category = xlr_category(tag);
    if (category == XLR_COUNTER)
        return (tag & 0xff0001) == 1;
    if (category == XLR_CREDITS)
        return (tag & 0xffffff) < 32;
    return (category > XLR_CREDITS && category <= XLR_LAST_CATEGORY) ||
           category == XLR_PARAMETER_CATEGORY;
}

enum confidence xlr_probe(struct bytes bytes, const struct settings *settings);

/* `rings` starts zeroed, and its `pieces` must be freed either way. */
enum profio_status xlr_find_rings(struct xlr_rings *rings, struct source *source,
                                  struct profio_error *error);

/* Gives the next samples of a core, or of XLR_ANY_CORE. Returns false if there are none. */
bool xlr_next_piece(const struct xlr_rings *rings, struct bytes bytes, unsigned core,
                    struct xlr_place *place, struct xlr_piece *piece);

#endif
