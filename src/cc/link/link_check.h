/* Looks at what the linker made. Scripts and options can drop or move what the runtime needs, and
 * no linker complains of that. */
#ifndef MIRAGE_CC_LINK_LINK_CHECK_H
#define MIRAGE_CC_LINK_LINK_CHECK_H

#include "base/error.h"
#include "cc/request.h"

/* Fails if the fuzzer would not see the instrumented code in `request->output`. A file that is not
 * ELF passes. A program whose own start-up code runs no constructors is given an entry that does.
 */
bool link_check(const CompilerRequest *request, Error *error);

#endif
