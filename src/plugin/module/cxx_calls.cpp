#include "plugin/module/cxx_calls.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Function.h>

using namespace llvm;

namespace mirage {
namespace {

/* A longer name is of deeply nested templates, which can expand beyond all bounds. */
constexpr size_t maxMangledSize = 1024;

void eraseAll(std::string &text, StringRef part) {
    for (size_t at = 0; (at = text.find(part, at)) != std::string::npos;)
        text.erase(at, part.size());
}

/* Takes a string that the demangler has allocated. */
std::string plainSpelling(char *demangled) {
    std::string text = demangled ? demangled : "";
    std::free(demangled);
    for (StringRef part : {"std::", "__1::", "__cxx11::", "basic_", " const"})
        eraseAll(text, part);
    for (size_t at = 1; at + 1 < text.size(); at++)
        if (text[at] == ' ' && isAlnum(text[at - 1]) && isAlnum(text[at + 1]))
            text[at] = '_';
    for (StringRef part :
         {" ", "<char,char_traits<char>,allocator<char>>", "<char,char_traits<char>>"})
        eraseAll(text, part);
    return text;
}

SmallVector<std::string, 4> splitParameters(StringRef list) {
    SmallVector<std::string, 4> parameters;
    int depth = 0;
    size_t start = 1;
    for (size_t at = 0; at < list.size(); at++) {
        depth += StringRef("<(").contains(list[at]) - StringRef(">)").contains(list[at]);
        if (at > start && (depth == 0 || (depth == 1 && list[at] == ','))) {
            parameters.push_back(list.slice(start, at).str());
            start = at + 1;
        }
    }
    return parameters;
}

/* Before `std::__cxx11`, libstdc++'s strings were a single pointer. A macro still chooses those. */
bool hasOldStrings(const CxxName &name, StringRef mangled) {
    auto isOfStrings = [](StringRef type) {
        return type.count("string") > type.count("string_view");
    };
    return name.library == MIRAGE_LIBSTDCXX && !mangled.contains("7__cxx11") &&
           (isOfStrings(name.owner) || any_of(name.parameters, isOfStrings));
}

std::optional<CxxName> parseCxxName(const std::string &mangled) {
    ItaniumPartialDemangler parts;
    if (parts.partialDemangle(mangled.c_str()) || !parts.isFunction())
        return std::nullopt;
    CxxName name{StringRef(mangled).contains("St3__1") ? MIRAGE_LIBCXX : MIRAGE_LIBSTDCXX,
                 plainSpelling(parts.getFunctionDeclContextName(nullptr, nullptr)),
                 plainSpelling(parts.getFunctionBaseName(nullptr, nullptr)),
                 splitParameters(plainSpelling(parts.getFunctionParameters(nullptr, nullptr)))};
    if (name.owner == "std" || name.owner == "__1")
        name.owner.clear();
    return hasOldStrings(name, mangled) ? std::nullopt : std::optional(name);
}

/* Most of what a program instantiates has nothing to do with text, and is not worth parsing. This
 * looks only at the first name in `std`, which is that of a class, a function or an operator. */
bool mayConcernText(StringRef mangled) {
    StringRef rest = mangled;
    if (mangled.size() > maxMangledSize || !rest.consume_front("_Z"))
        return false;
    rest = rest.ltrim("NKRO");
    if (!rest.consume_front("St"))
        return rest.starts_with("Si") || rest.starts_with("So");
    if (!rest.consume_front("3__1"))
        rest.consume_front("7__cxx11");
    size_t size = 2;
    bool isOperator = rest.consumeInteger(10, size);
    StringRef first = rest.take_front(size);
    if (isOperator || first.ends_with("map") || first.ends_with("set"))
        return rest.contains("basic_");
    return first.starts_with("basic_") || first.starts_with("sto") || first.contains("stream_") ||
           first == "getline";
}

CxxType typeOfParameter(StringRef type) {
    if (type.starts_with("__gnu_cxx::__normal_iterator<char*") || type == "__wrap_iter<char*>")
        return CxxType::Iterator;
    /* Operators hide their second view from deduction: `type_identity<string_view>::type`. */
    if (type.ends_with("<string_view>::type") || type.ends_with("identity_t<string_view>"))
        return CxxType::View;
    return StringSwitch<CxxType>(type)
        .Case("unsigned_long", CxxType::Number)
        .Case("char", CxxType::Character)
        .Case("char*", CxxType::Characters)
        .Case("string&", CxxType::String)
        .Case("string&&", CxxType::String)
        .Case("string_view", CxxType::View)
        .Case("string::__sv_wrapper", CxxType::View)
        .Case("string_view&", CxxType::ViewObject)
        .Case("string_view&&", CxxType::ViewObject)
        .Default(CxxType::Other);
}

bool fitsArguments(const CallBase &call, CxxParameter parameter, MirageCxxLibrary library) {
    auto at = [&](unsigned offset) {
        return call.getArgOperand(parameter.argument + offset / sizeof(uint64_t))->getType();
    };
    switch (parameter.type) {
    case CxxType::Number:
        return at(0)->isIntegerTy(64);
    case CxxType::Character:
        return at(0)->isIntegerTy(8);
    case CxxType::View:
        return at(mirage_cxx_view(library).data)->isPointerTy() &&
               at(mirage_cxx_view(library).size)->isIntegerTy(64);
    case CxxType::Other:
        return true;
    default:
        return at(0)->isPointerTy();
    }
}

} // namespace

const CxxName *cxxName(const Function *function) {
    static StringMap<std::optional<CxxName>> known;
    if (!function || !mayConcernText(function->getName()))
        return nullptr;
    auto [entry, isNew] = known.try_emplace(function->getName());
    std::optional<CxxName> &name = entry->second;
    if (isNew)
        name = parseCxxName(function->getName().str());
    return name ? &*name : nullptr;
}

std::optional<CxxCall> cxxCall(const CallBase &call) {
    const CxxName *name = cxxName(call.getCalledFunction());
    if (!name || call.isMustTailCall())
        return std::nullopt;
    CxxCall parts{name, {}, std::nullopt, call.hasStructRetAttr()};
    unsigned next = parts.returnsObject;
    if (!name->owner.empty())
        parts.object = next++;
    for (StringRef type : name->parameters) {
        parts.parameters.push_back({typeOfParameter(type), next});
        next += parts.parameters.back().type == CxxType::View ? 2 : 1;
    }
    auto fits = [&](CxxParameter one) { return fitsArguments(call, one, name->library); };
    if (next != call.arg_size() || !all_of(parts.parameters, fits) ||
        (parts.object && !call.getArgOperand(*parts.object)->getType()->isPointerTy()))
        return std::nullopt;
    return parts;
}

bool isAmong(StringRef word, StringRef words) {
    return is_contained(split(words, ' '), word);
}

} // namespace mirage
