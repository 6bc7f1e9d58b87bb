/* Binary search in arrays that are sorted by an address. */
#ifndef MIRAGE_ELF_ADDRESS_SEARCH_H
#define MIRAGE_ELF_ADDRESS_SEARCH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The first of `count` items whose key, a uint64_t at `offset`, is at least `key`; or `count`. */
static inline size_t address_search_from(const void *items, size_t count, size_t size,
                                         size_t offset, uint64_t key) {
    size_t low = 0;
    while (count) {
        size_t half = count / 2;
        uint64_t middle = 0;
        memcpy(&middle, (const char *)items + (low + half) * size + offset, sizeof middle);
        low += middle < key ? half + 1 : 0;
        count = middle < key ? count - half - 1 : half;
    }
    return low;
}

/* The same for a LIST, by one of its items' members. */
#define SEARCH(list, member, key)                                                                  \
    address_search_from((list)->items, (list)->count, sizeof(__typeof__(*(list)->items)),          \
                        offsetof(__typeof__(*(list)->items), member), (key))

/* For qsort: orders items that start with their address. */
static inline int address_search_order(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

#define SORT_BY_ADDRESS(list)                                                                      \
    ((list)->count ? qsort((list)->items, (list)->count, sizeof(__typeof__(*(list)->items)),       \
                           address_search_order)                                                   \
                   : (void)0)

#endif
