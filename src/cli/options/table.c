#include "cli/options/table.h"

#include "abi/version.h"

#define MAX_WORKERS 1024U

#define RUNNING                                                                                    \
    (COMMAND_FUZZ | COMMAND_REPRO | COMMAND_TMIN | COMMAND_CMIN | COMMAND_COV | COMMAND_STUCK |    \
     COMMAND_REPORT)
#define EVERY_COMMAND (~0U)

#define AT(member) offsetof(Arguments, member)

const Option option_table[] = {
    {COMMAND_FUZZ, 'i', "input", "SEEDS", OPTION_SEEDS, AT(seeds), 0, 0,
     "a seed, or a folder of them; may be repeated"},
    {COMMAND_FUZZ, 'o', "output", "OUT", OPTION_PATH, AT(output), 0, 0,
     "the output folder (default: mirage-out)"},
    {COMMAND_FUZZ, 'x', "dict", "DICT", OPTION_PATHS, AT(target.dictionaries), 0, 0,
     "a dictionary's file or folder; may be repeated"},
    {COMMAND_FUZZ, 'j', "jobs", "N", OPTION_COUNT, AT(workers), 1, MAX_WORKERS,
     "workers (default: one for each usable core)"},
    {COMMAND_FUZZ | COMMAND_TMIN, 'V', "time", "SECONDS", OPTION_SECONDS, AT(time_ms), 1,
     10000 * DAY_MS, "stop after this long, such as 90, 10m or 2h"},
    {COMMAND_FUZZ, 'E', "runs", "N", OPTION_COUNT, AT(runs), 0, INT64_MAX,
     "stop after this many runs, but run every seed"},
    {COMMAND_TMIN, 'E', "runs", "N", OPTION_COUNT, AT(runs), 0, INT64_MAX,
     "stop after this many runs"},
    {COMMAND_FUZZ, 0, "stop-on-bug", NULL, OPTION_SWITCH, AT(stop_on_bug), 0, 0,
     "stop at the first bug"},
    {RUNNING, 't', "timeout", "MS", OPTION_TIMEOUT, AT(target.timeout_ms), 1, DAY_MS,
     "a run this long is a hang (default: 2000)"},
    {RUNNING, 'm', "memory", "MB", OPTION_MEGABYTES, AT(target.memory_mb), 0, INT32_MAX,
     "resident memory for one run (default: 2048; 0: any)"},
    {COMMAND_FUZZ, 'G', "max-len", "BYTES", OPTION_COUNT, AT(target.max_len), 1, MIRAGE_MAX_INPUT,
     "largest input (default: 1 MB or the largest seed)"},
    {COMMAND_FUZZ, 's', "seed", "N", OPTION_COUNT, AT(seed), 0, INT64_MAX,
     "with --runs and -j 1, repeats a campaign exactly"},
    {COMMAND_FUZZ, 0, "phantom-share", "PERCENT", OPTION_COUNT, AT(phantom_share), 0, 100,
     "the phantom's part of the time (default: by yield)"},
    {COMMAND_FUZZ, 0, "without", "NAME,...", OPTION_FEATURES, AT(without), 0, 0,
     "turn these off, and all that needs them:"},
    {COMMAND_FUZZ, 0, "check", "BINARY", OPTION_PATH, AT(check), 0, 0,
     "a sanitized build, for new entries and a sample of runs"},
    {COMMAND_FUZZ | COMMAND_BUGS, 0, "ignore-bug", "ID", OPTION_TEXTS, AT(ignored_bugs), 0, 0,
     "a bug, or a kind, that fails nothing; may be repeated"},
    {COMMAND_FUZZ, 0, "mutator", "LIBRARY", OPTION_PATHS, AT(mutators), 0, 0,
     "an AFL++ custom mutator; may be repeated"},
    {COMMAND_FUZZ, 0, "sync", "DIR", OPTION_PATHS, AT(sync_folders), 0, 0,
     "exchange entries with afl-fuzz -o DIR"},
    {COMMAND_FUZZ, 'S', "instance", "NAME", OPTION_TEXT, AT(instance), 0, 0,
     "be one of several fuzzers in OUT, as with afl-fuzz -S"},
    {COMMAND_FUZZ, 0, "cluster", "URL", OPTION_TEXT, AT(cluster), 0, 0,
     "share the campaign through nats://HOST:PORT/NAME"},
    {RUNNING, 'e', "extension", "EXT", OPTION_TEXT, AT(extension), 0, 0,
     "the extension of the input's file"},
    {RUNNING, 'f', "file", "FILE", OPTION_PATH, AT(input_file), 0, 0,
     "the file from which the target reads its input"},
    {RUNNING, 0, "work-folder", "DIR", OPTION_PATH, AT(work_folder), 0, 0,
     "where the target runs (default: a scratch folder)"},
    {RUNNING, 0, "allow-write", "PATH", OPTION_PATHS, AT(writable), 0, 0,
     "let the target write there; may be repeated"},
    {RUNNING, 0, "allow-network", NULL, OPTION_SWITCH, AT(allow_network), 0, 0,
     "let the target use TCP"},
    {COMMAND_REPRO, 0, "gdb", NULL, OPTION_SWITCH, AT(gdb), 0, 0, "run it under gdb"},
    {COMMAND_TMIN | COMMAND_CMIN, 'i', "input", "PATH", OPTION_PATHS, AT(operands), 0, 0,
     "the same as an argument, as afl-tmin and afl-cmin take it"},
    {COMMAND_TMIN | COMMAND_REPORT, 'o', "output", "FILE", OPTION_PATH, AT(output), 0, 0,
     "where to write the result"},
    {COMMAND_CMIN, 'o', "output", "DIR", OPTION_PATH, AT(output), 0, 0,
     "where to put the inputs that are kept"},
    {COMMAND_COV, 0, "lcov", "FILE", OPTION_PATH, AT(lcov), 0, 0,
     "also write a tracefile for genhtml"},
    {COMMAND_COV | COMMAND_STUCK, 'n', "limit", "N", OPTION_COUNT, AT(limit), 0, INT32_MAX,
     "show this many rows (0: all)"},
    {COMMAND_REPAIR, 'o', "output", "FILE", OPTION_PATH, AT(output), 0, 0,
     "where to write the repaired binary"},
    {COMMAND_REPAIR, 0, "minimal", NULL, OPTION_SWITCH, AT(minimal), 0, 0,
     "add probes only at blind branches"},
    {COMMAND_AUDIT | COMMAND_REPAIR, 0, "probe-call", "SYMBOL", OPTION_TEXTS, AT(probe_calls), 0, 0,
     "count calls of SYMBOL as probes; may be repeated"},
    {COMMAND_AUDIT, 0, "list", NULL, OPTION_SWITCH, AT(list), 0, 0,
     "list each error with its address, file and line"},
    {EVERY_COMMAND & ~COMMAND_FUZZ, 0, "json", NULL, OPTION_SWITCH, AT(json), 0, 0,
     "print all of it as JSON"},
    {EVERY_COMMAND, 'h', "help", NULL, OPTION_SWITCH, AT(help), 0, 0,
     "show the usage and the options"},
};

const size_t option_count = COUNT_OF(option_table);

const AflFlag afl_flag_table[] = {
    {"M", "NAME", AFL_SAME, "instance"},
    {"w", "BINARY", AFL_SAME, "check"},
    {"F", "DIR", AFL_SAME, "input"},
    {"dDzu", NULL, AFL_IGNORED, "each stage gets time by what it finds"},
    {"P", "STRATEGY", AFL_IGNORED, "each stage gets time by what it finds"},
    {"c", "BINARY", AFL_IGNORED, "a build by mirage-cc logs its own compares"},
    {"l", "LEVEL", AFL_IGNORED, "a build by mirage-cc logs its own compares"},
    {"p", "SCHEDULE", AFL_IGNORED, "there is one schedule"},
    {"Z", NULL, AFL_IGNORED, "there is one schedule"},
    {"L", "MINUTES", AFL_IGNORED, "havoc always learns which mutations pay"},
    {"a", "FORMAT", AFL_IGNORED, "havoc always learns which mutations pay"},
    {"b", "CORE", AFL_IGNORED, "workers pin themselves, to the cores that taskset allows"},
    {"T", "TEXT", AFL_IGNORED, "the panel has no banner"},
    {"g", "BYTES", AFL_REFUSED,
     "inputs may have any length from 0, so let the target reject short ones"},
    {"N", NULL, AFL_REFUSED, "the input's file cannot be a device"},
    {"B", "FILE", AFL_REFUSED, "coverage is rebuilt from inputs, so give those with -i"},
    {"C", NULL, AFL_REFUSED, "crashing inputs are not mutated; 'mirage tmin' makes one smaller"},
    {"I", "COMMAND", AFL_REFUSED, "use --stop-on-bug and the exit status, or watch OUT/bugs"},
    {"nAOQUWXY", NULL, AFL_REFUSED,
     "the target must be built by mirage-cc or by AFL++'s compilers"},
};

const size_t afl_flag_count = COUNT_OF(afl_flag_table);

bool option_can_turn_off(Feature feature) {
    return feature != STAGE_SEEDS;
}
