/* Writes a result to the file that the user has named. */
#ifndef MIRAGE_CLI_IO_DESTINATION_H
#define MIRAGE_CLI_IO_DESTINATION_H

#include "base/buffer.h"
#include "base/error.h"

/* Refuses, before any long work, a path that cannot be written. */
bool destination_check(const char *path, Error *error);

/* A regular file appears whole or not at all. A link, pipe or device is written through. */
bool destination_write(const char *path, Bytes content, Error *error);

#endif
