/* Finds out what containment denies a target. Landlock does not tell, so the target's calls that
 * write or use TCP are held up, and looked at, on their way to the kernel. */
#ifndef MIRAGE_EXECUTOR_DENIALS_H
#define MIRAGE_EXECUTOR_DENIALS_H

#include "base/file.h"

#define MAX_DENIALS 3U

typedef struct Denial {
    char *path;
    char *place; /* that would have to be allowed: the file itself, or its folder */
} Denial;

/* Starts as `{0}`. Keeps one write for each place. */
typedef struct Denials {
    Denial writes[MAX_DENIALS];
    size_t count;
    bool used_tcp;
} Denials;

/* Calls `work` on a thread of its own, and watches the processes that it starts. `writable` has the
 * real paths that they may write besides scratch folders. Without seccomp nothing is found. */
void denials_watch(Denials *denials, const PathList *writable, void (*work)(void *context),
                   void *context);

void denials_free(Denials *denials);

#endif
