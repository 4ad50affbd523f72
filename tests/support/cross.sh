#!/bin/sh
# Cross-compiles sources for AArch64 and runs the program under emulation.
# Usage: cross.sh COMPILER_ARGUMENT...      with paths from the top of the checkout
# The program's argument, if any, is $ARGUMENT.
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
    -pthread -Iinclude -Isrc "$@" -lm -o "$work/program"
qemu-aarch64 "$work/program" ${ARGUMENT:+"$ARGUMENT"}
