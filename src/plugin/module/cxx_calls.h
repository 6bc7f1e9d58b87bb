/* Recognises the calls of libstdc++ and libc++, by what their names say in the source.
 *
 * Both libraries, and all their versions, spell a function alike once their inline namespaces, ABI
 * tags, default template arguments, `basic_` and `const` are left out. A space between words
 * becomes an underscore: `string::find(char*,unsigned_long)`. */
#ifndef MIRAGE_PLUGIN_MODULE_CXX_CALLS_H
#define MIRAGE_PLUGIN_MODULE_CXX_CALLS_H

#include "abi/cxx.h"

#include <llvm/IR/InstrTypes.h>

#include <optional>

namespace mirage {

struct CxxName {
    MirageCxxLibrary library;
    std::string owner; /* its class, or empty */
    std::string base;  /* a constructor has that of its class */
    llvm::SmallVector<std::string, 4> parameters;

    std::string qualified() const { return owner.empty() ? base : owner + "::" + base; }
};

/* Null unless `function` belongs to a library whose layouts are known. Lives as long as the
 * compiler. */
const CxxName *cxxName(const llvm::Function *function);

enum class CxxType : uint8_t {
    Number,     /* a size or a position */
    Character,  /* by value */
    Characters, /* a pointer to some */
    Iterator,   /* of a string */
    String,     /* by reference */
    View,       /* by value, as two arguments */
    ViewObject, /* by reference */
    Other
};

struct CxxParameter {
    CxxType type;
    unsigned argument; /* its first one in the call */
};

/* A call's arguments: perhaps the address of its result, then perhaps its object, then these. */
struct CxxCall {
    const CxxName *name;
    llvm::SmallVector<CxxParameter, 6> parameters;
    std::optional<unsigned> object;
    bool returnsObject;
};

/* None if the callee has no CxxName, or the arguments are not what its parameters call for. */
std::optional<CxxCall> cxxCall(const llvm::CallBase &call);

/* Whether `word` is one of `words`, which spaces separate. */
bool isAmong(llvm::StringRef word, llvm::StringRef words);

} // namespace mirage

#endif
