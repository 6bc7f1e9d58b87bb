/* What the hooks for the uninstrumented members of libstdc++'s strings and streams share. The
 * layouts that they rely on are part of that library's ABI. */
#ifndef MIRAGE_RUNTIME_TAINT_CXX_H
#define MIRAGE_RUNTIME_TAINT_CXX_H

#include <stddef.h>

/* The start of a `std::string`. */
typedef struct CxxString {
    const char *data;
    size_t size;
} CxxString;

/* Forgets where all C++ streams are. */
void mirage_cxx_forget_streams(void);

#endif
