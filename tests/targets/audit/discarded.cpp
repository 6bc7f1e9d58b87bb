/* Linked twice, so that the linker drops one `shared` and leaves a `helper` that nothing calls. */
#include <cstdio>

__attribute__((noinline)) static int helper(int value) {
    return value > 3 && std::getchar() == 'x' ? std::puts("x") : value;
}

/* NOLINTNEXTLINE(misc-use-internal-linkage): the linker must merge it */
__attribute__((noinline)) inline int shared(int value) {
    return helper(value) + 1;
}

__attribute__((weak)) int main(int argc, char ** /*argv*/) {
    return shared(argc);
}
