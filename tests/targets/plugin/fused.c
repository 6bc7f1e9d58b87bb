/* Nests of four conditions that the optimiser fuses, each in another way. The first byte of the
 * input chooses one. */
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

volatile int seen;

/* InstruGuard's Figure 2. */
APART void branch(const uint8_t *in) {
    uint8_t a = in[0], b = in[2], c = in[5], d = in[7];
    if (a == 'l')
        if (b == 'a')
            if (c == 'u')
                if (d == 'x')
                    seen = 1;
}

APART int choice(const uint8_t *in, int yes, int no) {
    uint8_t a = in[0], b = in[2], c = in[5], d = in[7];
    return a == 'l' && b == 'a' && c == 'u' && d == 'x' ? yes : no;
}

APART int value(const uint8_t *in) {
    return (in[0] == 'l') & (in[2] == 'a') & (in[5] == 'u') & (in[7] == 'x');
}

APART void zeros(int a, int b, int c, int d) {
    if (a == 0 && b == 0 && c == 0 && d == 0)
        seen = 2;
}

APART void differences(const uint8_t *in, const uint8_t *key) {
    if (((in[0] ^ key[0]) | (in[2] ^ key[1]) | (in[5] ^ key[2]) | (in[7] ^ key[3])) == 0)
        seen = 3;
}

APART void flags(unsigned word) {
    if (word & 1)
        if (word & 8)
            if (word & 64)
                if (word & 512)
                    seen = 4;
}

APART void lanes(const uint32_t *words) {
    uint32_t a = words[0], b = words[1], c = words[2], d = words[3];
    if (a == 'l' && b == 'a' && c == 'u' && d == 'x')
        seen = 5;
}

APART void signs(int a, int b, int c, int d) {
    if (a >= 0 && b >= 0 && c >= 0 && d >= 0)
        seen = 6;
}

int main(void) {
    uint8_t input[16] = {0};
    if (read(0, input, sizeof input) < 9)
        return 0;
    const uint8_t *in = input + 1;
    /* Computed without a condition, so that only the nests can tell the inputs apart. */
    int a = in[0] - 'l', b = in[2] - 'a', c = in[5] - 'u', d = in[7] - 'x';
    switch (input[0]) {
    case 'b':
        branch(in);
        break;
    case 'c':
        return choice(in, input[10], input[11]);
    case 'v':
        return value(in);
    case 'z':
        zeros(a, b, c, d);
        break;
    case 'd':
        differences(in, (const uint8_t *)"laux");
        break;
    case 'f':
        flags((in[0] >> 6) | (in[2] >> 6) << 3 | (in[5] >> 6) << 6 | (in[7] >> 6) << 9);
        break;
    case 'l':
        lanes((uint32_t[]){in[0], in[2], in[5], in[7]});
        break;
    case 's':
        signs(a, b, c, d);
        break;
    }
    return 0;
}
