/* One worker's custom mutators: a harness's own, and AFL++'s libraries.
 *
 * They never run in the fuzzer. A harness's runs in the target and the libraries in a host process,
 * so one that crashes costs a turn. One that never works ends the campaign with an error. */
#ifndef MIRAGE_SEARCH_CUSTOM_MUTATORS_H
#define MIRAGE_SEARCH_CUSTOM_MUTATORS_H

#include "abi/mutation.h"
#include "base/file.h"
#include "base/rng.h"
#include "executor/executor.h"
#include "mutate/dictionary.h"

typedef struct CustomMutators CustomMutators;

/* There may turn out to be no mutators. `libraries` may be NULL. `target` must outlive
 * the result, and `options` are those that it was started with. */
CustomMutators *custom_mutators_start(Executor *target, const ExecutorOptions *options,
                                      const PathList *libraries, uint64_t seed, Error *error);
void custom_mutators_stop(CustomMutators *custom);

/* Makes a mutator that is at work, and all later ones, return at once. Safe in any thread. */
void custom_mutators_interrupt(CustomMutators *custom);

/* Whether any mutator has this ability of abi/mutation.h. False for NULL. */
bool custom_mutators_can(const CustomMutators *custom, unsigned ability);

#define CUSTOM_PARTNERS 8U
#define CUSTOM_DICTIONARIES 3U

typedef struct MutationRequest {
    Bytes input;
    uint32_t entry;
    size_t wanted;
    Bytes partners[CUSTOM_PARTNERS];
    const Dictionary *dictionaries[CUSTOM_DICTIONARIES];
    unsigned timeout_ms; /* the target's, which is put back afterwards */
} MutationRequest;

/* Starts as `{0}`. The mutants are valid until the next call of `custom_mutators_mutate`. */
typedef struct MutationResult {
    const Bytes *mutants;
    size_t count;
    bool more; /* pass the same request and this result again for the rest */
} MutationResult;

/* The target's batch must be empty. */
bool custom_mutators_mutate(CustomMutators *custom, const MutationRequest *request, Rng *rng,
                            MutationResult *result, Error *error);

/* As `executor_run` on the target, which gets each input as the libraries post-process it. A run
 * keeps its original input, unless it is one of the source variant that failed. */
bool custom_mutators_run(void *mutators, MirageVariant variant, unsigned reports, const Run **runs,
                         size_t *count, Error *error);

/* Shows `keep` ever shorter forms of `input`. Returns false if no library trims. */
bool custom_mutators_trim(CustomMutators *custom, Bytes input,
                          bool (*keep)(void *context, Bytes shorter), void *context);

#endif
