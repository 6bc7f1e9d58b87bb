/* Reads numbers as users type them. */
#ifndef MIRAGE_CLI_OPTIONS_QUANTITY_H
#define MIRAGE_CLI_OPTIONS_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

/* Decimal digits and nothing else. */
bool quantity_count(const char *text, uint64_t *count);

/* A number, perhaps with a fraction, and one of ms, s, m, h and d; `unit_ms` applies without one.
 * Rounds up to whole milliseconds. */
bool quantity_time(const char *text, uint64_t unit_ms, uint64_t *ms);

/* A whole number, perhaps with one of k, M, G and T, or "none" for 0. Rounds up. */
bool quantity_megabytes(const char *text, uint64_t *megabytes);

#endif
