#include "runtime/memory/libc/libraries.h"

#include "abi/checked_calls.h"
#include "abi/memory.h"
#include "runtime/base/linkage.h"

#include <string.h>

#define DECLARE_WRAPPER(function, wrapper, type)                                                   \
    void wrapper_of_##function(void) __asm__(MIRAGE_CHECKED_PREFIX #wrapper);
#define WRAPPER_ROW(function, wrapper, type) {#function, wrapper_of_##function},

MIRAGE_CHECKED_CALLS(DECLARE_WRAPPER)

static const struct {
    const char *name;
    void (*wrapper)(void);
} wrappers[] = {MIRAGE_CHECKED_CALLS(WRAPPER_ROW)};

/* The wrappers themselves call through the program's imports. */
static void *choose(const Import *import, void *context) {
    (void)context;
    for (size_t i = 0; import->is_imported_by_library && i < sizeof wrappers / sizeof *wrappers;
         i++)
        if (import->name[0] == wrappers[i].name[0] && strcmp(import->name, wrappers[i].name) == 0)
            return (void *)wrappers[i].wrapper;
    return NULL;
}

void mirage_libraries_wrap_calls(void) {
    mirage_linkage_visit(choose, NULL);
}
