"""Generates small programs, each with one fault or with something that only looks like one.

A program is a fault, a place that calls it, and a driver that reads the input. The fault happens
if the input starts with BAD. All text here is both C and C++.
"""
import itertools
import random
from dataclasses import astuple, dataclass

GOOD, BAD = b"a good input", b"BAD input"

SANITIZERS = {
    "none": (),
    "address": ("-fsanitize=address",),
    "undefined": ("-fsanitize=undefined",),
    "undefined_fatal": ("-fsanitize=undefined", "-fno-sanitize-recover=all"),
    "undefined_minimal": ("-fsanitize=undefined", "-fsanitize-minimal-runtime"),
    "memory": ("-fsanitize=memory",),
}
ALL = frozenset(SANITIZERS)
NEVER = frozenset()
UNDEFINED = frozenset({"undefined", "undefined_fatal", "undefined_minimal"})
# MemorySanitizer has a heap that checks nothing, and needs a C++ library that was built with it.
NOT_MEMORY = ALL - {"memory"}

PRELUDE = """\
#include <assert.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __cplusplus
#define EXPORTED extern "C"
#else
#define EXPORTED
#endif
#define APART __attribute__((noinline))

static volatile int sink, zero;
static int *volatile nowhere;
static char *volatile block;
"""


@dataclass(frozen=True)
class Fault:
    body: str  # of `int fault(void)`, whose result main() returns
    fails_with: frozenset = ALL  # the sanitizers with which it is a failure
    built_with: frozenset = ALL  # those with which its outcome is certain
    support: str = ""
    cplusplus: bool = False


WITH_HANDLER = """\
    struct sigaction action, before;
    memset(&action, 0, sizeof action);
    action.sa_handler = on_fault;
    block = (char *)mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &action, &before);
    %s
    sigaction(SIGSEGV, &before, NULL);
    munmap(block, 4096);"""

FAULTS = {
    "null_write": Fault("    *nowhere = 1;"),
    "null_read": Fault("    sink = *nowhere;"),
    "abort": Fault("    abort();"),
    "assertion": Fault("    assert(zero == 1);"),
    "division_by_zero": Fault("    sink = 1000 / zero;"),
    "trap": Fault("    __builtin_trap();"),
    "stack_overflow": Fault("    sink = descend(0);", support="""\
static APART int descend(int depth) {
    volatile char frame[512];
    frame[zero] = (char)depth;
    return zero ? 0 : descend(depth + 1) ^ frame[zero];
}
"""),
    "stack_smash": Fault("    copy_name(96 + zero);", support="""\
static APART void copy_name(size_t size) {
    char name[16];
    block = name;
    memset(block, 'A', size);
    block = NULL;
}
"""),
    # The block is too large for glibc's caches, so free() looks at the header that follows it.
    "small_heap_overrun": Fault("""\
    block = (char *)malloc(3000);
    memset(block, 'A', 3016 + zero);
    free(block);""", built_with=NOT_MEMORY),
    "long_heap_overrun": Fault("""\
    block = (char *)calloc(4, 2048);
    for (int row = 0; row < 400; row++)
        sink = block[row * 2048];
    free(block);""", built_with=NOT_MEMORY),
    "large_use_after_free": Fault("""\
    block = (char *)calloc(200, 1024);
    free(block);
    block[5000] = 1;""", built_with=NOT_MEMORY),
    "double_free": Fault("""\
    block = (char *)malloc(40);
    free(block);
    free(block);""", built_with=NOT_MEMORY),
    # A copy of the pointer may stay in a register or on the stack, but not of all eight.
    "leak": Fault("""\
    for (int count = 0; count < 8 + zero; count++)
        block = (char *)malloc(40);
    block = NULL;""", frozenset({"address"})),
    "signed_overflow": Fault("""\
    sink = INT_MAX;
    sink = sink + 1;""", UNDEFINED),
    "uninitialised_read": Fault("""\
    block = (char *)malloc(40);
    if (block[7] == 'x')
        sink = 1;
    free(block);""", frozenset({"memory"})),
    "huge_allocation": Fault("""\
    block = (char *)malloc((size_t)1 << 50);
    free(block);""", frozenset({"address", "memory"})),
    "uncaught_exception": Fault("    throw 7;", built_with=NOT_MEMORY, cplusplus=True),
    "endless_loop": Fault("""\
    while (!zero)
        sink = 1;"""),
    "exit": Fault("    exit(3);"),  # a failure in a harness alone

    "nothing": Fault("    sink = 1;", NEVER),
    "repaired_fault": Fault(WITH_HANDLER % "*(volatile char *)block = 1;", NEVER, support="""\
static void on_fault(int number) {
    mprotect(block, 4096, PROT_READ | PROT_WRITE);
}
"""),
    "probed_address": Fault(WITH_HANDLER % "if (!sigsetjmp(back, 1))\n        sink = *block;",
                            NEVER, support="""\
static sigjmp_buf back;

static void on_fault(int number) {
    siglongjmp(back, 1);
}
"""),
    "caught_exception": Fault("""\
    try {
        throw 7;
    } catch (int value) {
        sink = value;
    }""", NEVER, NOT_MEMORY, cplusplus=True),
    "error_status": Fault("    if (!zero)\n        return 3;", NEVER),
    "killed_child": Fault("""\
    pid_t child = fork();
    while (child == 0)
        pause();
    if (child > 0 && kill(child, SIGKILL) == 0)
        waitpid(child, NULL, 0);""", NEVER),
    "slow_run": Fault("    usleep(250 * 1000);", NEVER),
}


@dataclass(frozen=True)
class Place:
    run: str = "    step();"  # what follows the reading of each input
    set_up: str = ""  # at the start of main(), or in LLVMFuzzerInitialize
    support: str = ""


STEP = """\
static APART void step(void) {
    if (bad)
        status = fault();
}
"""

WAIT = """\
static void wait_for_child(void) {
    int end = 0;
    wait(&end);
    if (WIFSIGNALED(end))
        fprintf(stderr, "the child got fatal signal %d\\n", WTERMSIG(end));
    status = end != 0;
}
"""

HANDLER = """\
static void on_fatal_signal(int number) {
    (void)!write(2, "fatal signal\\n", 13);
    %s
}

static void install_handlers(void) {
    static char room[1 << 16];
    stack_t stack = {room, 0, sizeof room};
    sigaltstack(&stack, NULL);
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_handler = on_fatal_signal;
    action.sa_flags = SA_ONSTACK;
    const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    for (int index = 0; index < 5; index++)
        sigaction(numbers[index], &action, NULL);
}
"""
EXITING = HANDLER % "_exit(1);"
RAISING = HANDLER % "signal(number, SIG_DFL);\n    raise(number);"

PLACES = {
    "main": Place(),
    # It sees no input, so its fault always happens.
    "constructor": Place("    sink = bad;", support="""\
__attribute__((constructor)) static void construct(void) {
    bad = 1;
    step();
}
"""),
    "thread": Place("""\
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);""", support="""\
static void *work(void *unused) {
    step();
    return unused;
}
"""),
    "constructors_thread": Place("""\
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);""", support="""\
static pthread_barrier_t turn;

static void *serve(void *unused) {
    for (;;) {
        pthread_barrier_wait(&turn);
        step();
        pthread_barrier_wait(&turn);
    }
    return unused;
}

__attribute__((constructor)) static void construct(void) {
    pthread_t thread;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&thread, NULL, serve, NULL);
}
"""),
    "forked_child": Place("""\
    if (fork() == 0) {
        step();
        _exit(0);
    }
    wait_for_child();""", support=WAIT),
    "executed_child": Place("""\
    if (fork() == 0) {
        setenv("CHILD_INPUT", bad ? "bad" : "good", 1);
        execl("/proc/self/exe", "child", "/dev/null", (char *)NULL);
        _exit(127);
    }
    wait_for_child();""", """\
    const char *input = getenv("CHILD_INPUT");
    if (input) {
        bad = input[0] == 'b';
        step();
        exit(0);
    }""", WAIT),
    "linked_library": Place(),
    "opened_library": Place("""\
    void *library = dlopen(LIBRARY, RTLD_NOW);
    if (!library) {
        fprintf(stderr, "%s\\n", dlerror());
        abort();
    }
    fault = (int (*)(void))dlsym(library, "fault");
    step();"""),
    "exit_handler": Place("    if (bad)\n        damaged = 1;", "    atexit(clean_up);", """\
static volatile int damaged;

static void clean_up(void) {
    bad = damaged;
    step();
}
"""),
    "exiting_handler": Place(set_up="    install_handlers();", support=EXITING),
    "raising_handler": Place(set_up="    install_handlers();", support=RAISING),
    "constructors_handler": Place(support=EXITING + """
__attribute__((constructor)) static void construct(void) {
    install_handlers();
}
"""),
}
LIBRARY_DECLARATIONS = {"linked_library": "EXPORTED int fault(void);\n",
                        "opened_library": "static int (*fault)(void);\n"}

PARSE = """\
static APART void parse(const uint8_t *data, size_t size) {
    bad = 0;
    if (size >= 3 && memcmp(data, "BAD", 3) == 0)
        bad = 1;
%s
}
"""

READ = """\
static void read_input(const char *path) {
    uint8_t data[64];
    int file = path ? open(path, O_RDONLY) : 0;
    ssize_t size = read(file, data, sizeof data);
    if (path)
        close(file);
    parse(data, size < 0 ? 0 : (size_t)size);
}
"""

MAIN = READ + """
int main(int argc, char **argv) {
%s
    read_input(argv[1]);
    return status;
}
"""

DRIVERS = {
    "snapshot": MAIN,
    "fork": MAIN,
    "loop": READ + """
#ifndef __AFL_COMPILER
static int passes;
#define __AFL_LOOP(count) (passes++ == 0)
#endif

int main(int argc, char **argv) {
%s
    while (__AFL_LOOP(1000))
        read_input(argv[1]);
    return status;
}
""",
    "harness": """\
EXPORTED int LLVMFuzzerInitialize(int *argc, char ***argv) {
%s
    return 0;
}

EXPORTED int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    parse(data, size);
    return 0;
}
""",
}

# In the order of Program's fields.
DIMENSIONS = {
    "fault": list(FAULTS),
    "place": list(PLACES),
    "executor": list(DRIVERS),
    "channel": ["file", "stdin"],
    "sanitizer": list(SANITIZERS),
    "level": ["O0", "O2"],
    "search": ["seeded", "fuzzed"],  # whether the campaign mutates
}


@dataclass(frozen=True)
class Program:
    fault: str
    place: str = "main"
    executor: str = "snapshot"
    channel: str = "file"
    sanitizer: str = "none"
    level: str = "O2"
    search: str = "seeded"

    def __str__(self):
        return "-".join(astuple(self))

    @property
    def faulty(self):
        """Whether it is meant to fail on BAD. The test checks that on the plain build."""
        if self.fault == "exit":
            return self.executor == "harness"
        return self.sanitizer in FAULTS[self.fault].fails_with

    @property
    def makes_sense(self):
        harness = self.executor == "harness"
        in_process = harness or self.executor == "loop"
        return not any([
            self.sanitizer not in FAULTS[self.fault].built_with,
            harness and self.channel == "stdin",
            harness and self.fault == "error_status",
            # clang refuses this with libFuzzer.
            harness and self.sanitizer == "undefined_minimal",
            # The limit on a target's start is too long to wait for.
            self.fault == "endless_loop" and self.place == "constructor",
            # There it is the normal end of a process, or exit() is called twice.
            self.fault == "exit" and self.place in {"constructor", "forked_child",
                                                    "executed_child", "exit_handler"},
            # _exit() looks for no leaks.
            self.fault == "leak" and self.place == "forked_child",
            # Mutants would only cost time.
            self.search == "fuzzed" and (self.fault == "slow_run" or self.place == "constructor"),
            # A mutant's process does not exit.
            self.search == "fuzzed" and self.place == "exit_handler" and in_process,
        ])

    @property
    def suffix(self):
        return ".cpp" if FAULTS[self.fault].cplusplus else ".c"

    @property
    def flags(self):
        """For the program and its library."""
        return [f"-{self.level}", "-g", "-pthread", *SANITIZERS[self.sanitizer]]

    @property
    def sources(self):
        """The text of `program`, and of `library` if there is one."""
        fault, place = FAULTS[self.fault], PLACES[self.place]
        definition = f"EXPORTED APART int fault(void) {{\n{fault.body}\n    return 0;\n}}\n"
        faulty_part = "\n".join(filter(None, [fault.support, definition]))
        parts = [PRELUDE + "static volatile int bad, status;\n",
                 LIBRARY_DECLARATIONS.get(self.place, faulty_part), STEP, place.support,
                 PARSE % place.run, DRIVERS[self.executor] % place.set_up]
        sources = {"program": "\n".join(filter(None, parts))}
        if self.place in LIBRARY_DECLARATIONS:
            sources["library"] = f"{PRELUDE}\n{faulty_part}"
        return sources


def features_of(program):
    values = list(enumerate(astuple(program)))
    return {(value, program.faulty) for value in values}, set(itertools.combinations(values, 2))


def novelty(program, seen):
    """How many of its values are new among programs with its verdict, and how many pairs."""
    return tuple(len(features - seen) for features in features_of(program))


def draw_one(rng, fault, faulty):
    """A program with that fault, which fails or passes as asked if the fault allows it."""
    for attempt in itertools.count():
        values = {name: rng.choice(choices) for name, choices in DIMENSIONS.items()}
        program = Program(**{**values, "fault": fault})
        if program.makes_sense and (program.faulty == faulty or attempt > 200):
            return program


def draw(count, seed):
    """Takes the faults in turn, each with values that have seldom been combined so far.

    A fault that shows only with some sanitizers gets one of the others in every third round.
    """
    rng = random.Random(seed)
    programs, seen = [], set()
    for index, fault in zip(range(count), itertools.cycle(FAULTS)):
        faulty = index // len(FAULTS) % 3 != 2
        candidates = [draw_one(rng, fault, faulty) for _ in range(6)]
        programs.append(max(candidates, key=lambda program: novelty(program, seen)))
        seen.update(*features_of(programs[-1]))
    return programs
