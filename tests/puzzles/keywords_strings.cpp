/* Lines that are compared by members of std::string that live in the library. */
#include <cstdlib>
#include <iostream>
#include <string>

int main() {
    const std::string password = "open-sesame";
    std::string command;
    std::string argument;
    if (!std::getline(std::cin, command) || !std::getline(std::cin, argument))
        return 0;
    if (command.compare("AUTHENTICATE") == 0 && argument.compare(password) == 0)
        std::abort();
    return 0;
}
