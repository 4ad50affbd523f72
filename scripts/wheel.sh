#!/bin/bash
# Builds the sdist, and from it a manylinux wheel that holds every library it needs.
#
#   scripts/wheel.sh [OUTPUT_DIR]      by default build/dist
#
# The wheel runs on any glibc as new as this machine's, so build it on an old distribution. The
# tools go into a virtual environment in OUTPUT_DIR/tools, from pip's index.
set -euo pipefail

source=$(realpath "$(dirname "$0")/..")
output=$(realpath -m "${1:-$source/build/dist}")
work=$(mktemp -d)
readonly source output work tools=$output/tools
trap 'rm -rf "$work"' EXIT

install_tools() {
    [[ -x $tools/bin/auditwheel ]] && return
    "${PYTHON:-python3}" -m venv --clear "$tools"
    "$tools/bin/pip" install --quiet --disable-pip-version-check \
        auditwheel build patchelf scikit-build-core wheel
}

# Unpacks the sdist by hand, so that ccache sees the same relative paths in every run.
build_wheel() {
    python -m build --no-isolation --sdist --outdir "$work/plain" "$source"
    mkdir "$work/source"
    tar -xzf "$work"/plain/*.tar.gz -C "$work/source" --strip-components=1
    CCACHE_BASEDIR=$work python -m build --no-isolation --wheel -C build-dir="$work/source/build" \
        --outdir "$work/plain" "$work/source"
}

lacks_licence() {
    echo "anax: add the licence of $1 before you publish this wheel" >&2
}

# Prints the origin and the licence of the distribution's package that has a library of this name.
licence_of() {
    local package
    package=$(dpkg --search "*/$1" 2>/dev/null) || return
    package=${package%%: *}
    # shellcheck disable=SC2016
    dpkg-query --show --showformat 'From the source package ${source:Package} ${source:Version}' \
        "$package"
    echo " of $(sed -n 's/^PRETTY_NAME="\(.*\)"/\1/p' /etc/os-release)."$'\n'
    cat "/usr/share/doc/${package%%:*}/copyright"
}

# Debian's notices only refer to the text of some licences, such as the LGPL and Scotch's.
add_licence_texts() {
    local text=/usr/share/doc/libscotch-dev/CeCILL-C_V1-en.txt.gz
    if grep -qr CeCILL-C "$1"; then
        zcat "$text" >"$1/CeCILL-C" || { rm "$1/CeCILL-C" && lacks_licence Scotch; }
    fi
    for text in /usr/share/common-licenses/*; do
        if grep -qrE "$text([^-.0-9]|\.?$|\.[^0-9])" "$1"; then
            cp --dereference "$text" "$1"
        fi
    done
}

add_licences() {
    local unpacked folder library name
    wheel unpack --dest "$work/unpacked" "$work"/repaired/*.whl
    unpacked=$(echo "$work"/unpacked/*)
    folder=$(echo "$unpacked"/*.dist-info)/licenses/bundled
    mkdir -p "$folder"
    for library in "$unpacked"/*.libs/*; do
        name=$(basename "$library" | sed -E 's/-[0-9a-f]{8}\./\./') # without auditwheel's hash
        licence_of "$name" >"$folder/$name.txt" && continue
        rm "$folder/$name.txt"
        lacks_licence "$name"
    done
    add_licence_texts "$folder"
    wheel pack --dest-dir "$output" "$unpacked"
}

mkdir -p "$output"
install_tools
export PATH=$tools/bin:$PATH
build_wheel
auditwheel repair --zip-compression-level 0 --wheel-dir "$work/repaired" "$work"/plain/*.whl
add_licences
cp "$work"/plain/*.tar.gz "$output"
