#!/bin/bash
# Installs what the named groups need and this machine lacks.
#
#   scripts/packages.sh [--report] GROUP...      GROUP is build, test, long, lint, bench, deb or cross
#
# With --report, or without apt or root, it only names what is missing. That is no failure: the
# build decides what it can do without.
set -euo pipefail

# Groups, Debian package, and a command that succeeds if the thing is there from any source.
# shellcheck disable=SC2016
readonly NEEDS='
build            gcc                    has_program ${CC:-cc}
build            libc6-dev              has_c_library
build            make                   has_program make
build            cmake                  has_program cmake
build            pkg-config             has_program pkg-config
build            libsodium-dev          has_library libsodium
build            libhwloc-dev           has_library hwloc
build            libjansson-dev         has_library jansson
build            libfabric-dev          has_library libfabric
build            libpmix-dev            has_library pmix
build            zlib1g-dev             has_library zlib
build            libyaml-dev            has_library yaml-0.1
build            libarchive-dev         has_library libarchive
build            libscotch-dev          has_header scotch/scotch.h scotch.h
test,bench       iproute2               has_program ip
test             nftables               has_program nft
long             python3-mpi4py         /usr/bin/python3 -c "import mpi4py"
long             hpcc                   has_program hpcc
long             slurmctld              has_program slurmctld
long             slurmd                 has_program slurmd
long             slurm-client           has_program srun
long             slurm-wlm-basic-plugins compgen -G "/usr/lib/*/slurm-wlm/mpi_pmix*.so"
long             munge                  has_program munged
long             libsimgrid-dev         has_library simgrid
test             openssl                has_program openssl
test             binutils               has_program addr2line
test,lint,bench  python3-dev            test -e /usr/include/python3*/Python.h
test             python3-numpy          /usr/bin/python3 -c "import numpy"
test             libcmocka-dev          has_library cmocka
test             g++                    has_program ${CXX:-c++}
test             gfortran               has_program gfortran
test,lint,bench  python3                has_program python3
deb,long         dpkg-dev               has_program dpkg-shlibdeps
deb,long         file                   has_program file
long             git                    has_program git
lint             python3-venv           python3 -m ensurepip --version
lint             clang-format           has_program clang-format
lint             clang-tidy             has_program clang-tidy
lint             shellcheck             has_program shellcheck
test,bench       libopenmpi-dev         has_library ompi-c
test,bench       openmpi-bin            has_program mpirun.openmpi
test,bench       libmpich-dev           has_library mpich
test,bench       mpich                  has_program mpirun.mpich
cross            gcc-aarch64-linux-gnu  has_program aarch64-linux-gnu-gcc
cross            libc6-dev-arm64-cross  test -e /usr/aarch64-linux-gnu/include/stdio.h
cross            qemu-user              has_program qemu-aarch64
'

has_program() {
    PATH=$PATH:/usr/sbin:/sbin command -v "$1"
}

has_library() {
    pkg-config --exists "$1"
}

has_c_library() {
    echo '#include <stdio.h>' | ${CC:-cc} -E -
}

# Any one of the named headers will do.
has_header() {
    local header
    for header; do
        echo "#if !__has_include(<$header>)
#error
#endif" | ${CC:-cc} -E - && return
    done
    return 1
}

# Looks where CMake will.
search_prefixes() {
    local prefixes prefix
    IFS=':;' read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}"
    for prefix in "${prefixes[@]}"; do
        PATH+=":$prefix/bin"
        export CPATH="$prefix/include${CPATH:+:$CPATH}"
        PKG_CONFIG_PATH+=":$prefix/lib/pkgconfig:$prefix/lib64/pkgconfig:$prefix/share/pkgconfig"
    done
    export PKG_CONFIG_PATH
}

missing_packages() {
    local groups package probe group
    while read -r groups package probe; do
        for group; do
            if [[ ",$groups," == *",$group,"* ]]; then
                (eval "$probe") &>/dev/null </dev/null || echo "$package"
                break
            fi
        done
    done <<<"$NEEDS"
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo -n "$@"; fi
}

can_install() {
    has_program apt-get &>/dev/null && as_root true &>/dev/null
}

install_packages() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
    echo "anax: installing missing packages: $*"
    # One unreachable source fails the update, although the others may have all that is needed.
    as_root "${apt[@]}" update || true
    as_root "${apt[@]}" install -y --no-install-recommends "$@" >/dev/null
}

report_only=false
if [[ ${1:-} == --report ]]; then
    report_only=true
    shift
fi

search_prefixes
mapfile -t missing < <(missing_packages "$@")
((${#missing[@]} > 0)) || exit 0

if $report_only || ! can_install || ! install_packages "${missing[@]}"; then
    echo "anax: missing, by their Debian names: ${missing[*]}" >&2
    echo "anax: run 'scripts/packages.sh $*' as root, or add their prefix to CMAKE_PREFIX_PATH" >&2
fi
