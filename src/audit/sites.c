#include "audit/sites.h"

#include "abi/module.h"
#include "abi/sites.h"

#include <string.h>

/* Returns the unit's size, or 0 if it is malformed. */
static size_t count_unit(Bytes bytes, SiteCounts *counts) {
    MirageUnit unit;
    if (bytes.size < sizeof unit)
        return 0;
    memcpy(&unit, bytes.data, sizeof unit);
    size_t first = sizeof unit + unit.constant_count * sizeof(uint64_t);
    if (unit.magic != MIRAGE_UNIT_MAGIC || unit.size > bytes.size ||
        first + unit.site_count * sizeof(MirageSite) > unit.size)
        return 0;
    for (size_t i = 0; i < unit.site_count; i++) {
        MirageSite site;
        memcpy(&site, bytes.data + first + i * sizeof site, sizeof site);
        counts->hoisted += (site.flags & MIRAGE_SITE_HOISTED) != 0;
    }
    counts->sites += unit.site_count;
    return unit.size;
}

bool sites_count(const Image *image, SiteCounts *counts, Error *error) {
    *counts = (SiteCounts){0};
    AddressSpan span = image_section_span(image, MIRAGE_TABLE_SECTION);
    Bytes table = image_bytes(image, span.start);
    table.size = MIN(table.size, span.end - span.start);
    for (size_t at = 0; at < table.size;) {
        size_t size = table.data[at] ? count_unit((Bytes){table.data + at, table.size - at}, counts)
                                     : 1; /* the linker's padding */
        if (!size)
            return error_set(error, "its site table is corrupt, or from another version of Mirage");
        at += size;
    }
    return true;
}
