#include "cluster/record.h"

#include "abi/version.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

#define FORMAT 1U
#define HASH_DIGITS (sizeof(HashName) - 1)
#define INPUT_PREFIX "input."
#define BUG_PREFIX "bug."

/* Offsets in the head. Numbers are little-endian. */
enum {
    AT_FORMAT = 0,
    AT_KIND = 1,
    AT_BUILD = 2,
    AT_OUTCOME = 10,
    AT_SIZE = 14,
    AT_HASH = 18
};

RecordKey record_input_key(HashName hash) {
    RecordKey key;
    snprintf(key.text, sizeof key.text, INPUT_PREFIX "%s", hash.text);
    return key;
}

RecordKey record_bug_key(const char *id, HashName input) {
    char *both = memory_format("%s %s", id, input.text);
    RecordKey key;
    snprintf(key.text, sizeof key.text, BUG_PREFIX "%s", hash_name(text_bytes(both)).text);
    free(both);
    return key;
}

bool record_read_hash(Bytes text, HashName *hash) {
    *hash = (HashName){0};
    if (text.size == HASH_DIGITS)
        memcpy(hash->text, text.data, HASH_DIGITS);
    return strspn(hash->text, "0123456789abcdef") == HASH_DIGITS;
}

static bool is_hash_after(const char *text, const char *prefix) {
    HashName hash;
    return strncmp(text, prefix, strlen(prefix)) == 0 &&
           record_read_hash(text_bytes(text + strlen(prefix)), &hash);
}

bool record_is_key(const char *text) {
    return is_hash_after(text, INPUT_PREFIX) || is_hash_after(text, BUG_PREFIX);
}

Record record_of(RecordKind kind, uint64_t build, Bytes content) {
    return (Record){.kind = kind,
                    .build = build,
                    .hash = hash_name(content),
                    .size = content.size,
                    .content = content};
}

bool record_encode(const Record *record, size_t room, Buffer *body) {
    uint8_t head[RECORD_HEAD_BYTES] = {[AT_FORMAT] = FORMAT, [AT_KIND] = (uint8_t)record->kind};
    number_write(head + AT_BUILD, sizeof(uint64_t), false, record->build);
    number_write(head + AT_OUTCOME, sizeof(uint32_t), false, record->outcome);
    number_write(head + AT_SIZE, sizeof(uint32_t), false, record->size);
    memcpy(head + AT_HASH, record->hash.text, HASH_DIGITS);
    buffer_assign(body, (Bytes){head, sizeof head});
    bool fits = sizeof head + record->size <= room;
    if (fits)
        buffer_append(body, record->content);
    return fits;
}

bool record_decode(Record *record, const char *key, Bytes body) {
    if (body.size < RECORD_HEAD_BYTES || body.data[AT_FORMAT] != FORMAT ||
        body.data[AT_KIND] < RECORD_ENTRY || body.data[AT_KIND] > RECORD_BUG)
        return false;
    *record =
        (Record){.kind = body.data[AT_KIND],
                 .build = number_read(body.data + AT_BUILD, sizeof(uint64_t), false),
                 .outcome = (uint32_t)number_read(body.data + AT_OUTCOME, sizeof(uint32_t), false),
                 .size = number_read(body.data + AT_SIZE, sizeof(uint32_t), false),
                 .content = {body.data + RECORD_HEAD_BYTES, body.size - RECORD_HEAD_BYTES}};
    if (!record_read_hash((Bytes){body.data + AT_HASH, HASH_DIGITS}, &record->hash) ||
        record->size > MIRAGE_MAX_INPUT)
        return false;
    return record->kind == RECORD_BUG ? is_hash_after(key, BUG_PREFIX)
                                      : strcmp(key, record_input_key(record->hash).text) == 0;
}

bool record_verify(const Record *record) {
    return record->content.size == record->size &&
           strcmp(hash_name(record->content).text, record->hash.text) == 0;
}
