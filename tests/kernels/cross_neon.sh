#!/bin/sh
# Checks one instruction set's kernels on AArch64.
# Usage: cross_neon.sh [neon | scalar]
cd "$(dirname "$0")/../.." || exit
ARGUMENT=${1:-neon} exec tests/support/cross.sh src/kernels/*.c tests/kernels/test_moves.c \
    tests/kernels/trial.c tests/kernels/reference.c
