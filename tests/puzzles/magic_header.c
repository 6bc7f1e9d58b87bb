/* A header that is read into a structure, with bit fields and narrow ranges. */
#include <arpa/inet.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct header {
    uint32_t magic;
    unsigned version : 5, kind : 11, flags : 16;
    int32_t offset;
    uint16_t port, not_port;
    uint64_t stamp;
};

int main(int argc, char **argv) {
    struct header header;
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : NULL;
    if (!file)
        return 2;
    size_t count = fread(&header, sizeof header, 1, file);
    fclose(file);
    if (count != 1 || ntohl(header.magic) != 0x89484452)
        return 1;
    if (header.version != 19 || header.kind != 1234 || (header.flags & 0xf0f3) != 0x9021)
        return 1;
    if (header.offset >= -70000000 || header.offset <= -70000010)
        return 1;
    if ((header.port ^ header.not_port) != 0xffff || ntohs(header.port) != 8443)
        return 1;
    if (header.stamp > 1700000000000000 && header.stamp < 1700000000000100)
        abort();
    return 0;
}
