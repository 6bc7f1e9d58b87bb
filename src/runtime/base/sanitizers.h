/* Tells which sanitizers are linked in, and counts what each run leaves allocated. */
#ifndef MIRAGE_RUNTIME_BASE_SANITIZERS_H
#define MIRAGE_RUNTIME_BASE_SANITIZERS_H

#include "runtime/base/runtime.h"

bool mirage_sanitizers_any(void);
/* Whether it has shadow memory or an allocator of its own. */
bool mirage_sanitizers_any_heavy(void);

/* Whether a snapshot can put back all that they keep. */
bool mirage_sanitizers_allow_snapshot(void);

/* Whether ASan has found an error. */
bool mirage_sanitizers_are_reporting(void);

typedef void MallocHook(const volatile void *block, size_t size);
typedef void FreeHook(const volatile void *block);

/* Adds a pair of functions that a sanitizer's allocator calls. */
void mirage_sanitizers_watch_heap(MallocHook *after_malloc, FreeHook *before_free);

/* After the constructors: tells the fuzzer, and starts to count. */
void mirage_sanitizers_start(void);

/* What is allocated now, or 0 without a sanitizer's heap. */
uint32_t mirage_sanitizers_heap_kb(void);

#endif
