/* A program, its shared library and a module that it loads, for each build system to build. Each
 * part has a word of its own that makes it abort. */
#ifndef GATE_H
#define GATE_H

#include <stddef.h>

#define PUBLIC __attribute__((visibility("default")))

PUBLIC void gate_read(const char *data, size_t size);
PUBLIC void extra_read(const char *data, size_t size);

#endif
