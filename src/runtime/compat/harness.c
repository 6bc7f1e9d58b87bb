/* The main() of a program that has only `LLVMFuzzerTestOneInput`. */
#include "runtime/compat/libfuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(int argc, char **argv) {
    return LLVMFuzzerRunDriver(&argc, &argv, LLVMFuzzerTestOneInput);
}
