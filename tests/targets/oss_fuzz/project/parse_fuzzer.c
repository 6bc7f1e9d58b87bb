#include "record.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    record_parse(data, size);
    return 0;
}
