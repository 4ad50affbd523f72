#!/bin/bash
# Prints the path of a Python interpreter that has a current PyTorch.
#
#   scripts/pytorch.sh [BUILD_DIR]      by default build
#
# That is $ANAX_TEST_TORCH if it is set. Otherwise the first run installs conda-forge's CPU build,
# about 2 GB, into BUILD_DIR/pytorch. Debian's PyTorch is too old.
set -euo pipefail

readonly PACKAGES=('pytorch-cpu>=2.13' 'python>=3.11' numpy)
prefix=$(realpath -m "${1:-$(dirname "$0")/../build}")/pytorch
readonly prefix stamp=$prefix/anax-packages.txt

fail() {
    printf 'anax: %s\n' "$@" >&2
    exit 1
}

has_torch() {
    "$1" -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec("torch"))'
}

install() {
    command -v micromamba >/dev/null || fail \
        "PyTorch is installed with micromamba, which is not on the PATH." \
        "Install micromamba, or set ANAX_TEST_TORCH to a Python that has PyTorch 2.13 or later."
    echo "anax: installing PyTorch from conda-forge into $prefix" >&2
    rm -rf "$prefix"
    micromamba create --yes --quiet --override-channels -c conda-forge --prefix "$prefix" \
        "${PACKAGES[@]}" >&2 ||
        fail "micromamba could not install PyTorch. Set ANAX_TEST_TORCH to a Python that has it."
    echo "${PACKAGES[*]}" >"$stamp" # last, so that an interrupted installation is made again
}

if [[ -n ${ANAX_TEST_TORCH:-} ]]; then
    has_torch "$ANAX_TEST_TORCH" ||
        fail "ANAX_TEST_TORCH is $ANAX_TEST_TORCH, which is not a Python that has PyTorch."
    realpath --no-symlinks "$(command -v "$ANAX_TEST_TORCH")" # a venv's Python is a link
    exit
fi
[[ -f $stamp && $(<"$stamp") == "${PACKAGES[*]}" ]] || install
echo "$prefix/bin/python"
