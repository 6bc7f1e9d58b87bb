/* Makes the new counters part of the map, so that AFL++'s runtime announces its true size. */
#ifndef MIRAGE_REPAIR_STARTUP_H
#define MIRAGE_REPAIR_STARTUP_H

#include "repair/counters.h"
#include "repair/rewrite/assembly.h"
#include "repair/rewrite/output.h"

/* Wraps a constructor or patches one, if the counters that were handed out need that. */
bool startup_write(const Audit *audit, const Counters *counters, Assembly *assembly, Output *output,
                   Error *error);

#endif
