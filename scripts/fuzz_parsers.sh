#!/bin/sh
# Fuzzes Mirage's own parsers with Mirage, under AddressSanitizer and UBSan.
# Usage: fuzz_parsers.sh FOLDER FLAG...    as in: fuzz_parsers.sh build/parsers --time 60
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
PATH=${MIRAGE_BUILD:-$root/build}/bin:$PATH
mkdir -p "$1"
cd "$1"
shift

compile() {
    mirage-cc -O1 -g -D_GNU_SOURCE -DMIRAGE_VERSION='"0"' -I"$root/src" \
        -fsanitize=address,undefined "$@"
}

build() {
    for source in "$root"/src/base/*.c "$root"/src/store/*.c "$root"/src/store/*/*.c "$root"/src/coverage/*.c \
        "$root"/src/mutate/dictionary.c "$root"/src/survey/source_code.c "$root"/src/survey/sources.c \
        "$root"/src/report/bugs.c "$root"/src/report/figures.c "$root"/src/report/panel.c; do
        object=$(basename "$(dirname "$source")")-$(basename "$source" .c).o
        compile -c "$source" -o "$object"
        ar rc parsers.a "$object"
    done
    for name in dictionary sites output; do
        compile -fsanitize=fuzzer "$root/tools/fuzz_$name.c" parsers.a -ljansson -lxxhash -lm \
            -o "$name"
    done
    compile "$root/tools/fuzz_fork_server.c" -o fork_server
}

# The example gives a real site table, and a real output folder.
make_seeds() {
    mkdir -p seeds/dictionary seeds/sites seeds/output seeds/fork_server
    printf '# words\nname@1 = "a\\x00\\""\r\n"b"\n' >seeds/dictionary/words
    mirage-cc -O2 -g "$root/examples/bundle/bundle.c" -o bundle
    objcopy -O binary --only-section=__mirage_sites bundle seeds/sites/bundle
    mirage fuzz -j 1 --seed 1 --stop-on-bug -i "$root/examples/bundle/seeds" -o example \
        -- ./bundle @@ >/dev/null || [ $? = 1 ]
    digit=0
    for file in example/status.json example/target.json example/bugs/*/bug.json \
        example/bugs/*/report.txt example/history.csv example/phantom.bin; do
        { printf %d $digit && cat "$file"; } >seeds/output/$digit
        digit=$((digit + 1))
    done
    printf '\001\000\000\220\003\000\000\000\002ab' >seeds/fork_server/old
    printf '\001LFA\000\000\000\000\001LFA' >seeds/fork_server/new
}

build
make_seeds
status=0
for name in dictionary sites output fork_server; do
    mirage fuzz -i "seeds/$name" -o "out/$name" "$@" -- "./$name" || status=$?
done
exit $status
