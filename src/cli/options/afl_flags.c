#include "cli/options/afl_flags.h"

#include <stddef.h>

const AflFlag afl_flags[] = {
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
    {0},
};
