// Sums the numbers on standard input, and aborts if a static object remembers an earlier run.
#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

static std::vector<int> &numbers() {
    static std::vector<int> all;
    return all;
}

int main() {
    if (!numbers().empty() || !std::cin.good())
        std::abort();
    try {
        for (std::string word; std::cin >> word;)
            numbers().push_back(std::stoi(word));
    } catch (const std::invalid_argument &error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
    int sum = 0;
    for (const int number : numbers())
        sum += number;
    std::cout << sum << '\n';
    return 0;
}
