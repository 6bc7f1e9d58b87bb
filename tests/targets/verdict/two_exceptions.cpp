/* Throws exceptions of two types from one function, and catches neither. */
#include <cstdio>
#include <stdexcept>

__attribute__((noinline)) static void read_field(int tag) {
    if (tag == 'I')
        throw std::out_of_range("bad field");
    if (tag == 'N')
        throw std::invalid_argument("bad field");
}

// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char **argv) {
    std::FILE *file = argc > 1 ? std::fopen(argv[1], "rb") : nullptr;
    if (!file)
        return 2;
    int tag = std::fgetc(file);
    std::fclose(file);
    read_field(tag);
    return 0;
}
