/* Spares a snapshot's runs the formatting of output that is thrown away. `printf` and its like
 * still return what they would, and still crash on a bad string. */
#ifndef MIRAGE_RUNTIME_FAST_IO_SKIPPED_OUTPUT_H
#define MIRAGE_RUNTIME_FAST_IO_SKIPPED_OUTPUT_H

/* In the server. */
void mirage_skipped_output_start(void);

/* In a run process, before the snapshot: redirects the calls that go to libc through linkage
 * tables. */
void mirage_skipped_output_apply(void);

#endif
