/* The mode for binaries that AFL++ built. The bridge in src/helpers speaks to their fork server. */
#ifndef MIRAGE_EXECUTOR_MODES_MODE_AFL_H
#define MIRAGE_EXECUTOR_MODES_MODE_AFL_H

#include <stdbool.h>

bool mode_afl_recognises(const char *path);

#endif
