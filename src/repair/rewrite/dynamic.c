#include "repair/rewrite/dynamic.h"

#include <string.h>

uint64_t dynamic_value(const Image *image, int64_t tag) {
    const Elf64_Phdr *segment = image_segment(image, PT_DYNAMIC);
    Bytes bytes = segment ? image_bytes(image, segment->p_vaddr) : (Bytes){0};
    Elf64_Dyn entry;
    for (size_t at = 0; at + sizeof entry <= bytes.size; at += sizeof entry) {
        memcpy(&entry, bytes.data + at, sizeof entry);
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
        if (entry.d_tag == DT_NULL)
            break;
    }
    return 0;
}

AddressSpan dynamic_table(const Image *image, int64_t address_tag, int64_t size_tag) {
    uint64_t address = dynamic_value(image, address_tag);
    uint64_t size = address ? dynamic_value(image, size_tag) : 0;
    size_t held = image_bytes(image, address).size;
    return (AddressSpan){address, address + MIN(size, held)};
}
