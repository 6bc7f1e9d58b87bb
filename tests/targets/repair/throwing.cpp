// Throws through frames with destructors, handlers of several types and an exception specification.
#include <cstdio>
#include <stdexcept>
#include <string>

#if __cplusplus < 201703L
#define THROWS(...) throw(__VA_ARGS__)
#else
#define THROWS(...)
#endif

namespace {

struct Noisy {
    int number;
    ~Noisy() { std::printf("~%d ", number); }
};

struct Own {
    int value;
};

[[gnu::noinline]] void raise(int first, int second) {
    Noisy noisy{1};
    if (first % 5 == 0 && second > 40)
        throw std::out_of_range("range");
    if (first % 5 == 1 && second < 220)
        throw Own{second};
    if (first % 5 == 2)
        throw second;
    if (first % 5 == 3)
        throw std::runtime_error(std::string(second % 40, 'x'));
}

[[gnu::noinline]] void specified(int first, int second) THROWS(Own, int, std::exception) {
    Noisy noisy{2};
    if (first > 3 && second != 9)
        raise(first, second);
}

[[gnu::noinline]] int filter(int first, int second) {
    Noisy noisy{3};
    try {
        specified(first, second);
    } catch (const std::logic_error &error) {
        std::printf("logic %s ", error.what());
    } catch (const Own &own) {
        if (own.value % 2 && own.value > 20)
            throw;
        return own.value;
    }
    return 0;
}

} // namespace

int main() {
    for (int first = 0, second = 0;
         (first = std::getchar()) >= 0 && (second = std::getchar()) >= 0;)
        try {
            std::printf("%d\n", filter(first, second));
        } catch (const std::exception &error) {
            std::printf("exception %s\n", error.what());
        } catch (int number) {
            std::printf("int %d\n", number);
        } catch (...) {
            std::printf("other\n");
        }
}
