/* The folders of a campaign's bugs. */
#ifndef MIRAGE_STORE_BUG_H
#define MIRAGE_STORE_BUG_H

#include "store/store.h"

/* All its text is printable. */
typedef struct Bug {
    char id[64]; /* the name of its folder */
    char kind[48];
    char place[256]; /* function, file and line, as far as they are known */
    size_t input_size;
    bool gone; /* its input no longer fails in this way; not saved */
} Bug;

/* Starts as `{0}`. Its owner frees `items`. */
typedef LIST(Bug) BugList;

/* Both are absolute, and the caller frees them. */
char *bug_input_path(const Store *store, const char *id);
char *bug_report_path(const Store *store, const char *id);

/* Makes the bug's folder, whole or not at all, or replaces the files in it. */
bool bug_save(Store *store, const Bug *bug, Bytes input, Bytes report, Error *error);

/* Adds a bug for each folder that has an input. */
bool bug_load_all(const Store *store, BugList *bugs, Error *error);

#endif
