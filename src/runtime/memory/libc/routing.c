#include "runtime/memory/libc/routing.h"

#include "abi/checked_calls.h"
#include "abi/memory.h"
#include "runtime/base/linkage.h"
#include "runtime/base/system.h"
#include "runtime/x86_64/check_entry.h"

#include <sys/mman.h>

#define DECLARE_ROUTE(function, wrapper, type)                                                     \
    void linked_##function(void) __asm__(#function) __attribute__((weak));                         \
    void wrapper_of_##function(void) __asm__(MIRAGE_CHECKED_PREFIX #wrapper);
#define ROUTE_ROW(function, wrapper, type) {#function, linked_##function, wrapper_of_##function},

MIRAGE_LINKABLE_CALLS(DECLARE_ROUTE)

typedef struct Route {
    const char *name;
    void (*linked)(void), (*wrapper)(void);
} Route;

static const Route routes[] = {MIRAGE_LINKABLE_CALLS(ROUTE_ROW)};

#define ROUTES_END (routes + sizeof routes / sizeof *routes)

static bool is_first_of_its_wrapper(const Route *route) {
    const Route *first = routes;
    while (first->wrapper != route->wrapper)
        first++;
    return first == route;
}

void mirage_routing_skip_wrappers(void) {
    for (const Route *route = routes; route < ROUTES_END; route++) {
        if (!route->linked || !mirage_check_entry_has_forms((const void *)route->linked) ||
            !is_first_of_its_wrapper(route))
            continue;
        uintptr_t start = page_floor((uintptr_t)route->wrapper);
        size_t size = (uintptr_t)route->wrapper + CHECK_ENTRY_JUMP_ROOM - start;
        if (SYSCALL(SYS_mprotect, start, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
            return;
        mirage_check_entry_write_jump((uint8_t *)route->wrapper, (const void *)route->linked);
        SYSCALL(SYS_mprotect, start, size, PROT_READ | PROT_EXEC);
    }
}

/* The wrappers themselves call through the program's imports. */
static void *choose(const Import *import, void *context) {
    (void)context;
    for (const Route *route = routes; import->is_imported_by_library && route < ROUTES_END; route++)
        if (import->name[0] == route->name[0] && import->name[1] == route->name[1] &&
            mirage_is_same_text(import->name, route->name))
            return import->function == (const void *)route->wrapper ? NULL : (void *)route->wrapper;
    return NULL;
}

void __mirage_checked_libraries(void) {
    mirage_linkage_visit(choose, NULL);
}
