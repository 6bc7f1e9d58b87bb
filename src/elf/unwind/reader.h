/* Reads the numbers and pointers of unwind tables. */
#ifndef MIRAGE_ELF_UNWIND_READER_H
#define MIRAGE_ELF_UNWIND_READER_H

#include "elf/image.h"

/* The two halves of a DW_EH_PE_ encoding. */
#define ENCODING_FORMAT 0x0f
#define ENCODING_BASE 0x70

/* Reading past the end, or what cannot be understood, yields zeros and sets `failed`. */
typedef struct Reader {
    Bytes rest;
    uint64_t address;
    bool failed;
} Reader;

Reader reader_at(const Image *image, uint64_t address);
/* Takes the next `size` bytes as a reader of their own. */
Reader reader_take(Reader *reader, uint64_t size);
uint64_t reader_number(Reader *reader, size_t width);
uint64_t reader_uleb(Reader *reader);
int64_t reader_sleb(Reader *reader);
/* `encoding` is of DW_EH_PE_. An indirect pointer is not followed, and a null one stays 0. */
uint64_t reader_pointer(Reader *reader, uint8_t encoding);

/* In bytes, or 0 if it varies. */
size_t encoding_width(uint8_t encoding);

#endif
