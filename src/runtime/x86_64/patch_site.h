/* Chooses the instructions around a system call that a jump to a trampoline can replace.
 *
 * It decodes the function that makes the call, and so needs to know nothing of who compiled it. */
#ifndef MIRAGE_RUNTIME_X86_64_PATCH_SITE_H
#define MIRAGE_RUNTIME_X86_64_PATCH_SITE_H

#include "runtime/base/system.h"
#include "runtime/x86_64/decode.h"

#define PATCH_JUMP_SIZE 5U
/* How many instructions before a call, and after it, are considered. */
#define PATCH_BEFORE 8U
#define PATCH_AFTER 3U

/* A trampoline does the work of the instructions from `first` to `last`, among which is the call.
 * The jump replaces those up to `last_replaced`. */
typedef struct PatchSite {
    Decoded instructions[PATCH_BEFORE + 1 + PATCH_AFTER];
    size_t first, call, last, last_replaced;
} PatchSite;

/* For the call that ends at `after`, in a function amid the readable `code`. Returns false if no
 * jump can safely be put there. A call must not be patched twice. */
bool mirage_patch_site_choose(uintptr_t after, Range function, Range code, PatchSite *site);

#endif
