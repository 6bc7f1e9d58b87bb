/* Uses the library of shapes.cpp, and prints what it returns and throws. */
#include "shapes.h"

#include <iostream>
#include <map>

const char *greeting() {
    return "overridden";
}

int main(int argc, char ** /*argv*/) {
    std::map<std::string, int> areas;
    for (int side = 3; side > -3; side -= argc) {
        try {
            areas["side " + std::to_string(side)] = makeSquare(side)->area() + checked(side + 1);
        } catch (const std::exception &error) {
            std::cout << error.what() << '\n';
        }
    }
    for (const auto &[name, area] : areas)
        std::cout << name << ": " << area << '\n';
    std::cout << greet() << ' ' << nextSerial() << '\n';
}
