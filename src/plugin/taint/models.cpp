#include "plugin/taint/models.h"

#include "abi/taint_hooks.h"
#include "plugin/module/cxx_calls.h"

#include <llvm/ADT/StringExtras.h>

#include <map>
#include <string>

using namespace llvm;

namespace mirage {
namespace {

constexpr std::string_view searches =
    "string::find string::rfind string::find_first_of string::find_last_of "
    "string::find_first_not_of string::find_last_not_of";

/* NOLINTBEGIN(cert-err58-cpp): the plugin throws nothing */
const Hook istreamNext = {"istream_next", "0l"};
const Hook afterOptions = {"parsed_options", ""};
const Hook ostreamBefore = {"ostream_before", "0l"};

const Model models[] = {
    /* runtime/taint/input.c */
    {"read", "i:ipi", {"read", "r012n"}},
    {"__read_chk", "i:ipii", {"read", "r012n"}},
    {"pread pread64", "i:ipii", {"read", "r0123"}},
    {"__pread_chk __pread64_chk", "i:ipiii", {"read", "r0123"}},
    {"readv", "i:ipi", {"readv", "r012n"}},
    {"preadv preadv64", "i:ipii", {"readv", "r0123"}},
    {"recv", "i:ipii", {"receive", "r0"}},
    {"__recv_chk", "i:ipiii", {"receive", "r0"}},
    {"recvfrom", "i:ipiipp", {"receive", "r0"}},
    {"__recvfrom_chk", "i:ipiiipp", {"receive", "r0"}},
    {"recvmsg", "i:ipi", {"receive", "r0"}},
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

    /* runtime/taint/libc/ */
    {"qsort", "v:piip", {"sort", "b012"}, {"sort_before", "012"}},
    {"qsort_r", "v:piipp", {"sort", "b012"}, {"sort_before", "012"}},
    {"sprintf", "i:pp.", {"print", "r0n1*"}},
    {"__sprintf_chk", "i:piip.", {"print", "r0n3*"}},
    {"snprintf", "i:pip.", {"print", "r012*"}},
    {"__snprintf_chk", "i:piiip.", {"print", "r014*"}},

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
    {"*", "i:ppi", {"maybe_strtol", "fr02"}},
    {"*", "f:pp", {"maybe_strtod", "fr0"}},
    {"_ZSt10from_charsPKcS0_RdSt12chars_format", "v:pppi", {"from_chars", "01k2", 64}},
    {"_ZSt10from_charsPKcS0_RfSt12chars_format", "v:pppi", {"from_chars", "01k2", 32}},
    {"sscanf __isoc99_sscanf __isoc23_sscanf", "i:pp.", {"sscanf", "r01*"}},
    {"fscanf __isoc99_fscanf __isoc23_fscanf", "i:pp.", {"fscanf", "rb01*"}, {"position", "0"}},
    {"scanf __isoc99_scanf __isoc23_scanf", "i:p.", {"fscanf", "rbz0*"}, {"position", "z"}},

    /* runtime/options/tables.c */
    {"getopt __posix_getopt rpl_getopt", "i:ipp", afterOptions, {"getopt", "2zz"}},
    {"getopt_long rpl_getopt_long", "i:ipppp", afterOptions, {"getopt", "23z"}},
    {"getopt_long_only rpl_getopt_long_only", "i:ipppp", afterOptions, {"getopt", "23n"}},
    {"argp_parse rpl_argp_parse", "i:pipipp", afterOptions, {"argp", "03"}},

    /* runtime/options/popt.c */
    {"poptGetContext", "p:pippi", afterOptions, {"popt", "3"}},
    {"poptGetNextOpt", "i:p", {"popt_parsed", ""}},
    {"poptGetOptArg poptGetArg poptPeekArg", "p:p", {"popt_text", "r"}},

    /* runtime/taint/cxx_string.c, besides what string_models.cpp derives */
    {"string::_S_copy_chars", "v:ppp", {"string_range", "012"}},
    {"string::_S_copy string::_S_move", "v:ppi", {"memcpy", "012"}},
    {"string::copy", "i:ppii", {"string_export", "r0l13"}},
    {"string::swap", "v:pp", {"string_swap", "01l"}},
    {"string::size string::length istream::gcount", "i:p", {"field", "r0k", 8}},
    {"string::operator_string_view", "v:p", {"field", "r0k", 8}},
    {"string::_M_set_length string::_M_length", "v:pi", {"set_field", "0kB1", 8}},
    {searches, "i:ppi", {"string_position", "r0l"}},
    {searches, "i:ppii", {"string_position", "r0l"}},
    {searches, "i:pii", {"string_position", "r0l"}},
    {"stoi(string&,unsigned_long*,int)", "i:ppi", {"string_integer", "r0l2k", 32}},
    {"stol(string&,unsigned_long*,int) stoul(string&,unsigned_long*,int) "
     "stoll(string&,unsigned_long*,int) stoull(string&,unsigned_long*,int)",
     "i:ppi",
     {"string_integer", "r0l2k", 64}},
    {"stof(string&,unsigned_long*)", "f:pp", {"string_real", "r0lk", 32}},
    {"stod(string&,unsigned_long*)", "f:pp", {"string_real", "r0lk", 64}},

    /* runtime/taint/cxx_istream.c */
    {"*72 *80", "i:p", {"maybe_underflow", "fr0"}},
    {"streambuf::sgetc streambuf::snextc", "i:p", {"streambuf_get", "r0lz"}},
    {"streambuf::sbumpc", "i:p", {"streambuf_get", "r0lk", 1}},
    {"streambuf::sgetn", "i:ppi", {"streambuf_read", "rb0l12"}, {"streambuf_next", "0l"}},
    {"istream::peek", "i:p", {"istream_get", "r0lz"}},
    {"istream::get", "i:p", {"istream_get", "r0lk", 1}},
    {"istream::read", "p:ppi", {"istream_read", "b0l12"}, istreamNext},
    {"istream::readsome", "i:ppi", {"istream_read", "b0l12"}, istreamNext},
    {"istream::get(char&)", "p:pp", {"istream_line", "b0l1"}, istreamNext},
    {"istream::get(char*,long) istream::getline", "p:ppi", {"istream_line", "b0l1"}, istreamNext},
    {"istream::get istream::getline", "p:ppii", {"istream_line", "b0l1"}, istreamNext},
    {"getline(istream&,string&)", "p:pp", {"istream_string", "b0l1k", 1}, istreamNext},
    {"getline(istream&,string&,char)", "p:ppi", {"istream_string", "b0l1k", 1}, istreamNext},
    {"operator>>(istream&,string&)", "p:pp", {"istream_string", "b0l1z"}, istreamNext},
    {"operator>>(istream&,char*)", "p:pp", {"istream_word", "b0l1"}, istreamNext},
    {"__istream_extract(istream&,char*,long)", "v:ppi", {"istream_word", "b0l1"}, istreamNext},
    {"operator>>(istream&,char&) operator>>(istream&,signed_char&) "
     "operator>>(istream&,unsigned_char&)",
     "p:pp",
     {"istream_char", "b0l1"},
     istreamNext},
    {"istream::operator>>(short&) istream::operator>>(unsigned_short&) "
     "istream::_M_extract(unsigned_short&)",
     "p:pp",
     {"istream_integer", "b0l1k", 16},
     istreamNext},
    {"istream::operator>>(int&) istream::operator>>(unsigned_int&) "
     "istream::_M_extract(unsigned_int&)",
     "p:pp",
     {"istream_integer", "b0l1k", 32},
     istreamNext},
    {"istream::operator>>(long&) istream::operator>>(unsigned_long&) "
     "istream::operator>>(long_long&) istream::operator>>(unsigned_long_long&) "
     "istream::_M_extract(long&) istream::_M_extract(unsigned_long&) "
     "istream::_M_extract(long_long&) istream::_M_extract(unsigned_long_long&)",
     "p:pp",
     {"istream_integer", "b0l1k", 64},
     istreamNext},
    {"istream::operator>>(float&) istream::_M_extract(float&)",
     "p:pp",
     {"istream_real", "b0l1k", 32},
     istreamNext},
    {"istream::operator>>(double&) istream::_M_extract(double&)",
     "p:pp",
     {"istream_real", "b0l1k", 64},
     istreamNext},
    {"istream::sentry::sentry", "v:ppi", {"istream_skip", "1l"}, {"istream_next", "1l"}},
    {"istream::seekg istream::ignore", "p:pii", {"istream_seek", "0l"}},
    {"istream::ignore", "p:pi", {"istream_seek", "0l"}},
    {"_ZNSi5tellgEv", "v:p", {"istream_tell", "r0l"}},
    {"istream::tellg", "v:p", {"istream_tell", "s0l"}},

    /* runtime/taint/cxx_stringstream.c */
    {"ostream::write __ostream_insert(ostream&,char*,long)",
     "p:ppi",
     {"ostream_write", "0l1"},
     ostreamBefore},
    {"operator<<(ostream&,char*)", "p:pp", {"ostream_write", "0l1"}, ostreamBefore},
    {"operator<<(ostream&,string&)", "p:pp", {"ostream_string", "0l1"}, ostreamBefore},
    {"ostream::put operator<<(ostream&,char)", "p:pi", {"ostream_put", "0lB"}, ostreamBefore},
    {"ostream::operator<<(streambuf*)", "p:pp", {"ostream_drain", "b0l"}, {"drain_before", "01l"}},
    {"streambuf::sputn", "i:ppi", {"streambuf_write", "0l1"}, {"streambuf_before", "0l"}},
    {"*96", "i:ppi", {"maybe_xsputn", "f01"}, {"maybe_xsputn_before", "f0"}},
    {"istringstream::istringstream(string&,_Ios_Openmode)", "v:ppi", {"stringbuf_set", "0k1l", 16}},
    {"ostringstream::ostringstream(string&,_Ios_Openmode)", "v:ppi", {"stringbuf_set", "0k1l", 8}},
    {"stringstream::stringstream(string&,_Ios_Openmode)", "v:ppi", {"stringbuf_set", "0k1l", 24}},
    {"stringbuf::stringbuf(string&,_Ios_Openmode)", "v:ppi", {"stringbuf_set", "0z1l"}},
    {"stringbuf::str(string&)", "v:pp", {"stringbuf_set", "0z1l"}},
    {"ostringstream::str(string&)", "v:pp", {"stringbuf_set", "0k1l", 8}},
    {"istringstream::str(string&)", "v:pp", {"stringbuf_set", "0k1l", 16}},
    {"stringstream::str(string&)", "v:pp", {"stringbuf_set", "0k1l", 24}},
    {"stringbuf::str()", "v:pp", {"stringbuf_get", "1z0l"}},
    {"ostringstream::str()", "v:pp", {"stringbuf_get", "1k0l", 8}},
    {"istringstream::str()", "v:pp", {"stringbuf_get", "1k0l", 16}},
    {"stringstream::str()", "v:pp", {"stringbuf_get", "1k0l", 24}},
};
/* NOLINTEND(cert-err58-cpp) */

using Index = std::multimap<std::string, const Model *, std::less<>>;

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

const Model *findModel(const Function &callee, std::string_view prototype) {
    const Model *model = findModel(callee.getName(), prototype);
    const CxxName *name = model ? nullptr : cxxName(&callee);
    if (!name)
        return model;
    model = findModel(name->qualified() + "(" + join(name->parameters, ",") + ")", prototype);
    return model ? model : findModel(name->qualified(), prototype);
}

} // namespace mirage
