/* Makes a function follow labels through its values and memory, and log its sites. */
#ifndef MIRAGE_PLUGIN_TAINT_TAINT_H
#define MIRAGE_PLUGIN_TAINT_TAINT_H

#include "plugin/sites/observation.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/IR/Function.h>

namespace mirage {

/* `variant` is a private clone that no sanitizer will instrument. Its calls still name the
 * original callees: those that are left are redirected to taint variants afterwards. Loads that are
 * marked `nosanitize` read Mirage's own control bytes or a sanitizer's data, and carry no label. */
void addTaint(llvm::Function &variant, llvm::ArrayRef<Observation> observations);

} // namespace mirage

#endif
