/* Labels what library functions make of text: copies of it, and the numbers that it spells.
 *
 * Text lies in the target's memory, or in the run's own copy of the input, which stands for what
 * a library has read from the input's file and has not shown to instrumented code. */
#ifndef MIRAGE_RUNTIME_TAINT_TEXT_H
#define MIRAGE_RUNTIME_TAINT_TEXT_H

#include "runtime/taint/label.h"

/* A place in the run's copy of the input, or NULL if `offset` is not in it or at its end. */
const char *mirage_text_at(int64_t offset);
/* The reverse: negative for text in the target's memory. */
int64_t mirage_text_offset(const char *text);

MirageLabel mirage_text_label(const char *character);
/* A NULL `text` has no labels. */
void mirage_text_copy(const void *to, const char *text, size_t size);

/* How a number is written, and how wide it is in memory. */
typedef struct NumberFormat {
    unsigned base; /* as for strtol */
    unsigned bits;
    bool real;
} NumberFormat;

/* The label of `value`, which was parsed from at most `limit` characters. Sets `length` to the
 * number of those that belong to it. Text that is no number stands for one of one character. */
MirageLabel mirage_text_number(const char *text, size_t limit, NumberFormat format, uint64_t value,
                               size_t *length);

/* The same for a text in the target's memory that ends with a NUL, and may start with spaces. */
MirageLabel mirage_text_parsed(uint64_t value, const char *text, NumberFormat format);

/* The same for a number that has been stored at `address`. Returns its length. */
size_t mirage_text_store_number(const void *address, const char *text, size_t limit,
                                NumberFormat format);

static inline bool mirage_text_is_space(char character) {
    return character == ' ' || (character >= '\t' && character <= '\r');
}

#endif
