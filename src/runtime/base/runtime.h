/* What the parts of the runtime offer one another.
 *
 * The runtime shares a namespace with its target. Its global names all start with `mirage_`, or
 * with `__mirage_` if compiled code refers to them. */
#ifndef MIRAGE_RUNTIME_BASE_RUNTIME_H
#define MIRAGE_RUNTIME_BASE_RUNTIME_H

#include "abi/sites.h"

#include <stdbool.h>
#include <stddef.h>

#define MIRAGE_EXPORT __attribute__((visibility("default")))

/* The numbers by which the fuzzer knows a site and the counter of its outcome 0. */
uint32_t mirage_site_number(const MirageSite *site);
uint32_t mirage_site_counter(const MirageSite *site);

/* Zeroed memory that no snapshot restores and that is private to this variant's processes. Pages
 * cost nothing until they are touched. Only for use while the variant starts. */
void *mirage_scratch(size_t size);

#endif
