#include "plugin/taint_models.h"

#include <string>
#include <unordered_map>

namespace mirage {
namespace {

constexpr Model models[] = {
    /* runtime/taint_input.c */
    {"read", "i:ipi", {"read", "r012n"}},
    {"__read_chk", "i:ipii", {"read", "r012n"}},
    {"pread pread64", "i:ipii", {"read", "r0123"}},
    {"__pread_chk __pread64_chk", "i:ipiii", {"read", "r0123"}},
    {"readv", "i:ipi", {"readv", "r012n"}},
    {"preadv preadv64", "i:ipii", {"readv", "r0123"}},
    {"mmap mmap64", "p:piiiii", {"mmap", "r1345"}},
    {"stat stat64 lstat lstat64", "i:pp", {"stat", "r1"}},
    {"fstat fstat64", "i:ip", {"stat", "r1"}},
    {"fstatat fstatat64", "i:ippi", {"stat", "r2"}},
    {"__xstat __xstat64 __lxstat __lxstat64", "i:ipp", {"stat", "r2"}},
    {"__fxstat __fxstat64", "i:iip", {"stat", "r2"}},
    {"lseek lseek64", "i:iii", {"lseek", "r02"}},
    {"getc fgetc getc_unlocked fgetc_unlocked _IO_getc __uflow", "i:p", {"getc", "r0"}},
    {"getchar getchar_unlocked", "i:", {"getc", "rz"}},
    {"ungetc", "i:ip", {"ungetc", "r1"}},
    {"fread fread_unlocked", "i:piip", {"fread", "rb0123"}, {"position", "3"}},
    {"__fread_chk __fread_unlocked_chk", "i:piiip", {"fread", "rb0234"}, {"position", "4"}},
    {"fgets fgets_unlocked", "p:pip", {"fgets", "rb12"}, {"position", "2"}},
    {"__fgets_chk __fgets_unlocked_chk", "p:piip", {"fgets", "rb23"}, {"position", "3"}},
    {"getline", "i:ppp", {"getline", "r02"}},
    {"getdelim __getdelim", "i:ppip", {"getline", "r03"}},
    {"fseek fseeko fseeko64", "i:pii", {"fseek", "02"}},
    {"fsetpos fsetpos64", "i:pp", {"fseek", "0z"}},
    {"rewind", "v:p", {"fseek", "0z"}},
    {"ftell ftello ftello64", "i:p", {"ftell", "r0"}},
    {"fclose", "i:p", {"fclose", "0"}},
    {"freopen freopen64", "p:ppp", {"fclose", "2"}},
    {"fmemopen", "p:pip", {"fmemopen", "r01"}},
};

using Index = std::unordered_multimap<std::string_view, const Model *>;

Index indexModels() {
    Index index;
    for (const Model &model : models) {
        for (std::string_view rest = model.names; !rest.empty();) {
            std::string_view name = rest.substr(0, rest.find(' '));
            index.emplace(name, &model);
            rest.remove_prefix(std::min(rest.size(), name.size() + 1));
        }
    }
    return index;
}

} // namespace

const Model *findModel(std::string_view name, std::string_view prototype) {
    static const Index index = indexModels();
    auto [first, last] = index.equal_range(name);
    for (; first != last; ++first)
        if (first->second->prototype == prototype)
            return first->second;
    return nullptr;
}

} // namespace mirage
