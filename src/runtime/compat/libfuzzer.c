#include "runtime/compat/libfuzzer.h"

#include "runtime/base/die.h"
#include "runtime/base/link.h"
#include "runtime/base/msan.h"
#include "runtime/base/print.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define UBSAN_ENV "UBSAN_OPTIONS"
#define FATAL_REPORTS UBSAN_ENV "=halt_on_error=1:"

int LLVMFuzzerInitialize(int *argc, char ***argv) __attribute__((weak));
/* NOLINTNEXTLINE(bugprone-reserved-identifier): in builds for llvm-cov */
int __llvm_profile_write_file(void) __attribute__((weak));

/* Defined by code that goes on after a report of UBSan's. */
extern const char __mirage_recovers __attribute__((weak));

/* Weak, since a program may also have __AFL_LOOP. */
const bool mirage_is_harness __attribute__((weak)) = true;

/* These last, and stay in LeakSanitizer's sight. */
static LibFuzzerFlags flags;
static char **paths;
static size_t path_count;

static bool is_listed(const char *list, const char *word) {
    char name[64];
    size_t length = (size_t)(strchrnul(word + 1, '=') - word) - 1;
    snprintf(name, sizeof name, " %.*s ", (int)length, word + 1);
    return word[length + 1] == '=' && length < sizeof name - 2 && strstr(list, name);
}

static void warn_of(const char *word) {
    static bool told_of_dashes;
    if (word[1] == '-') {
        if (!told_of_dashes)
            mirage_libfuzzer_say("INFO: libFuzzer ignores flags that start with '--'\n");
        told_of_dashes = true;
    } else if (is_listed(LIBFUZZER_UNSUPPORTED, word)) {
        if (strcmp(strchr(word, '='), "=0") != 0)
            mirage_libfuzzer_say("WARNING: Mirage does not support the flag '%s', and ignores it\n",
                                 word);
    } else if (!is_listed(LIBFUZZER_TUNING, word)) {
        mirage_libfuzzer_say("WARNING: unrecognized flag '%s'; use -help=1 to list all flags\n",
                             word);
    }
}

static void read_arguments(int argc, char **argv, bool warn) {
    flags = libfuzzer_defaults();
    path_count = 0;
    paths = (char **)malloc(((size_t)argc + 1) * sizeof *paths);
    if (!paths)
        mirage_die("no memory for the arguments");
    for (int i = 1; i < argc && !flags.ignore_remaining_args; i++) {
        if (argv[i][0] != '-')
            paths[path_count++] = argv[i];
        else if (!libfuzzer_set(&flags, argv[i]) && warn)
            warn_of(argv[i]);
    }
}

#define NUMBER_HELP(name, standard, help)                                                          \
    mirage_print(STDOUT_FILENO, " %-22s %5d  %s\n", #name, standard, help);
#define TEXT_HELP(name, help) mirage_print(STDOUT_FILENO, " %-29s %s\n", #name, help);

static _Noreturn void show_help(const char *program) {
    mirage_print(
        STDOUT_FILENO,
        "Usage:\n"
        "  %s [-FLAG=VALUE]... [FOLDER]...  fuzz, and write new entries to the first folder\n"
        "  %s [-FLAG=VALUE]... FILE...      run the files\n\n"
        "This harness is linked with Mirage in place of libFuzzer. Flags, and their defaults:\n",
        program, program);
    LIBFUZZER_NUMBERS(NUMBER_HELP)
    LIBFUZZER_TEXTS(TEXT_HELP)
    mirage_print(STDOUT_FILENO,
                 "\nFlags that only tune libFuzzer's search have no effect. Not supported:\n%s\n",
                 LIBFUZZER_UNSUPPORTED);
    exit(0);
}

static bool are_all_files(void) {
    struct stat status = {0};
    for (size_t i = 0; i < path_count; i++)
        if (SYSCALL(SYS_stat, paths[i], &status) != 0 || S_ISDIR(status.st_mode))
            return false;
    return path_count;
}

static bool are_all_there(void) {
    struct stat status = {0};
    for (size_t i = 0; i < path_count; i++) {
        if (SYSCALL(SYS_stat, paths[i], &status) != 0 && !(i == 0 && flags.create_missing_dirs)) {
            mirage_libfuzzer_say("ERROR: The required directory \"%s\" does not exist\n", paths[i]);
            return false;
        }
    }
    return true;
}

static _Noreturn void work_alone(MirageHarness *harness, int argc, char **argv) {
    read_arguments(argc, argv, true);
    if (flags.help)
        show_help(argv[0]);
    if (!are_all_there())
        exit(LIBFUZZER_EXIT_USAGE);
    bool is_job = flags.merge || flags.set_cover_merge || flags.minimize_crash;
    bool only_replays = !is_job && flags.runs == 0 && path_count;
    /* The fuzzer's processes end without writing a profile. */
    if ((!is_job && are_all_files()) || (only_replays && __llvm_profile_write_file))
        mirage_libfuzzer_run_files(harness, &flags, argv[0], paths, path_count);
    mirage_libfuzzer_exec_engine(argc - 1, argv + 1);
    if (only_replays)
        mirage_libfuzzer_run_files(harness, &flags, argv[0], paths, path_count);
    mirage_libfuzzer_say_no_engine();
    exit(LIBFUZZER_EXIT_USAGE);
}

static void initialize(int *argc, char ***argv) {
    mirage_msan_unpoison(argc, sizeof *argc);
    mirage_msan_unpoison((const void *)argv, sizeof *argv);
    mirage_msan_unpoison_arguments(2);
    LLVMFuzzerInitialize(argc, argv);
}

/* A report that the build could recover from is a crash while fuzzing, and so must be one when a
 * file is run. UBSan has read its options by now, and so the harness starts again. */
__attribute__((constructor(101))) static void make_reports_fatal(int argc, char **argv) {
    (void)argc;
    const char *users = getenv(UBSAN_ENV);
    char self[PATH_MAX] = "";
    if (!&__mirage_recovers || (users && strstr(users, "halt_on_error")) ||
        SYSCALL(SYS_readlink, "/proc/self/exe", self, sizeof self - 1) <= 0)
        return;
    size_t size = sizeof FATAL_REPORTS + (users ? strlen(users) : 0), count = 0;
    while (__environ[count])
        count++;
    char options[size], *environment[count + 2], **next = environment;
    snprintf(options, size, FATAL_REPORTS "%s", users ? users : "");
    for (size_t i = 0; i < count; i++)
        if (strncmp(__environ[i], UBSAN_ENV "=", sizeof UBSAN_ENV) != 0)
            *next++ = __environ[i];
    next[0] = options;
    next[1] = NULL;
    SYSCALL(SYS_execve, self, argv, environment);
}

int LLVMFuzzerRunDriver(int *argc, char ***argv, MirageHarness *harness) {
    if (LLVMFuzzerInitialize)
        initialize(argc, argv);
    if (mirage_link.channel) {
        mirage_link.lane->is_harness = true;
        mirage_msan_skip_checks(true);
        if (getenv(LIBFUZZER_STRICT_ENV)) {
            read_arguments(*argc, *argv, false);
        } else {
            flags = libfuzzer_defaults();
            flags.rss_limit_mb = mirage_link.lane->memory_mb;
        }
        mirage_start_harness(
            mirage_libfuzzer_offer_mutator(mirage_libfuzzer_guard(harness, &flags)));
    }
    mirage_msan_skip_checks(true);
    const char *replayed = getenv(LIBFUZZER_REPLAY_ENV);
    if (replayed) {
        read_arguments(*argc, *argv, false);
        flags.print_final_stats = false;
        mirage_libfuzzer_replay_file(harness, &flags, replayed);
    }
    work_alone(harness, *argc, *argv);
}
