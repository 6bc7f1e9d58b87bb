/* The machine code that leads a system call into the runtime without a signal. */
#ifndef MIRAGE_RUNTIME_X86_64_TRAMPOLINE_H
#define MIRAGE_RUNTIME_X86_64_TRAMPOLINE_H

#include "runtime/x86_64/syscall.h"

#include <stdint.h>

#define TRAMPOLINE_JUMP_SIZE 5U
/* How far from its call a trampoline may lie. */
#define TRAMPOLINE_REACH INT32_MAX

/* Runs the instruction that the jump to it replaced, and enters the runtime. */
typedef struct __attribute__((packed)) Trampoline {
    uint8_t displaced[TRAMPOLINE_JUMP_SIZE];
    uint8_t load_rcx[2];
    uint64_t resume;
    uint8_t load_r11[2];
    uint64_t entry;
    uint8_t jump_to_r11[3];
} Trampoline;

/* Where the jump goes, and the trampoline that it must lead to. */
typedef struct TrampolinePlan {
    uint8_t *at;
    Trampoline code;
} TrampolinePlan;

/* `handler` runs on the target's stack, with its signal mask. Only the low halves of the vector
 * registers are saved for it, so it must call nothing in libc if it is to return. */
void mirage_trampoline_start(long (*handler)(SystemCall *call));

/* For a trapped call whose code is readable from `start` to `end`. Returns false if no jump can
 * safely be put there. */
bool mirage_trampoline_plan(const SystemCall *call, uintptr_t start, uintptr_t end,
                            TrampolinePlan *plan);

/* Fills in the jump that belongs at `plan->at`, once the plan's code lies at `place`. */
void mirage_trampoline_jump(const TrampolinePlan *plan, const Trampoline *place,
                            uint8_t jump[TRAMPOLINE_JUMP_SIZE]);

/* In a trap's handler: has the call go to `handler` when that returns. `applied` is NULL if its
 * code is as it was. */
void mirage_trampoline_enter(const SystemCall *call, const TrampolinePlan *applied);

#endif
