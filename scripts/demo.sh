#!/bin/sh
# Builds examples/bundle with mirage-cc, fuzzes it until its planted bug shows, and prints the report.
# Usage: demo.sh BUILD
set -eu

example=$(cd "$(dirname "$0")/../examples/bundle" && pwd)
build=$(cd "$1" && pwd)
PATH=$build/bin:$PATH

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

# Afresh each time: an output folder that exists would be resumed, with the bug already in it.
rm -rf "$build/demo"
mkdir "$build/demo"
cd "$build/demo"
cp -R "$example/bundle.c" "$example/seeds" .

show mirage-cc -O2 -g bundle.c -o bundle
status=0
show mirage fuzz -i seeds --stop-on-bug --time 2m -- ./bundle @@ || status=$?

if [ "$status" = 1 ]; then
    for report in mirage-out/bugs/*/report.txt; do
        if grep -q '^Place: *list_link ' "$report"; then
            show ./bundle "${report%report.txt}input" || true
            show cat "$report"
            printf '\nMirage found the planted overflow, which the program by itself survives.\n'
            printf 'Its files are in %s.\n' "$PWD"
            exit 0
        fi
    done
fi
echo "The demo failed: Mirage did not find the planted bug." >&2
exit 1
