/* Opens ELF files and symbol listings. The context owns each image that is opened. */
#ifndef SYMBOLS_FILES_OPEN_H
#define SYMBOLS_FILES_OPEN_H

#include "symbols/image/image.h"

/* Reads only the headers of an ELF file, but all of a listing. An error quotes from the file only
 * if the user named it (`is_given`), because a capture can name any file. */
enum profio_status image_open(struct symbol_context *context, const char *path, bool is_given,
                              struct image **result, struct profio_error *error);

/* Opens a compressed ELF file that lies inside another. */
enum profio_status image_open_compressed(struct symbol_context *context, const char *name,
                                         struct bytes compressed, struct image **result,
                                         struct profio_error *error);

/* Opens a copy of an ELF file that is in memory. */
enum profio_status image_open_copy(struct symbol_context *context, const char *name,
                                   struct bytes bytes, struct image **result);

/* Makes a listing of one function at address 0. NULL when memory runs out. */
struct image *image_of_function(struct symbol_context *context, const char *name, uint64_t size);

/* Fails if an ELF file has been overwritten in place since it was opened. What was read from it may
 * then be wrong. */
enum profio_status context_check_images(const struct symbol_context *context,
                                        struct profio_error *error);

/* Call image_close_lines and image_close_unnamed first, if either has been needed. */
void image_close(struct image *image);

#endif
