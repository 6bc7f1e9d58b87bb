/* Reads the input of taint_libc.c from standard input and its file, through C++ streams. */
#include "taint_see.h"

#include <fstream>
#include <iostream>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

APART static void unformatted(const char *path) {
    std::ifstream file(path, std::ios::binary);
    SEE(file.peek()); // 0
    SEE(file.get());  // 0
    char bytes[10000];
    file.get(bytes[0]);
    SEE(bytes[0]); // 1
    file.read(bytes, 4);
    SEE(bytes[3]); // 5
    file.getline(bytes, 100);
    SEE(bytes[2]); // 8
    std::string line;
    std::getline(file, line);
    SEE(line[1]); // 37
    file.read(bytes, 9000);
    SEE(bytes[8900]); // 8943
    SEE(file.get());  // 9043
    file.read(bytes, 9000);
    SEE(file.gcount()); // length
    file.clear();
    file.seekg(0, std::ios::end);
    SEE(file.tellg()); // length
    file.seekg(200);
    SEE(file.rdbuf()->sbumpc()); // 200
}

APART static void formatted(std::istream &stream) {
    std::string word;
    int decimal = 0;
    unsigned long hexadecimal = 0;
    double real = 0;
    char letter = 0;
    stream >> word >> decimal >> std::hex >> hexadecimal >> real >> letter;
    SEE(word[2]);     // 2
    SEE(decimal);     // 7-10 text
    SEE(hexadecimal); // 14 15 text
    SEE_REAL(real);   // 17-22 text
    SEE(letter);      // 24
    char rest[20];
    stream >> rest;
    SEE(rest[3]); // 28
}

APART static std::string whole(const char *path) {
    std::ifstream first(path), second(path), third(path);
    std::vector<char> bytes{std::istreambuf_iterator<char>(first), {}};
    SEE(bytes[0] + bytes[9000]); // 0 9000
    std::string text{std::istreambuf_iterator<char>(second), {}};
    SEE(text[1] + text[9001]); // 1 9001
    std::stringstream copy;
    copy << third.rdbuf();
    return copy.str();
}

APART static void strings(const std::string &text) {
    SEE(text[9500]); // 9500
    std::string part = text.substr(24, 9);
    SEE(part[1]); // 25
    part += text.substr(100, 50);
    part.push_back(text[3]);
    SEE(part[1] + part[10] + part[59]); // 3 25 101
    part.erase(0, 9);
    part.replace(1, 2, text.data() + 7, 4);
    part.reserve(1000);
    SEE(part[0] + part[2] + part[5]); // 8 100 103
    std::string other;
    other = part;
    other.resize(5000);
    SEE(other[2]); // 8
}

APART static void edits(const std::string &text) {
    std::string part(text, 24, 9);
    part.insert(2, text, 7, 4);
    SEE(part[1] + part[2] + part[6]); // 7 25 26
    part.insert(part.begin(), text[3]);
    part.erase(part.begin() + 1);
    SEE(part[0] + part[1]); // 3 25
    part.replace(0, 2, 40, text[5]);
    SEE(part[39] + part[40]); // 5 7
    std::string other = "<" + text.substr(1, 3);
    other.swap(part);
    SEE(part[1] + other[41]); // 1 8
    other = std::move(part);
    other.append(text, 300, 30);
    SEE(other[3] + other[4]); // 3 300
    part.assign(text.data() + 14, 2);
    char bytes[4];
    part.copy(bytes, 1, 1);
    SEE(bytes[0]); // 15
}

APART static void parsed(const std::string &text) {
    int decimal = std::stoi(text.substr(7, 5));
    unsigned long hexadecimal = std::stoul(text.substr(12, 5), nullptr, 16);
    double real = std::stod(text.substr(17, 7));
    SEE(decimal);     // 7-10 text
    SEE(hexadecimal); // 14 15 text
    SEE_REAL(real);   // 17-22 text
    std::stringstream stream;
    stream << text.substr(24, 3) << text[2] << std::string(600, '.') << text.c_str() + 9990;
    std::string joined = stream.str();
    SEE(joined[1] + joined[604]); // 25 9990
}

APART static int check(int value) {
    if (value > 'Z')
        throw std::out_of_range("not a capital");
    return value;
}

APART static void exceptions(const std::string &text) {
    try {
        SEE(check(text[0])); // 0
        check(text[1]);
    } catch (const std::out_of_range &) {
        SEE(text[2]); // 2
    }
}

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : "/dev/stdin";
    unformatted(path);
    std::ifstream file(path);
    formatted(argc > 1 ? file : std::cin);
    std::string text = whole(path);
    std::istringstream memory(text);
    formatted(memory);
    strings(text);
    edits(text);
    parsed(text);
    exceptions(text);
    return 0;
}
