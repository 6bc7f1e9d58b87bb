/* Landing pads, a jump table, and code that gcc moves into a cold part. */
#include <cstdio>
#include <cstdlib>

namespace {

struct Noisy {
    ~Noisy() { std::puts("left"); }
};

__attribute__((noinline)) int choose(int value) {
    Noisy noisy;
    switch (value) {
    case 0:
        std::abort();
    case 1:
        return std::puts("one");
    case 2:
        throw 2;
    case 3:
        return std::putchar('3');
    case 4:
        return std::printf("%d", value * 5);
    case 6:
        std::fflush(stdout);
        [[fallthrough]];
    default:
        return std::getchar();
    }
}

} // namespace

int main(int argc, char ** /*argv*/) {
    try {
        return choose(argc);
    } catch (int thrown) {
        return thrown;
    }
}
