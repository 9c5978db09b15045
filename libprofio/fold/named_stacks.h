/* Takes in the stacks that come with their names: those of a saved profile or of another tool. They
 * join the same table as the others, and are neither checked nor repaired. */
#ifndef FOLD_NAMED_STACKS_H
#define FOLD_NAMED_STACKS_H

#include "model/profile.h"
#include "named/records.h"

struct builder;
struct function;
struct queued_sample;
struct stack_key;

/* Zeroed, it is empty. */
struct named_stacks {
    struct named_tables *tables;       /* belong to the profile's image source */
    const struct named_record *record; /* NULL unless the capture that is being read has names */
    VECTOR(uint32_t) location_ids;     /* by index in the tables: the builder's id plus 1, or 0 */
    uint32_t *image_ids;               /* by index in the tables: the profile's */
};

static inline bool has_named_stacks(const struct named_stacks *named)
{
    return named->location_ids.count > 0 || table_count(&named->tables->images) > 0;
}

/* NO_ID for NULL. */
static inline uint32_t named_image_id(const struct named_stacks *named,
                                      const struct named_image *image)
{
    return image ? named->image_ids[table_index(image)] : NO_ID;
}

/* All of these return false when memory runs out. */

/* Fills in the marks, the ending and the locations of a sample's key. */
bool named_make_key(struct builder *builder, const struct queued_sample *queued,
                    struct stack_key *key);

/* Adds the named images to the profile, behind the builder's own. One that is the same build as one
 * of those becomes that image. */
bool named_copy_images(struct builder *builder);

/* Completes the profile's copies of the named locations. */
void named_copy_locations(const struct builder *builder);

/* Gives the named stacks their final marks. Where a capture has an address that a saved profile
 * has too, both then use the capture's location. It follows check_chains. */
bool named_settle_stacks(struct builder *builder);

/* Warns of each file that the user gave for an image that a saved profile lacked. */
bool named_warn_of_unused_files(const struct builder *builder);

/* The path of an image whose names were withheld when it was saved, or NULL. */
const char *named_find_distrusted(const struct named_stacks *named);

/* Where a capture of the same build has found the image's file: the function there. Else NULL. */
const struct function *named_find_in_file(const struct builder *builder,
                                          const struct named_function *function);

void named_stacks_free(struct named_stacks *named);

#endif
