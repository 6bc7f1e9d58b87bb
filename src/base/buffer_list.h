/* A list of inputs that owns them. */
#ifndef MIRAGE_BASE_BUFFER_LIST_H
#define MIRAGE_BASE_BUFFER_LIST_H

#include "base/buffer.h"
#include "base/memory.h"

/* Starts as `{0}`. */
typedef LIST(Buffer) BufferList;

/* Adds a copy of `bytes`. */
static inline void buffer_list_add(BufferList *list, Bytes bytes) {
    Buffer copy = {0};
    buffer_assign(&copy, bytes);
    LIST_ADD(list, copy);
}

/* Leaves the list empty, and fit for use. */
static inline void buffer_list_free(BufferList *list) {
    for (size_t i = 0; i < list->count; i++)
        buffer_free(&list->items[i]);
    free(list->items);
    *list = (BufferList){0};
}

#endif
