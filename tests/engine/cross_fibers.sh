#!/bin/sh
# Cross-compiles the fibers for AArch64 and checks them under emulation.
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

aarch64-linux-gnu-gcc -std=c11 -O2 -D_GNU_SOURCE -Wall -Wextra -Werror -static -pthread \
    -Iinclude -Isrc src/base/fiber.c src/base/fiber_switch.S src/base/error.c \
    tests/engine/fibers.c -o "$work/fibers"
qemu-aarch64 "$work/fibers"
