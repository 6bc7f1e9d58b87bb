#include "elf/unwind/unwind.h"

#include "elf/unwind/cie.h"

#include <dwarf.h>

static uint64_t take_pointer(Reader *reader, uint8_t encoding) {
    return encoding == DW_EH_PE_omit ? 0 : reader_pointer(reader, encoding);
}

/* A number in the format of an encoding, relative to nothing. */
static uint64_t take_plain(Reader *reader, uint8_t encoding) {
    return reader_pointer(reader, encoding & ENCODING_FORMAT);
}

static Reader take_record(Reader *reader) {
    return reader_take(reader, reader_number(reader, 4));
}

/* Passes over a CIE. */
static bool read_record(const Image *image, Reader *records, FrameList *frames) {
    Frame frame = {.fde = records->address};
    Reader reader = take_record(records);
    uint64_t place = reader.address, distance = reader_number(&reader, 4);
    if (distance == 0)
        return !reader.failed;
    frame.cie = place - distance;
    Cie cie;
    if (!cie_read(image, frame.cie, &cie))
        return false;
    frame.code.start = take_pointer(&reader, cie.code_encoding);
    frame.code.end = frame.code.start + take_plain(&reader, cie.code_encoding);
    if (cie.augmented) {
        Reader data = reader_take(&reader, reader_uleb(&reader));
        frame.lsda = take_pointer(&data, cie.lsda_encoding);
        reader.failed |= data.failed;
    }
    frame.program = (AddressSpan){reader.address, records->address};
    LIST_ADD(frames, frame);
    return !reader.failed;
}

static bool read_section(const Image *image, FrameList *frames) {
    AddressSpan section = image_section_span(image, ".eh_frame");
    Reader reader = reader_at(image, section.start);
    while (reader.address < section.end) {
        Reader length = reader;
        if (reader_number(&length, 4) == 0)
            return !length.failed;
        if (!read_record(image, &reader, frames))
            return false;
    }
    return true;
}

bool unwind_frames(const Image *image, FrameList *frames) {
    const Elf64_Phdr *header = image_segment(image, PT_GNU_EH_FRAME);
    if (!header)
        return read_section(image, frames);
    Reader reader = reader_at(image, header->p_vaddr);
    uint64_t version = reader_number(&reader, 1);
    uint8_t section_encoding = reader_number(&reader, 1),
            count_encoding = reader_number(&reader, 1);
    if (version != 1 || reader_number(&reader, 1) != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return read_section(image, frames);
    take_pointer(&reader, section_encoding);
    for (uint64_t count = take_pointer(&reader, count_encoding); count && !reader.failed; count--) {
        reader_take(&reader, 4);
        Reader record = reader_at(image, header->p_vaddr + take_plain(&reader, DW_EH_PE_sdata4));
        reader.failed |= !read_record(image, &record, frames);
    }
    return !reader.failed;
}

bool unwind_call_sites(const Image *image, const Frame *frame, CallSiteList *sites) {
    if (!frame->lsda)
        return true;
    Reader header = reader_at(image, frame->lsda);
    uint64_t start = frame->code.start, room = frame->code.end - start;
    uint8_t base_encoding = reader_number(&header, 1);
    uint64_t base = base_encoding == DW_EH_PE_omit ? start : take_pointer(&header, base_encoding);
    if (reader_number(&header, 1) != DW_EH_PE_omit)
        reader_uleb(&header);
    uint8_t encoding = reader_number(&header, 1);
    Reader table = reader_take(&header, reader_uleb(&header));
    /* The sites rise, and there cannot be more of them than bytes of code. */
    for (uint64_t reached = start; table.rest.size && !table.failed; room--) {
        CallSite site = {.code.start = start + take_plain(&table, encoding)};
        site.code.end = site.code.start + take_plain(&table, encoding);
        uint64_t pad = take_plain(&table, encoding);
        site.pad = pad ? base + pad : 0;
        site.action = reader_uleb(&table);
        if (!room || site.code.start < reached || site.code.end < site.code.start)
            return false;
        reached = site.code.end;
        LIST_ADD(sites, site);
    }
    return !table.failed;
}
