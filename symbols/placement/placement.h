/* Works out where an image's code lies at run time. */
#ifndef SYMBOLS_PLACEMENT_PLACEMENT_H
#define SYMBOLS_PLACEMENT_PLACEMENT_H

#include "symbols/image/image.h"

#define HIGH_HALF 0xffffffff00000000u

/* An address that is fixed for an image, whatever a capture says. */
struct image_pin {
    enum pin_kind {
        PIN_ADDRESS, /* the user gave FILE@ADDR */
        PIN_SLIDE,   /* the user gave FILE@+SLIDE, or a log gave the slide */
        PIN_KALLSYMS /* a slide from kallsyms, which yields to one in the capture */
    } kind;
    uint64_t value;
};

/* Subtracting `bias` from a run-time address in this range gives the image's own address. */
struct image_range {
    uint64_t start, end, bias;
};

struct image_ranges {
    VECTOR(struct image_range) list;
};

/* What a capture says about how an image was loaded. */
struct load_record {
    enum profio_anchor anchor;
    uint64_t address;
    uint64_t page_size;                   /* 0 if unknown */
    const struct profio_capture *capture; /* or NULL */
    const char *build_id;                 /* of the image that ran, or NULL */
    const char *path, *symbol;            /* these four as in struct profio_map */
    uint64_t size, file_offset;
    bool in_kernel;
};

enum placement {
    PLACED,
    PLACE_UNKNOWN,        /* the record does not say enough */
    PLACE_MISMATCH,       /* this file cannot have been loaded like that */
    PLACE_FOREIGN,        /* this file is for another machine or class */
    PLACE_INSIDE_OTHER,   /* the load's offset is one in a larger file, such as an archive */
    PLACE_NEEDS_KALLSYMS, /* the loader has moved some of a module's code */
    PLACE_OTHER_BOOT,     /* a kallsyms whose modules were elsewhere at the time */
    PLACE_OTHER_BUILD,    /* its build id is not the capture's */
    PLACE_OFF_START,      /* it was placed, but has no function where a traced one starts */
    PLACE_DOUBTFUL,       /* it was placed, but the sampled addresses do not fit its code */
};

/* The machine that a capture is from, in the form of `image->target`. */
struct target_text {
    char text[64];
};

/* Whether the file is for another machine or class. */
bool image_is_foreign(const struct image *image, const struct load_record *load);

/* Describes the machine that a foreign file should have been for. `load` must have a capture. */
struct target_text load_record_target(const struct image *image, const struct load_record *load);

/* Whether a mapping by file offset is of a writable segment, where a program may generate code. */
bool image_maps_data(const struct image *image, const struct load_record *load);

/* How many of a module's pieces have a known place, if it was loaded at that address. */
size_t image_placed_pieces(const struct image *image, uint64_t address);

/* These three return false when memory runs out. */

bool image_set_pin(struct image *image, enum pin_kind kind, uint64_t value);

/* The bias that the image's pin gives, or 0 if it has none. */
bool image_pinned_bias(struct image *image, uint64_t *bias);

/* Replaces `ranges`, whose items the caller frees. The user's pin overrides `load`. */
bool image_place(struct image *image, const struct load_record *load, struct image_ranges *ranges,
                 enum placement *result);

/* Finds a run-time address in placed ranges and gives the image's own. */
bool image_ranges_find_exact(const struct image_ranges *ranges, uint64_t address,
                             uint64_t *own_address);

/* The same, but a 32-bit address also matches its sign-extended form, as on MIPS. */
bool image_ranges_find(const struct image *image, const struct image_ranges *ranges,
                       uint64_t address, uint64_t *own_address);

/* Gives the run-time address for an image's own. False if that part of the image is not placed. */
bool image_ranges_locate(const struct image_ranges *ranges, uint64_t own_address,
                         uint64_t *address);

#endif
