/* Reads what the dynamic section tells the loader. */
#ifndef MIRAGE_REPAIR_REWRITE_DYNAMIC_H
#define MIRAGE_REPAIR_REWRITE_DYNAMIC_H

#include "elf/image.h"

/* The value of a DT_ entry, or 0 if there is none. */
uint64_t dynamic_value(const Image *image, int64_t tag);

/* The table that two entries give the address and size of, cut to what the file holds. */
AddressSpan dynamic_table(const Image *image, int64_t address_tag, int64_t size_tag);

#endif
