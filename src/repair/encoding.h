/* Reads and writes the numbers and pointers of unwind tables. */
#ifndef MIRAGE_REPAIR_ENCODING_H
#define MIRAGE_REPAIR_ENCODING_H

#include "elf/image.h"

/* Reading past the end, or what cannot be understood, yields zeros and sets `failed`. */
typedef struct Reader {
    Bytes rest;
    uint64_t address;
    bool failed;
} Reader;

/* A table that will lie at `address`. A value that does not fit sets `failed`. */
typedef struct Writer {
    uint64_t address;
    Buffer bytes;
    bool failed;
} Writer;

Reader reader_at(const Image *image, uint64_t address);
/* Takes the next `size` bytes as a reader of their own. */
Reader reader_take(Reader *reader, uint64_t size);
uint64_t reader_number(Reader *reader, size_t width);
uint64_t reader_uleb(Reader *reader);
int64_t reader_sleb(Reader *reader);
/* `encoding` is of DW_EH_PE_. An indirect pointer is not followed, and a null one stays 0. */
uint64_t reader_pointer(Reader *reader, uint8_t encoding);

static inline uint64_t writer_here(const Writer *writer) {
    return writer->address + writer->bytes.size;
}

void writer_number(Writer *writer, size_t width, uint64_t value);
void writer_uleb(Writer *writer, uint64_t value);
void writer_pointer(Writer *writer, uint8_t encoding, uint64_t value);
/* Pads with zeros. */
void writer_align(Writer *writer, size_t alignment);

/* In bytes, or 0 if it varies. */
size_t encoding_width(uint8_t encoding);

#endif
