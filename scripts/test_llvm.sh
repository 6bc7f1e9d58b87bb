#!/bin/sh
# Runs tests with the plugin built for another LLVM. All else is taken from a finished build.
# Usage: test_llvm.sh BUILD VERSION [PYTEST_ARGUMENT]...
set -eu

build=$(cd "$1" && pwd)
version=$2
shift 2
other=$build/llvm$version
cd "$(dirname "$0")/.."

CC=clang-19 CXX=clang++-19 cmake -G Ninja --log-level=WARNING -B "$other" -DMIRAGE_WERROR=ON \
    -DMIRAGE_LLVM_CONFIG="llvm-config-$version"
cmake --build "$other" --target plugin

rm -rf "$other/stage"
mkdir "$other/stage"
cp -R "$build/bin" "$build/lib" "$build/tools" "$other/stage"
cp "$other/lib/mirage/plugin.so" "$other/lib/mirage/passes.so" "$other/stage/lib/mirage"
MIRAGE_CLANG=clang-$version MIRAGE_BUILD=$other/stage exec /usr/bin/python3 -m pytest "$@"
