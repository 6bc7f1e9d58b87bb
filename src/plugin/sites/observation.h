/* A place in a variant at which a site's operands are at hand. */
#ifndef MIRAGE_PLUGIN_SITES_OBSERVATION_H
#define MIRAGE_PLUGIN_SITES_OBSERVATION_H

#include "abi/sites.h"

#include <llvm/IR/Constant.h>
#include <llvm/IR/Instruction.h>

namespace mirage {

/* What a site compares. For a memory site these are two pointers, each with an integer limit on
 * its length or with none. Otherwise they are integers of up to 64 bits, pointers, floats or
 * doubles, and a switch has no right one. */
struct Operands {
    llvm::Value *left = nullptr, *right = nullptr;
    llvm::Value *leftLimit = nullptr, *rightLimit = nullptr;
};

struct Observation {
    llvm::Instruction *before; /* where the hook's call belongs; the operands dominate it */
    llvm::Constant *record;    /* the address of the site's MirageSite */
    MirageSiteKind kind;
    Operands operands;
    bool hoisted; /* the end of a hoisted slice, which runs only under MIRAGE_LOG_HOISTED */
};

} // namespace mirage

#endif
