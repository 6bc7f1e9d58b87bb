/* A loop that reads standard input in the way that the variable WAY names. It aborts if a pass gets
 * any other text than "first\nrest", "second" or "third\nrest", up to the end of the first line. */
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <fstream>
#include <iostream>
#include <string>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef __AFL_LOOP
#define __AFL_LOOP(passes) 0 /* NOLINT(bugprone-reserved-identifier) */
#endif

static std::string by_descriptor(int file) {
    char text[32] = {0};
    return read(file, text, sizeof text - 1) > 0 ? text : "";
}

static std::string read_input(const std::string &way) {
    char text[32] = {0};
    std::string line;
    if (way == "read")
        return by_descriptor(STDIN_FILENO);
    if (way == "closing" || way == "path") {
        int file = way == "path" ? open("/dev/stdin", O_RDONLY) : STDIN_FILENO;
        line = by_descriptor(file);
        close(file);
    } else if (way == "fread") {
        line.assign(text, fread(text, 1, 7, stdin));
    } else if (way == "getchar") {
        for (int letter; (letter = getchar()) != EOF && letter != '\n';)
            line += static_cast<char>(letter);
        ungetc('!', stdin);
    } else if (way == "scanf") {
        line = scanf("%31s", text) == 1 ? text : "";
    } else if (way == "mmap") {
        struct stat status = {};
        fstat(STDIN_FILENO, &status);
        void *bytes = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, STDIN_FILENO, 0);
        line.assign(static_cast<char *>(bytes), status.st_size);
        munmap(bytes, status.st_size);
    } else if (way == "wcin") {
        for (wchar_t letter; std::wcin.get(letter) && letter != '\n';)
            line += static_cast<char>(letter);
    } else if (std::getline(std::cin, line) && !std::cin.eof()) {
        std::cin.get();
        std::cin.unget();
    }
    return line;
}

int main() {
    const char *name = getenv("WAY");
    std::string way = name ? name : "cin";
    std::ios::sync_with_stdio(way != "unsynchronised");
    while (__AFL_LOOP(1000)) {
        std::string line = read_input(way);
        line = line.substr(0, line.find('\n'));
        if (line != "first" && line != "second" && line != "third")
            abort();
    }
}
