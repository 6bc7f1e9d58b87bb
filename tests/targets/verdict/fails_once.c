/* Writes past a block on the first input that starts with 'O', and never again: the file that
 * COUNT_FILE names counts those. Reads standard input, or with -DHARNESS is a harness. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

static off_t count_one(void) {
    const char *path = getenv("COUNT_FILE");
    int file = path ? open(path, O_WRONLY | O_APPEND) : -1;
    if (file < 0)
        return 0;
    off_t count = write(file, ".", 1) == 1 ? lseek(file, 0, SEEK_CUR) : 0;
    close(file);
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size && data[0] == 'O' && count_one() == 1) {
        volatile char *volatile block = malloc(16);
        block[16] = 1;
        free((void *)block);
    }
    return 0;
}

#ifndef HARNESS
int main(void) {
    uint8_t data[16];
    ssize_t size = read(0, data, sizeof data);
    return LLVMFuzzerTestOneInput(data, size < 0 ? 0 : (size_t)size);
}
#endif
