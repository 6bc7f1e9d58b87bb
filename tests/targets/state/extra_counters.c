/* Shows its progress in libFuzzer's extra counters alone, and traps if they were not cleared. */
#include <stdint.h>
#include <stdlib.h>

__attribute__((section("__libfuzzer_extra_counters"))) static volatile uint8_t counters[8];

__attribute__((no_sanitize("coverage"), noinline)) static void judge(const uint8_t *data,
                                                                     size_t size) {
    if (counters[0]++)
        __builtin_trap();
    for (size_t i = 0; i < size && data[i] == (uint8_t)(i * 83 + 140); i++) {
        counters[i + 1]++;
        if (i == 5)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    judge(data, size);
    return 0;
}
