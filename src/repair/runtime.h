/* Finds what repair needs of the runtime of afl-clang-fast and afl-clang-lto, in stripped files
 * too: its dynamic symbols stay, and the rest is read from its code. */
#ifndef MIRAGE_REPAIR_RUNTIME_H
#define MIRAGE_REPAIR_RUNTIME_H

#include "audit/result.h"

/* The size of AFL's map unless a program announces another. */
#define AFL_MAP_SIZE 65536U

/* All are addresses unless a comment says otherwise, and 0 where they are not needed. */
typedef struct Runtime {
    bool linked; /* it is in this module, which is a program; else the module is a library */
    /* __afl_area_ptr itself, or in a library its slot in the GOT. */
    uint64_t area;
    /* The slot in .init_array whose constructor is to be wrapped, and that constructor. */
    uint64_t constructor_slot, constructor;
    uint64_t final_loc, map_size; /* the variables __afl_NAME, if AFL++'s is linked */
    uint64_t guard_init;          /* numbers guards, if AFL++'s is linked */
    uint64_t guard_init_slot;     /* in a PCGUARD library's GOT */
    /* The value that an LTO module's constructor stores in __afl_final_loc, and where it is. In
     * version 5 the variable starts with that value, and so is itself the field. */
    uint32_t last_index;
    uint64_t last_index_field;
} Runtime;

bool runtime_find(const Audit *audit, Runtime *runtime, Error *error);

#endif
