/* Knows the bounds of the heap blocks and arrays that a taint run has shown it. */
#ifndef MIRAGE_RUNTIME_HAZARDS_OBJECTS_H
#define MIRAGE_RUNTIME_HAZARDS_OBJECTS_H

#include "runtime/taint/label.h"
#include "runtime/x86_64/frame.h"

typedef struct KnownObject {
    uintptr_t start;
    LabelledValue size;
    /* For a local variable: its function's frame, and what that holds for as long as it lives. */
    const FrameRecord *frame;
    uintptr_t return_address;
} KnownObject;

void mirage_objects_start(void);
void mirage_objects_begin(void);

/* It takes the place of all that it overlaps, so nothing needs to be removed when it is freed. */
void mirage_objects_add(KnownObject object);

/* The object that `address` points into or just past, or NULL. `hint` speeds up the next search. */
const KnownObject *mirage_objects_find(uintptr_t address, uint32_t *hint);

#endif
