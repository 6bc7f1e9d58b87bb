/* InstruGuard's Figure 2: the optimiser fuses the nest, and the back end takes it apart again. */
#include <stdlib.h>
#include <unistd.h>

int main(void) {
    unsigned char entry[16];
    if (read(0, entry, sizeof entry) < 8)
        return 0;
    unsigned char a = entry[0], b = entry[2], c = entry[5], d = entry[7];
    if (a == 0x6c)
        if (b == 0x61)
            if (c == 0x75)
                if (d == 0xde)
                    abort();
    return 0;
}
