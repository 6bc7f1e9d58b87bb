#include "runtime/snapshot/asan_globals.h"

#include "runtime/base/linkage.h"

/* The last priority that is not reserved. ASan's own destructors follow it. */
#define LATE 101

/* NOLINTBEGIN(bugprone-reserved-identifier): ASan's names */
extern void __asan_unregister_elf_globals(uintptr_t *registered, void *start, void *end)
    __attribute__((weak));
/* Each image has its own, and this is the program's. */
extern uintptr_t ___asan_globals_registered __attribute__((weak, visibility("hidden")));
/* NOLINTEND(bugprone-reserved-identifier) */

static bool is_wanted, is_exiting;

/* A library that is closed during the run must still lose its poison. */
static void unregister_library(uintptr_t *registered, void *start, void *end) {
    if (!is_exiting)
        __asan_unregister_elf_globals(registered, start, end);
}

/* The program's destructors come before those of its libraries. */
__attribute__((destructor(LATE))) static void before_unregistering(void) {
    is_exiting = is_wanted;
    if (is_exiting && &___asan_globals_registered)
        ___asan_globals_registered = 0;
}

void mirage_asan_globals_keep(void) {
    is_wanted = __asan_unregister_elf_globals != NULL;
    if (is_wanted)
        mirage_linkage_redirect(__asan_unregister_elf_globals, unregister_library);
}

bool mirage_asan_globals_were_kept(void) {
    return is_exiting;
}
