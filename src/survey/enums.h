/* Names the values that a site compares, from the enums in a target's debug information. */
#ifndef MIRAGE_SURVEY_ENUMS_H
#define MIRAGE_SURVEY_ENUMS_H

#include "coverage/program.h"

typedef struct Enums Enums;

Enums *enums_new(void);
void enums_free(Enums *enums);

/* Adds those of a program or library. One without debug information has none. */
void enums_read(Enums *enums, const char *path);

/* The enum of one site. */
typedef struct SiteEnum {
    const Enums *enums;
    uint32_t first, count; /* of its enumerators, of which it may have none */
    uint8_t bits;
    Map mentioned; /* has the index of each that the site's source names */
} SiteEnum;

/* The compiler has left no types, so this goes by the enumerators that `source`, the text of the
 * site's file, has at the site, and whose values are the site's constants. */
SiteEnum enums_of_site(const Enums *enums, const Site *site, Bytes source);
void site_enum_free(SiteEnum *own);

/* NULL if the value has no name. It lasts as long as the enums. */
const char *site_enum_name(const SiteEnum *own, uint64_t value);

#endif
