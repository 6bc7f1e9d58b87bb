#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static void *granted(void *memory) {
    if (!memory) {
        fputs("mirage: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *memory_new(size_t count, size_t size) {
    return granted(calloc(MAX(count, 1), MAX(size, 1)));
}

void *memory_copy(const void *data, size_t size) {
    void *copy = granted(malloc(MAX(size, 1)));
    return size ? memcpy(copy, data, size) : copy;
}

char *memory_format(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return granted(length < 0 ? NULL : text);
}

void *memory_map(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return granted(memory == MAP_FAILED ? NULL : memory);
}

void memory_unmap(void *memory, size_t size) {
    if (memory)
        munmap(memory, size);
}

void *memory_grow(void *items, size_t *capacity, size_t needed, size_t size) {
    if (items && needed <= *capacity)
        return items;
    size_t grown = MAX(needed, *capacity + *capacity / 2 + 4);
    char *moved = granted(reallocarray(items, grown, size));
    memset(moved + *capacity * size, 0, (grown - *capacity) * size);
    *capacity = grown;
    return moved;
}
