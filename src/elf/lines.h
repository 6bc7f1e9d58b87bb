/* Maps addresses to source lines, by the image's own DWARF. Opens no other file. */
#ifndef MIRAGE_ELF_LINES_H
#define MIRAGE_ELF_LINES_H

#include "elf/image.h"

typedef struct Lines Lines;

typedef struct CodeLine {
    const char *file;   /* NULL if the line is not known; lives as long as the Lines */
    const char *folder; /* the compiler's working folder, or NULL */
    unsigned number;
} CodeLine;

/* Empty if the image has no usable debug information. The image must outlive the result. */
Lines *lines_read(const Image *image);
void lines_free(Lines *lines);

CodeLine lines_find(const Lines *lines, uint64_t address);

#endif
