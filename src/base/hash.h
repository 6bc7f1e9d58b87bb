/* Hashes of content. */
#ifndef MIRAGE_BASE_HASH_H
#define MIRAGE_BASE_HASH_H

#include "base/buffer.h"

uint64_t hash_bytes(Bytes bytes);

/* 128 bits as lower-case hex: the name of a file with this content. */
typedef struct HashName {
    char text[33];
} HashName;

HashName hash_name(Bytes bytes);

#endif
