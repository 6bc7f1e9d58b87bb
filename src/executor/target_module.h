/* A program or library that a target has loaded. */
#ifndef MIRAGE_EXECUTOR_TARGET_MODULE_H
#define MIRAGE_EXECUTOR_TARGET_MODULE_H

#include "abi/sites.h"
#include "base/buffer.h"

/* The table is a private copy, not yet checked. */
typedef struct TargetModule {
    const char *path;
    Bytes table;
    MiragePlacement placement;
} TargetModule;

#endif
