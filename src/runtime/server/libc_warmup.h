/* Does once, in the server, what libc would otherwise do again in every run of a main(). */
#ifndef MIRAGE_RUNTIME_SERVER_LIBC_WARMUP_H
#define MIRAGE_RUNTIME_SERVER_LIBC_WARMUP_H

/* Leaves the heap as the program would find it by itself, unless it uses locales or time zones. */
void mirage_warm_libc(void);

#endif
