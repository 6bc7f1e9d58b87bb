/* Runs of bytes, borrowed or owned. */
#ifndef MIRAGE_BASE_BUFFER_H
#define MIRAGE_BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Borrowed from somebody else. */
typedef struct Bytes {
    const uint8_t *data;
    size_t size;
} Bytes;

/* Owned and growing. Starts as `{0}`. */
typedef struct Buffer {
    uint8_t *data;
    size_t size, capacity;
} Buffer;

bool bytes_equal(Bytes a, Bytes b);
/* The length of the start that both have. */
size_t bytes_common_prefix(Bytes a, Bytes b);

static inline Bytes buffer_bytes(const Buffer *buffer) {
    return (Bytes){buffer->data, buffer->size};
}

/* Bytes past the old size are zero. */
void buffer_resize(Buffer *buffer, size_t size);

/* In these three, `bytes` must not lie in the buffer. */
void buffer_assign(Buffer *buffer, Bytes bytes);
void buffer_append(Buffer *buffer, Bytes bytes);
/* Puts `bytes` in place of the `removed` bytes at `offset`, which must all exist. */
void buffer_replace(Buffer *buffer, size_t offset, size_t removed, Bytes bytes);

void buffer_free(Buffer *buffer);

#endif
