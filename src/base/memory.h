/* Allocation that cannot fail: a process that is refused memory aborts. Release with `free`. */
#ifndef MIRAGE_BASE_MEMORY_H
#define MIRAGE_BASE_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* Zeroed, and never NULL. */
void *memory_new(size_t count, size_t size);
void *memory_copy(const void *data, size_t size);
char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Zeroed room whose pages cost nothing until they are touched. Unmapping NULL does nothing. */
void *memory_map(size_t size);
void memory_unmap(void *memory, size_t size);

/* Returns `items` with room for `needed` of `size` bytes each. What is added is zeroed. */
void *memory_grow(void *items, size_t *capacity, size_t needed, size_t size);

/* A growing array. Starts as `{0}`; its owner frees `items`. */
#define LIST(Type)                                                                                 \
    struct {                                                                                       \
        Type *items; /* NOLINT(bugprone-macro-parentheses): a type */                              \
        size_t count, capacity;                                                                    \
    }

#define LIST_RESERVE(list, needed)                                                                 \
    ((list)->items = (__typeof__((list)->items))memory_grow(                                       \
         (void *)(list)->items, &(list)->capacity, (needed), sizeof(__typeof__(*(list)->items))))

#define LIST_ADD(list, ...)                                                                        \
    (LIST_RESERVE(list, (list)->count + 1), (list)->items[(list)->count] = (__VA_ARGS__),          \
     (void)(list)->count++)

#endif
