/* Tokens for `LLVMFuzzerMutate` from compares that have no constant.
 *
 * A target with a custom mutator decodes its input, and labels seldom survive that. So either
 * operand may be the input's, and both become tokens. */
#ifndef MIRAGE_SEARCH_CUSTOM_TOKENS_H
#define MIRAGE_SEARCH_CUSTOM_TOKENS_H

#include "base/rng.h"
#include "mutate/dictionary.h"
#include "runner/runner.h"

/* Now and then runs the entry in the taint variant, and adds what it compares. */
void custom_tokens_observe(Runner *runner, const Entry *entry, Dictionary *tokens, Rng *rng);

#endif
