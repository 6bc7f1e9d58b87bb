/* Says which of the runtime's hooks tells what a library function does to labels.
 *
 * The call itself stays as it is, and the hook runs after it. So the runtime needs none of these
 * functions to link, and whatever defines or intercepts one of them still gets the call. */
#ifndef MIRAGE_PLUGIN_TAINT_MODELS_H
#define MIRAGE_PLUGIN_TAINT_MODELS_H

#include <llvm/IR/Function.h>

#include <string>
#include <string_view>

namespace mirage {

/* A hook's name follows `__mirage_taint_`. Its arguments are words, one for each letter:
 *
 *   0 to 9  that argument of the call    A to J  the label of argument 0 to 9
 *   r       the call's result            b       the result of the hook that ran before
 *   z       zero                         n       all ones
 *   k       the hook's constant          f       the address that is called
 *   l       the callee's C++ library     s       the second field of the call's result
 *   *       an array of the call's variadic pointers, which ends with a null */
struct Hook {
    std::string_view name;
    std::string arguments;
    unsigned constant = 0;
};

struct Model {
    /* Separated by spaces: symbols, or the spellings of module/cxx_calls.h, which need their
     * parameters only where the prototype leaves a doubt. */
    std::string_view names;
    /* The result, a colon and the parameters: p for a pointer, i for an integer, f for a float,
     * v for anything else, and a dot if more may follow. A namesake of another type is ignored. */
    std::string_view prototype;
    Hook after;       /* returns the label of the result */
    Hook before = {}; /* optional; returns a word */
};

/* Null if there is none. Calls through a pointer have the name "*", and those through the table
 * of a C++ object "*" and their offset in it. */
const Model *findModel(std::string_view name, std::string_view prototype);
const Model *findModel(const llvm::Function &callee, std::string_view prototype);

} // namespace mirage

#endif
