/* Walks a format and its text once more after `scanf`, to label what each conversion stored. */
#include "runtime/taint/input.h"
#include "runtime/taint/shadow.h"
#include "runtime/taint/text.h"

#include <string.h>

typedef struct Scan {
    const char *format, *text, *end;
    void *const *targets;
    int assignments; /* that `scanf` made and the walk has not reached */
} Scan;

typedef struct Conversion {
    bool suppressed, allocates;
    size_t width;
    unsigned shorts, longs; /* its length modifiers */
    char letter;
    const char *set, *set_end; /* what stands between the brackets of `%[` */
} Conversion;

static void skip_spaces(Scan *scan) {
    while (scan->text < scan->end && mirage_text_is_space(*scan->text))
        scan->text++;
}

static Conversion read_conversion(Scan *scan) {
    Conversion conversion = {0};
    const char *at = scan->format;
    for (; *at == '*' || *at == '\''; at++)
        conversion.suppressed |= *at == '*';
    for (; *at >= '0' && *at <= '9'; at++)
        conversion.width = conversion.width * 10 + (size_t)(*at - '0');
    for (; *at && strchr("mhlLqjzt", *at); at++) {
        conversion.allocates |= *at == 'm';
        conversion.shorts += *at == 'h';
        conversion.longs += *at == 'L' ? 2 : *at != 'h' && *at != 'm';
    }
    conversion.letter = *at;
    if (*at == '[') {
        conversion.set = ++at;
        at += *at == '^';
        conversion.set_end = at = strchrnul(at + (*at == ']'), ']');
    }
    scan->format = *at ? at + 1 : at;
    return conversion;
}

static bool accepts(const Conversion *conversion, char character) {
    if (!conversion->set)
        return conversion->letter == 'c' || !mirage_text_is_space(character);
    bool negated = *conversion->set == '^';
    for (const char *at = conversion->set + negated; at < conversion->set_end; at++) {
        uint8_t low = (uint8_t)*at;
        if (at + 2 < conversion->set_end && at[1] == '-')
            at += 2;
        if ((uint8_t)character >= low && (uint8_t)character <= (uint8_t)*at)
            return !negated;
    }
    return negated;
}

/* These two return the length of the text that the conversion took. `target` may be NULL. */
static size_t convert_characters(const Scan *scan, const Conversion *conversion, size_t limit,
                                 const void *target) {
    size_t length = 0;
    while (length < limit && accepts(conversion, scan->text[length]))
        length++;
    if (!target || conversion->longs)
        return length;
    const char *copy = conversion->allocates ? *(const char *const *)target : target;
    mirage_text_copy(copy, scan->text, length);
    mirage_shadow_fill(copy + length, conversion->letter != 'c', 0);
    return length;
}

static size_t convert_number(const Scan *scan, const Conversion *conversion, size_t limit,
                             const void *target) {
    char letter = conversion->letter;
    NumberFormat format = {.real = strchr("aefgAEFG", letter) != NULL};
    if (!format.real && !strchr("diuoxXp", letter))
        return 0;
    format.base = strchr("xXp", letter) ? 16 : letter == 'o' ? 8 : letter == 'i' ? 0 : 10;
    format.bits = conversion->longs || letter == 'p' ? 64 : 32U >> (conversion->shorts % 3);
    if (target && !(format.real && conversion->longs > 1))
        return mirage_text_store_number(target, scan->text, limit, format);
    size_t length;
    mirage_text_number(scan->text, limit, format, 0, &length);
    return length;
}

static bool convert(Scan *scan) {
    Conversion conversion = read_conversion(scan);
    const void *target = conversion.suppressed || !*scan->targets ? NULL : *scan->targets++;
    if (!conversion.letter || conversion.letter == 'n')
        return conversion.letter;
    if (conversion.letter != 'c' && conversion.letter != '[')
        skip_spaces(scan);
    if (!conversion.suppressed && scan->assignments-- <= 0)
        return false;
    size_t limit = (size_t)(scan->end - scan->text);
    size_t width = conversion.width ? conversion.width : conversion.letter == 'c' ? 1 : limit;
    limit = width < limit ? width : limit;
    size_t length = strchr("cs[", conversion.letter)
                        ? convert_characters(scan, &conversion, limit, target)
                        : convert_number(scan, &conversion, limit, target);
    scan->text += length;
    return length > 0;
}

static bool take_directive(Scan *scan) {
    char directive = *scan->format++;
    if (directive == '%' && *scan->format != '%')
        return convert(scan);
    if (directive == '%' || mirage_text_is_space(directive))
        skip_spaces(scan);
    if (mirage_text_is_space(directive))
        return true;
    scan->format += directive == '%';
    if (scan->text == scan->end || *scan->text != directive)
        return false;
    scan->text++;
    return true;
}

/* Returns the label of the result: that depends on the character at which a scan failed. */
static MirageLabel walk(Scan *scan) {
    uint32_t result = (uint32_t)scan->assignments;
    while (*scan->format) {
        if (take_directive(scan))
            continue;
        if (scan->text == scan->end)
            return 0;
        LabelledValue culprit = {mirage_text_label(scan->text), (uint8_t)*scan->text};
        return mirage_label_apply(mirage_step(MIRAGE_OP_OPAQUE, 32, 0, 0), culprit,
                                  MIRAGE_NO_OPERAND, result);
    }
    return 0;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_sscanf(int result, const char *text, const char *format,
                                                void *const *targets) {
    if (!mirage_taint_run.labelling)
        return 0;
    Scan scan = {format, text, text + strlen(text), targets, result};
    return walk(&scan);
}

MIRAGE_EXPORT MirageLabel __mirage_taint_fscanf(int result, int64_t offset, FILE *file,
                                                const char *format, void *const *targets) {
    const char *text = mirage_text_at(offset);
    if (!text)
        return 0;
    Scan scan = {format, text, mirage_text_at((int64_t)mirage_taint_run.size), targets, result};
    MirageLabel label = walk(&scan);
    mirage_input_stream_consumed(file ? file : stdin, (size_t)(scan.text - text));
    return label;
}
