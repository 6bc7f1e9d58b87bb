/* Recovers all functions of an image, from its unwind tables and its symbols. */
#ifndef MIRAGE_ELF_RECOVERY_RECOVER_H
#define MIRAGE_ELF_RECOVERY_RECOVER_H

#include "elf/code.h"

/* The image must outlive the result. Functions whose names `unwanted` accepts, if it is not NULL,
 * are passed over. Returns NULL if the unwind tables are corrupt or there is no function. The
 * caller frees it with `code_free`. */
Code *recover_code(const Image *image, bool (*unwanted)(const char *name), Error *error);

#endif
