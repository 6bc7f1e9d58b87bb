/* A nest of 16- and 32-bit conditions, none of which chance passes. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct __attribute__((packed)) Header {
    uint32_t magic;
    uint16_t version;
    uint8_t flags;
    uint32_t kind;
    uint16_t tag;
    uint32_t serial;
} Header;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const Header *header = (const Header *)data;
    if (size < sizeof *header)
        return 0;
    if (header->magic == 0x4d5a9012)
        if (header->version == 0x0307)
            if (header->kind == 0xfeedc0de)
                if (header->tag == 0xa55a)
                    if (header->serial == 0x19283746)
                        abort();
    return 0;
}
