#include "runtime/x86_64/trampoline.h"

#include "runtime/x86_64/cpu.h"

#define SYSCALL_SIZE 2U
/* A wrapper of a system call is smaller than this, and all jumps into it come from within. */
#define WRAPPER_SIZE 1024U

static long (*call_handler)(SystemCall *call) __attribute__((section(".data")));

_Static_assert(sizeof(SystemCall) == 72 && offsetof(SystemCall, context) == 56,
               "as the entry lays it out");

/* Keeps the promises of `syscall`: only rax, rcx, r11 and the flags change, and the red zone is
 * left alone. It returns to rcx, after the comparison with which libc follows most calls. */
extern const char mirage_trampoline_entry[];
__asm__(".pushsection .text\n"
        ".globl mirage_trampoline_entry\n"
        ".hidden mirage_trampoline_entry\n"
        ".type mirage_trampoline_entry, @function\n"
        "mirage_trampoline_entry:\n"
        "    .cfi_startproc\n"
        "    .cfi_def_cfa %rsp, 0\n"
        "    .cfi_register %rip, %rcx\n"
        "    lea -144(%rsp), %rsp\n"
        "    .cfi_def_cfa_offset 144\n"
        "    mov %rcx, 8(%rsp)\n"
        "    mov %rbp, (%rsp)\n"
        "    .cfi_offset %rip, -136\n"
        "    .cfi_offset %rbp, -144\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    sub $336, %rsp\n"
        "    and $-16, %rsp\n"
        "    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
        "    movaps %xmm\\n, 80+16*\\n(%rsp)\n"
        "    .endr\n"
        "    mov %rax, (%rsp)\n"
        "    mov %rdi, 8(%rsp)\n"
        "    mov %rsi, 16(%rsp)\n"
        "    mov %rdx, 24(%rsp)\n"
        "    mov %r10, 32(%rsp)\n"
        "    mov %r8, 40(%rsp)\n"
        "    mov %r9, 48(%rsp)\n"
        "    movq $0, 56(%rsp)\n"
        "    movq $0, 64(%rsp)\n"
        "    mov %rsp, %rdi\n"
        "    call mirage_trampoline_arrive\n"
        "    mov 8(%rsp), %rdi\n"
        "    mov 16(%rsp), %rsi\n"
        "    mov 24(%rsp), %rdx\n"
        "    mov 32(%rsp), %r10\n"
        "    mov 40(%rsp), %r8\n"
        "    mov 48(%rsp), %r9\n"
        "    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
        "    movaps 80+16*\\n(%rsp), %xmm\\n\n"
        "    .endr\n"
        "    mov 8(%rbp), %rcx\n"
        "    mov %rbp, %r11\n"
        "    .cfi_def_cfa_register %r11\n"
        "    mov (%r11), %rbp\n"
        "    .cfi_register %rip, %rcx\n"
        "    .cfi_same_value %rbp\n"
        "    lea 144(%r11), %rsp\n"
        "    cmp $-4096, %rax\n"
        "    jmp *%rcx\n"
        "    .cfi_endproc\n"
        ".size mirage_trampoline_entry, . - mirage_trampoline_entry\n"
        ".popsection\n");

__attribute__((used)) long mirage_trampoline_arrive(SystemCall *call) {
    return call_handler(call);
}

void mirage_trampoline_start(long (*handler)(SystemCall *call)) {
    call_handler = handler;
}

static bool has_bytes(const uint8_t *code, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (code[i] != (uint8_t)bytes[i])
            return false;
    return true;
}

static int32_t read_int32(const uint8_t *code) {
    int32_t value;
    __builtin_memcpy(&value, code, sizeof value);
    return value;
}

static long stack_word(const greg_t *registers, uint8_t offset) {
    return *(const long *)(registers[REG_RSP] + offset);
}

/* Code cannot be decoded backwards. So these five bytes count as an instruction only if they are
 * one of those with which libc precedes a call, and the registers show that it has run. */
static bool loads_register(const uint8_t *code, const SystemCall *call) {
    const greg_t *registers = call->context->uc_mcontext.gregs;
    if (code[0] == 0xb8) /* mov $number, %eax */
        return read_int32(code + 1) == call->number;
    if (has_bytes(code, "\x48\x8b\x44\x24\x10", TRAMPOLINE_JUMP_SIZE)) /* mov 16(%rsp), %rax */
        return stack_word(registers, 16) == call->number;
    /* mov 8(%rsp), %r9 */
    return has_bytes(code, "\x4c\x8b\x4c\x24\x08", TRAMPOLINE_JUMP_SIZE) &&
           stack_word(registers, 8) == registers[REG_R9];
}

/* Tries every byte as the start of a jump, and so errs only towards yes. */
static bool may_be_jumped_to(const uint8_t *goal, uintptr_t code_start, uintptr_t code_end) {
    uintptr_t first = (uintptr_t)goal - WRAPPER_SIZE, end = (uintptr_t)goal + WRAPPER_SIZE;
    first = first > code_start ? first : code_start;
    end = end < code_end - TRAMPOLINE_JUMP_SIZE ? end : code_end - TRAMPOLINE_JUMP_SIZE;
    for (const uint8_t *at = (const uint8_t *)first; (uintptr_t)at < end; at++) {
        bool is_short = at[0] == 0xeb || (at[0] & 0xf0) == 0x70;
        bool is_near = at[0] == 0xe9 || (at[0] & 0xf0) == 0x80; /* the latter after 0x0f */
        if ((is_short && goal - (at + 2) == (int8_t)at[1]) ||
            (is_near && goal - (at + TRAMPOLINE_JUMP_SIZE) == read_int32(at + 1)))
            return true;
    }
    return false;
}

static void fill_plan(TrampolinePlan *plan, uint8_t *at, const uint8_t *displaced,
                      uintptr_t resume) {
    plan->at = at;
    plan->code = (Trampoline){.load_rcx = {0x48, 0xb9},
                              .resume = resume,
                              .load_r11 = {0x49, 0xbb},
                              .entry = (uintptr_t)mirage_trampoline_entry,
                              .jump_to_r11 = {0x41, 0xff, 0xe3}};
    mirage_cpu_copy(plan->code.displaced, displaced, TRAMPOLINE_JUMP_SIZE);
}

bool mirage_trampoline_plan(const SystemCall *call, uintptr_t start, uintptr_t end,
                            TrampolinePlan *plan) {
    static const char compare[] = "\x48\x3d\x00\xf0\xff\xff"; /* cmp $-4096, %rax */
    static const uint8_t nothing[TRAMPOLINE_JUMP_SIZE] = {0x0f, 0x1f, 0x44, 0x00, 0x00};
    uintptr_t after = (uintptr_t)call->context->uc_mcontext.gregs[REG_RIP];
    uintptr_t compared = after + sizeof compare - 1;
    uint8_t *site = (uint8_t *)(after - SYSCALL_SIZE), *before = site - TRAMPOLINE_JUMP_SIZE;
    if ((uintptr_t)before < start || compared > end)
        return false;
    if (loads_register(before, call))
        fill_plan(plan, before, before, after);
    else if (has_bytes(site + SYSCALL_SIZE, compare, sizeof compare - 1) &&
             !may_be_jumped_to(site + SYSCALL_SIZE, start, end))
        fill_plan(plan, site, nothing, compared);
    else
        return false;
    return true;
}

void mirage_trampoline_jump(const TrampolinePlan *plan, const Trampoline *place,
                            uint8_t jump[TRAMPOLINE_JUMP_SIZE]) {
    int32_t distance = (int32_t)((uintptr_t)place - (uintptr_t)(plan->at + TRAMPOLINE_JUMP_SIZE));
    jump[0] = 0xe9;
    mirage_cpu_copy(jump + 1, &distance, sizeof distance);
}

void mirage_trampoline_enter(const SystemCall *call, const TrampolinePlan *applied) {
    greg_t *registers = call->context->uc_mcontext.gregs;
    registers[REG_RAX] = call->number;
    registers[REG_RCX] = applied ? (greg_t)applied->code.resume : registers[REG_RIP];
    registers[REG_RIP] = (greg_t)mirage_trampoline_entry;
}
