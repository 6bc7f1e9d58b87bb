/* An x86-64 program or shared library as its file describes it: segments, sections, symbols and
 * relocations. The file is untrusted: every address and size is checked on use. */
#ifndef MIRAGE_ELF_IMAGE_H
#define MIRAGE_ELF_IMAGE_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/memory.h"

#include <elf.h>

/* A symbol that another module defines gets a made-up address from here on, so that one number
 * names any symbol. */
#define IMAGE_IMPORTS (UINT64_C(1) << 62)

typedef struct AddressSpan {
    uint64_t start, end;
} AddressSpan;

static inline bool span_holds(AddressSpan span, uint64_t address) {
    return address >= span.start && address < span.end;
}

/* Names live as long as the image, and may hold any bytes. */
typedef struct Section {
    const char *name;
    Elf64_Shdr header;
} Section;

typedef struct Symbol {
    const char *name;
    uint64_t address, size; /* for STT_TLS, the address is an offset in the module's block */
    uint8_t type;           /* STT_ */
    bool dynamic;           /* from .dynsym */
} Symbol;

/* A dynamic relocation. */
typedef struct Relocation {
    uint64_t address;
    uint64_t value;     /* the symbol's address, if it has a symbol, plus the addend */
    const char *symbol; /* or NULL */
    uint32_t type;      /* R_X86_64_ */
} Relocation;

/* Read-only for its users. Addresses are those of the file, before any load bias. */
typedef struct Image {
    Buffer file;
    Elf64_Ehdr header;
    LIST(Elf64_Phdr) segments;    /* all of them, in the file's order */
    LIST(Section) sections;       /* likewise, with the null section */
    LIST(Symbol) symbols;         /* of both tables, by address */
    LIST(Relocation) relocations; /* by address */
    AddressSpan got;              /* .got */
    struct Elf *elf;              /* libelf's view of `file` */
} Image;

/* Both return NULL for what is not a whole ELF program or library for x86-64. The error starts with
 * `path`, which `image_parse` uses for nothing else. */
Image *image_open(const char *path, Error *error);
Image *image_parse(const char *path, Bytes content, Error *error);
void image_close(Image *image);

/* From `address` to the end of what the file holds of its segment. Empty if there is nothing. */
Bytes image_bytes(const Image *image, uint64_t address);

/* Whether a segment with all of these PF_ flags holds the address. */
bool image_maps(const Image *image, uint64_t address, uint32_t flags);

/* The pointer that is at `address` once the file is loaded and relocated. */
bool image_pointer(const Image *image, uint64_t address, uint64_t *value);

/* Each returns NULL if there is none. */
const Elf64_Phdr *image_segment(const Image *image, uint32_t type);
const Section *image_section(const Image *image, const char *name);
const Relocation *image_relocation(const Image *image, uint64_t address);
/* Prefers a defined symbol. Takes time linear in the symbols. */
const Symbol *image_symbol(const Image *image, const char *name);

/* How many symbols have this address. They follow one another from `*first`. */
size_t image_symbols_at(const Image *image, uint64_t address, const Symbol **first);

/* The addresses of a section; empty if there is none. */
AddressSpan image_section_span(const Image *image, const char *name);

#endif
