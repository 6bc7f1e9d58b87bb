/* Fails through each kind of helper from two lines of one function. The first byte chooses. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

static volatile int level, reached;
static int *volatile nowhere;

static APART void flush_messages(void) {
    fflush(NULL);
    if (level > 2)
        abort();
    reached++;
}

static APART void write_message(const char *format, va_list arguments) {
    vfprintf(stderr, format, arguments);
    flush_messages();
    reached++;
}

static APART void log_message(int severity, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    level = severity;
    write_message(format, arguments);
    va_end(arguments);
}

static APART __attribute__((noreturn)) void fatal(int code) {
    level = code;
    flush_messages();
    _Exit(1);
}

static APART __attribute__((noreturn)) void panic_now(void) {
    *nowhere = 1;
    abort();
}

static APART void insist(int condition) {
    if (!condition)
        abort();
}

/* One bug, however many lines call it. */
static APART void check_version(int tag) {
    if (tag == 'x' || tag == 'y')
        abort();
}

static APART void parse(int tag) {
    if (tag == 'a')
        log_message(3, "bad header %d\n", tag);
    if (tag == 'b')
        log_message(3, "bad table\n");
    if (tag == 'c')
        fatal(3);
    if (tag == 'd')
        fatal(4);
    if (tag == 'e')
        panic_now();
    if (tag == 'f')
        panic_now(); /* for another reason */
    insist(tag != 'g');
    insist(tag != 'h');
    check_version(tag == 'y' ? 0 : tag);
    check_version(tag);
    reached++;
}

int main(void) {
    parse(getchar());
    return 0;
}
