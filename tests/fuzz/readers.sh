#!/bin/bash
# Fuzzes the readers with libFuzzer, ASan and UBSan, starting from one format's seed at a time.
# Usage: tests/fuzz/readers.sh [SECONDS [FORMAT...]]. Findings are left in build/fuzz-readers.
set -euo pipefail

cd "$(dirname "$0")/../.."
seconds=${1:-30}
work=build/fuzz-readers
sources=(tests/fuzz/readers.c src/tools/readers/*.c src/topo/machine/*.c
    src/base/{error,log,settings,sized,status,text}.c)
read -ra libraries <<<"$(pkg-config --cflags --libs jansson zlib yaml-0.1) -lm"
flags=(-std=c11 -D_GNU_SOURCE -DANAX_HAVE_{JANSSON,ZLIB,YAML} -Iinclude -Isrc -Itests/support)

mkdir -p "$work/seeds"
clang "${flags[@]}" tests/fuzz/readers_replay.c "${sources[@]}" "${libraries[@]}" -o "$work/seed"
"$work/seed" "$work/seeds"
clang "${flags[@]}" -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
    "${sources[@]}" "${libraries[@]}" -o "$work/fuzz"

formats=("${@:2}")
((${#formats[@]})) || formats=("$work"/seeds/*)
for format in "${formats[@]##*/}"; do
    mkdir -p "$work/$format"
    cp "$work/seeds/$format" "$work/$format/seed"
    "$work/fuzz" -max_total_time="$seconds" -timeout=25 -artifact_prefix="$work/" "$work/$format" \
        2>"$work/$format.log" || {
        tail -n 40 "$work/$format.log"
        exit 1
    }
    echo "$format: $(tail -n 1 "$work/$format.log")"
done
