/* Conditions behind a guard that no test passes, which only the phantom can evaluate. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

typedef struct Node {
    const struct Node *next;
    const uint32_t *value;
} Node;

volatile int seen;
int closed;

APART void chain(const Node *node) {
    if (closed)
        if (*node->next->value == 0x64636261) /* a chain of loads */
            seen = 1;
}

APART void choose(const char *in) {
    if (closed)
        switch (in[0]) { /* a switch */
        case 'a':
            seen = 2;
            break;
        case 'k':
            puts("k");
            break;
        case 'z':
            seen = 4;
            break;
        }
}

APART int pick(const char *in, int yes, int no) {
    if (closed)
        return in[1] == 'b' ? yes : no; /* a select */
    seen = 5;
    return 0;
}

APART void words(const char *in) {
    if (closed) {
        if (strlen(in) == 6) /* a length */
            seen = 6;
    } else if (seen == 99) {
        if (memcmp(in, "abcdef", 6) == 0) /* a call */
            seen = 7;
    }
}

APART void stores(char *in, char *other, int index) {
    if (closed) {
        *other = 1;
        if (in[2] == 'c') /* past a store that may alias */
            seen = 8;
    } else if (seen == 99) {
        in[index] = 0;
        if (in[3] == 'd') /* after a store to the same object */
            seen = 9;
    }
}

APART void divide(const char *in) {
    if (closed)
        if (1000 / (in[0] - 'a') == 7) /* a division */
            seen = 10;
}

APART void passes(const char *in, int count) {
#pragma clang loop unroll(disable)
    for (int i = 0; i < count; i++)
        if (seen == 99)
            if (in[i] == 'c') /* in a loop */
                seen = 11;
}

int main(void) {
    _Alignas(uint32_t) char in[16] = "";
    char other = 0;
    int size = (int)read(0, in, sizeof in - 1);
    Node inner = {NULL, (const uint32_t *)in};
    const Node *unmapped = (const Node *)0x123456789000;
    chain(&(Node){in[0] == '0' ? NULL : in[0] == '!' ? unmapped : &inner, NULL});
    choose(in);
    words(in);
    stores(in, &other, size);
    divide(in);
    passes(in, size);
    return pick(in, size, other);
}
