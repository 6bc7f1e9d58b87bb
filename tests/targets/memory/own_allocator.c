/* An allocator that packs its blocks into one array, and never frees. */
#include <string.h>

static _Alignas(16) char pool[1 << 20];
static size_t used;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
void *malloc(size_t size) {
    size_t start = used;
    used += (size + 15) / 16 * 16;
    return used <= sizeof pool ? pool + start : NULL;
}

void free(void *block) {
    (void)block;
}

void *calloc(size_t count, size_t size) {
    return malloc(count * size);
}

void *realloc(void *block, size_t size) {
    void *moved = malloc(size);
    return block && moved ? memmove(moved, block, size) : moved;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
