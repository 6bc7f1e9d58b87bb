/* Cases in C++. Those without a kind are correct. */
#include "cases.h"

#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

__attribute__((noinline)) long descend(long depth) {
    char name[13];
    hidden(name);
    return depth ? descend(depth - 1) + number(1) : std::stoi(text("no number"));
}

__attribute__((noinline)) void useStack() {
    char bytes[20000];
    memset(hidden(bytes), 1, number(sizeof bytes));
}

struct Counted {
    long count = 1, value = 7;

    __attribute__((noinline)) long release() {
        bool last = --count == 0;
        if (last)
            delete this;
        return number(last) ? 0 : value;
    }
};

} // namespace

CASE(exception_from_the_library) {
    try {
        descend(40);
    } catch (const std::invalid_argument &) {
        useStack();
    }
}

CASE(containers) {
    std::map<std::string, std::vector<int>> lists;
    for (int i = 0; i < 300; i++)
        lists[std::to_string(i % 17) + std::string(i % 40, 'x')].push_back(i);
    std::stringstream stream;
    for (const auto &[name, list] : lists)
        stream << name << list.size();
    number(static_cast<long>(stream.str().size()));
}

CASE(object_that_deletes_itself) {
    number(reinterpret_cast<Counted *>(hidden(new Counted))->release());
}

CASE(past_a_vector, "heap-buffer-overflow",
     "read of 4 bytes, at offset 12 of the 12-byte heap block") {
    std::vector<int> values(number(3));
    number(values[number(3)]);
}

CASE(after_a_vector_grew, "heap-use-after-free",
     "read of 4 bytes, at offset 0 of the 4-byte freed heap block") {
    std::vector<int> values(number(1));
    const int *first = reinterpret_cast<int *>(hidden(values.data()));
    values.push_back(1);
    hidden(values.data());
    number(*first);
}

CASE(deleted_twice, "double-free", "free at offset 0 of the 8-byte freed heap block") {
    auto *value = new long;
    delete reinterpret_cast<long *>(hidden(value));
    delete reinterpret_cast<long *>(hidden(value));
}

CASE(read_from_a_stream, "stack-buffer-overflow",
     "write of 12 bytes by mem*, at offset 0 of the 8-byte stack variable 'name'") {
    char name[8];
    std::istringstream(text("twelve bytes")).read(hidden(name), number(12));
}
