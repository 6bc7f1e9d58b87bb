// A harness that takes its values through clang's FuzzedDataProvider.
#include <fuzzer/FuzzedDataProvider.h>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FuzzedDataProvider provider(data, size);
    if (provider.ConsumeIntegral<uint16_t>() == 0x1337 &&
        provider.ConsumeBytesAsString(4) == "open")
        abort();
    return 0;
}
