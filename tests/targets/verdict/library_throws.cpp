/* Has the C++ library throw for two functions, and catches what it throws for a third. */
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>
#include <vector>

#define APART __attribute__((noinline))

static std::vector<int> items(3); /* NOLINT(cert-err58-cpp) */

APART static int read_header(int tag) {
    return items.at(tag == 'H' ? 5 : 0) + 1;
}

APART static int read_table(int tag) {
    return items.at(tag == 'T' ? 7 : 1) + 2;
}

APART static int read_number(int tag) {
    std::exception_ptr kept;
    try {
        return std::stoi(std::string(40, static_cast<char>(tag)));
    } catch (...) {
        kept = std::current_exception();
    }
    try {
        std::rethrow_exception(kept);
    } catch (const std::logic_error &) {
        return 0;
    }
}

#ifdef HARNESS
extern "C" int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    read_number(size ? data[0] : 0);
    return 0;
}
#else
int main() { /* NOLINT(bugprone-exception-escape) */
    int tag = std::getchar();
    if (tag == 'N')
        throw 1;
    return read_number(tag) + read_header(tag) + read_table(tag) == 0;
}
#endif
