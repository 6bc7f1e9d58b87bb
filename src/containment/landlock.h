/* Has Landlock keep a target from writing outside its folders, from TCP, and from signalling other
 * programs, as far as the kernel knows how. It guards against accidents, not against malice. */
#ifndef MIRAGE_CONTAINMENT_LANDLOCK_H
#define MIRAGE_CONTAINMENT_LANDLOCK_H

#include "base/file.h"

/* The kernel's version of Landlock, or 0 if it has none. */
int landlock_version(void);

/* A sentence on what that version cannot deny, or NULL if it can do all that is asked. */
const char *landlock_gap(int version, bool allow_network);

/* Rules that are being put together. The next three only make system calls, and set `errno`. */
typedef struct LandlockRules {
    int descriptor; /* -1 without Landlock */
    uint64_t rights;
} LandlockRules;

bool landlock_begin(LandlockRules *rules, bool allow_network);

/* Lets the target write the file, or below the folder, that is at `path` now. */
void landlock_allow(const LandlockRules *rules, const char *path);

/* Binds the calling process for good. */
bool landlock_enter(const LandlockRules *rules);

/* Whether it is one of the devices that every target may write. */
bool landlock_is_open_device(const char *path);

#endif
