/* Tells which sanitizers are linked in, and counts what each run leaves allocated. */
#ifndef MIRAGE_RUNTIME_FAILURE_SANITIZERS_H
#define MIRAGE_RUNTIME_FAILURE_SANITIZERS_H

#include "runtime/base/runtime.h"

bool mirage_has_sanitizer(void);
/* Whether it has shadow memory or an allocator of its own. */
bool mirage_has_heavy_sanitizer(void);

/* After the constructors: tells the fuzzer, and starts to count. */
void mirage_sanitizers_start(void);

/* What is allocated now, or 0 without a sanitizer's heap. */
uint32_t mirage_sanitizers_heap_kb(void);

#endif
