#!/bin/sh
# Checks for, or installs, the packages of Debian or Ubuntu that Mirage needs.
# Usage: packages.sh check|install GROUP...
set -eu

here=$(dirname "$0")

is_installed() {
    dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

# One from apt if there is one already, and otherwise the preferred one, unless a clang from
# elsewhere is on PATH with its headers.
compiler() {
    [ -z "$("$here/llvm.sh" find)" ] || return 0
    for version in $("$here/llvm.sh" versions); do
        if is_installed "clang-$version"; then
            packages_of "llvm$version"
            return
        fi
    done
    packages_of "llvm$("$here/llvm.sh" versions | head -n 1)"
}

packages_of() {
    case $1 in
    build)
        compiler
        echo cmake ninja-build pkgconf \
            libarchive-dev libpcap-dev \
            libcmocka-dev libdw-dev libjansson-dev libmd-dev libnats-dev libxxhash-dev libzydis-dev zlib1g-dev
        ;;
    test)
        packages_of llvm19
        # Debian 12 has gold in binutils. afl-clang-lto needs the lld of the default clang.
        command -v ld.gold >/dev/null || echo binutils-gold
        echo libc++-19-dev libc++abi-19-dev libevent-dev libomp-19-dev libpopt-dev libuv1-dev lld \
            afl++ autoconf automake bash-completion binutils ccache chromium dpkg-dev e2fsprogs \
            file fish g++ gdb git gnuplot-nox iproute2 lcov libtool mandoc meson mold nats-server \
            openssl procps python3 python3-matplotlib python3-pytest python3-pytest-timeout \
            python3-pytest-xdist python3-scipy python3-yaml shellcheck util-linux zip zsh
        ;;
    llvm[0-9]*) echo "clang-${1#llvm} llvm-${1#llvm}-dev libclang-rt-${1#llvm}-dev lld-${1#llvm}" ;;
    ci) echo git python3 ;;
    roots) echo git mmdebstrap ;;
    package) echo dpkg-dev file ;;
    bench) cat "$here/../bench/packages.txt" ;;
    lint) echo clang-format-19 clang-tidy-19 flake8 mypy shellcheck libcjson-dev liblcms2-dev \
        libmad0-dev libmagic-dev libcue-dev libgc-dev libpystring-dev libtinyxml-dev libevent-dev \
        libjq-dev libmujs-dev libuv1-dev ;;
    *)
        echo "packages.sh: no group is called $1" >&2
        exit 2
        ;;
    esac
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

action=$1
shift

# Elsewhere packages have other names, and CMake says what it lacks.
command -v dpkg-query >/dev/null || exit 0

missing=
for group; do
    packages=$(packages_of "$group")
    for package in $packages; do
        # Ubuntu has it only as a snap. The tests that need it are skipped without it.
        if [ "$package" = chromium ] && grep -qsx ID=ubuntu /etc/os-release; then continue; fi
        case "$missing " in *" $package "*) continue ;; esac
        is_installed "$package" || missing="$missing $package"
    done
done
[ -n "$missing" ] || exit 0

if [ "$action" = check ]; then
    echo "The build may fail without these packages, which 'make demo' installs:$missing" >&2
    exit 0
fi
if [ "$(id -u)" != 0 ] && ! command -v sudo >/dev/null; then
    echo "Packages are missing, and so is sudo. As root, run: apt-get install$missing" >&2
    exit 2
fi
echo "Installing missing packages:$missing"
as_root apt-get update -qq
# shellcheck disable=SC2086 # one word for each package
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
