#include "elf/name.h"

#include "base/memory.h"
#include "base/text.h"

#include <setjmp.h>
#include <string.h>

typedef struct Sink {
    uint8_t text[NAME_MAX_LENGTH];
    size_t size;
    jmp_buf full;
} Sink;

/* From libsupc++. A short name can expand to terabytes, which __cxa_demangle would try to hold.
 * This form hands the text over in pieces and allocates nothing, so it can be left at any time. */
int demangle_in_pieces(const char *name, void (*take)(const char *, size_t, void *),
                       void *context) __asm__("__gcclibcxx_demangle_callback");

static void take_piece(const char *piece, size_t size, void *context) {
    Sink *sink = context;
    size_t taken = MIN(size, sizeof sink->text - sink->size);
    memcpy(sink->text + sink->size, piece, taken);
    sink->size += taken;
    if (taken < size)
        longjmp(sink->full, 1);
}

static bool demangle(const char *symbol, Sink *sink) {
    if (setjmp(sink->full))
        return true;
    return demangle_in_pieces(symbol, take_piece, sink) == 0;
}

char *name_printable(const char *symbol) {
    return text_printable_line((Bytes){(const uint8_t *)symbol, strnlen(symbol, NAME_MAX_LENGTH)});
}

char *name_demangled(const char *symbol) {
    Sink sink = {.size = 0};
    bool mangled =
        strncmp(symbol, "_Z", 2) == 0 && strnlen(symbol, NAME_MAX_LENGTH) < NAME_MAX_LENGTH;
    return mangled && demangle(symbol, &sink) ? text_printable_line((Bytes){sink.text, sink.size})
                                              : name_printable(symbol);
}
