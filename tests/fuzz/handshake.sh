#!/bin/sh
# handshake.sh [SECONDS]: builds handshake.c with clang's libFuzzer, ASan and UBSan, and runs it.
# The corpus, and any input that fails, stay in build/fuzz.
set -eu
cd "$(dirname "$0")/../.."
out=build/fuzz
mkdir -p "$out/handshake-corpus"

# shellcheck disable=SC2046
"${CLANG:-clang}" -std=gnu11 -D_GNU_SOURCE -g -O1 -Iinclude -Isrc -o "$out/handshake" \
    -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all tests/fuzz/handshake.c \
    src/boot/address.c src/boot/approach.c src/boot/connection.c src/boot/desk.c src/boot/dial.c \
    src/boot/handshake.c src/boot/interfaces.c src/boot/listener.c src/boot/rendezvous.c \
    src/boot/service.c src/boot/token.c src/boot/venue.c \
    src/base/error.c src/base/log.c src/base/process.c src/base/status.c src/base/text.c \
    $(pkg-config --cflags --libs libsodium)

exec "$out/handshake" -max_total_time="${1:-600}" -max_len=1024 -timeout=60 -print_final_stats=1 \
    -artifact_prefix="$out/handshake-" "$out/handshake-corpus"
