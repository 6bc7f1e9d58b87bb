/* Says what the functions of libc do with the memory that they are given. */
#ifndef MIRAGE_PLUGIN_HAZARDS_LIBRARY_H
#define MIRAGE_PLUGIN_HAZARDS_LIBRARY_H

#include <llvm/IR/InstrTypes.h>

#include <string_view>

namespace mirage {

/* A letter for each of the call's first arguments, or none for an unknown function:
 *
 *   w, r  is written or read for a length    n  the length, or one of its two factors
 *   s     gets a string                      p  is read as a string
 *   <     the rest are printed               >  the rest are scanned into
 *   d     is a string that is duplicated     -  anything else */
std::string_view rolesOfArguments(const llvm::CallBase &call);

} // namespace mirage

#endif
