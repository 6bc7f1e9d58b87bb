/* Tells where a file of the debug information is, and whose it is. */
#ifndef MIRAGE_PLUGIN_MODULE_SOURCE_FILES_H
#define MIRAGE_PLUGIN_MODULE_SOURCE_FILES_H

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DebugLoc.h>

#include <string>

namespace mirage {

/* Absolute, if the debug information allows. */
std::string pathOf(const llvm::DIFile &file);
/* Whether a file belongs to the C or C++ library or to the compiler, and so not to the target. */
bool isSystemFile(const llvm::DIFile *file);

/* Code that came from a system header is known to the user by the line that called it. */
llvm::DebugLoc ownLocation(const llvm::DebugLoc &location);

} // namespace mirage

#endif
