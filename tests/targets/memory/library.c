/* A library for the cases, which is built both with mirage-cc and without. */
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

char library_table[24] = "in a library";
static jmp_buf back;

void library_copy(char *to, const char *from, size_t size) {
    memcpy(to, from, size);
}

char *library_allocate(size_t size) {
    return malloc(size);
}

void library_free(char *block) {
    free(block);
}

int library_read(const char *bytes, long index) {
    return bytes ? bytes[index] : library_table[index];
}

void library_jump(void) {
    longjmp(back, 1);
}

/* Its buffer lies where the frames were that the jump has left. */
static __attribute__((noinline)) void lend(void (*borrow)(char *bytes, size_t size)) {
    char bytes[8192];
    borrow(bytes, sizeof bytes);
}

void library_catch_and_lend(void (*leave)(void), void (*borrow)(char *bytes, size_t size)) {
    if (!setjmp(back))
        leave();
    lend(borrow);
}
