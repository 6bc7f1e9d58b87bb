/* A process that outlives a fuzzer which is killed, just long enough to end its target's servers
 * and remove its scratch folder. The servers cannot do that: they are contained. */
#ifndef MIRAGE_CONTAINMENT_JANITOR_H
#define MIRAGE_CONTAINMENT_JANITOR_H

#include <stddef.h>
#include <sys/types.h>

/* `{0}` is no janitor, with which all of these do nothing. */
typedef struct Janitor {
    pid_t id;
    int line;
} Janitor;

/* A system without a shell gets none, and `scratch_sweep` removes the folder later. */
void janitor_start(Janitor *janitor, const char *folder);

/* Names all the process groups that there are now. Zeros are passed over. */
void janitor_tell(const Janitor *janitor, const pid_t *groups, size_t count);

/* Ends it before it has done anything. */
void janitor_dismiss(Janitor *janitor);

#endif
