/* Derives the model of a function of `std::string` from its name and its parameters, so that one
 * row covers all its overloads in both C++ libraries. */
#ifndef MIRAGE_PLUGIN_TAINT_STRING_MODELS_H
#define MIRAGE_PLUGIN_TAINT_STRING_MODELS_H

#include "plugin/module/cxx_calls.h"
#include "plugin/taint/models.h"

namespace mirage {

/* None unless the call may change a string's text, or make a string of other text. */
std::optional<Model> deriveStringModel(const CxxCall &call);

} // namespace mirage

#endif
