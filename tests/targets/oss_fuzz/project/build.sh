#!/bin/bash -eu
# A build script as OSS-Fuzz runs it, which knows nothing of Mirage.
# shellcheck disable=SC2086 # the flags are lists of words

cd "$SRC/project"
$CC $CFLAGS -c record.c -o "$WORK/record.o"
ar rc "$WORK/librecord.a" "$WORK/record.o"

for name in parse_fuzzer count; do
    $CC $CFLAGS -c $name.c -o "$WORK/$name.o"
    $CXX $CXXFLAGS "$WORK/$name.o" $LIB_FUZZING_ENGINE "$WORK/librecord.a" -o "$OUT/$name"
done
zip -qj "$OUT/parse_fuzzer_seed_corpus.zip" records/*
cp ./*.dict ./*.options build.sh "$OUT/"
cp /bin/true "$OUT/helper"
