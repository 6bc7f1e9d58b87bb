/* Reads the strings and containers of libstdc++ and libc++, by the layouts of abi/cxx.h. */
#ifndef MIRAGE_RUNTIME_TAINT_CXX_H
#define MIRAGE_RUNTIME_TAINT_CXX_H

#include "abi/cxx.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct CxxText {
    const char *data;
    size_t size;
} CxxText;

static inline const void *mirage_cxx_field(const void *object, size_t offset) {
    return (const char *)object + offset;
}

static inline bool mirage_cxx_is_short(const void *string, MirageCxxLibrary library) {
    return library == MIRAGE_LIBCXX && *(const uint8_t *)string % 2 == 0;
}

static inline CxxText mirage_cxx_fields(const void *object, MirageCxxText layout) {
    return (CxxText){*(const char *const *)mirage_cxx_field(object, layout.data),
                     *(const size_t *)mirage_cxx_field(object, layout.size)};
}

static inline CxxText mirage_cxx_text(const void *string, MirageCxxLibrary library) {
    if (mirage_cxx_is_short(string, library))
        return (CxxText){mirage_cxx_field(string, 1), *(const uint8_t *)string / 2U};
    return mirage_cxx_fields(string, mirage_cxx_string(library));
}

#define CXX_MAX_KEYS 128U

typedef struct CxxKeys {
    CxxText items[CXX_MAX_KEYS];
    size_t count;
} CxxKeys;

/* Lists the keys of a map or a set, or of a larger one a sample that `turn` chooses. A comparator
 * with state may change the layout, so the keys need not exist, and nothing here faults. */
void mirage_cxx_list_keys(const void *container, unsigned description, size_t turn, CxxKeys *keys);

#endif
