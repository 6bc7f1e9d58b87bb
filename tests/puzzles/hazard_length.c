/* A guard is too lax, but the file must be as long as it says before the buffer overflows. */
#include <stdint.h>
#include <stdio.h>

int main(void) {
    static char record[40000];
    uint32_t length;
    if (fread(&length, sizeof length, 1, stdin) != 1)
        return 0;
    length ^= 0x61616160;
    if (length > 50000)
        return 0;
    return fread(record + 8, 1, length, stdin) == 1 && record[8] == 1;
}
