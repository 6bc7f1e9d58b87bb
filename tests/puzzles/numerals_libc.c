/* Numbers as text, parsed by strtol, strtoul, strtod and sscanf. */
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    char text[256] = {0}, *end = NULL;
    if (fread(text, 1, sizeof text - 1, stdin) == 0)
        return 1;
    if (strtol(text, &end, 10) != -20240229 || *end != ',')
        return 1;
    if (strtoul(end + 1, &end, 16) != 0xdeadbeefcafe || *end != ',')
        return 1;
    double ratio = strtod(end + 1, &end);
    if (!(ratio > 1.6180 && ratio < 1.6181) || *end != ',')
        return 1;
    int width = 0;
    /* NOLINTNEXTLINE(cert-err34-c): as programs do */
    if (sscanf(end + 1, "%d", &width) == 1 && width * 3 + 1 == 5761)
        abort();
    return 0;
}
