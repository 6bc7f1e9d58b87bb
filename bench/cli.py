"""The command line: one table of subcommands and their options."""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bench import commands
from bench.core.base.errors import BenchError
from bench.core.base.files import default_scratch
from bench.core.base.layout import PROJECT_BUILD, Layout
from bench.core.building import programs
from bench.core.building.toolchains import TOOLCHAINS
from bench.core.running import fuzzers, optional_peers
from bench.studies import (cmin, compile_time, coverage_goals, frequent_bug, full_report, gaps,
                           library_suites, line_agreement, memory, overhead, replay, resume,
                           sanitized_speed, sanitizer_check, snapshot_agreement, soak,
                           threaded_speed, tmin)
from bench.studies.audit import audit
from bench.studies.bugs import agreement, contestants, study
from bench.studies.bugs import programs as buggy
from bench.studies.cluster import cluster
from bench.studies.options import study as options_study
from bench.studies.options.tools import TOOLS
from bench.studies.regressions import cases, trials
from bench.studies.regressions import study as regressions
from bench.studies.packages import study as packages
from bench.studies.packages.catalogue import PACKAGES
from bench.studies.repair import repair, repaired
from bench.studies.servers import study as servers
from bench.studies.servers.programs import SERVERS
from bench.studies.servers.trials import FUZZERS as SERVER_FUZZERS

Option = tuple[Sequence[str], dict[str, Any]]


class Command(NamedTuple):
    name: str
    summary: str
    run: Callable[[Layout, Namespace], int]
    options: Sequence[Option]


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise ArgumentTypeError(f"'{text}' is not a positive whole number")
    return int(text)


def option(flags: str, summary: str, **settings: Any) -> Option:
    if settings.get("default"):
        summary += " (default: %(default)s)"
    return flags.split(), {"help": summary, **settings}


def listed(flags: str, default: str, *tables: Sequence[str]) -> Option:
    known = ", ".join(name for table in tables for name in table)
    return option(flags, f"comma-separated, from {known}", default=default, metavar="NAMES")


def programs_option(default: str) -> Option:
    return listed("-p --programs", default, list(programs.GROUPS), list(programs.PROGRAMS))


def fuzzers_option(default: str) -> Option:
    return listed("-f --fuzzers", default, list(fuzzers.GROUPS), list(fuzzers.FUZZERS))


def seconds_option(default: int) -> Option:
    return option("-s --seconds", "length of a trial", type=positive, default=default)


def trials_option(default: int) -> Option:
    return option("-n --trials", "trials of each kind", type=positive, default=default)


def runs_option(default: int) -> Option:
    return option("--runs", "runs of the campaign that makes the inputs", type=positive,
                  default=default)


SECONDS = seconds_option(60)
PROGRAM = option("program", "one program", choices=programs.PROGRAMS, metavar="PROGRAM")
CORE = option("--core", "the core to run on", default="last")
JOBS = option("-j --jobs", "make's parallel jobs", type=positive,
              default=len(os.sched_getaffinity(0)))
REBUILD = option("--rebuild", "configure and build anew even if up to date", action="store_true")

COMMON = (
    option("--work", "folder for sources, builds and results; also BENCH_WORK", type=Path,
           default=os.environ.get("BENCH_WORK", PROJECT_BUILD / "bench"), metavar="DIR"),
    option("--mirage-bin", "folder of mirage and mirage-cc; also BENCH_MIRAGE_BIN", type=Path,
           default=os.environ.get("BENCH_MIRAGE_BIN", PROJECT_BUILD / "bin"), metavar="DIR"),
    option("--scratch", "folder under which fuzzers and targets write", type=Path,
           default=default_scratch(), metavar="DIR"),
)

CORES = option("--cores", "comma-separated cores, or all; each runs one trial at a time",
               default="last")

BUGGY_PROGRAMS = listed("-p --programs", "all", list(buggy.GROUPS), list(buggy.PROGRAMS))
DEFINE = option("--define", "also run Mirage with these flags", action="append", default=[],
                metavar="mirage-NAME=FLAGS")

COMMANDS = (
    Command("all", "the whole benchmark, with a report and plots in the work folder",
            full_report.run, [
                listed("--studies", ",".join(full_report.STUDIES), full_report.STUDIES),
                programs_option("all"), SECONDS, trials_option(5),
                option("--long-seconds", "length of a long trial", type=positive, default=1200),
                CORES, JOBS]),
    Command("goals", "the goals for coverage, against today's peers: run the missing trials, and "
            "report", coverage_goals.run, [
                listed("--studies", ",".join(coverage_goals.STUDIES), coverage_goals.STUDIES),
                programs_option("all,languages"),
                listed("--peers", "peers", ["peers"], fuzzers.GROUPS["peers"]),
                seconds_option(300), trials_option(3),
                option("--hour-programs", "those of the programs that get a long trial",
                       default=coverage_goals.HOUR_PROGRAMS, metavar="NAMES"),
                option("--hour-seconds", "length of a long trial", type=positive, default=3600),
                option("--every-peer", "give a long trial to every peer, and not only to the best "
                       "of the short trials", action="store_true"),
                option("--phantom-seconds", "length of a trial with or without the phantom",
                       type=positive, default=60),
                option("--phantom-trials", "such trials of each kind", type=positive, default=5),
                option("--only-report", "run no trial", action="store_true"), CORES, JOBS]),
    Command("build", "fetch and build programs, and make their seeds", commands.build_programs, [
        programs_option("all"),
        listed("-t --toolchains", "mirage,sid-afl,sid-libfuzzer,cov", list(TOOLCHAINS)), JOBS,
        REBUILD]),
    Command("run", "run the trials that are not finished yet, and report", commands.run_trials, [
        programs_option("all"), fuzzers_option("mirage,peers"), SECONDS, trials_option(5),
        CORES, DEFINE, JOBS]),
    Command("bugs", "real bugs that each fuzzer finds: run the missing trials, and report",
            study.run, [
                BUGGY_PROGRAMS,
                listed("-f --fuzzers", "all", list(contestants.GROUPS), contestants.NAMES), DEFINE,
                seconds_option(300), trials_option(3), CORES, JOBS,
                option("--baseline", "folder of the baseline's mirage and mirage-cc, if not "
                       "baseline/bin in the work folder", type=Path, metavar="DIR"),
                option("--only", "only build, or only report", choices=("build", "report")),
                option("--any-build", "where this build of Mirage has no trials, report those of "
                       "the latest build that has", action="store_true")]),
    Command("agreement", "the default build's verdicts against ASan's, on what `bugs` has kept",
            agreement.run, [
                BUGGY_PROGRAMS, JOBS,
                option("--per-fault", "at most so many failing inputs of each fault",
                       type=positive),
                option("--clean", "at most so many other inputs of each program", type=positive)]),
    Command("regressions", "how soon a regression in a diff is found: run the missing trials, and "
            "report", regressions.run, [
                listed("-c --cases", "all", list(cases.GROUPS), list(cases.CASES)),
                listed("-f --fuzzers", ",".join(trials.FUZZERS), trials.FUZZERS),
                seconds_option(300), trials_option(3), CORES, JOBS,
                option("--corpus-seconds", "length of the campaign that makes a base's corpus",
                       type=positive, default=300),
                option("--only", "only build and check the cases, only report, or only time the "
                       "start on binutils", choices=("build", "report", "start"))]),
    Command("servers", "servers through their sockets, against AFL++ with a shim: run the missing "
            "trials, and report", servers.run, [
                listed("-p --programs", "all", ["all"], list(SERVERS)),
                listed("-f --fuzzers", ",".join(SERVER_FUZZERS), SERVER_FUZZERS),
                seconds_option(120), trials_option(3), CORES, JOBS,
                option("--only", "only build, or only report", choices=("build", "report"))]),
    Command("options", "branches and bugs with @@options, against a fixed command line: run the "
            "missing trials, and report", options_study.run, [
                listed("-p --programs", "all", ["all"], list(TOOLS)), seconds_option(120),
                trials_option(3), CORES, JOBS,
                option("--only", "only build, or only report", choices=("build", "report"))]),
    Command("report", "print the finished trials as Markdown", commands.print_report, [
        programs_option("all"), fuzzers_option(""), SECONDS,
        option("--plot", "also draw coverage over time, as SVG", type=Path, metavar="FILE")]),
    Command("discard", "delete finished trials: Mirage's, unless fuzzers are named",
            commands.discard_trials, [programs_option("all"), fuzzers_option(""), SECONDS]),
    Command("gaps", "list the branches that some fuzzers reached and others did not",
            gaps.run, [
                PROGRAM, option("--reached-by", "fuzzers", default="peers", metavar="NAMES"),
                option("--missed-by", "fuzzers", default="mirage", metavar="NAMES"), SECONDS,
                option("--min-trials", "trials that must have reached a branch", type=positive,
                       default=1),
                option("--limit", "functions to list", type=positive, default=40)]),
    Command("cover", "count the branch outcomes of any corpus", commands.cover_corpus, [
        PROGRAM, option("corpus", "folder of inputs", type=Path, metavar="CORPUS"), JOBS]),
    Command("empty", "runs per second on an empty harness and an empty main()", overhead.run, [
        fuzzers_option("mirage,peers"), seconds_option(10), trials_option(3), CORE]),
    Command("replay", "runs per second on a fixed corpus, against libFuzzer", replay.run, [
        programs_option("libxml2,pcre2,lcms2"), seconds_option(3), trials_option(3), CORE,
        option("--driver", "Mirage's replay tool, if not in tools/ beside --mirage-bin",
               type=Path, metavar="FILE")]),
    Command("memory", "memory of one worker and its targets over time", memory.run, [
        option("program", "one program", choices=programs.PROGRAMS, metavar="PROGRAM", nargs="?",
               default="readelf"), seconds_option(600), CORE]),
    Command("invisible", "replay corpora under snapshot and in fresh processes",
            snapshot_agreement.run, [
                programs_option("commands"),
                option("--order", "seed of the shuffle", type=positive, default=1), CORE]),
    Command("tmin", "mirage tmin against afl-tmin and libFuzzer, on the same crashes", tmin.run, [
        programs_option("catdoc"), runs_option(10_000), CORE, JOBS]),
    Command("cmin", "mirage cmin against afl-cmin", cmin.run, [
        programs_option("jhead,pngfix,libpng,pcre2"), runs_option(200_000), CORE, JOBS]),
    Command("frequent", "speed when a bug is hit constantly", frequent_bug.run, [
        seconds_option(30), trials_option(3), CORE]),
    Command("check", "--check against fuzzing the sanitized build", sanitizer_check.run, [
        programs_option("jhead,catdoc,libpng"), SECONDS, trials_option(3), CORE, JOBS]),
    Command("asan", "speed of a main() with ASan, against AFL++", sanitized_speed.run, [
        programs_option("jhead,pngfix,nm,readelf"), seconds_option(30), trials_option(3), CORE,
        JOBS]),
    Command("threads", "speed of tools with threads on snapshot, against fork",
            threaded_speed.run, [
                listed("-p --programs", ",".join(threaded_speed.PROGRAMS),
                       list(threaded_speed.PROGRAMS)),
                seconds_option(120), trials_option(3), CORE, JOBS]),
    Command("cluster", "two hosts against two workers, many simulated hosts, and Slurm",
            cluster.run, [
                listed("--studies", "hosts,swarm", cluster.STUDIES),
                programs_option("jhead,libpng,pcre2,jsoncpp"), SECONDS, trials_option(5), CORE,
                option("--hosts", "simulated hosts", type=positive, default=200),
                option("--rates", "their finds per second, in all", default="0,20,200"),
                option("--bytes", "size of a simulated find", type=positive, default=2000),
                option("--swarm-seconds", "length of each rate", type=positive, default=20)]),
    Command("soak", "memory, descriptors and speed through a long campaign", soak.run, [
        option("program", "one program", choices=programs.PROGRAMS, metavar="PROGRAM", nargs="?",
               default="readelf"), seconds_option(3600),
        option("--workers", "the campaign's -j", type=positive, default=2),
        option("--times", "then resume from a corpus of so many times the size", type=positive,
               default=10),
        option("--resumed-seconds", "length of that second campaign", type=positive,
               default=600)]),
    Command("startup", "time and memory of a resume, at a tenth and ten times a corpus", resume.run,
            [PROGRAM, option("corpus", "folder of inputs", type=Path, metavar="CORPUS")]),
    Command("compile-time", "CPU time of make with mirage-cc, against clang",
            compile_time.run, [programs_option("readelf"), JOBS, REBUILD]),
    Command("repair", "errors, behaviour, speed and finds of repaired AFL++ builds",
            repair.run, [
                programs_option("audited"),
                listed("-t --toolchains", ",".join(repaired.KINDS), repaired.KINDS),
                listed("-m --measures", "errors,behaviour,speed", list(repair.MEASURES),
                       ["suites"]),
                SECONDS, trials_option(3), CORE]),
    Command("audit", "errors and blind branches of each instrumentation", audit.run, [
        programs_option("audited"),
        listed("--studies", ",".join(audit.STUDIES), list(audit.STUDIES)), JOBS]),
    Command("lines", "agreement of mirage cov with llvm-cov", line_agreement.run, [
        programs_option("all"), runs_option(50_000), JOBS]),
    Command("packages", "build, test and fuzz many of Debian's source packages", packages.run, [
        listed("-p --packages", "all", ["all"], sorted(PACKAGES)),
        option("-s --seconds", "processor time of a campaign", type=positive, default=10),
        option("-j --jobs", "packages at a time", type=positive, default=1),
        option("--any-build", "keep the results of other builds of Mirage", action="store_true")]),
    Command("suites", "run libraries' own test suites in each variant", library_suites.run, [
        listed("--suites", ",".join(library_suites.SUITES), list(library_suites.SUITES)),
        listed("--variants", ",".join(library_suites.VARIANTS), library_suites.VARIANTS),
        option("--toolchain", "clang is the control", choices=("mirage", "clang"),
               default="mirage"), JOBS]),
)


def parser() -> ArgumentParser:
    top = ArgumentParser(prog="python3 -m bench",
                         description="Measures Mirage against other fuzzers on real programs.")
    subparsers = top.add_subparsers(required=True, metavar="SUBCOMMAND")
    for command in COMMANDS:
        sub = subparsers.add_parser(command.name, help=command.summary, description=command.summary)
        sub.set_defaults(run=command.run)
        for flags, settings in (*command.options, *COMMON):
            sub.add_argument(*flags, **settings)
    return top


def main(argv: Sequence[str]) -> int:
    options = parser().parse_args(argv)
    optional_peers.prefer_debian()
    layout = Layout(options.work.resolve(), options.mirage_bin.resolve(), options.scratch.resolve())
    try:
        return int(options.run(layout, options))
    except (BenchError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("bench: interrupted; finished builds and trials are kept", file=sys.stderr)
        return 130
