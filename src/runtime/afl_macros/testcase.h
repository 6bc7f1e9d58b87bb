/* __AFL_FUZZ_TESTCASE_BUF and __AFL_FUZZ_TESTCASE_LEN. */
#ifndef MIRAGE_RUNTIME_AFL_MACROS_TESTCASE_H
#define MIRAGE_RUNTIME_AFL_MACROS_TESTCASE_H

#include "runtime/base/runtime.h"

/* The buffer never moves. Once it is in use, a loop fills it for each run. Until then, asking for
 * it or for the size does. */
MIRAGE_EXPORT unsigned char *__mirage_testcase_buffer(void);
MIRAGE_EXPORT unsigned __mirage_testcase_size(void);

bool mirage_testcase_is_used(void);

/* Returns the buffer. */
const uint8_t *mirage_testcase_fill(Input input);

#endif
