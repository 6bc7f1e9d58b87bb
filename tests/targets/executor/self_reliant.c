/* Calls nothing in libc, as a harness with -DHARNESS or as a main(). It faults on "BUG!". */
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

static int parse(const uint8_t *data, size_t size) {
    if (size >= 4 && data[0] == 'B' && data[1] == 'U' && data[2] == 'G' && data[3] == '!')
        *(volatile int *)8 = 0;
    return 0;
}

#ifdef HARNESS
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return parse(data, size);
}
#else
int main(void) {
    uint8_t data[8] = {0};
    long size = SYS_read;
    __asm__ volatile("syscall"
                     : "+a"(size)
                     : "D"(0L), "S"(data), "d"(sizeof data)
                     : "rcx", "r11", "memory");
    return parse(data, (size_t)size);
}
#endif
