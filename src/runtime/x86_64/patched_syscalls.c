#include "runtime/x86_64/patched_syscalls.h"

#include "runtime/snapshot/pages.h"

#include <sys/mman.h>

#define JUMP_SIZE 5U
#define SYSCALL_SIZE 2U
#define MAX_STUB_PAGES 8U
/* A page of stubs is sought at distances that double from the least up to the greatest. */
#define LEAST_DISTANCE ((uintptr_t)1 << 20)
#define GREATEST_DISTANCE ((uintptr_t)1 << 30)
/* A wrapper of a system call is smaller than this, and all jumps into it come from within. */
#define WRAPPER_SIZE 1024U

/* Runs the instruction that the jump to it replaced, and enters the runtime. */
typedef struct __attribute__((packed)) Stub {
    uint8_t displaced[JUMP_SIZE];
    uint8_t load_rcx[2];
    uint64_t resume;
    uint8_t load_r11[2];
    uint64_t entry;
    uint8_t jump_to_r11[3];
} Stub;

typedef struct StubPage {
    Stub *stubs;
    size_t count;
} StubPage;

typedef struct Shortcuts {
    long (*handler)(SystemCall *call);
    size_t page_count;
    StubPage pages[MAX_STUB_PAGES];
} Shortcuts;

/* Where the jump goes, what it replaces, and where the code goes on after the call. */
typedef struct Rewrite {
    uint8_t *at;
    const uint8_t *displaced;
    uintptr_t resume;
} Rewrite;

static Shortcuts *shortcuts __attribute__((section(".data")));

_Static_assert(sizeof(SystemCall) == 72 && offsetof(SystemCall, context) == 56,
               "as the entry lays it out");

/* Keeps the promises of `syscall`: only rax, rcx, r11 and the flags change, and the red zone is
 * left alone. It returns to rcx, after the comparison with which libc follows most calls. */
extern const char mirage_patched_syscall_entry[];
__asm__(".pushsection .text\n"
        ".globl mirage_patched_syscall_entry\n"
        ".hidden mirage_patched_syscall_entry\n"
        ".type mirage_patched_syscall_entry, @function\n"
        "mirage_patched_syscall_entry:\n"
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
        "    call mirage_patched_syscall_arrive\n"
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
        ".size mirage_patched_syscall_entry, . - mirage_patched_syscall_entry\n"
        ".popsection\n");

__attribute__((used)) long mirage_patched_syscall_arrive(SystemCall *call) {
    return shortcuts->handler(call);
}

void mirage_patched_syscall_start(long (*handler)(SystemCall *call)) {
    shortcuts = mirage_scratch(sizeof *shortcuts);
    shortcuts->handler = handler;
}

long mirage_patched_syscall_decline(const SystemCall *call) {
    const long *a = call->arguments;
    register long r10 __asm__("r10") = a[3], r8 __asm__("r8") = a[4], r9 __asm__("r9") = a[5];
    long result = call->number;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(a[0]), "S"(a[1]), "d"(a[2]), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return result;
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
    return *(const long *)address_pointer((uintptr_t)registers[REG_RSP] + offset);
}

/* Code cannot be decoded backwards. So these five bytes count as an instruction only if they are
 * one of those with which libc precedes a call, and the registers show that it has run. */
static bool loads_register(const uint8_t *code, const SystemCall *call) {
    const greg_t *registers = call->context->uc_mcontext.gregs;
    if (code[0] == 0xb8) /* mov $number, %eax */
        return read_int32(code + 1) == call->number;
    if (has_bytes(code, "\x48\x8b\x44\x24\x10", JUMP_SIZE)) /* mov 16(%rsp), %rax */
        return stack_word(registers, 16) == call->number;
    /* mov 8(%rsp), %r9 */
    return has_bytes(code, "\x4c\x8b\x4c\x24\x08", JUMP_SIZE) &&
           stack_word(registers, 8) == registers[REG_R9];
}

/* Tries every byte as the start of a jump, and so errs only towards yes. */
static bool may_be_jumped_to(const uint8_t *goal, Range code) {
    uintptr_t first = (uintptr_t)goal - WRAPPER_SIZE, end = (uintptr_t)goal + WRAPPER_SIZE;
    first = first > code.start ? first : code.start;
    end = end < code.end - JUMP_SIZE ? end : code.end - JUMP_SIZE;
    for (const uint8_t *at = address_pointer(first); (uintptr_t)at < end; at++) {
        bool is_short = at[0] == 0xeb || (at[0] & 0xf0) == 0x70;
        bool is_near = at[0] == 0xe9 || (at[0] & 0xf0) == 0x80; /* the latter after 0x0f */
        if ((is_short && goal - (at + 2) == (int8_t)at[1]) ||
            (is_near && goal - (at + JUMP_SIZE) == read_int32(at + 1)))
            return true;
    }
    return false;
}

static bool plan(const SystemCall *call, Rewrite *rewrite) {
    static const char compare[] = "\x48\x3d\x00\xf0\xff\xff"; /* cmp $-4096, %rax */
    static const uint8_t nothing[JUMP_SIZE] = {0x0f, 0x1f, 0x44, 0x00, 0x00};
    uintptr_t after = (uintptr_t)call->context->uc_mcontext.gregs[REG_RIP];
    uintptr_t compared = after + sizeof compare - 1;
    uint8_t *site = address_pointer(after - SYSCALL_SIZE), *before = site - JUMP_SIZE;
    const Mapping *code = mirage_pages_mapping((Range){(uintptr_t)before, compared});
    if (!code || !code->readable || code->writable || code->shared)
        return false;
    if (loads_register(before, call))
        *rewrite = (Rewrite){before, before, after};
    else if (has_bytes(site + SYSCALL_SIZE, compare, sizeof compare - 1) &&
             !may_be_jumped_to(site + SYSCALL_SIZE, code->range))
        *rewrite = (Rewrite){site, nothing, compared};
    else
        return false;
    return true;
}

static bool map_stubs_at(uintptr_t address) {
    Range range = {address, address + MIRAGE_PAGE};
    if (mirage_pages_existed(range) ||
        SYSCALL(SYS_mmap, address, MIRAGE_PAGE, PROT_READ | PROT_EXEC,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != (long)address ||
        !mirage_pages_adopt(range))
        return false;
    shortcuts->pages[shortcuts->page_count++].stubs = address_pointer(address);
    return true;
}

/* Below a program there is room, and above it its heap grows. Below a library all is taken. */
static bool map_stubs_near(uintptr_t site) {
    site = page_ceiling(site);
    for (uintptr_t far = LEAST_DISTANCE; far <= GREATEST_DISTANCE && far < site; far *= 2)
        if (map_stubs_at(site - far))
            return true;
    for (uintptr_t far = LEAST_DISTANCE; far <= GREATEST_DISTANCE; far *= 2)
        if (map_stubs_at(site + far))
            return true;
    return false;
}

static Stub *new_stub(uintptr_t site) {
    for (size_t i = 0; i < MAX_STUB_PAGES; i++) {
        if (i == shortcuts->page_count && !map_stubs_near(site))
            break;
        StubPage *page = &shortcuts->pages[i];
        long distance = (long)((uintptr_t)page->stubs - site);
        if (page->count < MIRAGE_PAGE / sizeof(Stub) &&
            __builtin_labs(distance) < INT32_MAX - (long)MIRAGE_PAGE)
            return &page->stubs[page->count++];
    }
    return NULL;
}

static bool write_code(void *to, const void *from, size_t size) {
    uintptr_t first = page_floor((uintptr_t)to);
    size_t span = page_ceiling((uintptr_t)to + size) - first;
    if (SYSCALL(SYS_mprotect, first, span, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    mirage_copy(to, from, size);
    SYSCALL(SYS_mprotect, first, span, PROT_READ | PROT_EXEC);
    return true;
}

static bool apply(const Rewrite *rewrite) {
    Stub *place = new_stub((uintptr_t)rewrite->at);
    if (!place)
        return false;
    Stub stub = {.load_rcx = {0x48, 0xb9},
                 .resume = rewrite->resume,
                 .load_r11 = {0x49, 0xbb},
                 .entry = (uintptr_t)mirage_patched_syscall_entry,
                 .jump_to_r11 = {0x41, 0xff, 0xe3}};
    mirage_copy(stub.displaced, rewrite->displaced, JUMP_SIZE);
    uint8_t jump[JUMP_SIZE] = {0xe9};
    int32_t distance = (int32_t)((uintptr_t)place - (uintptr_t)(rewrite->at + JUMP_SIZE));
    mirage_copy(jump + 1, &distance, sizeof distance);
    return write_code(place, &stub, sizeof stub) && write_code(rewrite->at, jump, sizeof jump);
}

bool mirage_patched_syscall_take(const SystemCall *call) {
    greg_t *registers = call->context->uc_mcontext.gregs;
    Rewrite rewrite;
    bool rewritten = plan(call, &rewrite) && apply(&rewrite);
    registers[REG_RAX] = call->number;
    registers[REG_RCX] = rewritten ? (greg_t)rewrite.resume : registers[REG_RIP];
    registers[REG_RIP] = (greg_t)mirage_patched_syscall_entry;
    return rewritten;
}
