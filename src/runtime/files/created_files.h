/* Removes the files that a harness leaves, at no cost to one that makes none. */
#ifndef MIRAGE_RUNTIME_FILES_CREATED_FILES_H
#define MIRAGE_RUNTIME_FILES_CREATED_FILES_H

#include "runtime/base/runtime.h"

/* Not zero while the folder needs a look after each run. */
extern volatile unsigned mirage_created_files_looks __attribute__((visibility("hidden")));

/* In each run process. */
void mirage_created_files_start(void);

/* After a run, if there are looks to be had. `repeat` calls the harness with that run's input. */
void mirage_created_files_clear(void (*repeat)(void *context), void *context);

#endif
