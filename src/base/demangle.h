/* Turns a C++ symbol into the name that the source has, in bounded time and memory. */
#ifndef MIRAGE_BASE_DEMANGLE_H
#define MIRAGE_BASE_DEMANGLE_H

#include <stddef.h>

/* Holds the whole of any name but those of heavily nested templates. */
#define DEMANGLE_ROOM 65536U

/* One printable line, made of at most the first `limit` bytes of the name, which the caller frees.
 * A symbol that is not C++, has over 1,024 bytes or takes too long stands for itself. Safe in any
 * thread. */
char *demangle(const char *symbol, size_t limit);

#endif
