#include "mutate/mutators.h"

#define DESCRIBE(name, weight, traits) {#name, mutator_##name, weight, traits},
const Mutator mutators[MUTATOR_COUNT] = {MUTATORS(DESCRIBE)};
