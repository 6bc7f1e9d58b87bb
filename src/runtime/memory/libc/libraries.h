/* Sends the calls that libraries without instrumentation make of libc to the wrappers too. A size
 * that the target gives such a library is then checked where it reaches `memcpy` or `read`. */
#ifndef MIRAGE_RUNTIME_MEMORY_LIBC_LIBRARIES_H
#define MIRAGE_RUNTIME_MEMORY_LIBC_LIBRARIES_H

/* For the libraries that are loaded by now. */
void mirage_libraries_wrap_calls(void);

#endif
