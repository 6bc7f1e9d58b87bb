/* The blind changes that a custom mutator asks for, on its whole input or on one field of it.
 *
 * The fuzzer's own table of mutators is in another process, and a call there for each field would
 * cost more than most runs. This small one draws on the fuzzer's tokens instead. */
#ifndef MIRAGE_RUNTIME_COMPAT_LIBFUZZER_MUTATE_H
#define MIRAGE_RUNTIME_COMPAT_LIBFUZZER_MUTATE_H

#include "abi/mutation.h"
#include "runtime/base/runtime.h"

/* The tokens serve until the next call. */
void mirage_libfuzzer_mutate_seed(uint64_t seed, const MirageTokens *given);

/* Uniform below `limit`, which is not 0. */
uint64_t mirage_libfuzzer_mutate_random(uint64_t limit);

/* Returns the new size, which is from 1 to `capacity` unless that is 0. */
size_t mirage_libfuzzer_mutate(uint8_t *data, size_t size, size_t capacity);

#endif
