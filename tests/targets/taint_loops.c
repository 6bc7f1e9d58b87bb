/* Loops that could fill the log or use up the nodes, and conditions that must still be seen. */
#include "taint_see.h"

#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>

static uint32_t crc_table[256];

APART static uint32_t crc(const uint8_t *data, size_t size) {
    for (uint32_t i = 0; i < 256; i++) {
        crc_table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            crc_table[i] = crc_table[i] >> 1 ^ (crc_table[i] & 1 ? 0xedb88320 : 0);
    }
    uint32_t sum = UINT32_MAX;
    for (size_t i = 0; i < size; i++)
        sum = crc_table[(sum ^ data[i]) & 0xff] ^ sum >> 8;
    return ~sum;
}

APART static void scan(const uint8_t *data, size_t size) {
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < size; i++)
        SEE(data[i]); /* hot */
}

APART void shared(uint8_t byte) {
    SEE(byte); /* shared */
}

APART void nested(uint8_t byte) {
    shared(byte);
    matches = 0;
}

APART static void look_up(const uint8_t *data) {
#pragma clang loop unroll(disable)
    for (unsigned i = 0; i < 5000; i++) {
        never = i == 3333 ? 'k' : 1000;
        SEE(data[i % 7] | 0x100); /* keyword */
    }
}

APART void guarded(const uint8_t *data) {
    if (data[5] != '{')
        return;
    matches = 0;
    if (data[40] == '}') /* guarded */
        abort();
}

static void *work(void *data) {
    uint8_t *copy = malloc(100000);
    for (size_t i = 0; i < 100000; i++)
        copy[i] = (uint8_t)(((const uint8_t *)data)[i % 64] * 7 + i);
    scan(copy, 100000);
    free(copy);
    return NULL;
}

static void race(const uint8_t *data) {
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, work, (void *)data);
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 64)
        return 0;
    if (data[0] == 'T')
        race(data);
    SEE(crc(data + 8, size - 16)); /* checksum */
    scan(data, size);
    nested(data[1]);
    nested(data[2]);
    look_up(data);
    SEE(data[size - 1] * 3 + data[4]); /* late */
    guarded(data);
    return 0;
}
