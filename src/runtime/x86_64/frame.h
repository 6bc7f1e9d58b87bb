/* Where the calling convention puts a function's caller and its variadic arguments. */
#ifndef MIRAGE_RUNTIME_X86_64_FRAME_H
#define MIRAGE_RUNTIME_X86_64_FRAME_H

#include "abi/taint_hooks.h"

#include <stddef.h>

/* What a frame pointer points to. */
typedef struct FrameRecord {
    const struct FrameRecord *caller;
    uintptr_t return_address;
} FrameRecord;

/* A `va_list`. */
typedef struct Varargs {
    uint32_t integer_offset, float_offset;
    const uint8_t *stack, *registers;
} Varargs;

#define FRAME_WORD ((size_t)8)
#define FRAME_VECTOR ((size_t)16)
#define FRAME_FLOATS (FRAME_WORD * MIRAGE_INTEGER_REGISTERS)

/* The first register of each kind that holds no named argument. */
static inline size_t mirage_frame_first_integer(const Varargs *list) {
    return list->integer_offset / FRAME_WORD;
}

static inline size_t mirage_frame_first_float(const Varargs *list) {
    return (list->float_offset - FRAME_FLOATS) / FRAME_VECTOR;
}

/* Where `va_arg` finds what was passed in a register, or on the stack. */
static inline const uint8_t *mirage_frame_integer(const Varargs *list, size_t index) {
    return list->registers + index * FRAME_WORD;
}

static inline const uint8_t *mirage_frame_float(const Varargs *list, size_t index) {
    return list->registers + FRAME_FLOATS + index * FRAME_VECTOR;
}

static inline const uint8_t *mirage_frame_stack_word(const Varargs *list, size_t index) {
    return list->stack + index * FRAME_WORD;
}

#endif
