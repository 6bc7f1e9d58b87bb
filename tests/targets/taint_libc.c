/* Reads 10,000 bytes, which start with the text below, in every way that libc offers.
 *
 *     0         1         2         3         4
 *     01234567890123456789012345678901234567890
 *     Mirage 1234 0x1f -2.5e1 key=value;9\nsecond\n */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "taint_see.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>
#include <zlib.h>

/* NOLINTBEGIN: the point is to call everything, on an input that is known. */
static char buffer[16384];

APART static void descriptors(const char *path) {
    int file = open(path, O_RDONLY);
    SEE(read(file, buffer, 4 + matches));                   // none
    SEE(read(file, buffer, 4 + matches) + buffer[1]);       // 5
    SEE(pread(file, buffer, 4 + matches, 100) + buffer[2]); // 102
    struct iovec parts[] = {{buffer, 2}, {buffer + 50, 6}};
    SEE(readv(file, parts, 2) + buffer[51]); // 11
    SEE(read(file, buffer, sizeof buffer));  // length
    SEE(lseek(file, -2, SEEK_END));          // length
    SEE(lseek(file, 5, SEEK_SET));           // none
    struct stat status;
    SEE(fstat(file, &status) + status.st_size); // length
    SEE(stat(path, &status) + status.st_size);  // length
    const char *mapping = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, file, 4096);
    SEE(mapping[7]); // 4103
    ssize_t (*volatile reader)(int, void *, size_t) = read;
    SEE(reader(file, buffer, 2) + buffer[1]); // 6
    close(file);

    file = open("/dev/zero", O_RDONLY);
    SEE(read(file, buffer, sizeof buffer) + buffer[9000]); // none
    close(file);
}

APART static void streams(const char *path) {
    FILE *file = fopen(path, "rb");
    SEE(getc_unlocked(file)); // 0
    SEE(getc_unlocked(file)); // 1
    SEE(fgetc(file));         // 2
    ungetc(getc(file), file);
    SEE(getc(file)); // 3
    ungetc('#', file);
    SEE(getc(file));                                      // none
    SEE(getc(file));                                      // 4
    SEE(fread(buffer, 1, 2 + matches, file) + buffer[0]); // 5
    int decimal = 0;
    SEE(fscanf(file, "%d", &decimal) + decimal);               // 7-10 text
    SEE(*fgets(buffer, 100 + (int)matches, file) + buffer[3]); // 11 14
    char *line = NULL;
    size_t capacity = 0;
    SEE(getline(&line, &capacity, file) + line[1]); // 37
    free(line);
    for (int i = 43; i < 5000; i++)
        (void)getc_unlocked(file);
    SEE(getc_unlocked(file)); // 5000
    fseek(file, 4096, SEEK_CUR);
    SEE(getc(file));                             // 9097
    SEE(ftell(file));                            // none
    SEE(fread(buffer, 4, 1000 + matches, file)); // length
    SEE(getc(file));                             // length
    rewind(file);
    SEE(fread(buffer, 9000, 1 + matches, file) + buffer[8500]); // 8500
    SEE(getc_unlocked(file));                                   // 9000
    fseek(file, 0, SEEK_END);
    SEE(ftell(file)); // length
    rewind(file);
    size_t (*volatile reader)(void *, size_t, size_t, FILE *) = fread;
    SEE(reader(buffer, 1, 10000, file) + buffer[77]); // 77
    fclose(file);

    file = fmemopen(buffer + 20, 50, "r");
    SEE(getc(file)); // 20
    SEE(getc(file)); // 21
    fclose(file);
}

APART static void standard_input(const char *path) {
    if (!freopen(path, "r", stdin))
        return;
    SEE(getchar()); // 0
    char word[8] = "";
    SEE(scanf("%7s", word) + word[1]); // 2
    SEE(getchar_unlocked());           // 6
}

APART static void strings(const char *text) {
    static char copy[64];
    SEE(strlen(text + 9990));                      // length
    SEE(strncpy(copy, text, 6 + matches)[4]);      // 4
    SEE(strncat(copy, text + 24, 3 + matches)[7]); // 25
    SEE(strcpy(copy + 20, copy + matches)[8]);     // 26
    SEE(strcat(copy + 20, copy + 6 + matches)[9]); // 24
    char *heap = strdup(copy), *fence = strndup(text + 1, 3);
    SEE(heap[2] + fence[2]); // 2 3
    heap = realloc(heap, 200000);
    SEE(heap[5]); // 5
    void *(*volatile resize)(void *, size_t) = realloc;
    fence = resize(fence, 300000);
    SEE(fence[0]); // 1
    free(heap);
    free(fence);

    SEE(tolower(text[0]));   // 0
    SEE((toupper)(text[1])); // 1
    SEE(isdigit(text[7]));   // 7
    uint32_t word;
    memcpy(&word, text, sizeof word);
    SEE((ntohl)(word) & 0xff); // 3
    static const char *volatile digits = "0123456789abcdef";
    SEE(strchr(digits, text[15]) - digits);     // 15
    if (strncasecmp(text + 24, "keys", 4) == 0) // 24-27
        matches = 0;
}

static int by_first(const void *left, const void *right) {
    return *(const char *)left - *(const char *)right;
}

APART static void rearranged(const char *text) {
    char pairs[6], line[40];
    memcpy(pairs, text, sizeof pairs);
    qsort(pairs, 3, 2, by_first);
    SEE(pairs[3]); // 5
    SEE(pairs[4]); // 2
    snprintf(line, sizeof line, "%d%% %-*.3s<%.5s>", 12, 5, text + 24, text + 28);
    SEE(line[5]);  // 25
    SEE(line[9]);  // none
    SEE(line[14]); // 32
    sprintf(line, "%c%.4s", '1', text + 7);
    SEE(line[1]); // 7
}

/* Fills and drains a buffer of bits, as a decompressor does. */
APART static void bits(const unsigned char *bytes) {
    volatile uint64_t held = bytes[0] | bytes[1] << 8;
    held = held >> 3;
    held = held >> 13;
    for (int i = 2; i < 300; i++) {
        held = held | bytes[i];
        if (i == 299)
            SEE(held); // 299
        held = held >> 8;
    }
}

APART static void numbers(const char *text) {
    const Bytef *bytes = (const Bytef *)text;
    SEE(crc32(crc32(0, bytes + 4090, 10), bytes + 4100, 5)); // 4090-4104
    SEE(atoi(text + 6));                                     // 7-10 text
    SEE(strtoul(text + 11, NULL, 0));                        // 14 15 text
    SEE(strtol(text, NULL, 10));                             // 0 text
    SEE_REAL(strtod(text + 16, NULL));                       // 17-22 text
    short decimal = 0;
    unsigned hexadecimal = 0;
    float real = 0;
    char key[8] = "", last = 0;
    const char *format = "%*s %2hd34 %x%f %7[a-z]=%*[^;];%c";
    SEE(sscanf(text, format, &decimal, &hexadecimal, &real, key, &last)); // none
    SEE(decimal);                                                         // 7 8 text
    SEE(hexadecimal);                                                     // 14 15 text
    SEE_REAL(real);                                                       // 17-22 text
    SEE(key[1]);                                                          // 25
    SEE(last);                                                            // 34
    SEE(sscanf(text, "Mirror %hd", &decimal));                            // 3
}

int main(int argc, char **argv) {
    if (argc < 2)
        return 1;
    descriptors(argv[1]);
    streams(argv[1]);
    standard_input(argv[1]);
    buffer[10000] = '\0';
    strings(buffer);
    rearranged(buffer);
    bits((const unsigned char *)buffer);
    numbers(buffer);
    return 0;
}
/* NOLINTEND */
