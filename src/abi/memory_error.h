/* An error that the memory checks have found. */
#ifndef MIRAGE_ABI_MEMORY_ERROR_H
#define MIRAGE_ABI_MEMORY_ERROR_H

#include "abi/memory.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>

/* The kinds have the names that AddressSanitizer gives them. */
#define MIRAGE_MEMORY_KINDS(X)                                                                     \
    X(MIRAGE_NO_MEMORY_ERROR, "")                                                                  \
    X(MIRAGE_HEAP_OVERFLOW, "heap-buffer-overflow")                                                \
    X(MIRAGE_STACK_BUFFER_OVERFLOW, "stack-buffer-overflow")                                       \
    X(MIRAGE_GLOBAL_OVERFLOW, "global-buffer-overflow")                                            \
    X(MIRAGE_USE_AFTER_FREE, "heap-use-after-free")                                                \
    X(MIRAGE_DOUBLE_FREE, "double-free")                                                           \
    X(MIRAGE_BAD_FREE, "bad-free")                                                                 \
    X(MIRAGE_OVERLAP, "memcpy-param-overlap")

#define MIRAGE_MEMORY_KIND_CONSTANT(constant, name) constant,
#define MIRAGE_MEMORY_KIND_NAME(constant, name) name,

typedef enum MirageMemoryKind {
    MIRAGE_MEMORY_KINDS(MIRAGE_MEMORY_KIND_CONSTANT) MIRAGE_MEMORY_KIND_COUNT
} MirageMemoryKind;

typedef enum MirageObjectKind {
    MIRAGE_NO_OBJECT,
    MIRAGE_HEAP_BLOCK,
    MIRAGE_FREED_BLOCK,
    MIRAGE_STACK_VARIABLE,
    MIRAGE_GLOBAL_VARIABLE,
    MIRAGE_OBJECT_KIND_COUNT
} MirageObjectKind;

/* Where an object came from and went. For a variable, the first is the one address of its function,
 * or of the global itself. */
enum {
    MIRAGE_ALLOCATED,
    MIRAGE_FREED,
    MIRAGE_ORIGINS
};
#define MIRAGE_ORIGIN_FRAMES 15U

typedef struct MirageMemoryError {
    uint8_t kind;   /* a MirageMemoryKind */
    uint8_t object; /* a MirageObjectKind */
    uint8_t writes;
    uint32_t line;        /* of a stack variable, or 0 */
    uint64_t access_size; /* 0 for a free, or if it is not known */
    uint64_t object_size;
    int64_t offset;                      /* of the access, from the object's start */
    char name[MIRAGE_MAX_VARIABLE_NAME]; /* of a stack variable */
    char function[16];                   /* of libc, that made the access */
} MirageMemoryError;

static inline const char *mirage_memory_kind_name(const MirageMemoryError *error) {
    static const char *const names[] = {MIRAGE_MEMORY_KINDS(MIRAGE_MEMORY_KIND_NAME)};
    return names[error->kind];
}

static inline bool mirage_memory_error_is_free(const MirageMemoryError *error) {
    return error->kind == MIRAGE_DOUBLE_FREE || error->kind == MIRAGE_BAD_FREE;
}

static inline const char *mirage_memory_object_name(const MirageMemoryError *error) {
    static const char *const names[] = {"", "heap block", "freed heap block", "stack variable",
                                        "global"};
    return names[error->object];
}

/* Such as "write of 8 bytes by strcpy, at offset 12 of the 16-byte stack variable 'name'". */
static inline void mirage_memory_error_describe(const MirageMemoryError *error, const char *name,
                                                char *text, size_t capacity) {
    char size[32] = "", where[160] = "of memory that no allocation returned";
    if (error->access_size)
        snprintf(size, sizeof size, " of %" PRIu64 " byte%s", error->access_size,
                 error->access_size == 1 ? "" : "s");
    if (error->kind == MIRAGE_OVERLAP)
        snprintf(where, sizeof where, "at a distance of %" PRId64 " from its source",
                 error->offset);
    else if (error->object)
        snprintf(where, sizeof where, "at offset %" PRId64 " of the %" PRIu64 "-byte %s%s%.64s%s",
                 error->offset, error->object_size, mirage_memory_object_name(error),
                 name[0] ? " '" : "", name, name[0] ? "'" : "");
    if (mirage_memory_error_is_free(error))
        snprintf(text, capacity, "%s %s", error->function, where);
    else
        snprintf(text, capacity, "%s%s%s%s, %s", error->writes ? "write" : "read", size,
                 error->function[0] ? " by " : "", error->function, where);
}

#endif
