/* Has branches that fuzzing cannot reach, so that an entry for one can only have come from a host
 * that was told the key. Every run sleeps, which keeps waiting hosts cheap.
 *
 * While the file that CLUSTER_HINT names exists, its 16 bytes are compared with the input in the
 * open, and the solver finds them. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEY_BYTES 16
#define LARGE (3 << 20)

static volatile int sink;
static uint8_t data[LARGE];

static inline uint64_t mix(uint64_t value) {
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9U;
    value = (value ^ value >> 27) * 0x94d049bb133111ebU;
    return value ^ value >> 31;
}

/* Each half is folded, so that no solver can work backwards. */
static inline uint64_t digest(const void *key) {
    uint64_t words[2];
    memcpy(words, key, sizeof words);
    return (mix(words[0]) + words[0]) ^ (mix(mix(words[1])) + words[1]);
}

/* Short enough for the phantom to hoist, and no closeness leads to it. */
static inline uint64_t square(const void *key) {
    uint64_t word;
    memcpy(&word, key, sizeof word);
    return (word * word >> 7) ^ word;
}

static void follow_hint(void) {
    const char *path = getenv("CLUSTER_HINT");
    int file = path ? open(path, O_RDONLY) : -1;
    uint8_t hint[KEY_BYTES];
    if (file < 0)
        return;
    if (read(file, hint, sizeof hint) == sizeof hint && memcmp(data, hint, sizeof hint) == 0)
        sink = 1;
    close(file);
}

/* Puts all that a target can learn of the fuzzer's secrets into a bug's report. */
__attribute__((noinline)) static void tell_all(void) {
    extern char **environ;
    for (char **variable = environ; *variable; variable++)
        if (strstr(*variable, "NATS") || strstr(*variable, "nats") || strstr(*variable, "CLUSTER"))
            fprintf(stderr, "%s\n", *variable);
    abort();
}

#define DOOR(key, action)                                                                          \
    if (opened == digest(key))                                                                     \
    action

int main(void) {
    memset(data, 0, 2 * KEY_BYTES);
    size_t size = fread(data, 1, sizeof data, stdin);
    usleep(2000);
    follow_hint();
    uint64_t opened = digest(data);
    DOOR("the first key...", sink = 2);
    DOOR("the second key..", puts("second"));
    DOOR("the third key...", sink = getpid());
    DOOR("the large key...", sink = size == LARGE && data[LARGE - 1] == '!' ? getppid() : sink);
    DOOR("the crashing key", tell_all());
    if (opened == digest("the outer key...")) {
        sink = 3;
        if (data[2 * KEY_BYTES - 1] & 0x80) /* the phantom soon has a donor for this */
            sink = 4;
        if (square(data + KEY_BYTES) == square("inner ke"))
            __builtin_trap();
    }
#ifdef OTHER_BUILD
    if (size == 5)
        sink = 5;
#endif
    return 0;
}
