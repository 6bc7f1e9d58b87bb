#include "base/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

uint64_t hash_bytes(Bytes bytes) {
    return XXH3_64bits(bytes.data, bytes.size);
}

HashName hash_name(Bytes bytes) {
    XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.size);
    HashName name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    return name;
}
