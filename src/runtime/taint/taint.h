/* Follows the input through the taint variant. */
#ifndef MIRAGE_RUNTIME_TAINT_TAINT_H
#define MIRAGE_RUNTIME_TAINT_TAINT_H

#include "abi/taint.h"

#include <stddef.h>
#include <sys/stat.h>

/* Once, before any code of the variant runs. */
void mirage_taint_start(MirageTaintArea *area);

/* Before each run, in the process that makes it. `input` stays valid and unchanged during the run.
 * `file` describes the regular file that holds it, whether that is named by an argument or open as
 * standard input. It is NULL for a harness, whose own copy of the input is at `argument`. */
void mirage_taint_begin(const uint8_t *input, size_t size, const struct stat *file,
                        const uint8_t *argument);

#endif
