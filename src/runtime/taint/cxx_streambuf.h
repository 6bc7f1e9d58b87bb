/* Finds the buffers of the C++ libraries' streams, and the text that they yield. */
#ifndef MIRAGE_RUNTIME_TAINT_CXX_STREAMBUF_H
#define MIRAGE_RUNTIME_TAINT_CXX_STREAMBUF_H

#include "runtime/taint/cxx.h"

/* A `std::streambuf`. Its object is NULL if a stream has none. */
typedef struct Streambuf {
    const void *object;
    MirageCxxLibrary library;
} Streambuf;

typedef struct StreambufAreas {
    const char *get_start, *get_next, *get_end;
    const char *put_start, *put_next, *put_end;
} StreambufAreas;

/* What `std::ios`, the virtual base of all streams, holds. */
typedef struct IosState {
    Streambuf buffer;
    unsigned base; /* of the integers that it reads */
    bool failed;
} IosState;

/* A virtual function of a library's. The reference is weak, as a program may lack the library. */
#define CXX_MEMBER(name, symbol) extern __attribute__((weak)) int name(void) __asm__(symbol)
#define LIBSTDCXX_STREAMBUF "_ZNSt15basic_streambufIcSt11char_traitsIcEE"
#define LIBCXX_STREAMBUF "_ZNSt3__115basic_streambufIcNS_11char_traitsIcEEE"

IosState mirage_streambuf_of_stream(const void *stream, MirageCxxLibrary library);
const StreambufAreas *mirage_streambuf_areas(Streambuf buffer);
bool mirage_streambuf_is_file(Streambuf buffer);

/* Whether a virtual call of `callee` on `object`, which may be of any class, has refilled a buffer
 * of a library's. Then sets `buffer`, and `taken` to the characters that the call took. */
bool mirage_streambuf_was_refilled(int (*callee)(void), const void *object, Streambuf *buffer,
                                   size_t *taken);

/* The text that `buffer` yields next, as text.h has it, or NULL. At least `consumed` characters
 * were read since the last call. Also labels a file's buffer, from which inline members read. */
const char *mirage_streambuf_next(Streambuf buffer, size_t consumed);

/* How much of `text` has been read since, or 0 if the buffer refills in a way of its own. */
size_t mirage_streambuf_taken(Streambuf buffer, const char *text, size_t at_least);

/* Forgets where all C++ streams are. */
void mirage_streambuf_forget(void);

#endif
