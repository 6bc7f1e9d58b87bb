#include "cli/options/quantity.h"

#include "base/memory.h"

#include <ctype.h>
#include <string.h>

/* Appends digits to `value` and moves past them. Fails if there are none, or too many. */
static bool take_digits(const char **text, uint64_t *value) {
    const char *start = *text;
    for (; isdigit((unsigned char)**text); ++*text)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, **text - '0', value))
            return false;
    return *text > start;
}

bool quantity_count(const char *text, uint64_t *count) {
    *count = 0;
    return take_digits(&text, count) && !*text;
}

/* In milliseconds, or 0 if there is no such unit. */
static uint64_t unit_called(const char *name) {
    static const struct {
        const char *name;
        uint64_t ms;
    } units[] = {{"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}, {"d", 86400000}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcmp(name, units[i].name) == 0)
            return units[i].ms;
    return 0;
}

bool quantity_time(const char *text, uint64_t unit_ms, uint64_t *ms) {
    *ms = 0;
    if (!take_digits(&text, ms))
        return false;
    size_t decimals = 0;
    if (*text == '.') {
        const char *fraction = ++text;
        if (!take_digits(&text, ms))
            return false;
        decimals = (size_t)(text - fraction);
    }
    uint64_t unit = *text ? unit_called(text) : unit_ms;
    if (!unit || __builtin_mul_overflow(*ms, unit, ms))
        return false;
    for (; decimals; decimals--)
        *ms = *ms / 10 + (*ms % 10 != 0);
    return true;
}

bool quantity_megabytes(const char *text, uint64_t *megabytes) {
    static const char units[] = "kmgt";
    uint64_t kilobytes = *megabytes = 0;
    if (strcmp(text, "none") == 0)
        return true;
    if (!take_digits(&text, &kilobytes))
        return false;
    const char *unit = strchr(units, *text ? tolower((unsigned char)*text++) : 'm');
    if (!unit || (*text && strcasecmp(text, "B") != 0) ||
        __builtin_mul_overflow(kilobytes, UINT64_C(1) << 10 * (unit - units), &kilobytes))
        return false;
    *megabytes = kilobytes / 1024 + (kilobytes % 1024 != 0);
    return true;
}
