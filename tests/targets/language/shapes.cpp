/* A library with exceptions, virtual calls and a function that its user overrides. */
#include "shapes.h"

namespace {

class Square : public Shape {
public:
    explicit Square(int length) : side(checked(length)) { nextSerial(); }
    int area() const override { return side * side; }

private:
    int side;
};

} // namespace

std::unique_ptr<Shape> makeSquare(int side) {
    return std::make_unique<Square>(side);
}

__attribute__((weak)) const char *greeting() {
    return "the library's own";
}

const char *greet() {
    return greeting();
}
