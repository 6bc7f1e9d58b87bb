#include "plugin/hazards/library.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace mirage {
namespace {

std::string_view rolesByName(StringRef name) {
    name.consume_front("__isoc99_") || name.consume_front("__isoc23_");
    name.consume_back("_unlocked");
    return StringSwitch<std::string_view>(name)
        .Cases("memcpy", "memmove", "mempcpy", "__memcpy_chk", "__memmove_chk", "wrn")
        .Cases("memset", "__memset_chk", "w-n")
        .Cases("strncpy", "stpncpy", "__strncpy_chk", "wpn")
        .Cases("memcmp", "bcmp", "rrn")
        .Case("memchr", "r-n")
        .Case("bcopy", "rwn")
        .Case("bzero", "wn")
        .Cases("read", "pread", "pread64", "recv", "gzread", "__read_chk", "-wn")
        .Case("write", "-rn")
        .Case("fread", "wnn")
        .Case("__fread_chk", "w-nn")
        .Case("fwrite", "rnn")
        .Cases("crc32", "adler32", "-rn")
        .Cases("strcpy", "stpcpy", "strcat", "strncat", "__strcpy_chk", "__stpcpy_chk",
               "__strcat_chk", "__strncat_chk", "sp")
        .Cases("gets", "fgets", "__fgets_chk", "vsprintf", "__vsprintf_chk", "s")
        .Case("sprintf", "s-<")
        .Case("__sprintf_chk", "s---<")
        .Cases("sscanf", "fscanf", "-->")
        .Case("scanf", "->")
        .Cases("strcmp", "strncmp", "strcasecmp", "strncasecmp", "strstr", "pp")
        .Cases("strlen", "strchr", "strrchr", "atoi", "atof", "strtol", "strtoul", "strtod", "p")
        .Cases("strdup", "__strdup", "strndup", "d")
        .Default({});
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
