/* One height is wanted, and every other field of the picture must change along with it. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct Picture {
    uint16_t left, top, width, height, right, bottom;
    uint32_t area;
} Picture;

static volatile int passed;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Picture picture;
    if (size < sizeof picture)
        return 0;
    memcpy(&picture, data, sizeof picture);
    if (picture.left + picture.width != picture.right)
        return 0;
    passed = 1;
    if (picture.top + picture.height != picture.bottom)
        return 0;
    passed = 2;
    if (picture.right != 2 * picture.bottom)
        return 0;
    passed = 3;
    if ((uint32_t)picture.width * picture.height != picture.area)
        return 0;
    passed = 4;
    if (picture.left != picture.top + 17)
        return 0;
    passed = 5;
    if (picture.height == 12345)
        abort();
    return 0;
}
