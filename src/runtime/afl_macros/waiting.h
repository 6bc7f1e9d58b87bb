/* Lets a program run on to one of AFL++'s macros before its server starts. */
#ifndef MIRAGE_RUNTIME_AFL_MACROS_WAITING_H
#define MIRAGE_RUNTIME_AFL_MACROS_WAITING_H

#include "runtime/base/link.h"
#include "runtime/base/system.h"
#include "runtime/files/input_file.h"

#include <stdbool.h>

/* Whether the fuzzer is waiting for the program to get to its macros. */
static inline bool mirage_afl_macro_awaited(void) {
    return mirage_link.channel && !mirage_link.lane->plain_main;
}

/* For a constructor: the program may open its input on the way there. */
static inline void mirage_afl_macro_prepare(void) {
    if (!mirage_afl_macro_awaited())
        return;
    mirage_input_file_start();
    mirage_input_file_write((Input){(const uint8_t *)"", 0});
    /* A snapshot would take it for the program's. */
    SYSCALL(SYS_close, MIRAGE_FD_INPUT);
    mirage_input_file_detach();
}

/* For the exit of a program that did not get there, as happens in all but one of its modes. */
static inline void mirage_afl_macro_missed(void) {
    if (mirage_afl_macro_awaited() && !mirage_link.lane->is_harness)
        mirage_link.lane->plain_main = true;
}

/* Whether main() is on its way to a snapshot at its input. If it exits now, it is started again and
 * does without that. */
static inline bool mirage_afl_macro_precedes_snapshot(void) {
    return mirage_link.channel && mirage_link.lane->is_deferred && !mirage_link.lane->run_process;
}

#endif
