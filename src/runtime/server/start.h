/* Takes control of the target as it starts, and chooses how its runs are made. */
#ifndef MIRAGE_RUNTIME_SERVER_START_H
#define MIRAGE_RUNTIME_SERVER_START_H

#include "abi/module.h"
#include "runtime/base/runtime.h"

MIRAGE_EXPORT void __mirage_register(const MirageModule *module);

typedef int MirageHarness(const uint8_t *data, size_t size);

/* Defined beside a harness's main(), which then must call `mirage_serve_harness`. */
extern const bool mirage_is_harness __attribute__((weak));

/* Defined by a program that calls `mirage_serve_main` itself, from inside its main(). */
extern const bool mirage_is_deferred __attribute__((weak));

/* Returns in a run process, with the target initialised and its counters zero. */
void mirage_enter_runner(void);

/* Returns once for each run, which lasts until the program exits. */
void mirage_serve_main(void);

/* Runs the fuzzer's inputs through `harness` for ever. Returns if there is no fuzzer. */
void mirage_serve_harness(MirageHarness *harness);

/* Runs one input in a harness that is run by itself. */
void mirage_run_harness(MirageHarness *harness, const uint8_t *data, size_t size);

#endif
