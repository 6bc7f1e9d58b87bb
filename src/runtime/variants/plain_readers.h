/* Labels the input where code without instrumentation reads or copies it, such as a main() from
 * gcc, or the system's zlib.
 *
 * The plugin puts a hook after each call that reads. Other code has none, so its calls through
 * linkage tables are led to functions that call libc and then the hook. */
#ifndef MIRAGE_RUNTIME_VARIANTS_PLAIN_READERS_H
#define MIRAGE_RUNTIME_VARIANTS_PLAIN_READERS_H

#include <stdbool.h>

/* In a variant that follows the input. If main() is instrumented, only the libraries that are not
 * get these hooks, since a hook that runs twice costs time. */
void mirage_plain_readers_start(bool is_harness);

/* Whether main() lacks instrumentation, and so may also read in ways that no hook sees. */
bool mirage_plain_readers_are_in_use(void);

#endif
