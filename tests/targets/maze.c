/* Has much coverage that is easy to find, and some that only a seed or a peer can supply. Reads
 * standard input, or with -DHARNESS is a harness. -DFRAGILE and -DREBUILT add easy crashes. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef STEPS
#define STEPS 4
#endif

#define APART __attribute__((noinline))
#define ROOM(n)                                                                                    \
    case n:                                                                                        \
        if (sink == (n))                                                                           \
            sink = 0;                                                                              \
        break;
#define HALL(n) ROOM(n) ROOM((n) + 1) ROOM((n) + 2) ROOM((n) + 3)
#define WING(n) HALL(n) HALL((n) + 4) HALL((n) + 8) HALL((n) + 12)

static volatile int sink;

static APART void fall(void) {
    *(volatile int *)(intptr_t)(sink & 0) = 1;
}

static APART void give_up(void) {
    abort();
}

static APART void walk(uint8_t byte) {
    switch (byte) { WING('@') WING('P') }
}

/* Compares a hash, so that no search finds the word. */
static int is_secret(const uint8_t *data, size_t size, const char *word) {
    uint64_t given = 0, wanted = 0;
    for (size_t i = 0; word[i] && i < size; i++) {
        given = (given ^ given >> 29 ^ data[i]) * 0x9e3779b97f4a7c15U;
        wanted = (wanted ^ wanted >> 29 ^ (uint8_t)word[i]) * 0x9e3779b97f4a7c15U;
    }
    return size >= strlen(word) && given == wanted;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
#ifdef FRAGILE
    if (size && data[0] == '!')
        fall();
    if (size && data[0] == '?')
        give_up();
#endif
#ifdef LEAKY
    static void *volatile lost;
    lost = memset(malloc(1 << 16), 1, 1 << 16);
#endif
#ifdef REBUILT
    if (size && data[0] == '#')
        give_up();
#endif
    if (is_secret(data, size, "a secret that hangs"))
        for (;;)
            sink++;
    if (is_secret(data, size, "a secret that crashes"))
        fall();
    if (is_secret(data, size, "the first secret"))
        sink++;
    if (is_secret(data, size, "the second secret"))
        sink--;
    for (size_t i = 0; i < size && i < STEPS; i++)
        walk(data[i]);
    return 0;
}

#ifndef HARNESS
int main(void) {
    uint8_t data[64];
    ssize_t size = read(STDIN_FILENO, data, sizeof data);
    return LLVMFuzzerTestOneInput(data, size < 0 ? 0 : (size_t)size);
}
#endif
