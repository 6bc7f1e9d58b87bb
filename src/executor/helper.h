/* Finds the small programs and libraries that are installed beside Mirage. */
#ifndef MIRAGE_EXECUTOR_HELPER_H
#define MIRAGE_EXECUTOR_HELPER_H

#include "base/error.h"

/* An absolute path, which the caller frees, or NULL. */
char *helper_find(const char *name, Error *error);

#endif
