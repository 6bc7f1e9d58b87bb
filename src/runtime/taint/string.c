/* The hooks for libc's functions on memory, strings and characters. Each runs after its call. */
#include "runtime/libc/linked.h"
#include "runtime/taint/input.h"
#include "runtime/taint/shadow.h"
#include "runtime/taint/table.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Of a larger allocation, only this much is walked. No more can have labels. */
#define MAX_BLOCK ((size_t)SHADOW_PAGE_SIZE << SHADOW_POOL_BITS)

static size_t block_size(size_t count, size_t size) {
    return count * size < MAX_BLOCK ? count * size : MAX_BLOCK;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_memcpy(const void *to, const void *from, size_t size) {
    mirage_shadow_copy(to, from, size);
    return 0;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_memset(const void *to, size_t size, MirageLabel label,
                                                uint64_t value) {
    mirage_shadow_fill(to, size, mirage_label_checked(label, value));
    return 0;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_calloc(const void *block, size_t count, size_t size) {
    if (block)
        mirage_shadow_fill(block, block_size(count, size), 0);
    return 0;
}

/* Only the allocator knows the old size. What is copied from beyond it is stale, and so harmless.
 */
MIRAGE_EXPORT MirageLabel __mirage_taint_realloc(const void *block, const void *old, size_t count,
                                                 size_t size) {
    if (block && old)
        mirage_shadow_copy(block, old, block_size(count, size));
    return 0;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_strcpy(const char *to, const char *from, size_t limit) {
    if (!to || !mirage_taint_run.labelling)
        return 0;
    size_t length = strnlen(to, limit);
    mirage_shadow_copy(to, from, length < limit ? length + 1 : length);
    return 0;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_strncpy(const char *to, const char *from, size_t size) {
    mirage_shadow_fill(to, size, 0);
    return __mirage_taint_strcpy(to, from, size);
}

MIRAGE_EXPORT MirageLabel __mirage_taint_strcat(const char *to, const char *from, size_t limit) {
    if (!mirage_taint_run.labelling)
        return 0;
    const char *end = to + strlen(to);
    size_t added = strnlen(from, limit);
    mirage_shadow_fill(end, 1, 0);
    return __mirage_taint_strcpy(end - added, from, limit);
}

static MirageLabel byte_label(const char *byte) {
    return mirage_shadow_any(byte, 1) ? mirage_shadow_load(byte, 1, (uint8_t)*byte, 0) : 0;
}

/* A string's length follows from the input's if it runs to the input's end, and else from the byte
 * that ends it. The test for a label keeps a hoisted call that failed from reading. */
MIRAGE_EXPORT MirageLabel __mirage_taint_strlen(size_t length, const char *string, size_t limit) {
    if (!length || length == limit)
        return 0;
    MirageLabel last = byte_label(string + length - 1);
    if (last && last == mirage_taint_run.size)
        return mirage_input_length((int64_t)length - (int64_t)last);
    return mirage_label_apply(mirage_step(MIRAGE_OP_OPAQUE, 64, 0, 0),
                              (LabelledValue){byte_label(string + length), 0}, MIRAGE_NO_OPERAND,
                              length);
}

/* For each byte, where a search for it ends. `stride` holds the length of what is searched. */
static void capture_alphabet(const Table *table, uint8_t *entries) {
    const uint8_t *alphabet = table->base;
    for (size_t i = table->stride; i-- > 0;) {
        const uint8_t *found = alphabet + i;
        memcpy(entries + alphabet[i] * sizeof found, (const void *)&found, sizeof found);
    }
}

/* A search for a labelled character in a constant alphabet decodes it, as a table would. */
MIRAGE_EXPORT MirageLabel __mirage_taint_strchr(uint64_t found, const char *alphabet, size_t size,
                                                MirageLabel label, uint64_t character) {
    if (!label || (size > MIRAGE_TABLE_ENTRIES && size != SIZE_MAX))
        return 0;
    size = size == SIZE_MAX ? strnlen(alphabet, MIRAGE_TABLE_ENTRIES - 1) + 1 : size;
    Table table = {alphabet, size, sizeof found, capture_alphabet};
    return mirage_table_label(&table, (LabelledValue){label, character}, found, 0);
}

static void capture_case(const Table *table, uint8_t *entries) {
    for (int i = 0; i < (int)MIRAGE_TABLE_ENTRIES; i++)
        entries[(size_t)i * table->size] = (uint8_t)(table->stride ? toupper(i) : tolower(i));
}

MIRAGE_EXPORT MirageLabel __mirage_taint_case(uint64_t result, MirageLabel label,
                                              uint64_t character, size_t upper) {
    Table table = {NULL, upper, sizeof(int), capture_case};
    return mirage_table_label(&table, (LabelledValue){label, character}, result, 0);
}

MIRAGE_EXPORT MirageLabel __mirage_taint_function(uint64_t result, MirageLabel label,
                                                  uint64_t operand, MirageStep step) {
    return mirage_label_apply(step, (LabelledValue){label, operand}, MIRAGE_NO_OPERAND, result);
}

/* zlib is the library that targets most often leave uninstrumented. */
MIRAGE_EXPORT MirageLabel __mirage_taint_checksum(MirageLabel label, uint64_t sum,
                                                  const void *bytes, size_t size) {
    MirageLabel added = bytes ? mirage_shadow_blur(bytes, size) : 0;
    return mirage_label_blur(mirage_label_checked(label, sum), added);
}

/* The hooks below follow calls through pointers, which may lead to libc or to instrumented code. */

static MirageLabel returned(void) {
    return __mirage_taint_transit.result[0];
}

MIRAGE_EXPORT MirageLabel __mirage_taint_maybe_realloc(uintptr_t callee, const void *block,
                                                       const void *old, size_t size) {
    return callee == (uintptr_t)mirage_linked.realloc ? __mirage_taint_realloc(block, old, 1, size)
                                                      : returned();
}

MIRAGE_EXPORT MirageLabel __mirage_taint_maybe_strdup(uintptr_t callee, const char *copy,
                                                      const char *string) {
    return callee == (uintptr_t)mirage_linked.strdup ? __mirage_taint_strcpy(copy, string, SIZE_MAX)
                                                     : returned();
}

MIRAGE_EXPORT MirageLabel __mirage_taint_maybe_memcpy(uintptr_t callee, const void *to,
                                                      const void *from, size_t size) {
    bool copies =
        callee == (uintptr_t)mirage_linked.memcpy || callee == (uintptr_t)mirage_linked.memmove;
    return copies ? __mirage_taint_memcpy(to, from, size) : returned();
}

MIRAGE_EXPORT MirageLabel __mirage_taint_maybe_case(uintptr_t callee, uint64_t result,
                                                    MirageLabel label, uint64_t character) {
    if (callee != (uintptr_t)mirage_linked.tolower && callee != (uintptr_t)mirage_linked.toupper)
        return returned();
    return __mirage_taint_case(result, label, character,
                               callee == (uintptr_t)mirage_linked.toupper);
}
