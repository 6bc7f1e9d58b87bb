/* Plays a binary of AFL++ 4.20 or later, whose handshake Debian's version lacks. It is persistent,
 * reads its input from memory, has a large map, and offers the token that makes it crash.
 * $GREETING and $OPTIONS replace those words. The map ends with $MAXIMA bytes that are no counters,
 * as in version 5, and with $BLIND it counts nothing. With $CLIMB it maximises a count. */
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAP_SIZE 199990U

__attribute__((used)) static const char mark[] = "##SIG_AFL_PERSISTENT##";
static const char dictionary[] = "\x03one\x0bopen sesame";
uint8_t *__afl_area_ptr; /* NOLINT(bugprone-reserved-identifier): AFL++'s name */

static void say(uint32_t word) {
    if (write(199, &word, 4) != 4)
        exit(10);
}

static uint32_t hear(void) {
    uint32_t word;
    if (read(198, &word, 4) != 4)
        exit(11);
    return word;
}

static uint32_t setting(const char *name, uint32_t usual) {
    const char *value = getenv(name);
    return value ? (uint32_t)strtoul(value, NULL, 0) : usual;
}

static void shake_hands(void) {
    uint32_t greeting = setting("GREETING", 0x41464c01);
    say(greeting);
    if (hear() != ~greeting)
        exit(12);
    say(setting("OPTIONS", 0x803));
    say(MAP_SIZE + setting("MAXIMA", 0));
    say(sizeof dictionary - 1);
    if (write(199, dictionary, sizeof dictionary - 1) < 0)
        exit(13);
    say(greeting);
}

__attribute__((noinline)) void parse(const uint8_t *data, size_t size) {
    if (getenv("BLIND"))
        return;
    __afl_area_ptr[0] = 1;
    memset(__afl_area_ptr + MAP_SIZE, size ? data[0] : 1, setting("MAXIMA", 0));
    if (getenv("CLIMB")) {
        uint64_t count = 0;
        while (count < size && data[count] == (uint8_t)(count * 83 + 140))
            count++;
        memset(__afl_area_ptr + MAP_SIZE, 0, setting("MAXIMA", 0));
        memcpy(__afl_area_ptr + MAP_SIZE + 24, &count, sizeof count);
    }
    if (size && data[0] == 'z')
        __afl_area_ptr[MAP_SIZE - 1] = 1;
    if (size >= 11 && memcmp(data, "open sesame", 11) == 0)
        abort();
}

static _Noreturn void persist(const uint32_t *input) {
    for (;; raise(SIGSTOP))
        parse((const uint8_t *)(input + 1), *input);
}

int main(void) {
    if (!getenv("__AFL_PERSISTENT") || setting("AFL_MAP_SIZE", 0) < MAP_SIZE)
        return 14;
    __afl_area_ptr = shmat((int)setting("__AFL_SHM_ID", -1), NULL, 0);
    const uint32_t *input = shmat((int)setting("__AFL_SHM_FUZZ_ID", -1), NULL, 0);
    shake_hands();
    pid_t child = 0;
    for (int status = 0;; say((uint32_t)status)) {
        hear();
        if (WIFSTOPPED(status))
            kill(child, SIGCONT);
        else
            child = fork();
        if (child == 0)
            persist(input);
        say((uint32_t)child);
        waitpid(child, &status, WUNTRACED);
    }
}
