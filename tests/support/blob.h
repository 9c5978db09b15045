/* Builds the bytes of SB1250, XLR and bperf captures, and of containers. */
#ifndef TESTS_BLOB_H
#define TESTS_BLOB_H

#include "tests/support/support.h"

enum {
    BLOB_ROOM = 1 << 20
};

/* Writes go to `size`, which may be set to move about. */
struct blob {
    uint8_t *data;
    size_t size;
    bool big_endian;
};

struct blob blob_new(bool big_endian);
struct blob blob_of_file(const char *path, bool big_endian);

void blob_add(struct blob *blob, uint64_t value, size_t size);
void blob_add_bytes(struct blob *blob, const void *bytes, size_t size);
void blob_set(struct blob *blob, size_t offset, uint64_t value, size_t size);

#define blob_add_words(blob, ...)                                                                  \
    do {                                                                                           \
        const uint32_t words_[] = {__VA_ARGS__};                                                   \
        for (size_t i_ = 0; i_ < COUNT_OF(words_); i_++)                                           \
            blob_add(blob, words_[i_], 4);                                                         \
    } while (0)

/* A container's header. `facts` have spaces between them. `data` may be NULL. */
struct blob blob_container(const char *facts);
void blob_add_chunk(struct blob *blob, const char *type, const char *facts,
                    const struct blob *data);

/* Sets the length and the CRCs of the chunk at `offset`. */
void blob_seal_chunk(struct blob *blob, size_t offset, size_t payload_size);

/* As $T/capture. */
const char *blob_save(const struct blob *blob);

/* The warning codes that a command's JSON has, joined by "; ". */
const char *warnings_of(json_t *document);

/* Writes $T/IMAGE.nm for each image of the SB1250 symbols, and gives the options that name them. */
const char *sb1250_listings(void);

#endif
