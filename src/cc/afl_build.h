/* What AFL++'s variables ask of a compilation, by the table of afl/variables.h. */
#ifndef MIRAGE_CC_AFL_BUILD_H
#define MIRAGE_CC_AFL_BUILD_H

#include "base/error.h"
#include "cc/arguments.h"

/* Fills `amended` with the user's arguments and the flags that the variables stand for. Where the
 * two disagree, the user's win. Fails if a variable is refused. */
bool afl_build_amend(const char *library, int count, char *const *arguments,
                     CompilerArguments *amended, Error *error);

/* Whether clang is to get the user's arguments and nothing else. */
bool afl_build_is_plain(void);

/* The compiler that AFL_CC or AFL_CXX names, or NULL. Unsets the variable, since that compiler may
 * be a wrapper that leads back here. The caller frees it. */
char *afl_build_take_compiler(bool for_cxx);

/* For the program or library that a link has made. */
bool afl_build_finish_link(const char *output, Error *error);

#endif
