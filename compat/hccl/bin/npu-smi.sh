#!/bin/sh
# The two settings of the vendor's npu-smi that switch signatures, over `anax op trust`. Virtual
# devices share a process, so a setting holds for all of them.
set -eu

usage='Usage: npu-smi set -t custom-op-secverify-enable -i DEVICE -d 0|1
       npu-smi set -t custom-op-secverify-mode -i DEVICE -d MODE
Anax has no other commands. Enable with 1 first; then mode 0 turns signatures off, and any other on.'

fail() {
    printf 'npu-smi: %s\n' "$2" >&2
    exit "$1"
}

case ${1-} in
set) shift ;;
-h | --help) echo "$usage" && exit ;;
*) fail 2 "$usage" ;;
esac

type='' device='' value=''
while getopts :t:i:d: option; do
    case $option in
    t) type=$OPTARG ;;
    i) device=$OPTARG ;;
    d) value=$OPTARG ;;
    *) fail 2 "$usage" ;;
    esac
done
[ $OPTIND -gt $# ] || fail 2 "$usage"
for number in "$device" "$value"; do
    case $number in
    '' | *[!0-9]* | 0?*) fail 2 '-i and -d each take a number' ;;
    esac
done

home=${ANAX_PACKAGES:-${ASCEND_HOME_PATH-}}
[ -n "$home" ] || fail 1 'ASCEND_HOME_PATH is not set; source set_env.sh'
enabled=$home/conf/custom-op-secverify-enable

case $type:$value in
custom-op-secverify-enable:1)
    mkdir -p -- "$home/conf"
    : >"$enabled"
    echo 'The mode of verification can now be set'
    ;;
custom-op-secverify-enable:0)
    anax op trust --signatures on
    rm -f -- "$enabled"
    ;;
custom-op-secverify-mode:0)
    [ -e "$enabled" ] || fail 1 'first run: npu-smi set -t custom-op-secverify-enable -i 0 -d 1'
    anax op trust --signatures off
    ;;
custom-op-secverify-mode:*) anax op trust --signatures on ;;
*) fail 2 "$usage" ;;
esac
