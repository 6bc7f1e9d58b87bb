/* What the plugin and the runtime both know of the C++ libraries. These layouts are part of each
 * library's own ABI. */
#ifndef MIRAGE_ABI_CXX_H
#define MIRAGE_ABI_CXX_H

#include <stdint.h>

typedef enum MirageCxxLibrary {
    MIRAGE_LIBSTDCXX, /* with the strings of `std::__cxx11` */
    MIRAGE_LIBCXX     /* in its stable ABI, `std::__1` */
} MirageCxxLibrary;

/* Where a string or a view has the address and the size of its text. */
typedef struct MirageCxxText {
    uint8_t data, size;
} MirageCxxText;

/* A short string of libc++ is different: its first byte is twice its size, and its text follows.
 * In a long one that byte is odd. */
static inline MirageCxxText mirage_cxx_string(MirageCxxLibrary library) {
    static const MirageCxxText layouts[] = {{0, 8}, {16, 8}};
    return layouts[library];
}

static inline MirageCxxText mirage_cxx_view(MirageCxxLibrary library) {
    static const MirageCxxText layouts[] = {{8, 0}, {0, 8}};
    return layouts[library];
}

/* A map or a set whose keys are text is described by these bits and its MirageCxxLibrary. */
enum {
    MIRAGE_KEYS_LIBRARY = 1,
    MIRAGE_KEYS_ORDERED = 2, /* a tree; otherwise a hash table, whose nodes form one list */
    MIRAGE_KEYS_VIEWS = 4    /* otherwise strings */
};

typedef struct MirageCxxContainer {
    uint8_t root, count; /* offsets in the container */
    uint8_t link, key;   /* offsets in a node; a tree's second link follows its first */
} MirageCxxContainer;

/* The offset in a tree of the node that `end()` points to. */
#define MIRAGE_CXX_TREE_END 8U

static inline MirageCxxContainer mirage_cxx_container(unsigned description) {
    static const MirageCxxContainer layouts[] = {
        {16, 24, 0, 8}, {16, 24, 0, 16}, {16, 40, 16, 32}, {8, 16, 0, 32}};
    return layouts[description & (MIRAGE_KEYS_LIBRARY | MIRAGE_KEYS_ORDERED)];
}

#endif
