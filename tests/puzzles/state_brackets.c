/* Brackets of three kinds, deeply nested and all closed. No kind may lie directly in itself. */
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t stack[64] = {0};
    unsigned depth = 0, deepest = 0;
    for (size_t i = 0; i < size; i++) {
        uint8_t closer = data[i] == '(' ? ')' : data[i] == '[' ? ']' : data[i] == '<' ? '>' : 0;
        if (closer && depth < 63 && closer != stack[depth])
            stack[++depth] = closer;
        else if (depth && data[i] == stack[depth])
            depth--;
        else
            return 0;
        deepest = depth > deepest ? depth : deepest;
    }
    if (depth == 0 && deepest >= 40)
        abort();
    return 0;
}
