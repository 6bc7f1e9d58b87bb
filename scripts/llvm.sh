#!/bin/sh
# Says which versions of LLVM Mirage supports, and which of them this machine has.
# Usage: llvm.sh oldest|newest    prints that version
#        llvm.sh versions         prints them all, the preferred one first
#        llvm.sh find             prints in that order one llvm-config for each version that is on
#                                 PATH with its clang and its headers
set -eu

oldest=18
newest=23
# Debian 12 and 13, sid and Ubuntu 24.04 all have it, and the tests and the benchmark use it.
preferred=19

versions() {
    echo $preferred
    seq $newest -1 $oldest | grep -vx $preferred
}

# The links of a tarball's or a distribution's clang may be all that is on PATH.
candidates() {
    for name in "llvm-config-$1" llvm-config "clang-$1" clang; do
        path=$(command -v "$name") && echo "$(dirname "$(readlink -f "$path")")/llvm-config"
    done
}

is_complete() {
    case $("$1" --version 2>/dev/null) in
    "$2".*) [ -x "$("$1" --bindir)/clang" ] && [ -f "$("$1" --includedir)/llvm/IR/Module.h" ] ;;
    *) return 1 ;;
    esac
}

find_all() {
    for version in $(versions); do
        candidates "$version" | while read -r config; do
            if is_complete "$config" "$version"; then
                echo "$config"
                break
            fi
        done
    done
}

case ${1:-} in
oldest) echo $oldest ;;
newest) echo $newest ;;
versions) versions ;;
find) find_all ;;
*)
    echo "usage: llvm.sh oldest|newest|versions|find" >&2
    exit 2
    ;;
esac
