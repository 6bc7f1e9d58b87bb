#include "elf/unwind.h"

#include "base/number.h"

#include <dwarf.h>
#include <string.h>

#define MAX_AUGMENTATION 8U

/* Reads forwards. After a read past the end it is `broken`, and yields zeroes. */
typedef struct Cursor {
    Bytes rest;
    uint64_t address;
    bool broken;
} Cursor;

typedef struct Cie {
    uint8_t code_encoding, lsda_encoding;
    bool sized; /* its FDEs have augmentation data */
} Cie;

static Cursor cursor_at(const Image *image, uint64_t address) {
    return (Cursor){image_bytes(image, address), address, false};
}

static const uint8_t *take(Cursor *cursor, uint64_t size) {
    cursor->broken |= size > cursor->rest.size || !cursor->rest.data;
    if (cursor->broken)
        return NULL;
    const uint8_t *data = cursor->rest.data;
    cursor->rest = (Bytes){data + size, cursor->rest.size - size};
    cursor->address += size;
    return data;
}

/* A cursor over the next `size` bytes alone. */
static Cursor take_span(Cursor *cursor, uint64_t size) {
    uint64_t address = cursor->address;
    const uint8_t *data = take(cursor, size);
    return (Cursor){{data, data ? size : 0}, address, !data};
}

static uint64_t take_number(Cursor *cursor, size_t width) {
    const uint8_t *data = take(cursor, width);
    return data ? number_read(data, width, false) : 0;
}

static uint64_t take_leb(Cursor *cursor, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = take_number(cursor, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return is_signed && (byte & 0x40) && shift < 57 ? value | UINT64_MAX << (shift + 7)
                                                            : value;
    }
    cursor->broken = true;
    return 0;
}

static uint64_t take_plain(Cursor *cursor, uint8_t encoding) {
    switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return take_number(cursor, 8);
    case DW_EH_PE_udata4:
        return take_number(cursor, 4);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)take_number(cursor, 4);
    case DW_EH_PE_udata2:
        return take_number(cursor, 2);
    case DW_EH_PE_sdata2:
        return (uint64_t)(int16_t)take_number(cursor, 2);
    case DW_EH_PE_uleb128:
    case DW_EH_PE_sleb128:
        return take_leb(cursor, encoding & DW_EH_PE_signed);
    default:
        cursor->broken = true;
        return 0;
    }
}

/* Zero is the null pointer in every encoding. */
static uint64_t take_pointer(Cursor *cursor, uint8_t encoding) {
    if (encoding == DW_EH_PE_omit)
        return 0;
    uint64_t place = cursor->address, value = take_plain(cursor, encoding);
    return value && (encoding & 0x70) == DW_EH_PE_pcrel ? place + value : value;
}

static Cursor take_record(Cursor *cursor) {
    return take_span(cursor, take_number(cursor, 4));
}

static bool read_cie(const Image *image, uint64_t address, Cie *cie) {
    Cursor whole = cursor_at(image, address), cursor = take_record(&whole);
    cursor.broken |= take_number(&cursor, 4) != 0;
    uint64_t version = take_number(&cursor, 1);
    char letters[MAX_AUGMENTATION + 1] = "";
    for (size_t i = 0; i < MAX_AUGMENTATION && (i == 0 || letters[i - 1]); i++)
        letters[i] = (char)take_number(&cursor, 1);
    take_leb(&cursor, false);
    take_leb(&cursor, true);
    take_plain(&cursor, DW_EH_PE_uleb128); /* a byte in version 1, which is the same below 128 */
    *cie = (Cie){DW_EH_PE_absptr, DW_EH_PE_omit, letters[0] == 'z'};
    for (const char *letter = letters; cie->sized && *letter; letter++) {
        if (*letter == 'z')
            take_leb(&cursor, false);
        else if (*letter == 'R')
            cie->code_encoding = take_number(&cursor, 1);
        else if (*letter == 'L')
            cie->lsda_encoding = take_number(&cursor, 1);
        else if (*letter == 'P')
            take_pointer(&cursor, take_number(&cursor, 1));
    }
    return !cursor.broken && (version == 1 || version == 3);
}

/* Passes over a CIE. */
static bool read_record(const Image *image, Cursor *records, FrameList *frames) {
    Frame frame = {.fde = records->address};
    Cursor cursor = take_record(records);
    uint64_t place = cursor.address, distance = take_number(&cursor, 4);
    if (distance == 0)
        return !cursor.broken;
    frame.cie = place - distance;
    Cie cie;
    if (!read_cie(image, frame.cie, &cie))
        return false;
    frame.code.start = take_pointer(&cursor, cie.code_encoding);
    frame.code.end = frame.code.start + take_plain(&cursor, cie.code_encoding);
    if (cie.sized) {
        Cursor data = take_span(&cursor, take_leb(&cursor, false));
        frame.lsda = take_pointer(&data, cie.lsda_encoding);
        cursor.broken |= data.broken;
    }
    frame.program = (Span){cursor.address, records->address};
    LIST_ADD(frames, frame);
    return !cursor.broken;
}

static bool read_section(const Image *image, FrameList *frames) {
    Span section = image_section_span(image, ".eh_frame");
    Cursor cursor = cursor_at(image, section.start);
    while (cursor.address < section.end) {
        Cursor length = cursor;
        if (take_number(&length, 4) == 0)
            return !length.broken;
        if (!read_record(image, &cursor, frames))
            return false;
    }
    return true;
}

bool unwind_frames(const Image *image, FrameList *frames) {
    const Elf64_Phdr *header = image_segment(image, PT_GNU_EH_FRAME);
    if (!header)
        return read_section(image, frames);
    Cursor cursor = cursor_at(image, header->p_vaddr);
    uint64_t version = take_number(&cursor, 1);
    uint8_t section_encoding = take_number(&cursor, 1), count_encoding = take_number(&cursor, 1);
    if (version != 1 || take_number(&cursor, 1) != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return read_section(image, frames);
    take_pointer(&cursor, section_encoding);
    for (uint64_t count = take_pointer(&cursor, count_encoding); count && !cursor.broken; count--) {
        take(&cursor, 4);
        Cursor record = cursor_at(image, header->p_vaddr + take_plain(&cursor, DW_EH_PE_sdata4));
        cursor.broken |= !read_record(image, &record, frames);
    }
    return !cursor.broken;
}

bool unwind_call_sites(const Image *image, const Frame *frame, CallSiteList *sites) {
    if (!frame->lsda)
        return true;
    Cursor header = cursor_at(image, frame->lsda);
    uint64_t start = frame->code.start, room = frame->code.end - start;
    uint8_t base_encoding = take_number(&header, 1);
    uint64_t base = base_encoding == DW_EH_PE_omit ? start : take_pointer(&header, base_encoding);
    if (take_number(&header, 1) != DW_EH_PE_omit)
        take_leb(&header, false);
    uint8_t encoding = take_number(&header, 1);
    Cursor table = take_span(&header, take_leb(&header, false));
    /* The sites rise, and there cannot be more of them than bytes of code. */
    for (uint64_t reached = start; table.rest.size && !table.broken; room--) {
        CallSite site = {.code.start = start + take_plain(&table, encoding)};
        site.code.end = site.code.start + take_plain(&table, encoding);
        uint64_t pad = take_plain(&table, encoding);
        site.pad = pad ? base + pad : 0;
        site.action = take_leb(&table, false);
        if (!room || site.code.start < reached || site.code.end < site.code.start)
            return false;
        reached = site.code.end;
        LIST_ADD(sites, site);
    }
    return !table.broken;
}
