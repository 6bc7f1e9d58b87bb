/* The entry that mirage-cc gives a program whose own start-up code runs no constructors. */
#ifndef MIRAGE_ABI_OWN_START_H
#define MIRAGE_ABI_OWN_START_H

#include <stdint.h>

/* It holds a MirageOwnStart, which mirage-cc fills in after the link, and then the entry's code. */
#define MIRAGE_OWN_START_SECTION "__mirage_start"
#define MIRAGE_OWN_START_SYMBOL "mirage_own_start"

typedef struct MirageOwnStart {
    int64_t entry, constructors; /* the program's, from this structure's start */
    uint64_t constructor_count;
} MirageOwnStart;

#endif
