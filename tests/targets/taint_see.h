/* Makes a site of a value. The comment that follows a use says which origins its records have:
 * offsets and ranges of them, "length", "text", or "none". */
#ifndef MIRAGE_TESTS_TAINT_SEE_H
#define MIRAGE_TESTS_TAINT_SEE_H

#include <stdint.h>

static volatile uint64_t never = 0x6e657665726d6f72;
static volatile unsigned matches;

#define SEE(value) ((uint64_t)(value) == never ? (void)(matches = matches + 1) : (void)0)
#define SEE_REAL(value) ((value) == (double)never ? (void)(matches = matches + 1) : (void)0)

#define APART __attribute__((noinline))

#endif
