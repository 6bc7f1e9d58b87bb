/* Keeps ccache from returning an object that was compiled under other settings. It knows only the
 * arguments and the source, but not the environment, the clang, the plugin or the lists of what to
 * instrument. So the preprocessor's output, which it hashes, gets a line that depends on them all.
 */
#ifndef MIRAGE_CC_CCACHE_H
#define MIRAGE_CC_CCACHE_H

#include "base/error.h"
#include "cc/command.h"

bool ccache_is_caller(void);

/* Adds that line to the output of `request`, which clang has just preprocessed. */
bool ccache_mark(const Toolchain *toolchain, const CompilerRequest *request, Error *error);

#endif
