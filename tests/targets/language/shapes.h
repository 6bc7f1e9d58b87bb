/* Inline and template code that both shapes.cpp and shapes_main.cpp emit. */
#ifndef MIRAGE_TESTS_SHAPES_H
#define MIRAGE_TESTS_SHAPES_H

#include <memory>
#include <stdexcept>
#include <string>

struct Shape {
    virtual ~Shape() = default;
    virtual int area() const = 0;
};

template <typename T> __attribute__((noinline)) T checked(T size) {
    if (size < 0)
        throw std::range_error("negative: " + std::to_string(size));
    return size;
}

inline int nextSerial() {
    static int serial = checked(100);
    return serial++;
}

std::unique_ptr<Shape> makeSquare(int side);
const char *greeting();
const char *greet();

#endif
