/* Does once, in the server, what libc would otherwise do again in every run of a main(). */
#ifndef MIRAGE_RUNTIME_MODES_LIBC_WARMUP_H
#define MIRAGE_RUNTIME_MODES_LIBC_WARMUP_H

/* Leaves the heap as the program would find it by itself, unless it uses locales or time zones. */
void mirage_libc_warmup(void);

#endif
