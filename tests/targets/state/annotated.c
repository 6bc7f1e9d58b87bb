/* Aborts for a word that only an annotation shows the way to. The code that judges the word has no
 * probes. The first byte of $MACRO chooses the annotation. It is also valid C89 and C++. */
#include <stdint.h>
#include <stdlib.h>

#define LENGTH 6

__attribute__((noinline, no_sanitize("coverage"))) static unsigned matched(const uint8_t *data,
                                                                           size_t size) {
    unsigned count = 0;
    while (count < size && count < LENGTH && data[count] == (uint8_t)(count * 83 + 140))
        count++;
    if (count == LENGTH)
        abort();
    return count;
}

/* The plugin takes no variable from this either. */
__attribute__((noinline, no_sanitize("coverage"))) static void annotate(int macro, unsigned count) {
#ifdef _USE_IJON
    static const char letters[] = "aaaaaaaa";
    unsigned i;
    switch (macro) {
    case 'a':
        IJON_MAX(count);
        break;
    case 'b':
        IJON_MIN(macro, 100 - count);
        break;
    case 'c':
        IJON_SET(ijon_hashint(ijon_hashstr(1, letters), count));
        break;
    case 'd':
        for (i = 0; i < 1U << count; i++)
            IJON_INC(7);
        break;
    case 'e':
        IJON_STATE(count);
        break;
    case 'f':
        IJON_MAX_UNTIL(count, LENGTH);
        break;
    case 'g':
        IJON_MAX_AT(1, count);
        break;
    case 'h':
        IJON_MIN_AT(1, 100 - count);
        break;
    case 'i':
        IJON_MAX_UNTIL_AT(1, count, LENGTH);
        break;
    case 'j':
        IJON_STACK_MAX(count);
        break;
    case 'k':
        IJON_STACK_MIN(100 - count);
        break;
    case 'l':
        IJON_BITS(1U << count);
        break;
    case 'm':
        IJON_STRDIST(letters + sizeof letters - 1 - count, letters);
        break;
    case 'n':
        IJON_DIST(count * 1000, 1000000);
        break;
    case 'o':
        IJON_CMP((1U << count) - 1, 0xffU);
        break;
    case 'p':
        (void)IJON_CTX((ijon_set(1, count), count));
        break;
    default:
        break;
    }
#endif
}

#ifdef __cplusplus
extern "C"
#endif
    int
    LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *macro;
    if (!macro)
        macro = getenv("MACRO");
    annotate(macro ? (uint8_t)macro[0] : 0, matched(data, size));
    return 0;
}
