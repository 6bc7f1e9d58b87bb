#ifndef MIRAGE_TESTS_MEMORY_LIBRARY_H
#define MIRAGE_TESTS_MEMORY_LIBRARY_H

#include <dlfcn.h>
#include <stdlib.h>

void library_copy(char *to, const char *from, size_t size);
char *library_allocate(size_t size);
void library_free(char *block);
void library_jump(void);
void library_catch_and_lend(void (*leave)(void), void (*borrow)(char *bytes, size_t size));

typedef int LibraryRead(const char *bytes, long index);

/* The build of library.c that mirage-cc has instrumented. */
static inline void *open_library(int flags) {
    return dlopen(getenv("LIBRARY"), RTLD_NOW | flags);
}

static inline LibraryRead *reader_in(void *library) {
    return (LibraryRead *)dlsym(library, "library_read");
}

#endif
