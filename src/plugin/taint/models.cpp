#include "plugin/taint/models.h"

#include "abi/taint_hooks.h"

#include <map>
#include <string>

namespace mirage {
namespace {

constexpr std::pair<std::string_view, std::string_view> abbreviations[] = {
    {"$S", "St7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE"},
    {"$B", "St15basic_streambufIcSt11char_traitsIcEE"},
    {"$R", "St7__cxx1115basic_stringbufIcSt11char_traitsIcESaIcEE"},
    {"$I", "St7__cxx1119basic_istringstreamIcSt11char_traitsIcESaIcEE"},
    {"$O", "St7__cxx1119basic_ostringstreamIcSt11char_traitsIcESaIcEE"},
    {"$T", "St7__cxx1118basic_stringstreamIcSt11char_traitsIcESaIcEE"},
    /* Parameter lists: a string; a stream and a string. */
    {"$s", "RKNS_12basic_stringIcS2_S3_EE"},
    {"$i", "IcSt11char_traitsIcESaIcEERSt13basic_istreamIT_T0_ES7_RNSt7__cxx1112basic_stringIS4_S5_"
           "T1_EE"},
};

constexpr Hook stringBefore = {"string_before", "0"};
constexpr Hook istreamNext = {"istream_next", "0"};

const Model models[] = {
    /* runtime/taint/input.c */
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
    {"*", "i:ipi", {"maybe_read", "fr012"}},
    {"*", "i:p", {"maybe_getc", "fr0"}},
    {"*", "i:piip", {"maybe_fread", "frb0123"}, {"maybe_position", "f3"}},

    /* runtime/taint/string.c */
    {"memcpy memmove mempcpy", "p:ppi", {"memcpy", "012"}},
    {"__memcpy_chk __memmove_chk __mempcpy_chk", "p:ppii", {"memcpy", "012"}},
    {"bcopy", "v:ppi", {"memcpy", "102"}},
    {"memset", "p:pii", {"memset", "02B1"}},
    {"__memset_chk", "p:piii", {"memset", "02B1"}},
    {"bzero explicit_bzero", "v:pi", {"memset", "01zz"}},
    {"calloc", "p:ii", {"calloc", "r01"}},
    {"realloc", "p:pi", {"realloc", "r01k", 1}},
    {"reallocarray", "p:pii", {"realloc", "r012"}},
    {"strcpy stpcpy", "p:pp", {"strcpy", "01n"}},
    {"__strcpy_chk __stpcpy_chk", "p:ppi", {"strcpy", "01n"}},
    {"strncpy stpncpy", "p:ppi", {"strncpy", "012"}},
    {"__strncpy_chk __stpncpy_chk", "p:ppii", {"strncpy", "012"}},
    {"strdup __strdup", "p:p", {"strcpy", "r0n"}},
    {"strndup __strndup", "p:pi", {"strcpy", "r01"}},
    {"strcat", "p:pp", {"strcat", "01n"}},
    {"__strcat_chk", "p:ppi", {"strcat", "01n"}},
    {"strncat", "p:ppi", {"strcat", "012"}},
    {"__strncat_chk", "p:ppii", {"strcat", "012"}},
    {"strlen __mirage_peek_strlen", "i:p", {"strlen", "r0n"}},
    {"strnlen", "i:pi", {"strlen", "r01"}},
    {"strchr index", "p:pi", {"strchr", "r0nB1"}},
    {"memchr", "p:pii", {"strchr", "r02B1"}},
    {"tolower", "i:i", {"case", "rA0z"}},
    {"toupper", "i:i", {"case", "rA0k", 1}},
    {"ntohs htons", "i:i", {"function", "rA0k", mirage_step(MIRAGE_OP_BSWAP, 16, 0, 0)}},
    {"ntohl htonl", "i:i", {"function", "rA0k", mirage_step(MIRAGE_OP_BSWAP, 32, 0, 0)}},
    {"abs", "i:i", {"function", "rA0k", mirage_step(MIRAGE_OP_ABS, 32, 0, 0)}},
    {"labs llabs", "i:i", {"function", "rA0k", mirage_step(MIRAGE_OP_ABS, 64, 0, 0)}},
    {"isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper "
     "isxdigit",
     "i:i",
     {"function", "rA0k", mirage_step(MIRAGE_OP_OPAQUE, 32, 0, 0)}},
    {"sqrt exp log log2 log10 sin cos tan floor ceil round",
     "f:f",
     {"function", "rA0k", mirage_step(MIRAGE_OP_OPAQUE, 64, 0, 0)}},
    {"crc32 crc32_z adler32 adler32_z", "i:ipi", {"checksum", "A012"}},
    {"*", "p:pi", {"maybe_realloc", "fr01"}},
    {"*", "p:p", {"maybe_strdup", "fr0"}},
    {"*", "p:ppi", {"maybe_memcpy", "f012"}},
    {"*", "i:i", {"maybe_case", "frA0"}},

    /* runtime/taint/text.c and runtime/taint/scanf.c */
    {"strtol strtoll strtoul strtoull strtoimax strtoumax __isoc23_strtol __isoc23_strtoll "
     "__isoc23_strtoul __isoc23_strtoull __isoc23_strtoimax __isoc23_strtoumax",
     "i:ppi",
     {"strtol", "r02"}},
    {"atoi", "i:p", {"atoi", "r0k", 32}},
    {"atol atoll", "i:p", {"atoi", "r0k", 64}},
    {"atof", "f:p", {"strtod", "r0k", 64}},
    {"strtod", "f:pp", {"strtod", "r0k", 64}},
    {"strtof", "f:pp", {"strtod", "r0k", 32}},
    {"sscanf __isoc99_sscanf __isoc23_sscanf", "i:pp.", {"sscanf", "r01*"}},
    {"fscanf __isoc99_fscanf __isoc23_fscanf", "i:pp.", {"fscanf", "rb01*"}, {"position", "0"}},
    {"scanf __isoc99_scanf __isoc23_scanf", "i:p.", {"fscanf", "rbz0*"}, {"position", "z"}},

    /* runtime/taint/cxx_string.c */
    {"_ZN$S10_M_replaceEmmPKcm _ZN$S7replaceEmmPKcm",
     "p:piipi",
     {"string_replace", "0b1234E"},
     stringBefore},
    {"_ZN$S9_M_mutateEmmPKcm", "v:piipi", {"string_replace", "0b1234z"}, stringBefore},
    {"_ZN$S9_M_appendEPKcm _ZN$S6appendEPKcm",
     "p:ppi",
     {"string_replace", "0bnz12C"},
     stringBefore},
    {"_ZN$S6appendEPKc _ZN$SpLEPKc", "p:pp", {"string_replace", "0bnz1nz"}, stringBefore},
    {"_ZN$S6assignEPKcm", "p:ppi", {"string_replace", "0bzn12C"}, stringBefore},
    {"_ZN$S8_M_eraseEmm", "v:pii", {"string_replace", "0b12zzz"}, stringBefore},
    {"_ZN$S5eraseEmm", "p:pii", {"string_replace", "0b12zzz"}, stringBefore},
    {"_ZN$S7reserveEm", "v:pi", {"string_replace", "0bnzzzz"}, stringBefore},
    {"_ZN$S7reserveEv _ZN$S13shrink_to_fitEv", "v:p", {"string_replace", "0bnzzzz"}, stringBefore},
    {"_ZN$S14_M_replace_auxEmmmc", "p:piiii", {"string_fill", "0b123E"}, stringBefore},
    {"_ZN$S9push_backEc", "v:pi", {"string_fill", "0bnzkB", 1}, stringBefore},
    {"_ZN$SpLEc", "p:pi", {"string_fill", "0bnzkB", 1}, stringBefore},
    {"_ZN$S6appendERKS4_ _ZN$SpLERKS4_", "p:pp", {"string_append", "0b1"}, stringBefore},
    {"_ZN$S6resizeEmc", "v:pii", {"string_resize", "0bB"}, stringBefore},
    {"_ZN$S6resizeEm", "v:pi", {"string_resize", "0bB"}, stringBefore},
    {"_ZN$S9_M_assignERKS4_ _ZN$SC1ERKS4_ _ZN$SC2ERKS4_", "v:pp", {"string_copy", "01z"}},
    {"_ZN$SaSERKS4_ _ZN$S6assignERKS4_", "p:pp", {"string_copy", "01z"}},
    {"_ZNK$S6substrEmm _ZN$SC1ERKS4_mm _ZN$SC2ERKS4_mm", "v:ppii", {"string_copy", "012"}},
    {"_ZN$SC1EOS4_ _ZN$SC2EOS4_", "v:pp", {"string_set", "0bz"}, {"string_before", "1"}},
    {"_ZN$SaSEOS4_", "p:pp", {"string_set", "0bz"}, {"string_before", "1"}},
    {"_ZN$SaSEPKc _ZN$S6assignEPKc", "p:pp", {"string_set", "01z"}},
    {"_ZN$SC1EPKcmRKS3_ _ZN$SC2EPKcmRKS3_", "v:ppip", {"string_set", "01z"}},
    {"_ZN$SC1EPKcRKS3_ _ZN$SC2EPKcRKS3_", "v:ppp", {"string_set", "01z"}},
    {"_ZN$S13_S_copy_charsEPcPKcS7_ _ZN$S13_S_copy_charsEPcS5_S5_",
     "v:ppp",
     {"string_range", "012"}},
    {"_ZN$S7_S_copyEPcPKcm _ZN$S7_S_moveEPcPKcm", "v:ppi", {"memcpy", "012"}},
    {"_ZNK$S4sizeEv _ZNK$S6lengthEv _ZNKSi6gcountEv", "i:p", {"field", "r0k", 8}},
    {"_ZN$S13_M_set_lengthEm", "v:pi", {"set_field", "0kB1", 8}},

    /* runtime/taint/cxx_stream.c */
    {"*72 *80", "i:p", {"maybe_underflow", "fr0"}},
    {"_ZN$B5sgetcEv _ZN$B6snextcEv", "i:p", {"streambuf_get", "r0z"}},
    {"_ZN$B6sbumpcEv", "i:p", {"streambuf_get", "r0k", 1}},
    {"_ZN$B5sgetnEPcl", "i:ppi", {"streambuf_read", "rb012"}, {"streambuf_next", "0"}},
    {"_ZNSi4peekEv", "i:p", {"istream_get", "r0z"}},
    {"_ZNSi3getEv", "i:p", {"istream_get", "r0k", 1}},
    {"_ZNSi4readEPcl", "p:ppi", {"istream_read", "b012"}, istreamNext},
    {"_ZNSi8readsomeEPcl", "i:ppi", {"istream_read", "b012"}, istreamNext},
    {"_ZNSi3getERc", "p:pp", {"istream_line", "b01"}, istreamNext},
    {"_ZNSi3getEPcl _ZNSi7getlineEPcl", "p:ppi", {"istream_line", "b01"}, istreamNext},
    {"_ZNSi3getEPclc _ZNSi7getlineEPclc", "p:ppii", {"istream_line", "b01"}, istreamNext},
    {"_ZSt7getline$i", "p:pp", {"istream_string", "b01k", 1}, istreamNext},
    {"_ZSt7getline$iS4_", "p:ppi", {"istream_string", "b01k", 1}, istreamNext},
    {"_ZStrs$i", "p:pp", {"istream_string", "b01z"}, istreamNext},
    {"_ZStrsIcSt11char_traitsIcEERSt13basic_istreamIT_T0_ES6_RS3_",
     "p:pp",
     {"istream_char", "b01"},
     istreamNext},
    {"_ZNSirsERs _ZNSirsERt _ZNSi10_M_extractItEERSiRT_",
     "p:pp",
     {"istream_integer", "b01k", 16},
     istreamNext},
    {"_ZNSirsERi _ZNSirsERj _ZNSi10_M_extractIjEERSiRT_",
     "p:pp",
     {"istream_integer", "b01k", 32},
     istreamNext},
    {"_ZNSirsERl _ZNSirsERm _ZNSirsERx _ZNSirsERy _ZNSi10_M_extractIlEERSiRT_ "
     "_ZNSi10_M_extractImEERSiRT_ _ZNSi10_M_extractIxEERSiRT_ _ZNSi10_M_extractIyEERSiRT_",
     "p:pp",
     {"istream_integer", "b01k", 64},
     istreamNext},
    {"_ZNSirsERf _ZNSi10_M_extractIfEERSiRT_", "p:pp", {"istream_real", "b01k", 32}, istreamNext},
    {"_ZNSirsERd _ZNSi10_M_extractIdEERSiRT_", "p:pp", {"istream_real", "b01k", 64}, istreamNext},
    {"_ZNSi5seekgElSt12_Ios_Seekdir _ZNSi5seekgESt4fposI11__mbstate_tE _ZNSi6ignoreEli",
     "p:pii",
     {"istream_seek", "0"}},
    {"_ZNSi6ignoreEl", "p:pi", {"istream_seek", "0"}},
    {"_ZNSi5tellgEv", "v:p", {"istream_tell", "r0"}},
    {"_ZNSo5writeEPKcl", "p:ppi", {"ostream_write", "012"}},
    {"_ZNSolsEP$B", "p:pp", {"ostream_drain", "b01"}, {"streambuf_next", "1"}},
    {"_ZN$IC1E$sSt13_Ios_Openmode", "v:ppi", {"stringbuf_set", "0k1", 16}},
    {"_ZN$TC1E$sSt13_Ios_Openmode", "v:ppi", {"stringbuf_set", "0k1", 24}},
    {"_ZN$R3strE$s", "v:pp", {"stringbuf_set", "0z1"}},
    {"_ZN$I3strE$s", "v:pp", {"stringbuf_set", "0k1", 16}},
    {"_ZN$T3strE$s", "v:pp", {"stringbuf_set", "0k1", 24}},
    {"_ZNK$R3strEv", "v:pp", {"stringbuf_get", "1z0"}},
    {"_ZNK$O3strEv", "v:pp", {"stringbuf_get", "1k0", 8}},
    {"_ZNK$I3strEv", "v:pp", {"stringbuf_get", "1k0", 16}},
    {"_ZNK$T3strEv", "v:pp", {"stringbuf_get", "1k0", 24}},
};

using Index = std::multimap<std::string, const Model *, std::less<>>;

std::string expand(std::string_view abbreviated) {
    std::string name(abbreviated);
    for (auto [mark, text] : abbreviations)
        if (size_t at = name.find(mark); at != std::string::npos)
            name.replace(at, mark.size(), text);
    return name;
}

Index indexModels() {
    Index index;
    for (const Model &model : models) {
        for (std::string_view rest = model.names; !rest.empty();) {
            std::string_view name = rest.substr(0, rest.find(' '));
            index.emplace(expand(name), &model);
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
