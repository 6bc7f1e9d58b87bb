/* A harness that crashes on a sealed body which starts with "XY", or is "open sesame" with -DWORD
 * or -DTABLE. -DMUTATOR and -DCROSS_OVER give it what can get there, and -DBROKEN a mutator that
 * crashes. */
#include "seal.h"

#include <stdlib.h>

static volatile int progress;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t body[MAX_BODY];
    if (size && data[0] == 'k')
        progress++;
    size = unseal(data, size, body);
#ifdef WORD
    if (size >= 11 && memcmp(body, "open sesame", 11) == 0)
        abort();
#elif defined(TABLE)
    static const char *volatile words[] = {"close", "open sesame"};
    body[size < MAX_BODY ? size : 0] = '\0';
    for (size_t i = 0; i < 2; i++)
        if (strcmp((const char *)body, words[i]) == 0 && i == 1)
            abort();
#else
    if (size >= 2 && body[0] == 'X') {
        progress++;
        if (body[1] == 'Y')
            abort();
    }
#endif
    return 0;
}

#ifdef MUTATOR
/* A stand-in for other engines, such as libprotobuf-mutator has. */
__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity) {
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    uint8_t body[MAX_BODY];
#ifdef BROKEN
    abort();
#endif
    size = LLVMFuzzerMutate(body, unseal(data, size, body), MAX_BODY);
    return size + SEAL_SIZE <= capacity ? seal(body, size, data) : 0;
}
#endif

#ifdef CROSS_OVER
/* Seals the first byte of one, and what follows the first byte of the other. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t capacity, unsigned seed) {
    return seal((uint8_t[]){first[0], second[0] + 1}, 2, out);
}
#endif
