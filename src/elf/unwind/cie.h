/* Reads a CIE: what several FDEs have in common. */
#ifndef MIRAGE_ELF_UNWIND_CIE_H
#define MIRAGE_ELF_UNWIND_CIE_H

#include "elf/unwind/reader.h"

typedef struct Cie {
    Bytes bytes; /* all of it, with the length field */
    Reader program;
    uint64_t code_factor;
    int64_t data_factor;
    bool augmented; /* its FDEs have augmentation data */
    /* Of DW_EH_PE_; the last two may be DW_EH_PE_omit. */
    uint8_t code_encoding, lsda_encoding, personality_encoding;
    uint64_t personality;
    size_t personality_offset; /* in `bytes` */
} Cie;

/* Returns false if it is malformed or of an unknown kind. */
bool cie_read(const Image *image, uint64_t address, Cie *cie);

#endif
