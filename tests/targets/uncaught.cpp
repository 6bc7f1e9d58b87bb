// Throws out of a method, by way of the standard library, for any input of two bytes or more.
#include <cstdint>
#include <vector>

namespace shop {
struct Shelf {
    std::vector<int> items{1, 2};
    __attribute__((noinline)) int take(std::size_t index) const { return items.at(index); }
};
} // namespace shop

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *, std::size_t size) {
    return shop::Shelf().take(size) < 0 ? -1 : 0;
}
