#include "taintlog/operand_values.h"

#include "base/number.h"

#include <string.h>

void operand_values_take(OperandValues *values, const TaintLog *log, const MirageCompare *compare,
                         const Site *site) {
    *values = (OperandValues){.outcome = compare->outcome};
    for (unsigned side = 0; side < 2; side++) {
        Bytes bytes = site->kind == MIRAGE_SITE_MEMORY
                          ? log_operand(log, compare, side).bytes
                          : (Bytes){(const uint8_t *)&compare->value[side], (site->bits + 7U) / 8};
        values->size[side] = (uint8_t)MIN(bytes.size, MIRAGE_MAX_OPERAND);
        if (bytes.size)
            memcpy(values->bytes[side], bytes.data, values->size[side]);
    }
}

bool operand_values_find(const TaintLog *log, const Program *program, uint32_t site,
                         uint32_t occurrence, OperandValues *values) {
    for (size_t i = 0; i < log->compares.count; i++) {
        const MirageCompare *compare = &log->compares.items[i];
        if (compare->site == site && compare->occurrence == occurrence && !compare->hoisted) {
            operand_values_take(values, log, compare, &program->sites.items[site]);
            return true;
        }
    }
    return false;
}

unsigned operand_values_sides_changed(const OperandValues *a, const OperandValues *b) {
    unsigned sides = 0;
    for (unsigned side = 0; side < 2; side++)
        sides |= (unsigned)(memcmp(a->bytes[side], b->bytes[side], sizeof a->bytes[side]) != 0)
                 << side;
    return sides;
}
