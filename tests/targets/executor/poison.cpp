// Each input is a word that leaves ASan's state changed, or that relies on its being as new.
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <initializer_list>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(clang-analyzer-core.StackAddressEscape,cert-err58-cpp)

#define NOINLINE __attribute__((noinline))

static char global[40];
static char arena[1 << 16];
static volatile char pages[256][4096];
static char *volatile kept;
static char *const old_block = (char *)malloc(40);
static char *const old_large_block = (char *)malloc(16 << 20);
static volatile size_t one = 1;
static const char *library;
static sigjmp_buf escape;

static char *allocate(size_t size) {
    return kept = (char *)malloc(size);
}

// Through the interceptor, which looks at the shadow of every byte.
NOINLINE static void fill(void *start, size_t size) {
    memset(kept = (char *)start, 1, size * one);
}

// Frames of this size stay on the real stack, and the others go to the fake one.
template <size_t size> NOINLINE static void descend(int depth, void (*leave)()) {
    char first[size], second[9];
    fill(first, sizeof first);
    fill(second, sizeof second);
    depth ? descend<size>(depth - 1, leave) : leave();
    fill(first, 1);
}

static void go_deep(void (*leave)()) {
    static void (*last)();
    last = leave;
    descend<70000>(8, [] { descend<100>(300, last); });
}

NOINLINE __attribute__((no_sanitize("address"))) static void use_bare_stack() {
    char bare[900000];
    fill(bare, sizeof bare);
}

NOINLINE static void keep_a_local() {
    char local[16];
    fill(local, sizeof local);
}

static char *map(size_t size) {
    return (char *)mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void use_everything() {
    for (const auto &page : pages)
        if (page[0])
            abort();
    use_bare_stack();
    fill(arena, sizeof arena);
    fill(old_block, 40);
    fill(old_large_block + (8 << 20), 4096);
    for (size_t size : {1 << 20, 9 << 20}) {
        char *mapping = map(size);
        if (__asan_region_is_poisoned(mapping, size))
            abort();
    }
}

static void on_signal(int) {
    static bool is_second;
    char bare[1];
    if (is_second) {
        if (__asan_region_is_poisoned((char *)__builtin_frame_address(0) - 100000, 90000))
            abort();
        return fill(bare, 1);
    }
    is_second = true;
    descend<70000>(0, [] { siglongjmp(escape, 1); });
}

static void jump_out_of_handler() {
    struct sigaction action = {};
    action.sa_handler = on_signal;
    action.sa_flags = SA_ONSTACK;
    sigaction(SIGUSR1, &action, nullptr);
    if (!sigsetjmp(escape, 1))
        go_deep([] { raise(SIGUSR1); });
    use_bare_stack();
    raise(SIGUSR1);
}

static void block_signals() {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, nullptr);
    go_deep([] {});
}

// No system call tells that the handler runs with faults blocked.
static void wait_with_signals_blocked() {
    sigset_t set;
    sigfillset(&set);
    sigprocmask(SIG_BLOCK, &set, nullptr);
    signal(SIGUSR1, [](int) { ASAN_POISON_MEMORY_REGION(arena, sizeof arena); });
    raise(SIGUSR1);
    sigdelset(&set, SIGUSR1);
    sigsuspend(&set);
}

static void fill_a_size_class() {
    for (int i = 0; i < 3000; i++)
        fill(allocate(1000), 1000);
}

static void overrun_the_quarantine() {
    for (int i = 0; i < 3; i++)
        free(allocate(130 << 20));
    use_everything();
}

static void close_a_library() {
    void *handle = dlopen(library, RTLD_NOW);
    char *address = (char *)dlsym(handle, "calls");
    dlclose(handle);
    if (!address || __asan_region_is_poisoned(address, 32))
        abort();
}

static char *unterminated() {
    fill(allocate(8), 8);
    return kept;
}

static void read_again(size_t size, bool buffered) {
    lseek(0, 0, SEEK_SET);
    clearerr(stdin);
    if (buffered ? fread(allocate(4), 1, size * one, stdin) : read(0, allocate(4), size * one))
        fill(arena, 1);
}

static const struct {
    const char *word;
    void (*act)();
} actions[] = {
    {"use", use_everything},
    {"exit", [] { go_deep([] { exit(0); }); }},
    {"bare_exit", [] { go_deep([] { syscall(SYS_exit_group, 0); }); }},
    {"longjmp",
     [] {
         if (!sigsetjmp(escape, 0))
             go_deep([] { siglongjmp(escape, 1); });
         use_everything();
     }},
    {"throw",
     [] {
         try {
             go_deep([] { throw 1; });
         } catch (int) {
             use_everything();
         }
     }},
    {"handler", jump_out_of_handler},
    {"block", block_signals},
    {"poison", [] { ASAN_POISON_MEMORY_REGION(arena, sizeof arena); }},
    {"poison_mapping", [] { ASAN_POISON_MEMORY_REGION(map(1 << 20), 1 << 20); }},
    {"unpoison", [] { ASAN_UNPOISON_MEMORY_REGION(global, 64); }},
    {"free_old", [] { free(old_block), free(old_large_block); }},
    {"large", [] { free(allocate(1 << 20)); }},
    {"scatter", [] { free(allocate(1 << 20)), pages[__builtin_ia32_rdtsc() / 64 % 256][0] = 1; }},
    {"huge", [] { free(allocate(20 << 20)); }},
    {"many", fill_a_size_class},
    {"recycle", overrun_the_quarantine},
    {"dlclose", close_a_library},
    {"read", [] { read_again(4, false), read_again(4, true); }},
    {"print", [] { printf("%.8s", unterminated()); }},
    {"print_unchecked", [] { printf("%.*s", 9, unterminated()); }},

    {"bad_global", [] { fill(global, 41); }},
    {"bad_heap", [] { fill(allocate(24), 25); }},
    {"bad_old", [] { fill(old_block, 41); }},
    {"bad_old_large", [] { fill(old_large_block + (16 << 20), 1); }},
    {"bad_large", [] { fill(allocate(1 << 20) + (1 << 20), 1); }},
    {"bad_huge", [] { fill(allocate(20 << 20) + (20 << 20), 1); }},
    {"bad_many", [] { fill_a_size_class(), fill(kept, 1001); }},
    {"bad_far", [] { *(volatile char *)(allocate(1000) + (2 << 20)) = 1; }},
    {"bad_freed", [] { free(allocate(24)), fill(kept, 1); }},
    {"bad_freed_huge", [] { free(allocate(20 << 20)), fill(kept + (9 << 20), 1); }},
    {"bad_twice", [] { free(allocate(24)), free(kept); }},
    {"bad_deep", [] { go_deep([] { fill(kept, 10); }); }},
    {"bad_returned", [] { keep_a_local(), fill(kept, 1); }},
    {"bad_read", [] { read_again(5, false); }},
    {"bad_fread", [] { read_again(5, true); }},
    {"bad_printf", [] { printf("%s.", unterminated()); }},
    {"bad_fprintf", [] { free(allocate(8)), fprintf(stderr, "%s.", kept); }},
    {"bad_format", [] { printf(unterminated(), 1); }},
    {"bad_at_exit", [] { atexit([] { fill(global, 41); }); }},
    {"suspend", wait_with_signals_blocked},
    {"late", [] { *(char **)dlsym(RTLD_DEFAULT, "read_at_exit") = global + 40; }},
};

int main(int, char **argv) {
    char word[32] = {0};
    library = argv[1];
    if (read(0, word, sizeof word - 1) < 0)
        return 1;
    // Only later calls are spared their formatting.
    printf("%d", 1);
    fprintf(stderr, "%d", 1);
    for (const auto &action : actions)
        if (!strcmp(word, action.word))
            return action.act(), 0;
    abort();
}

// NOLINTEND(clang-analyzer-core.StackAddressEscape,cert-err58-cpp)
