#!/bin/sh
# Runs tests with other versions of clang, for which the finished build's mirage-cc compiles its
# plugin as it would for a user. A version that this machine lacks comes from apt, or else from
# conda-forge into BUILD/llvm. If neither can be used, the nearest version that apt has stands in.
# Usage: test_llvm.sh BUILD "VERSION..." [PYTEST_ARGUMENT]...
set -eu

build=$(cd "$1" && pwd)
versions=$2
shift 2
cd "$(dirname "$0")/.."

on_path() {
    for config in $(scripts/llvm.sh find); do
        case $("$config" --version) in "$1".*) "$config" --bindir ;; esac
    done | grep .
}

apt_has() {
    apt-cache policy "llvm-$1-dev" 2>/dev/null | grep -q 'Candidate: [0-9]'
}

nearest_in_apt() {
    for other in $(scripts/llvm.sh versions); do
        if apt_has "$other"; then echo $(((other - $1) * (other - $1))) "$other"; fi
    done | sort -n | awk 'NR == 1 { print $2 }'
}

# conda-forge may have a new clang before it has LLVM's headers. These are the same in Debian sid,
# which is read from this machine's own mirror, with lists of its own.
headers_from_sid() (
    mkdir -p "$2/sid/lists/partial" "$2/sid/parts"
    cd "$2/sid"
    # shellcheck disable=SC2016 # a field of apt's
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror sid main" >list
    for action in update "download llvm-$1-dev"; do
        # shellcheck disable=SC2086 # a command and its argument
        apt-get -qq -o Dir::Etc::SourceList="$PWD/list" -o Dir::Etc::SourceParts="$PWD/parts" \
            -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" -o Acquire::Languages=none \
            -o Acquire::Check-Valid-Until=false -o APT::Sandbox::User="$(id -un)" $action
    done
    dpkg-deb --fsys-tarfile ./*.deb | tar -x ./usr/include
    mv usr/include/llvm-c-*/llvm-c "usr/include/llvm-$1/llvm" ../include
    rm -rf "$2/sid"
)

# Clang 18 cannot parse the newest libstdc++.
from_conda() {
    [ ! -f "$2/include/llvm/IR/Module.h" ] || return 0
    rm -rf "$2"
    micromamba create -qy -p "$2" -c conda-forge "clangxx=$1" "compiler-rt=$1" "llvmdev=$1" \
        "lld=$1" libstdcxx-devel_linux-64=14 libgcc-devel_linux-64=14 >/dev/null 2>&1 && return
    micromamba create -qy -p "$2" -c conda-forge "clangxx=$1" "compiler-rt=$1"
    headers_from_sid "$1" "$2"
}

export MIRAGE_BUILD="$build" XDG_CACHE_HOME="$build/llvm/cache"
mkdir -p "$build/llvm"
: >"$build/llvm/clangs"
for version in $versions; do
    if ! on_path "$version" >/dev/null && ! apt_has "$version" && command -v micromamba >/dev/null; then
        from_conda "$version" "$build/llvm/$version"
        folder=$build/llvm/$version/bin
    elif ! folder=$(on_path "$version"); then
        version=$(nearest_in_apt "$version")
        scripts/packages.sh install "llvm$version"
        folder=$(on_path "$version")
    fi
    echo "$folder/clang" >>"$build/llvm/clangs"
    # The plugins are compiled side by side. If one fails, so do its tests.
    MIRAGE_CLANG=$folder/clang "$build/bin/mirage-cc" -fsyntax-only -x c /dev/null &
done
wait

while read -r clang; do
    echo "Testing with $clang: $("$clang" -dumpversion)"
    MIRAGE_CLANG=$clang /usr/bin/python3 -m pytest "$@" </dev/null
done <"$build/llvm/clangs"
