/* libFuzzer's command line, which both a linked harness and the engine that it calls on read.
 *
 * A harness runs files by itself. For all else it becomes
 *     mirage libfuzzer COUNT WORD... ARGUMENT...
 * where COUNT words start the harness anew, and the arguments are what its own code has left of
 * them for libFuzzer. */
#ifndef MIRAGE_ABI_LIBFUZZER_H
#define MIRAGE_ABI_LIBFUZZER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define LIBFUZZER_COMMAND "libfuzzer"

/* Set by the engine: under the fuzzer, the harness fails for all that libFuzzer counts as a bug. */
#define LIBFUZZER_STRICT_ENV "MIRAGE_LIBFUZZER"
/* Set by the engine: a harness by itself runs this file, whatever its arguments ask. */
#define LIBFUZZER_REPLAY_ENV "MIRAGE_LIBFUZZER_REPLAY"

enum {
    LIBFUZZER_EXIT_USAGE = 1,
    LIBFUZZER_EXIT_OUT_OF_MEMORY = 71,
    LIBFUZZER_EXIT_INTERRUPT = 72
};

/* Name, default, help. */
#define LIBFUZZER_NUMBERS(X)                                                                       \
    X(runs, -1, "stop after this many runs; run each file this often")                             \
    X(max_total_time, 0, "stop after this many seconds")                                           \
    X(max_len, 0, "largest input (0: that of the corpus, at least 4096 bytes)")                    \
    X(seed, 0, "repeats a campaign with one worker (0: any)")                                      \
    X(timeout, 1200, "seconds for one run")                                                        \
    X(rss_limit_mb, 2048, "resident memory (0: any)")                                              \
    X(malloc_limit_mb, 0, "one allocation, under a sanitizer (0: as rss_limit_mb)")                \
    X(detect_leaks, 1, "look for leaks after each run, under LeakSanitizer")                       \
    X(only_ascii, 0, "fuzz with printable characters and white space alone")                       \
    X(jobs, 0, "fuzz this many times, into fuzz-N.log")                                            \
    X(workers, 0, "jobs at once (0: half of the cores)")                                           \
    X(reload, 1, "take up what others write to the first folder")                                  \
    X(fork, 0, "fuzz with this many workers")                                                      \
    X(ignore_crashes, 0, "with fork: go on after a crash")                                         \
    X(ignore_timeouts, 1, "with fork: go on after a timeout")                                      \
    X(ignore_ooms, 1, "with fork: go on after running out of memory")                              \
    X(merge, 0, "add to the first folder what is new in the others")                               \
    X(set_cover_merge, 0, "the same as merge")                                                     \
    X(minimize_crash, 0, "make one failing input smaller")                                         \
    X(create_missing_dirs, 0, "make the first folder, and that of the artifacts")                  \
    X(allow_network, 0, "let the harness use TCP")                                                 \
    X(error_exitcode, 77, "exit status for a crash")                                               \
    X(timeout_exitcode, 70, "exit status for a timeout")                                           \
    X(print_final_stats, 0, "end with the stat:: lines")                                           \
    X(verbosity, 1, "0: no lines of progress")                                                     \
    X(close_fd_mask, 0, "discard the harness's standard output (1) and error (2)")                 \
    X(handle_segv, 1, "0: die of SIGSEGV when running files")                                      \
    X(handle_bus, 1, "0: die of SIGBUS when running files")                                        \
    X(handle_abrt, 1, "0: die of SIGABRT when running files")                                      \
    X(handle_ill, 1, "0: die of SIGILL when running files")                                        \
    X(handle_fpe, 1, "0: die of SIGFPE when running files")                                        \
    X(ignore_remaining_args, 0, "leave all later arguments to the harness")                        \
    X(help, 0, "show this text")

#define LIBFUZZER_TEXTS(X)                                                                         \
    X(dict, "a dictionary")                                                                        \
    X(seed_inputs, "more seeds: FILE,FILE... or @FILE_WITH_THAT_LIST")                             \
    X(artifact_prefix, "what the path of a failing input starts with")                             \
    X(exact_artifact_path, "the whole of that path")                                               \
    X(allow_write, "let the harness write this file or folder; may be repeated")                   \
    X(stop_file, "stop once this file exists")

/* libFuzzer's other flags. The first tune what Mirage decides by itself, and are passed over. The
 * second ask for something that it does not give, and get a warning. */
#define LIBFUZZER_TUNING                                                                           \
    " len_control keep_seed cross_over cross_over_uniform_dist mutate_depth reduce_depth shuffle"  \
    " prefer_small fork_corpus_groups use_counters use_memmem use_value_profile use_cmp shrink"    \
    " reduce_inputs report_slow_units print_funcs dump_coverage handle_int handle_term"            \
    " handle_xfsz handle_usr1 handle_usr2 handle_winexcept purge_allocator_interval entropic"      \
    " entropic_feature_frequency_threshold entropic_number_of_rarest_features"                     \
    " entropic_scale_per_exec_time use_clang_coverage "
#define LIBFUZZER_UNSUPPORTED                                                                      \
    " merge_control_file cleanse_crash mutation_graph_file print_pcs print_corpus_stats"           \
    " print_coverage print_full_coverage trace_malloc exit_on_src_pos exit_on_item focus_function" \
    " analyze_dict data_flow_trace collect_data_flow features_dir "

#define LIBFUZZER_NUMBER_MEMBER(name, standard, help) long long name;
#define LIBFUZZER_TEXT_MEMBER(name, help) const char *name;
#define LIBFUZZER_DEFAULT(name, standard, help) .name = (standard),

typedef struct LibFuzzerFlags {
    LIBFUZZER_NUMBERS(LIBFUZZER_NUMBER_MEMBER)
    LIBFUZZER_TEXTS(LIBFUZZER_TEXT_MEMBER) /* NULL unless given and not empty */
} LibFuzzerFlags;

static inline LibFuzzerFlags libfuzzer_defaults(void) {
    return (LibFuzzerFlags){LIBFUZZER_NUMBERS(LIBFUZZER_DEFAULT)};
}

/* What follows `-NAME=`, or NULL if the word is something else. */
static inline const char *libfuzzer_value(const char *word, const char *name) {
    size_t length = strlen(name);
    bool named = word[0] == '-' && strncmp(word + 1, name, length) == 0 && word[length + 1] == '=';
    return named ? word + length + 2 : NULL;
}

#define LIBFUZZER_NUMBER_ROW(name, standard, help) {#name, &flags->name, NULL},
#define LIBFUZZER_TEXT_ROW(name, help) {#name, NULL, &flags->name},

/* Returns false if the word is none of the flags above. It must outlive them. */
static inline bool libfuzzer_set(LibFuzzerFlags *flags, const char *word) {
    const struct {
        const char *name;
        long long *number;
        const char **text;
    } rows[] = {LIBFUZZER_NUMBERS(LIBFUZZER_NUMBER_ROW) LIBFUZZER_TEXTS(LIBFUZZER_TEXT_ROW)};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        const char *value = libfuzzer_value(word, rows[i].name);
        if (!value)
            continue;
        if (rows[i].number)
            *rows[i].number = strtoll(value, NULL, 10);
        else
            *rows[i].text = *value ? value : NULL;
        return true;
    }
    return false;
}

/* What -only_ascii makes of a byte. */
static inline unsigned char libfuzzer_ascii(unsigned char byte) {
    byte &= 0x7f;
    return (byte >= ' ' && byte <= '~') || (byte >= '\t' && byte <= '\r') ? byte : ' ';
}

#endif
