/* Code that depends on all that a rewriter can break. */
#ifndef MIRAGE_TESTS_WORK_H
#define MIRAGE_TESTS_WORK_H

#include <stddef.h>
#include <stdint.h>

typedef uint64_t Work(const uint8_t *data, size_t size);

/* Each returns a digest. The first calls no other module. */
Work work_compute, work_libc;

/* The address of `work_compute`, as its own module sees it. */
Work *work_address(void);

/* The names of the two innermost functions, by the dynamic symbols. */
void work_trace(const uint8_t *data, size_t size, const char *names[2]);

#endif
