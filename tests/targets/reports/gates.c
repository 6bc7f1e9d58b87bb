/* One site of each kind that `mirage stuck` tells apart, named by the comment on its line. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

static volatile int sink;
static const char *volatile log_name;

#define APART __attribute__((noinline))

APART static void treasure(const uint8_t *data) {
    if (data[20])
        sink = 1;
    if (data[21])
        sink = 2;
    if (data[22])
        sink = 3;
    if (data[23])
        sink = 4;
}

APART static void look(const uint8_t *data, size_t size, int verbose) {
    uint32_t magic;
    memcpy(&magic, data + 4, sizeof magic);
    if (magic == 0xcafef00d) /* magic */
        treasure(data);
    if (memcmp(data + 8, "OPEN<b>", 7) == 0) /* word */
        puts("open");
    if (size > 5000) /* length */
        puts("long");
    if (verbose) /* option */
        puts("verbose");
    if (log_name) /* pointer */
        puts("log");
    if (adler32_combine(1, crc32_combine(0, data[16], 0), 0) == 300) /* library */
        puts("sum");
}

APART static void choose(const uint8_t *data) {
    switch (data[17]) { /* switch */
    case 'x':
        puts("x");
        break;
    case 200:
        sink = 5;
        break;
    default:
        sink = sink + 6;
    }
}

/* The phantom sees the inner site for any input. */
APART static void nest(const uint8_t *data) {
    if (data[0] == 'N') {
        sink = 7;
        if (data[1] == 'P') /* inner */
            puts("nest");
    }
}

int main(int argc, char **argv) {
    static uint8_t data[8192];
    size_t size = fread(data, 1, sizeof data, stdin);
    look(data, size, argc > 1 && argv[1][0] == '-');
    choose(data);
    nest(data);
    if (data[2] == '!')
        abort(); /* bug */
    return 0;
}
