/* The framing that the shims' files and saved profiles share; see man/profio-container.5. */
#ifndef BASE_CONTAINER_FRAMING_H
#define BASE_CONTAINER_FRAMING_H

#define CONTAINER_MAGIC "\x89PFC\r\n\x1a\n"

enum {
    CONTAINER_MAGIC_SIZE = sizeof CONTAINER_MAGIC - 1,
    CONTAINER_HEADER_SIZE = CONTAINER_MAGIC_SIZE + 4,
    CONTAINER_VERSION = 1, /* the newest */
    CHUNK_HEADER_SIZE = 16
};

#endif
