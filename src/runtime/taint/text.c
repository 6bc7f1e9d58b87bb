#include "runtime/taint/text.h"

#include "runtime/libc/linked.h"
#include "runtime/libc/reserved.h"
#include "runtime/taint/input.h"
#include "runtime/taint/shadow.h"
#include "runtime/variants/safe_read.h"

#include <errno.h>
#include <string.h>

/* Longer numbers are labelled by their start. */
#define MAX_NUMBER 72U

const char *mirage_text_at(int64_t offset) {
    const TaintRun *run = &mirage_taint_run;
    return offset >= 0 && (size_t)offset <= run->size ? (const char *)run->input + offset : NULL;
}

int64_t mirage_text_offset(const char *text) {
    const TaintRun *run = &mirage_taint_run;
    uintptr_t offset = (uintptr_t)text - (uintptr_t)run->input;
    return run->labelling && offset <= run->size ? (int64_t)offset : NOT_INPUT;
}

MirageLabel mirage_text_label(const char *character) {
    int64_t offset = mirage_text_offset(character);
    if (offset >= 0)
        return (size_t)offset < mirage_taint_run.size ? (MirageLabel)offset + 1 : 0;
    if (!mirage_shadow_any(character, 1))
        return 0;
    return mirage_shadow_load(character, 1, (uint8_t)*character, 0);
}

void mirage_text_copy(const void *to, const char *text, size_t size) {
    int64_t offset = mirage_text_offset(text);
    if (!text || offset >= 0)
        mirage_input_label(to, offset, size);
    else
        mirage_shadow_copy(to, text, size);
}

static size_t parsed_length(const char *number, NumberFormat format) {
    char *end = NULL;
    int saved = errno;
    if (format.real)
        (void)__strtod_internal(number, &end, 0);
    else
        (void)__strtoull_internal(number, &end, (int)format.base, 0);
    errno = saved;
    return end ? (size_t)(end - number) : 0;
}

/* Settles an automatic base. Returns the length of a prefix that is better left as it is. */
static size_t settle_base(const char *number, size_t length, unsigned *base) {
    size_t sign = *number == '-' || *number == '+', prefix = 0;
    bool zero = number[sign] == '0' && length > sign + 1;
    if ((*base == 0 || *base == 16) && zero && (number[sign + 1] | ' ') == 'x') {
        *base = 16;
        prefix = 2;
    } else if (*base == 0) {
        *base = zero ? 8 : 10;
        prefix = zero;
    }
    return sign ? 0 : prefix;
}

static MirageLabel digits_label(const char *digits, size_t count, MirageStep step, uint64_t value) {
    MirageLabel first = mirage_text_label(digits), span = 0;
    bool contiguous = mirage_label_is_input(first);
    for (size_t i = 0; i < count; i++) {
        MirageLabel label = mirage_text_label(digits + i);
        contiguous &= label == first + i;
        span = mirage_label_blur(span, label);
    }
    if (!contiguous)
        return span;
    return mirage_label_leaf(step, first - 1, first + (uint32_t)count - 2, value);
}

MirageLabel mirage_text_number(const char *text, size_t limit, NumberFormat format, uint64_t value,
                               size_t *length) {
    char number[MAX_NUMBER + 1] = {0};
    size_t read =
        mirage_safe_read((uint8_t *)number, text, limit < MAX_NUMBER ? limit : MAX_NUMBER, true);
    *length = parsed_length(number, format);
    if (!read)
        return 0;
    size_t prefix = format.real ? 0 : settle_base(number, *length, &format.base);
    MirageStep step = mirage_step(MIRAGE_OP_NUMBER, format.bits, format.real ? 0 : format.base, 0);
    return digits_label(text + prefix, *length ? *length - prefix : 1, step, value);
}

size_t mirage_text_store_number(const void *address, const char *text, size_t limit,
                                NumberFormat format) {
    LabelledValue number = {0, 0};
    size_t length, size = format.bits / 8;
    memcpy(&number.value, address, size);
    number.label = mirage_text_number(text, limit, format, number.value, &length);
    mirage_shadow_store(address, size, number);
    return length;
}

MirageLabel mirage_text_parsed(uint64_t value, const char *text, NumberFormat format) {
    if (!mirage_taint_run.labelling || format.base == 1 || format.base > 36)
        return 0;
    while (mirage_text_is_space(*text))
        text++;
    size_t length;
    if (!mirage_shadow_any(text, MAX_NUMBER))
        return 0;
    return mirage_text_number(text, SIZE_MAX, format, value, &length);
}

MIRAGE_EXPORT MirageLabel __mirage_taint_strtol(uint64_t value, const char *text, unsigned base) {
    return mirage_text_parsed(value, text, (NumberFormat){.base = base, .bits = 64});
}

MIRAGE_EXPORT MirageLabel __mirage_taint_atoi(uint64_t value, const char *text, unsigned bits) {
    return mirage_text_parsed(value, text, (NumberFormat){.base = 10, .bits = bits});
}

MIRAGE_EXPORT MirageLabel __mirage_taint_strtod(uint64_t value, const char *text, unsigned bits) {
    return mirage_text_parsed(value, text, (NumberFormat){.bits = bits, .real = true});
}

MIRAGE_EXPORT MirageLabel __mirage_taint_from_chars(const char *text, const char *end,
                                                    unsigned bits, const void *to) {
    if (mirage_taint_run.labelling)
        mirage_text_store_number(to, text, (size_t)(end - text),
                                 (NumberFormat){.bits = bits, .real = true});
    return 0;
}

/* The hooks below follow calls through pointers, which is how libstdc++'s `stoi` and its relatives
 * reach libc. */

MIRAGE_EXPORT MirageLabel __mirage_taint_maybe_strtol(uintptr_t callee, uint64_t value,
                                                      const char *text, unsigned base) {
    if (callee != (uintptr_t)mirage_linked.strtol && callee != (uintptr_t)mirage_linked.strtoul &&
        callee != (uintptr_t)mirage_linked.strtoll && callee != (uintptr_t)mirage_linked.strtoull)
        return __mirage_taint_transit.result[0];
    return __mirage_taint_strtol(value, text, base);
}

MIRAGE_EXPORT MirageLabel __mirage_taint_maybe_strtod(uintptr_t callee, uint64_t value,
                                                      const char *text) {
    if (callee != (uintptr_t)mirage_linked.strtod && callee != (uintptr_t)mirage_linked.strtof)
        return __mirage_taint_transit.result[0];
    return __mirage_taint_strtod(value, text, callee == (uintptr_t)mirage_linked.strtod ? 64 : 32);
}
