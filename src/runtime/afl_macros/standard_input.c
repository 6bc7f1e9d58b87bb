#include "runtime/afl_macros/standard_input.h"

#include "runtime/base/loaded_image.h"
#include "runtime/base/system.h"

#include <stdio.h>
#include <stdio_ext.h>

#define VIRTUAL_BASE_SLOT (-3)

/* The layouts below are part of the libraries' interfaces, through their inline functions. */
typedef struct StandardStream {
    const ptrdiff_t *table; /* NULL until the stream is constructed */
} StandardStream;

typedef struct GnuInputBuffer {
    const void *table, *start, *next, *end;
} GnuInputBuffer;

typedef struct GnuInputState {
    uint8_t before_state[32];
    uint32_t state;
    uint8_t before_buffer[196];
    GnuInputBuffer *buffer;
} GnuInputState;

/* Libc++ reads through stdio, and holds back only a character that was pushed back. */
typedef struct LlvmInputBuffer {
    uint8_t base[64];
    const FILE *file;
    uint8_t before_mark[24];
    bool has_pushed_back;
} LlvmInputBuffer;

typedef struct LlvmInputState {
    uint8_t before_state[32];
    uint32_t state, exceptions;
    LlvmInputBuffer *buffer;
} LlvmInputState;

#define STANDARD_STREAM(name, symbol)                                                              \
    extern StandardStream name __asm__(symbol) __attribute__((weak))
STANDARD_STREAM(gnu_cin, "_ZSt3cin");
STANDARD_STREAM(gnu_wcin, "_ZSt4wcin");
STANDARD_STREAM(llvm_cin, "_ZNSt3__13cinE");
STANDARD_STREAM(llvm_wcin, "_ZNSt3__14wcinE");

static void *state_of(StandardStream *stream) {
    return stream && stream->table ? (char *)stream + stream->table[VIRTUAL_BASE_SLOT] : NULL;
}

/* The program may have given the stream a buffer that is gone by now. A library's own is static. */
static bool is_static(const void *buffer, const void **known) {
    if (buffer != *known && mirage_loaded_image_at((uintptr_t)buffer).name)
        *known = buffer;
    return buffer && buffer == *known;
}

static void renew_gnu(GnuInputState *stream, const void **known) {
    if (!stream || !is_static(stream->buffer, known))
        return;
    stream->state = 0;
    stream->buffer->next = stream->buffer->end;
}

static void renew_llvm(LlvmInputState *stream, const void **known) {
    if (!stream || !is_static(stream->buffer, known) || stream->buffer->file != stdin)
        return;
    stream->state = 0;
    stream->buffer->has_pushed_back = false;
}

void mirage_standard_input_renew(void) {
    static const void *known[4];
    renew_gnu(state_of(&gnu_cin), &known[0]);
    renew_gnu(state_of(&gnu_wcin), &known[1]);
    renew_llvm(state_of(&llvm_cin), &known[2]);
    renew_llvm(state_of(&llvm_wcin), &known[3]);
    if (!stdin->_IO_buf_base)
        return;
    __fpurge(stdin);
    fflush(stdin); /* forgets the offset */
    stdin->_flags &= ~(_IO_EOF_SEEN | _IO_ERR_SEEN);
}
