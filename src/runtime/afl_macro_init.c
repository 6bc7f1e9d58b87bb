/* __AFL_INIT: the snapshot, or the fork, is taken where the program says and not before main(). */
#include "runtime/link.h"
#include "runtime/start.h"

#include <errno.h>

const bool mirage_is_deferred = true;

/* NOLINTNEXTLINE(bugprone-reserved-identifier): AFL++'s name, which some programs declare */
MIRAGE_EXPORT void __afl_manual_init(void) {
    static bool called;
    /* A program with __AFL_LOOP goes on to that, which is later still. */
    if (called || !mirage_link.channel || &mirage_is_harness)
        return;
    called = true;
    int saved = errno;
    mirage_serve_main();
    errno = saved;
}
