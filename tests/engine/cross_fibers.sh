#!/bin/sh
# Checks the fibers on AArch64.
cd "$(dirname "$0")/../.." || exit
exec tests/support/cross.sh src/base/fiber.c src/base/fiber_switch.S src/base/error.c \
    src/base/status.c tests/engine/fibers.c
