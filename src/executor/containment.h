/* Has Landlock keep a target from writing outside its folders, from TCP, and from signalling other
 * programs, as far as the kernel knows how. It guards against accidents, not against malice. */
#ifndef MIRAGE_EXECUTOR_CONTAINMENT_H
#define MIRAGE_EXECUTOR_CONTAINMENT_H

#include "base/file.h"

/* The kernel's version of Landlock, or 0 if it has none. */
int containment_version(void);

/* A sentence on what that version cannot deny, or NULL if it can do all that is asked. */
const char *containment_gap(int version, bool allow_network);

/* Makes the rules: a descriptor that the caller closes, or -1 without Landlock. */
bool containment_make(const PathList *writable, bool allow_network, int *rules, Error *error);

/* Binds the calling process for good. Only makes system calls. */
bool containment_enter(int rules);

/* Whether the rules let a target write at `path`. All paths are real ones, without links. */
bool containment_allows(const PathList *writable, const char *path);

#endif
