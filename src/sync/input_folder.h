/* A folder in which others put inputs. Proposes each new file to a port, once. */
#ifndef MIRAGE_SYNC_INPUT_FOLDER_H
#define MIRAGE_SYNC_INPUT_FOLDER_H

#include "base/file.h"
#include "sync/port.h"

typedef struct Tray Tray;

/* The folder need not exist. Only names that start with `prefix`, a constant, are inputs. */
Tray *tray_new(const char *folder, const char *prefix, Origin origin);
void tray_free(Tray *tray);

/* Passes over the files that are there now, or over one name. */
void tray_skip_present(Tray *tray);
void tray_skip(Tray *tray, const char *name);

/* Works until about `deadline`, by `clock_nanos`, and looks at a large folder less often than at a
 * small one. Adds a message to `notices` for each file that is too large. */
void tray_tend(Tray *tray, Port *port, uint64_t deadline, PathList *notices);

#endif
