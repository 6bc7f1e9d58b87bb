#include "plugin/hazards/library.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace mirage {
namespace {

/* The names are separated by spaces. */
constexpr std::pair<StringLiteral, std::string_view> functionsByRoles[] = {
    {"memcpy memmove mempcpy __memcpy_chk __memmove_chk", "wrn"},
    {"memset __memset_chk", "w-n"},
    {"strncpy stpncpy __strncpy_chk", "wpn"},
    {"memcmp bcmp", "rrn"},
    {"memchr", "r-n"},
    {"bcopy", "rwn"},
    {"bzero", "wn"},
    {"read pread pread64 recv gzread __read_chk", "-wn"},
    {"write crc32 adler32", "-rn"},
    {"fread fread_unlocked", "wnn"},
    {"__fread_chk", "w-nn"},
    {"fwrite fwrite_unlocked", "rnn"},
    {"strcpy stpcpy strcat strncat __strcpy_chk __stpcpy_chk __strcat_chk __strncat_chk", "sp"},
    {"gets fgets fgets_unlocked __fgets_chk vsprintf __vsprintf_chk", "s"},
    {"sprintf", "s-<"},
    {"__sprintf_chk", "s---<"},
    {"sscanf fscanf", "-->"},
    {"scanf", "->"},
    {"strcmp strncmp strcasecmp strncasecmp strstr", "pp"},
    {"strlen strchr strrchr atoi atof strtol strtoul strtod", "p"},
    {"strdup __strdup strndup", "d"},
};

std::string_view rolesByName(StringRef name) {
    static const StringMap<std::string_view> index = [] {
        StringMap<std::string_view> all;
        for (const auto &[names, roles] : functionsByRoles)
            for (StringRef one : split(names, ' '))
                all[one] = roles;
        return all;
    }();
    if (!name.consume_front("__isoc99_"))
        name.consume_front("__isoc23_");
    return index.lookup(name);
}

} // namespace

std::string_view rolesOfArguments(const CallBase &call) {
    if (isa<MemIntrinsic>(call))
        return isa<MemSetInst>(call) ? "w-n" : "wrn";
    const Function *callee = call.getCalledFunction();
    if (!callee || !callee->isDeclarationForLinker())
        return {};
    std::string_view roles = rolesByName(callee->getName());
    /* A namesake of another type is ignored. */
    for (size_t i = 0; i < roles.size() && roles[i] != '<' && roles[i] != '>'; i++) {
        Type *type = i < call.arg_size() ? call.getArgOperand(i)->getType() : nullptr;
        if (!type ||
            (roles[i] == 'n' ? !type->isIntegerTy() : roles[i] != '-' && !type->isPointerTy()))
            return {};
    }
    return roles;
}

} // namespace mirage
