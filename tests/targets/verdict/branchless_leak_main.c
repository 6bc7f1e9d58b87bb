/* A main() that keeps one block and leaks one. On one input in 256 the two change places, with
 * the same path. */
#include <stdlib.h>
#include <unistd.h>

#define SLOTS 256
#define TITLE 0xa3

static void *volatile slots[SLOTS], *volatile usual, *volatile rare, *volatile kept;

static __attribute__((noinline)) void make_usual(void) {
    usual = malloc(8);
}

static __attribute__((noinline)) void make_rare(void) {
    rare = malloc(8);
}

static __attribute__((noinline)) void store(unsigned slot) {
    slots[TITLE] = rare;
    slots[slot] = usual; /* may replace the rare one */
    kept = slots[TITLE];
    slots[slot] = usual = rare = NULL;
}

int main(void) {
    unsigned char slot = 0;
    if (read(0, &slot, 1) < 0)
        return 1;
    make_usual();
    make_rare();
    store(slot);
    return 0;
}
