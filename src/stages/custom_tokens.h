/* Tokens for `LLVMFuzzerMutate` from compares that have no constant.
 *
 * A target with a custom mutator decodes its input, and labels seldom survive that. So either
 * operand may be the input's, and both become tokens. */
#ifndef MIRAGE_STAGES_CUSTOM_TOKENS_H
#define MIRAGE_STAGES_CUSTOM_TOKENS_H

#include "stages/search.h"

/* Now and then runs the entry in the taint variant, and adds what it compares. */
void custom_tokens_observe(Search *search, const Entry *entry, Dictionary *tokens);

#endif
