/* What the servers of this folder speak. It takes two messages to get to any bug:
 *
 *     HELO, four bytes     logs in if the number fits an equation
 *     SEGV                 crashes
 *     COPY, bytes          overruns a block with more than 16
 *     NAP!                 sleeps for a second, and then crashes
 *     SPIN                 hangs
 *     WAIT                 blocks for good
 *     RATE                 divides by the time that some work takes, which is 0 if clocks stand
 * still LAST                 crashes when the peer has left QUIT                 has the connection
 * closed, but stays logged in */
#ifndef TESTS_TARGETS_SERVERS_PROTOCOL_H
#define TESTS_TARGETS_SERVERS_PROTOCOL_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WORD 4U
#define KEY 0x61626364U

static bool is_logged_in, fails_at_end;
static int *volatile nowhere;
static char *volatile block;

static __attribute__((noinline)) void crash(void) {
    *nowhere = 1;
}

static __attribute__((noinline)) void copy(const char *bytes, size_t size) {
    block = malloc(16);
    memcpy(block, bytes, size < 24 ? size : 24);
    free(block);
}

static long now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void measure_rate(void) {
    static volatile long rate;
    long start = now_ms();
    for (long count = 0; count < 20000000; count++)
        rate = count;
    rate /= now_ms() - start;
}

/* Returns false if the connection is to be closed. */
static bool handle(const char *message, size_t size) {
    uint32_t number = 0;
    if (size < WORD)
        return true;
    if (size >= 2 * WORD && memcmp(message, "HELO", WORD) == 0) {
        memcpy(&number, message + WORD, WORD);
        if ((number ^ number >> 9) * 5 + 1 == (KEY ^ KEY >> 9) * 5 + 1)
            is_logged_in = true;
    } else if (!is_logged_in || memcmp(message, "QUIT", WORD) == 0) {
        return memcmp(message, "QUIT", WORD) != 0;
    } else if (memcmp(message, "SEGV", WORD) == 0) {
        crash();
    } else if (memcmp(message, "COPY", WORD) == 0) {
        copy(message + WORD, size - WORD);
    } else if (getenv("SLOW_WORDS")) {
        if (memcmp(message, "NAP!", WORD) == 0 && sleep(1) == 0)
            crash();
        while (memcmp(message, "SPIN", WORD) == 0 && !nowhere)
            continue;
        if (memcmp(message, "WAIT", WORD) == 0)
            pause();
        if (memcmp(message, "RATE", WORD) == 0)
            measure_rate();
        fails_at_end |= memcmp(message, "LAST", WORD) == 0;
    }
    return true;
}

static inline void handle_end(void) {
    if (fails_at_end)
        crash();
}

#endif
