/* AFL++ 5.02c's variables. A name belongs to the first row that matches it. */
#include "afl/variables.h"

const AflVariable afl_variables[] = {
    {"AFL_USE_ASAN", SCOPE_BUILD, VARIABLE_HONOURED, "Turns on AddressSanitizer.",
     "-fsanitize=address"},
    {"AFL_USE_LSAN", SCOPE_BUILD, VARIABLE_HONOURED, "Turns on LeakSanitizer.", "-fsanitize=leak"},
    {"AFL_USE_MSAN", SCOPE_BUILD, VARIABLE_HONOURED, "Turns on MemorySanitizer.",
     "-fsanitize=memory"},
    {"AFL_USE_TSAN", SCOPE_BUILD, VARIABLE_HONOURED, "Turns on ThreadSanitizer.",
     "-fsanitize=thread"},
    {"AFL_USE_UBSAN", SCOPE_BUILD, VARIABLE_HONOURED, "Turns on UBSan.", "-fsanitize=undefined"},
    {"AFL_USE_CFISAN", SCOPE_BUILD, VARIABLE_HONOURED,
     "Turns on control-flow integrity with its reports, and links with lld unless a flag names "
     "another linker.",
     "-flto -fuse-ld=lld -fvisibility=hidden -fsanitize=cfi -fno-sanitize-trap=cfi"},
    {"AFL_HARDEN", SCOPE_BUILD, VARIABLE_HONOURED,
     "Turns on the stack protector and `_FORTIFY_SOURCE=2`, and `-O2` if no flag gives a level. A"
     " sanitizer of the heap, `-O0` or a flag that names that macro leaves the macro out.",
     "-fstack-protector-all"},
    {"AFL_OPT_LEVEL", SCOPE_BUILD, VARIABLE_HONOURED,
     "Gives the level of optimisation, unless a flag does.", "-O%"},
    {"AFL_NO_BUILTIN", SCOPE_BUILD, VARIABLE_HONOURED,
     "Keeps the calls that compare strings and memory, for a preloaded library to see.",
     "-fno-builtin-strcmp -fno-builtin-strncmp -fno-builtin-strcasecmp -fno-builtin-strncasecmp "
     "-fno-builtin-memcmp -fno-builtin-memmem -fno-builtin-bcmp -fno-builtin-strstr "
     "-fno-builtin-strcasestr"},
    {"AFL_LLVM_NO_ERROR", SCOPE_BUILD, VARIABLE_HONOURED, "Undoes `-Werror`.", NULL},
    {"AFL_LLVM_ALLOWLIST AFL_LLVM_INSTRUMENT_FILE AFL_LLVM_WHITELIST AFL_GCC_ALLOWLIST "
     "AFL_GCC_INSTRUMENT_FILE AFL_GCC_WHITELIST",
     SCOPE_BUILD, VARIABLE_HONOURED,
     "Instruments only what [this list](#lists-of-what-to-instrument) names.",
     "-fsanitize-coverage-afl-allowlist=%"},
    {"AFL_LLVM_DENYLIST AFL_LLVM_BLOCKLIST AFL_GCC_DENYLIST AFL_GCC_BLOCKLIST", SCOPE_BUILD,
     VARIABLE_HONOURED, "Leaves out what this list names.", "-fsanitize-coverage-afl-denylist=%"},
    {"AFL_LLVM_DICT2FILE", SCOPE_BUILD, VARIABLE_HONOURED,
     "Each link adds to this dictionary the strings and the larger numbers that its code compares "
     "with. Mirage's own [solvers](search.md) do not need it.",
     NULL},
    {"AFL_NOOPT AFL_PASSTHROUGH", SCOPE_BUILD, VARIABLE_HONOURED,
     "Runs clang with the arguments as they are, as for a `configure` script.", NULL},
    {"AFL_CC", SCOPE_BUILD, VARIABLE_HONOURED,
     "Means `MIRAGE_CLANG` for `mirage-cc`, unless that is set.", NULL},
    {"AFL_CXX", SCOPE_BUILD, VARIABLE_HONOURED,
     "Means `MIRAGE_CLANG` for `mirage-c++`, unless that is set.", NULL},
    {"AFL_LLVM_IJON", SCOPE_BUILD, VARIABLE_HONOURED,
     "Defines `_USE_IJON` and [IJON's macros](search.md#annotations).", NULL},
    {"AFL_USE_RTSAN", SCOPE_BUILD, VARIABLE_REFUSED,
     "Mirage does not read RealtimeSanitizer's reports.", NULL},
    {"AFL_LLVM_BUG AFL_LLVM_BUG_BUDGET AFL_LLVM_BUG_SIZEFILL AFL_LLVM_BUG_ALLOCSIZE*", SCOPE_BUILD,
     VARIABLE_REFUSED,
     "Mirage lacks these checks, and has its own checks of memory in every build.", NULL},
    {"AFL_LLVM_INJECTIONS_*", SCOPE_BUILD, VARIABLE_REFUSED,
     "Mirage has no checks for injections: have the harness abort on one.", NULL},
    {"AFL_LLVM_DENY_EXEC", SCOPE_BUILD, VARIABLE_REFUSED,
     "Mirage does not take `exec` for a crash: preload a library that aborts there.", NULL},
    {"AFL_LLVM_ABORTLIST AFL_LLVM_CRASHLIST", SCOPE_BUILD, VARIABLE_REFUSED,
     "Mirage does not abort in the functions that a list leaves out: call `abort` in them.", NULL},

    {"AFL_CRASH_EXITCODE", SCOPE_TARGET, VARIABLE_HONOURED,
     "A run that exits with this status, from -255 to 255, is a bug of the kind `exit`. Here 0 is"
     " a value like any other.",
     NULL},
    {"AFL_PRELOAD AFL_LD_PRELOAD", SCOPE_TARGET, VARIABLE_HONOURED,
     "Preloads these libraries into the target alone. One that cannot be loaded is an error.",
     NULL},
    {"AFL_TARGET_ENV", SCOPE_TARGET, VARIABLE_HONOURED,
     "Gives the target more variables, as in `A=1 B='two words'`.", NULL},
    {"AFL_HANG_TMOUT", SCOPE_TARGET, VARIABLE_HONOURED, "Means `-t MS+`, unless `-t` is longer.",
     NULL},
    {"AFL_FORKSRV_INIT_TMOUT", SCOPE_TARGET, VARIABLE_HONOURED,
     "Gives the target so many milliseconds to start, if that is more than it gets anyway.", NULL},
    {"AFL_INPUT_PLACEHOLDER", SCOPE_TARGET, VARIABLE_HONOURED,
     "Stands for `@@` in the target's arguments. Arguments that have both are an error.", NULL},
    {"AFL_NO_FORKSRV", SCOPE_TARGET, VARIABLE_HONOURED,
     "Means `--without snapshot`, so that each run of a `main()` has a process of its own.", NULL},
    {"AFL_CUSTOM_MUTATOR_LIBRARY", SCOPE_TARGET, VARIABLE_HONOURED,
     "Means [`--mutator`](#custom-mutators).", NULL},
    {"AFL_PERSISTENT AFL_DEFER_FORKSRV", SCOPE_TARGET, VARIABLE_PASSED,
     "The second says that AFL++ built `__AFL_INIT` into a library. `__AFL_LOOP` needs none.",
     NULL},
    {"AFL_DRIVER_* AFL_EARLY_FORKSERVER AFL_FUZZER_LOOPCOUNT AFL_IGNORE_PROBLEMS* AFL_INST_RATIO "
     "AFL_NO_IJON AFL_PRELOAD_DISCRIMINATE_FORKSERVER_PARENT",
     SCOPE_TARGET, VARIABLE_PASSED, "Reach a binary that AFL++ built, which reads them.", NULL},
    {"AFL_ALIGNED_ALLOC AFL_LD_HARD_FAIL AFL_LD_LIMIT_MB AFL_LD_NO_CALLOC_OVER AFL_LD_VERBOSE "
     "AFL_RANDOM_ALLOC_CANARY AFL_TOKEN_FILE",
     SCOPE_TARGET, VARIABLE_PASSED, "Reach a preloaded libdislocator or libtokencap.", NULL},
    {"AFL_CHILD_SYNC_SHM AFL_DISABLE_LLVM_INSTRUMENTATION AFL_DUMP_MAP_SIZE AFL_GCC_ONLY_F* "
     "AFL_LLVM_ONLY_FSRV AFL_OLD_FORKSERVER",
     SCOPE_TARGET, VARIABLE_WITHHELD,
     "Are kept from the target, since they would blind or stop a binary that AFL++ built. They do"
     " not change a build.",
     NULL},
    {"AFL_FORKSRV_UID AFL_FORKSRV_GID", SCOPE_TARGET, VARIABLE_REFUSED,
     "The target runs as the user who runs Mirage: start Mirage as the other user.", NULL},
    {"AFL_USE_QASAN AFL_USE_FASAN", SCOPE_TARGET, VARIABLE_REFUSED,
     "Mirage runs no emulator: build the target with `mirage-cc`, which checks memory.", NULL},
    {"AFL_CODE_END AFL_CODE_START AFL_COMPCOV_* AFL_CS_CUSTOM_BIN AFL_ENTRYPOINT AFL_EXITPOINT "
     "AFL_FRIDA_* AFL_INST_LIBS AFL_NYX_* AFL_QEMU_* AFL_UNTRACER_FILE AFL_WINE_PATH",
     SCOPE_TARGET, VARIABLE_INERT,
     "They belong to the modes for binaries without instrumentation, whose flags are refused.",
     NULL},

    {"AFL_EXIT_ON_TIME", SCOPE_CAMPAIGN, VARIABLE_HONOURED,
     "Ends the campaign after so many seconds without a new entry, counted from when the seeds "
     "have run.",
     NULL},
    {"AFL_BENCH_UNTIL_CRASH", SCOPE_CAMPAIGN, VARIABLE_HONOURED, "Means `--stop-on-bug`.", NULL},
    {"AFL_BENCH_JUST_ONE", SCOPE_CAMPAIGN, VARIABLE_HONOURED,
     "Means `--runs 0`, which runs each seed once.", NULL},
    {"AFL_IGNORE_TIMEOUTS", SCOPE_CAMPAIGN, VARIABLE_HONOURED, "Means `--ignore-bug timeout`.",
     NULL},
    {"AFL_INPUT_LEN_MAX", SCOPE_CAMPAIGN, VARIABLE_HONOURED, "Means `--max-len`.", NULL},
    {"AFL_DISABLE_TRIM AFL_NO_TRIM", SCOPE_CAMPAIGN, VARIABLE_HONOURED, "Means `--without trim`.",
     NULL},
    {"AFL_NO_SYNC", SCOPE_CAMPAIGN, VARIABLE_HONOURED,
     "Turns off `--sync`, and the sharing of `-M` and `-S`.", NULL},
    {"AFL_CUSTOM_MUTATOR_ONLY", SCOPE_CAMPAIGN, VARIABLE_HONOURED,
     "Turns off all stages but the custom mutators and trimming.", NULL},
    {"AFL_IGNORE_UNKNOWN_ENVS", SCOPE_CAMPAIGN, VARIABLE_HONOURED,
     "Turns off the warning about an `AFL_` variable that is not in these tables.", NULL},
    {"AFL_EXIT_WHEN_DONE", SCOPE_CAMPAIGN, VARIABLE_REFUSED,
     "Mirage has no queue cycles to count: use `AFL_EXIT_ON_TIME` or `--time`.", NULL},
    {"AFL_EXIT_ON_SEED_ISSUES", SCOPE_CAMPAIGN, VARIABLE_REFUSED,
     "A seed that fails is a bug like any other: try the seeds first with `--runs 0`.", NULL},
    {"AFL_INPUT_LEN_MIN", SCOPE_CAMPAIGN, VARIABLE_REFUSED,
     "Inputs have no least size: have the harness return -1 for a short one.", NULL},
    {"AFL_PYTHON_MODULE AFL_POST_LIBRARY AFL_CUSTOM_MUTATOR_LATE_SEND", SCOPE_CAMPAIGN,
     VARIABLE_REFUSED,
     "A custom mutator must be a library without `afl_custom_fuzz_send`: name it with "
     "`--mutator`.",
     NULL},
    {"AFL_AUTORESUME AFL_CRASHING_SEEDS_AS_NEW_CRASH AFL_IGNORE_SEED_PROBLEMS AFL_SKIP_CRASHES",
     SCOPE_CAMPAIGN, VARIABLE_INERT,
     "Mirage always resumes, and reports a seed that fails and goes on.", NULL},
    {"AFL_CAL_FAST AFL_CMPLOG_* AFL_CYCLE_SCHEDULES AFL_DISABLE_REDUNDANT AFL_EXPAND_HAVOC_NOW "
     "AFL_FAST_CAL AFL_FINAL_SYNC AFL_FRAMESHIFT_* AFL_IMPORT_FIRST AFL_KEEP_TIMEOUTS "
     "AFL_MAX_DET_EXTRAS AFL_NO_ARITH AFL_NO_AUTODICT AFL_NO_C11 AFL_NO_CFG_FUZZING "
     "AFL_NO_REDUNDANT AFL_NO_STARTUP_CALIBRATION AFL_PC_FILTER* AFL_POST_PROCESS_KEEP_ORIGINAL "
     "AFL_SAN_ABSTRACTION AFL_SHUFFLE_QUEUE AFL_SYNC_TIME AFL_TESTCACHE_*",
     SCOPE_CAMPAIGN, VARIABLE_INERT, "They tune AFL++'s search.", NULL},
    {"AFL_ALLOW_CORES AFL_DUMB_FORKSRV AFL_*_FASTRESUME AFL_FAST_CHILD_SYNC AFL_FORKSERVER_PARENT"
     " AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES AFL_*KILL_SIGNAL AFL_MAP_SIZE AFL_MAPSIZE "
     "AFL_NO_AFFINITY AFL_NO_PYTHON AFL_NO_SNAPSHOT AFL_OLD_CHILD_SYNC AFL_PERSISTENT_RECORD "
     "AFL_SKIP_BIN_CHECK AFL_SKIP_CPUFREQ AFL_SKIP_OSSFUZZ AFL_TMPDIR AFL_TRY_AFFINITY",
     SCOPE_CAMPAIGN, VARIABLE_INERT, "They set up AFL++'s processes and its checks of the machine.",
     NULL},
    {"AFL_ANALYZE_HEX AFL_CUSTOM_INFO_* AFL_DEBUG* AFL_FORCE_UI AFL_FUZZER_ARGS "
     "AFL_FUZZER_STATS_UPDATE_INTERVAL AFL_GDB AFL_NO_COLOR AFL_NO_COLOUR AFL_NO_CPU_RED "
     "AFL_NO_CRASH_README AFL_NO_UI AFL_NO_WARN_INSTABILITY AFL_PERFORMANCE_FILE AFL_PIZZA_MODE "
     "AFL_QUIET AFL_SHA1_FILENAMES AFL_STATSD*",
     SCOPE_CAMPAIGN, VARIABLE_INERT, "They change what AFL++ shows and how it names files.", NULL},

    {"AFL_CMIN_ALLOW_ANY AFL_CMIN_CRASHES_ONLY", SCOPE_CMIN, VARIABLE_REFUSED,
     "`mirage cmin` keeps no input that fails: `mirage fuzz --runs 0` keeps one for each bug.",
     NULL},
    {"AFL_ALLOW_TMP AFL_KEEP_TRACES AFL_PRINT_FILENAMES AFL_TMIN_EXACT", SCOPE_CMIN, VARIABLE_INERT,
     "They concern the files of `afl-cmin`, and `mirage tmin` always keeps an input's bug.", NULL},

    /* Last, since its patterns match names of other rows. */
    {"AFL_AS AFL_AS_FORCE_INSTRUMENT AFL_CC_COMPILER AFL_CFISAN_VERBOSE AFL_CMPLOG "
     "AFL_COMPILER_LAUNCHER AFL_CTX_K AFL_DONT_OPTIMIZE AFL_DUMP_CYCLOMATIC_COMPLEXITY "
     "AFL_DUMP_PC_MAP AFL_GCC_* AFL_GCJ AFL_IJON_* AFL_KEEP_ASSEMBLY AFL_LD AFL_LD_CALLER "
     "AFL_LD_PASSTHROUGH AFL_LLVM_* AFL_NGRAM_SIZE AFL_NO_X86 AFL_PATH AFL_REAL_LD AFL_REAL_PATH "
     "AFL_SAN_NO_INST AFL_SAN_RECOVER AFL_TRACE_PC AFL_UBSAN_VERBOSE AFL_USE_TRACE_PC",
     SCOPE_BUILD, VARIABLE_INERT,
     "The others of these choose AFL++'s instrumentation and tools. Mirage has one "
     "instrumentation, and adds no `-O3` or `-g`.",
     NULL},
    {0},
};
