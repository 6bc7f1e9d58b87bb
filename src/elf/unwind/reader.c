#include "elf/unwind/reader.h"

#include "base/number.h"

#include <dwarf.h>

Reader reader_at(const Image *image, uint64_t address) {
    return (Reader){image_bytes(image, address), address, false};
}

Reader reader_take(Reader *reader, uint64_t size) {
    reader->failed |= size > reader->rest.size;
    if (reader->failed || size == 0)
        return (Reader){.address = reader->address, .failed = reader->failed};
    Reader taken = {{reader->rest.data, size}, reader->address, false};
    reader->rest = (Bytes){reader->rest.data + size, reader->rest.size - size};
    reader->address += size;
    return taken;
}

uint64_t reader_number(Reader *reader, size_t width) {
    Bytes bytes = reader_take(reader, width).rest;
    return number_read(bytes.data, bytes.size, false);
}

static uint64_t extend_sign(uint64_t value, size_t bits) {
    return bits < 64 && (value >> (bits - 1) & 1) ? value | UINT64_MAX << bits : value;
}

static uint64_t read_leb(Reader *reader, bool is_signed) {
    uint64_t value = 0;
    for (size_t bits = 0; bits < 64; bits += 7) {
        uint64_t byte = reader_number(reader, 1);
        value |= (byte & 0x7f) << bits;
        if (byte < 0x80)
            return is_signed ? extend_sign(value, bits + 7) : value;
    }
    reader->failed = true;
    return 0;
}

uint64_t reader_uleb(Reader *reader) {
    return read_leb(reader, false);
}

int64_t reader_sleb(Reader *reader) {
    return (int64_t)read_leb(reader, true);
}

size_t encoding_width(uint8_t encoding) {
    static const uint8_t widths[ENCODING_FORMAT + 1] = {
        [DW_EH_PE_absptr] = 8, [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8,
        [DW_EH_PE_sdata2] = 2, [DW_EH_PE_sdata4] = 4, [DW_EH_PE_sdata8] = 8};
    return widths[encoding & ENCODING_FORMAT];
}

uint64_t reader_pointer(Reader *reader, uint8_t encoding) {
    if (encoding == DW_EH_PE_uleb128)
        return reader_uleb(reader);
    size_t width = encoding_width(encoding);
    uint8_t base = encoding & ENCODING_BASE;
    uint64_t place = reader->address;
    if (width == 0 || (base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel)) {
        reader->failed = true;
        return 0;
    }
    uint64_t value = reader_number(reader, width);
    if (encoding & DW_EH_PE_signed)
        value = extend_sign(value, 8 * width);
    return value && base == DW_EH_PE_pcrel ? place + value : value;
}
