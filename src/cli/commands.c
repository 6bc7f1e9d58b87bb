#include "cli/commands.h"

const Command command_table[] = {
    {"fuzz", COMMAND_FUZZ, command_fuzz, "fuzz a program or a harness",
     "[OPTION]... [-- TARGET [ARG]...]",
     "Fuzzes TARGET, which mirage-cc, mirage-c++ or AFL++ has built. @@ in an ARG is\n"
     "the input's path; without it the input is standard input, or a harness's\n"
     "argument. An OUT that exists is resumed, and remembers its target. The usual\n"
     "flags of afl-fuzz work too.\n"
     "Exit status: 0 no bug, 1 bugs found, 2 wrong usage or set-up.\n"},
    {"status", COMMAND_STATUS, command_status, "show how a campaign stands", "[OPTION]... [OUT]",
     status_details},
    {"bugs", COMMAND_BUGS, command_bugs, "list a campaign's bugs", "[OPTION]... [OUT]",
     bugs_details},
    {"stuck", COMMAND_STUCK, command_stuck, "show the conditions that hold a campaign back",
     "[OPTION]... [OUT] [-- TARGET [ARG]...]", stuck_details},
    {"cov", COMMAND_COV, command_cov, "show coverage by file and function",
     "[OPTION]... [OUT] [-- TARGET [ARG]...]", cov_details},
    {"report", COMMAND_REPORT, command_report, "write one HTML page about a campaign",
     "[OPTION]... [OUT] [-- TARGET [ARG]...]", report_details},
    {"repro", COMMAND_REPRO, command_repro, "run one input, and report its bug",
     "[OPTION]... INPUT|ID [-- TARGET [ARG]...]", repro_details},
    {"tmin", COMMAND_TMIN, command_tmin, "make a bug's input smaller",
     "[OPTION]... INPUT|ID -o FILE [-- TARGET [ARG]...]", tmin_details},
    {"cmin", COMMAND_CMIN, command_cmin, "keep the fewest inputs that have all the coverage",
     "[OPTION]... DIR... -o DIR -- TARGET [ARG]...", cmin_details},
    {"audit", COMMAND_AUDIT, command_audit, "find what the probes of an instrumented binary miss",
     "[OPTION]... BINARY",
     "Counts the machine blocks of BINARY that have no probe (MIL) or several (RIL),\n"
     "and its blind branches, whose outcomes a fuzzer cannot tell apart. Knows the\n"
     "probes of AFL++, SanitizerCoverage and mirage-cc.\n"
     "Exit status: 0 no blind branch, 1 blind branches, 2 wrong usage or a bad file.\n"},
    {"repair", COMMAND_REPAIR, command_repair,
     "give each block of an AFL++ binary exactly one probe", "[OPTION]... BINARY -o FILE",
     "Writes a copy of BINARY, which afl-gcc, afl-clang-fast or afl-clang-lto has built,\n"
     "with the probes that are missing and without those that are redundant. Lists the\n"
     "functions that it cannot rewrite safely, which stay as they are.\n"
     "Exit status: 0 FILE is written, 2 wrong usage or a bad file.\n"},
};

const size_t command_count = COUNT_OF(command_table);
