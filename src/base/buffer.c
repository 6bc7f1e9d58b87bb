#include "base/buffer.h"

#include "base/memory.h"

#include <string.h>

bool bytes_equal(Bytes a, Bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

size_t bytes_common_prefix(Bytes a, Bytes b) {
    size_t at = 0;
    while (at < MIN(a.size, b.size) && a.data[at] == b.data[at])
        at++;
    return at;
}

void buffer_resize(Buffer *buffer, size_t size) {
    buffer->data = memory_grow(buffer->data, &buffer->capacity, size, 1);
    if (size > buffer->size)
        memset(buffer->data + buffer->size, 0, size - buffer->size);
    buffer->size = size;
}

void buffer_assign(Buffer *buffer, Bytes bytes) {
    buffer_replace(buffer, 0, buffer->size, bytes);
}

void buffer_append(Buffer *buffer, Bytes bytes) {
    buffer_replace(buffer, buffer->size, 0, bytes);
}

void buffer_replace(Buffer *buffer, size_t offset, size_t removed, Bytes bytes) {
    size_t tail = buffer->size - offset - removed;
    buffer->size = offset + bytes.size + tail;
    buffer->data = memory_grow(buffer->data, &buffer->capacity, buffer->size, 1);
    memmove(buffer->data + offset + bytes.size, buffer->data + offset + removed, tail);
    if (bytes.size)
        memcpy(buffer->data + offset, bytes.data, bytes.size);
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}
