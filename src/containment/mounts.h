/* Gives a target private copies of folders. Each is an overlay in a mount namespace of the
 * target's own: it shows the real files, and keeps what the target writes in memory. */
#ifndef MIRAGE_CONTAINMENT_MOUNTS_H
#define MIRAGE_CONTAINMENT_MOUNTS_H

#include "base/file.h"

/* Of two for one path, the first in this order counts. */
typedef enum MountKind {
    MOUNT_WRITABLE, /* the real thing, even inside a copy */
    MOUNT_COPY,
    MOUNT_READ_ONLY /* the same, for what an overlay cannot show */
} MountKind;

typedef struct Mount {
    char *path;
    MountKind kind;
    int source; /* open while the mounts are being made */
    bool made;  /* by the last `mounts_enter` */
} Mount;

/* Starts as `{0}`. All paths are real ones, without links. */
typedef struct Mounts {
    LIST(Mount) list; /* once settled, each follows those that it lies in */
    PathList hidden;  /* real files and folders that the copies leave out */
    char *layers;     /* an empty folder, at which the target finds MIRAGE_COPIES_NAME's content */
    int user_namespace;
} Mounts;

/* Does nothing if there is no such path, or if it is a folder of which no copy can be made. */
void mounts_add(Mounts *mounts, const char *path, MountKind kind);

/* After the last `mounts_add`. */
void mounts_settle(Mounts *mounts, const char *layers);

/* Moves the calling process into new namespaces, as far as the system allows, and changes its
 * working folder. Only makes system calls. Fails if a writable place would be left out of reach. */
bool mounts_enter(Mounts *mounts);

/* The innermost mount that was made at or above `path`, or NULL. */
const Mount *mounts_find(const Mounts *mounts, const char *path);

void mounts_free(Mounts *mounts);

#endif
