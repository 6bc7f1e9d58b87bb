/* Unpacks the file of its second argument in the way that the first one names, and aborts if the
 * plain bytes have grown past 200 and meet three conditions. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

static uint8_t file[4096], plain[2048];
static size_t file_size, plain_size;
static volatile unsigned progress;

static uint32_t big(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

static uint32_t little(const uint8_t *bytes) {
    return __builtin_bswap32(big(bytes));
}

static bool at_once(const uint8_t *packed, size_t size) {
    uLongf room = sizeof plain;
    bool ok = uncompress(plain, &room, packed, size) == Z_OK;
    plain_size = room;
    return ok;
}

static bool in_pieces(uint8_t *packed, size_t size, int window) {
    z_stream stream = {.next_in = packed};
    int status = inflateInit2(&stream, window);
    for (plain_size = 0; status == Z_OK && plain_size + 7 <= sizeof plain;) {
        uint8_t piece[7];
        size_t left = size - stream.total_in;
        stream.avail_in = left < 11 ? left : 11;
        stream.next_out = piece;
        stream.avail_out = sizeof piece;
        status = inflate(&stream, Z_NO_FLUSH);
        memcpy(plain + plain_size, piece, stream.total_out - plain_size);
        plain_size = stream.total_out;
    }
    bool ok = status == Z_STREAM_END && stream.total_in == size;
    inflateEnd(&stream);
    return ok;
}

static bool by_name(const char *path) {
    gzFile stream = gzopen(path, "rb");
    int got = gzread(stream, plain, sizeof plain);
    bool is_packed = !gzdirect(stream);
    plain_size = (size_t)got;
    return gzclose(stream) == Z_OK && is_packed && got > 0;
}

/* As in PNG: a length, a name, the contents, and a sum of those two. The last one must be END. */
static bool in_chunks(void) {
    static uint8_t packed[sizeof file];
    for (size_t at = 0, size, total = 0; at + 12 <= file_size; at += size + 12) {
        size = big(file + at);
        if (size > file_size - at - 12 ||
            crc32(0, file + at + 4, size + 4) != big(file + at + 8 + size))
            return false;
        if (memcmp(file + at + 4, "DATA", 4) == 0) {
            memcpy(packed + total, file + at + 8, size);
            total += size;
        }
        if (memcmp(file + at + 4, "END.", 4) == 0)
            return at_once(packed, total);
    }
    return false;
}

/* The last member of a zip archive of two, which both of its headers must describe. */
static bool in_zip(void) {
    if (file_size < 200)
        return false;
    size_t listed = little(file + file_size - 6) + (size_t)47;
    if (listed > file_size - 47 || memcmp(file + listed, "PK\1\2", 4) != 0)
        return false;
    size_t local = little(file + listed + 42), size = little(file + listed + 20);
    if (local + 31 + size > file_size || memcmp(file + local + 14, file + listed + 16, 12) != 0)
        return false;
    return in_pieces(file + local + 31, size, -MAX_WBITS) &&
           plain_size == little(file + listed + 24) &&
           crc32(0, plain, plain_size) == little(file + listed + 16);
}

/* A sum of its own, around the stream and inside it. */
__attribute__((noinline)) static bool is_signed(const uint8_t *bytes, size_t size) {
    uint32_t hash = 5381;
    for (size_t i = 0; i + 4 < size; i++)
        hash = hash * 33 ^ bytes[i];
    return size > 4 && hash == little(bytes + size - 4);
}

/* Takes bits through a buffer, as most decompressors do. */
static uint64_t held;
static unsigned held_count;
static size_t next;

static unsigned take(unsigned count) {
    for (; held_count < count; held_count += 8, next++)
        held |= (uint64_t)(next < file_size ? file[next] : 0) << held_count;
    unsigned bits = held & ((1U << count) - 1);
    held >>= count;
    held_count -= count;
    return bits;
}

static unsigned take_code(unsigned code, unsigned count) {
    while (count--)
        code = code << 1 | take(1);
    return code;
}

/* One block, which is stored, or has only literals in the fixed code. Its CRC follows. */
static bool by_own_code(void) {
    next = 9;
    held = held_count = plain_size = 0;
    unsigned type = take(3);
    if (type == 1) {
        take(5);
        size_t size = take(16);
        if ((size ^ take(16)) != 0xffff || size > sizeof plain)
            return false;
        while (plain_size < size)
            plain[plain_size++] = (uint8_t)take(8);
    }
    for (unsigned code; type == 3 && plain_size < sizeof plain && (code = take_code(0, 7));) {
        code = take_code(code, 1);
        plain[plain_size++] = (uint8_t)(code < 0xc0 ? code - 0x30 : take_code(code, 1));
    }
    return next + 4 <= file_size && crc32(0, plain, plain_size) == little(file + next);
}

static bool unpack(const char *way, const char *path) {
    if (strcmp(way, "gzread") == 0)
        return by_name(path);
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return false;
    file_size = fread(file, 1, sizeof file, stream);
    fclose(stream);
    if (strcmp(way, "uncompress") == 0)
        return file_size > 4 && memcmp(file, "PACK", 4) == 0 && at_once(file + 4, file_size - 4);
    if (strcmp(way, "gzip") == 0)
        return in_pieces(file, file_size, MAX_WBITS + 16);
    if (strcmp(way, "raw") == 0)
        return file_size > 9 && big(file + 1) + 9 <= file_size &&
               in_pieces(file + 9, big(file + 1), -MAX_WBITS) && plain_size == big(file + 5);
    if (strcmp(way, "signed") == 0)
        return is_signed(file, file_size) && at_once(file, file_size - 4) &&
               is_signed(plain, plain_size);
    return strcmp(way, "chunks") == 0 ? in_chunks()
           : strcmp(way, "zip") == 0  ? in_zip()
                                      : by_own_code();
}

int main(int argc, char **argv) {
    if (argc < 3 || !unpack(argv[1], argv[2]) || plain_size < 48)
        return 0;
    progress = 1;
    if (plain_size <= 200 && strcmp(argv[1], "signed") != 0)
        return 0;
    progress = 2;
    if (memcmp(plain + 4, "HEAD", 4) != 0)
        return 0;
    progress = 3;
    if (big(plain + 12) * 7 + 3 != 0x12345679)
        return 0;
    progress = 4;
    if (little(plain + (plain_size > 200 ? 190 : 30)) - big(plain + 40) == 0x5eed5eed)
        abort();
    return 0;
}
