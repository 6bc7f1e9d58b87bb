/* Notices that the files of a target have been rebuilt. */
#ifndef MIRAGE_CAMPAIGN_REBUILD_H
#define MIRAGE_CAMPAIGN_REBUILD_H

#include "base/memory.h"
#include "executor/executor.h"

typedef struct BuildFile {
    char *path;
    uint64_t stamp;
} BuildFile;

/* Owns the paths. Starts as `{0}`. */
typedef LIST(BuildFile) Build;

/* Adds a program, which is looked up as a shell would. NULL is ignored. */
void build_add_program(Build *build, const char *name);
/* Adds the instrumented programs and libraries that an executor has loaded. */
void build_add_modules(Build *build, const Executor *executor);

/* The path of a file that is no longer as it was, or NULL. */
const char *build_changed(const Build *build);

/* Takes the files as they are now. */
void build_accept(Build *build);

void build_free(Build *build);

#endif
