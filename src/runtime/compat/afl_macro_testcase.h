/* __AFL_FUZZ_TESTCASE_BUF and __AFL_FUZZ_TESTCASE_LEN. Linked only if the program uses them. */
#ifndef MIRAGE_RUNTIME_COMPAT_AFL_MACRO_TESTCASE_H
#define MIRAGE_RUNTIME_COMPAT_AFL_MACRO_TESTCASE_H

#include "runtime/base/runtime.h"

/* The buffer never moves. A loop fills it for each run; otherwise asking for the size does. */
MIRAGE_EXPORT unsigned char *__mirage_testcase_buffer(void);
MIRAGE_EXPORT unsigned __mirage_testcase_size(void);

/* Returns the buffer. */
const uint8_t *mirage_afl_macro_testcase_fill(Input input) __attribute__((weak));

#endif
