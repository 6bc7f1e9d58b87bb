/* Working versions of libc's allocator, and with -DSTRINGS of its functions on strings. */
#include <stddef.h>
#include <stdint.h>

static _Alignas(16) uint8_t heap[1 << 22];
static size_t used;

void *malloc(size_t size) {
    size_t start = used + 16;
    if (size > sizeof heap || start + size > sizeof heap)
        return NULL;
    *(size_t *)(heap + used) = size;
    used = (start + size + 15) & ~(size_t)15;
    return heap + start;
}

void free(void *block) {
    (void)block;
}

void *calloc(size_t count, size_t size) {
    return malloc(count * size);
}

void *realloc(void *old, size_t size) {
    uint8_t *block = malloc(size);
    for (size_t i = 0; old && block && i < size && i < ((size_t *)old)[-2]; i++)
        block[i] = ((uint8_t *)old)[i];
    return block;
}

#ifdef STRINGS
void *memset(void *to, int byte, size_t size) {
    while (size--)
        ((uint8_t *)to)[size] = (uint8_t)byte;
    return to;
}

void *memcpy(void *to, const void *from, size_t size) {
    while (size--)
        ((uint8_t *)to)[size] = ((const uint8_t *)from)[size];
    return to;
}

int memcmp(const void *a, const void *b, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (((const uint8_t *)a)[i] != ((const uint8_t *)b)[i])
            return ((const uint8_t *)a)[i] - ((const uint8_t *)b)[i];
    return 0;
}

int bcmp(const void *a, const void *b, size_t size) {
    return memcmp(a, b, size);
}

size_t strlen(const char *text) {
    size_t size = 0;
    while (text[size])
        size++;
    return size;
}

char *getenv(const char *name) {
    (void)name;
    return NULL;
}
#endif
