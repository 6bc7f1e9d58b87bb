/* What the fuzzer puts beside a target's scratch folder, for the runtime to undo a run's writes.
 *
 * The *root* is the last folder in the scratch folder's path whose name starts with the prefix. */
#ifndef MIRAGE_ABI_SCRATCH_H
#define MIRAGE_ABI_SCRATCH_H

#define MIRAGE_ROOT_PREFIX "mirage-scratch-"

/* A file in the root. It has pairs of strings, each with its NUL: an absolute path, and the content
 * of the link that every run must find there, or an empty one if it must find nothing. */
#define MIRAGE_RESETS_NAME "resets"
#define MIRAGE_MAX_RESETS (1U << 16)

/* A folder in the root, on which each server sees a tmpfs of its own. For private copy N, from 0
 * on, it has the overlay's upper layer as `N`, and a link to where the overlay is as `N.place`. */
#define MIRAGE_COPIES_NAME "copies"
#define MIRAGE_PLACE_SUFFIX ".place"
#define MIRAGE_MAX_COPIES 8U

#endif
