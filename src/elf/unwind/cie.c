#include "elf/unwind/cie.h"

#include <dwarf.h>

/* Returns false for an unknown letter. */
static bool read_augmentation(Cie *cie, uint64_t address, uint8_t letter, Reader *data) {
    switch (letter) {
    case 'R':
        cie->code_encoding = reader_number(data, 1);
        return true;
    case 'L':
        cie->lsda_encoding = reader_number(data, 1);
        return true;
    case 'P':
        cie->personality_encoding = reader_number(data, 1);
        cie->personality_offset = data->address - address;
        cie->personality = reader_pointer(data, cie->personality_encoding);
        return encoding_width(cie->personality_encoding) > 0;
    default:
        return letter == 'S';
    }
}

bool cie_read(const Image *image, uint64_t address, Cie *cie) {
    *cie = (Cie){.lsda_encoding = DW_EH_PE_omit, .personality_encoding = DW_EH_PE_omit};
    Reader whole = reader_at(image, address);
    const uint8_t *start = whole.rest.data;
    Reader body = reader_take(&whole, reader_number(&whole, 4));
    cie->bytes = (Bytes){start, whole.address - address};
    bool ok = reader_number(&body, 4) == 0;
    uint64_t version = reader_number(&body, 1);
    Reader letters = body;
    while (reader_number(&body, 1)) {
    }
    cie->code_factor = reader_uleb(&body);
    cie->data_factor = reader_sleb(&body);
    reader_pointer(&body, DW_EH_PE_uleb128); /* the return address's column, which is below 128 */
    uint8_t letter = reader_number(&letters, 1);
    cie->augmented = letter == 'z';
    Reader data = reader_take(&body, cie->augmented ? reader_uleb(&body) : 0);
    while (ok && cie->augmented && (letter = reader_number(&letters, 1)))
        ok = read_augmentation(cie, address, letter, &data);
    cie->program = body;
    return ok && letter == 0 && (version == 1 || version == 3) && !body.failed && !data.failed;
}
