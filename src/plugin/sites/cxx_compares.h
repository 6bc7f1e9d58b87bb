/* Makes memory sites of the calls by which C++ compares text, searches it or looks it up.
 *
 * The site is the call, whether the library has the callee or a header has. So each caller has its
 * own outcomes, and both operands are whole, with their sizes. */
#ifndef MIRAGE_PLUGIN_SITES_CXX_COMPARES_H
#define MIRAGE_PLUGIN_SITES_CXX_COMPARES_H

#include "plugin/sites/points.h"

#include <optional>

namespace mirage {

/* Before optimisation. A lookup that is inlined no longer shows its container. */
void keepLookupsWhole(llvm::Function &function);

/* If `condition` tests the result of such a call, describes that in `site` and returns true. */
bool describeCxxTest(IrSite &site, llvm::Value *condition);

/* The site of such a call whose result no condition tests for a match. May add a block. */
std::optional<IrSite> describeUntestedCxxCall(llvm::Instruction &instruction);

} // namespace mirage

#endif
