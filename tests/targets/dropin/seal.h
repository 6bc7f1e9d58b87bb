/* An envelope that no solver can open or make: a body under a stream cipher that its hash keys. */
#include <stdint.h>
#include <string.h>

#define SEAL_SIZE 8U
#define MAX_BODY 64U

/* Not instrumented, so that it gives no hints. */
#define BLIND __attribute__((no_sanitize("coverage"), noinline, unused))

static BLIND uint64_t stir(uint64_t value) {
    value = (value ^ value >> 31) * 0x9e3779b97f4a7c15U;
    return value ^ value >> 29;
}

static BLIND uint64_t digest(const uint8_t *body, size_t size) {
    uint64_t hash = size + 1;
    for (size_t i = 0; i < size; i++)
        hash = stir(hash + body[i]);
    return hash;
}

static BLIND void cipher(uint64_t key, const uint8_t *from, size_t size, uint8_t *to) {
    for (size_t i = 0; i < size; i++)
        to[i] = from[i] ^ (uint8_t)stir(key + i);
}

static BLIND size_t seal(const uint8_t *body, size_t size, uint8_t *out) {
    uint64_t key = digest(body, size);
    memcpy(out, &key, SEAL_SIZE);
    cipher(key, body, size, out + SEAL_SIZE);
    return SEAL_SIZE + size;
}

/* Returns the body's size, or 0. */
static BLIND size_t unseal(const uint8_t *data, size_t size, uint8_t body[MAX_BODY]) {
    uint64_t key;
    if (size <= SEAL_SIZE || size > SEAL_SIZE + MAX_BODY)
        return 0;
    memcpy(&key, data, SEAL_SIZE);
    cipher(key, data + SEAL_SIZE, size - SEAL_SIZE, body);
    return digest(body, size - SEAL_SIZE) == key ? size - SEAL_SIZE : 0;
}
