/* Writes the numbers and pointers of unwind tables. */
#ifndef MIRAGE_REPAIR_UNWIND_WRITER_H
#define MIRAGE_REPAIR_UNWIND_WRITER_H

#include "elf/unwind/reader.h"

/* A table that will lie at `address`. A value that does not fit sets `failed`. */
typedef struct Writer {
    uint64_t address;
    Buffer bytes;
    bool failed;
} Writer;

static inline uint64_t writer_here(const Writer *writer) {
    return writer->address + writer->bytes.size;
}

void writer_number(Writer *writer, size_t width, uint64_t value);
void writer_uleb(Writer *writer, uint64_t value);
void writer_pointer(Writer *writer, uint8_t encoding, uint64_t value);
/* Pads with zeros. */
void writer_align(Writer *writer, size_t alignment);

#endif
