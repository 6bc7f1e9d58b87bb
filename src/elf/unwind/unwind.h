/* Reads the unwind tables: which code each FDE covers, and where its exceptions land. */
#ifndef MIRAGE_ELF_UNWIND_UNWIND_H
#define MIRAGE_ELF_UNWIND_UNWIND_H

#include "elf/image.h"

/* One FDE. All places are addresses, for `image_bytes`. */
typedef struct Frame {
    AddressSpan code;
    uint64_t fde, cie;   /* of their length fields */
    AddressSpan program; /* the FDE's call frame instructions */
    uint64_t lsda;       /* or 0 */
} Frame;

typedef LIST(Frame) FrameList;

/* Adds the FDEs that the unwinder would find: those of PT_GNU_EH_FRAME's search table, or without
 * one those of .eh_frame. Returns false if any is malformed. */
bool unwind_frames(const Image *image, FrameList *frames);

typedef struct CallSite {
    AddressSpan code;
    uint64_t pad; /* 0 if an exception passes through */
    uint64_t action;
} CallSite;

typedef LIST(CallSite) CallSiteList;

/* Adds the call sites of the frame's LSDA. Returns false if it is malformed. */
bool unwind_call_sites(const Image *image, const Frame *frame, CallSiteList *sites);

#endif
