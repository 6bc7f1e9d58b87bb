/* Finds the user's files that a target would reach by relative paths, so that links in its scratch
 * folder can lead to them and its arguments can stay as they are.
 *
 * A *head* is a path's first name, with any `../` before it: `data` or `../../lib`. */
#ifndef MIRAGE_CONTAINMENT_LINKS_H
#define MIRAGE_CONTAINMENT_LINKS_H

#include "base/file.h"

/* The head of the path in the first `size` bytes, or NULL if it has none. The caller frees it. */
char *links_head(const char *path, size_t size);

/* How many folders up a head lies. */
unsigned links_climbs(const char *head);

/* Adds, once each, the heads of all that may be a relative path in `word`: those that exist in the
 * working folder, and those above it, where the target could make nothing without a link. */
void links_find(const char *word, PathList *heads);

#endif
