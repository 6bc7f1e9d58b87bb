/* A process that outlives a fuzzer which is killed, just long enough to end its target's servers
 * and remove its scratch folder. The servers cannot do that: they are contained. */
#ifndef MIRAGE_CONTAINMENT_CLEANUP_PROCESS_H
#define MIRAGE_CONTAINMENT_CLEANUP_PROCESS_H

#include <stddef.h>
#include <sys/types.h>

/* `{0}` is no process, with which all of these do nothing. */
typedef struct CleanupProcess {
    pid_t id;
    int socket;
} CleanupProcess;

/* A system without a shell gets none, and `scratch_sweep` removes the folder later. */
void cleanup_process_start(CleanupProcess *cleanup, const char *folder);

/* Names all the process groups that there are now. Zeros are passed over. */
void cleanup_process_set_groups(const CleanupProcess *cleanup, const pid_t *groups, size_t count);

/* For a child of `vfork`, whose parent may be killed before it can name the new group. */
void cleanup_process_add_own_group(const CleanupProcess *cleanup);

/* Ends it before it has done anything. */
void cleanup_process_cancel(CleanupProcess *cleanup);

#endif
