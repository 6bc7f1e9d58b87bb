#!/bin/sh
# Checks for, or installs, the Debian packages that Mirage needs.
# Usage: packages.sh check|install GROUP...
set -eu

packages_of() {
    case $1 in
    build)
        echo clang-19 llvm-19-dev lld-19 libclang-rt-19-dev cmake ninja-build pkgconf \
            libarchive-dev \
            libcmocka-dev libdw-dev libjansson-dev libmd-dev libnats-dev libxxhash-dev libzydis-dev zlib1g-dev
        ;;
    test)
        echo afl++ autoconf automake bash-completion binutils ccache chromium dpkg-dev e2fsprogs \
            file fish g++ gdb git gnuplot-nox iproute2 lcov libtool mandoc meson nats-server \
            openssl procps python3 python3-matplotlib python3-pytest python3-pytest-timeout \
            python3-pytest-xdist python3-scipy util-linux zip zsh
        ;;
    llvm22) echo clang-22 llvm-22-dev libclang-rt-22-dev lld-22 ;;
    package) echo dpkg-dev file ;;
    bench) cat "$(dirname "$0")/../bench/packages.txt" ;;
    lint) echo clang-format-19 clang-tidy-19 flake8 mypy shellcheck libcjson-dev liblcms2-dev \
        libmad0-dev libmagic-dev ;;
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
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            missing="$missing $package"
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
