#!/bin/sh
# Cross-compiles the kernels for AArch64 and checks one instruction set under emulation.
# Usage: cross_neon.sh [neon | scalar]
set -eu

for tool in aarch64-linux-gnu-gcc qemu-aarch64; do
    if ! command -v "$tool" >/dev/null; then
        echo "skipped: $tool is not installed"
        exit 77
    fi
done

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$(dirname "$0")/../.."

if ! echo 'int main(void) { return 0; }' | aarch64-linux-gnu-gcc -static -x c - -o "$work/probe"; then
    echo "skipped: the C library for AArch64 is not installed"
    exit 77
fi

aarch64-linux-gnu-gcc -std=c11 -O3 -ffp-contract=off -D_GNU_SOURCE -Wall -Wextra -Werror -static \
    -Iinclude -Isrc src/kernels/*.c tests/kernels/test_moves.c tests/kernels/trial.c \
    tests/kernels/reference.c -lm -o "$work/test_moves"
qemu-aarch64 "$work/test_moves" "${1:-neon}"
