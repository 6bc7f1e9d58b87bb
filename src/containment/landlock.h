/* Has Landlock keep a target from writing outside its folders, from TCP, and from signalling other
 * programs, as far as the kernel knows how. It guards against accidents, not against malice. */
#ifndef MIRAGE_CONTAINMENT_LANDLOCK_H
#define MIRAGE_CONTAINMENT_LANDLOCK_H

#include "base/file.h"

/* The kernel's version of Landlock, or 0 if it has none. */
int containment_version(void);

/* A sentence on what that version cannot deny, or NULL if it can do all that is asked. */
const char *containment_gap(int version, bool allow_network);

/* Rules that are being put together. The next three only make system calls, and set `errno`. */
typedef struct Rules {
    int descriptor; /* -1 without Landlock */
    uint64_t rights;
} Rules;

bool containment_begin(Rules *rules, bool allow_network);

/* Lets the target write the file, or below the folder, that is at `path` now. */
void containment_allow(const Rules *rules, const char *path);

/* Binds the calling process for good. */
bool containment_enter(const Rules *rules);

/* Whether `path` is `place` or lies below it. Both are real paths, without links. */
bool containment_is_within(const char *path, const char *place);

/* Whether it is within one of `places`. */
bool containment_lists(const PathList *places, const char *path);

/* Whether it is one of the devices that every target may write. */
bool containment_is_open_device(const char *path);

#endif
