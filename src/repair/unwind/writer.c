#include "repair/unwind/writer.h"

#include "base/number.h"

#include <dwarf.h>

void writer_number(Writer *writer, size_t width, uint64_t value) {
    uint8_t bytes[sizeof value];
    number_write(bytes, width, false, value);
    buffer_append(&writer->bytes, (Bytes){bytes, width});
}

void writer_uleb(Writer *writer, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        writer_number(writer, 1, value | 0x80);
    writer_number(writer, 1, value);
}

void writer_pointer(Writer *writer, uint8_t encoding, uint64_t value) {
    uint64_t place = writer_here(writer);
    size_t width = encoding_width(encoding);
    bool relative = value && (encoding & ENCODING_BASE) == DW_EH_PE_pcrel;
    writer_number(writer, width, relative ? value - place : value);
    Reader check = {{writer->bytes.data + writer->bytes.size - width, width}, place, false};
    writer->failed |= reader_pointer(&check, encoding) != value || check.failed;
}

void writer_align(Writer *writer, size_t alignment) {
    while (writer_here(writer) % alignment)
        writer_number(writer, 1, 0);
}
