/* A program or library that a target has loaded. */
#ifndef MIRAGE_EXECUTOR_TARGET_MODULE_H
#define MIRAGE_EXECUTOR_TARGET_MODULE_H

#include "abi/sites.h"
#include "base/buffer.h"

/* The table is a copy that the target cannot reach, not yet checked. */
typedef struct TargetModule {
    const char *path;
    Bytes table;
    MiragePlacement placement;
} TargetModule;

#endif
