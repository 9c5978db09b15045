/* The NAME chunk: the images, source files, functions, locations and tasks. */
#ifndef SAVED_NAMES_H
#define SAVED_NAMES_H

#include "saved/codec.h"

/* Writes all of the tables, or reads into them. When reading it fills in `entries`, which must be
 * those of the codec's part, and is otherwise NULL. */
void code_names(struct codec *codec, struct named_tables *tables, struct entry_list *entries);

/* What is known of an image's file. */
void code_image_facts(struct codec *codec, struct image_facts *facts);

#endif
