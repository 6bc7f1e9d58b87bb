#include "elf/name.h"

#include "base/demangle.h"
#include "base/text.h"

#include <string.h>

char *name_printable(const char *symbol) {
    return text_printable_line((Bytes){(const uint8_t *)symbol, strnlen(symbol, NAME_MAX_LENGTH)});
}

char *name_demangled(const char *symbol) {
    return demangle(symbol, NAME_MAX_LENGTH);
}
