/* A program without libc, which traps on its word. */
static long call(long number, long first, void *second, long third) {
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third)
                     : "rcx", "r11", "memory");
    return number;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the entry */
__attribute__((force_align_arg_pointer)) void _start(void) {
    enum {
        READ = 0,
        EXIT = 60
    };
    static char data[16];
    if (call(READ, 0, data, sizeof data) > 0 && data[0] == 'p')
        __builtin_trap();
    call(EXIT, 0, 0, 0);
}
