/* The new ELF file: a copy of the old one, with bytes patched and one segment added. Nothing that
 * was loaded changes its address or its place in the file. */
#ifndef MIRAGE_REPAIR_REWRITE_OUTPUT_H
#define MIRAGE_REPAIR_REWRITE_OUTPUT_H

#include "base/map.h"
#include "elf/image.h"

#define OUTPUT_TEXT_SECTION ".text.repaired"
/* So many addresses stay free ahead of a program's new segment: see prologue.h. */
#define OUTPUT_HUGE_PAGE (2U << 20)

typedef struct Output {
    const Image *image;
    Buffer file;
    Map relocations;   /* from an address to the file offset of its Elf64_Rela */
    AddressSpan zeros; /* new writable memory, at the end of the last segment */
    uint64_t address;  /* of the new segment */
    size_t offset,
        size;       /* its place in the file and its size in whole pages, once it is finished */
    uint64_t entry; /* where a program starts; 0 for a library */
} Output;

/* The new segment's content, and what lies where in it. */
typedef struct Segment {
    Bytes bytes;
    AddressSpan text, exceptions, frames, search_table;
} Segment;

/* The caller frees `output` either way. */
bool output_open(Output *output, const Image *image, size_t zeros, Error *error);
void output_free(Output *output);

/* The copy of `size` bytes of the image, or NULL if the file does not hold them. */
uint8_t *output_at(Output *output, uint64_t address, size_t size);

/* Makes a pointer hold an address of this module, through its relocation if it has one. */
void output_set_pointer(Output *output, uint64_t address, uint64_t value);

/* The index that the section of the new code will have. */
uint16_t output_text_section(const Output *output);

/* Adds the segment and the headers that tell of it. */
bool output_finish(Output *output, const Segment *segment, Error *error);

#endif
