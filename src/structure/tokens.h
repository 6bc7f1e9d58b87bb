/* Turns what the target compares its input with into tokens for mutators. */
#ifndef MIRAGE_STRUCTURE_TOKENS_H
#define MIRAGE_STRUCTURE_TOKENS_H

#include "coverage/coverage.h"
#include "mutate/dictionary.h"
#include "taintlog/compares.h"

/* Adds the constants that the open outcomes of the sites in `trace` are waiting for. */
void tokens_at_frontier(Dictionary *tokens, const Program *program, const Coverage *coverage,
                        Trace trace);

/* Adds the strings and wide numbers that the input's bytes were tested against for equality. */
void tokens_from_log(Dictionary *tokens, const Program *program, const TaintLog *log);

#endif
