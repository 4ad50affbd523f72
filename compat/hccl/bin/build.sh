#!/bin/sh
# The vendor's command for building a custom operator, over `anax op build`.
set -eu

usage='Usage: build.sh [--vendor=VENDOR] [--ops=NAME] --custom_ops_path=PROJECT
Writes build_out/cann-hccl_custom_NAME_linux-ARCH.run.'

misuse() {
    printf 'build.sh: %s\n%s\n' "$1" "$usage" >&2
    exit 2
}

vendor=cust name='' project=''
while [ $# -gt 0 ]; do
    option=${1%%=*}
    case $option in
    -h | --help) echo "$usage" && exit ;;
    --vendor | --ops | --custom_ops_path) ;;
    *) misuse "unknown option '$1'" ;;
    esac
    if [ "$option" != "$1" ]; then
        value=${1#*=}
    else
        shift
        value=${1-}
    fi
    [ -n "$value" ] || misuse "$option needs a value"
    shift
    case $option in
    --vendor) vendor=$value ;;
    --ops) name=$value ;;
    *) project=$value ;;
    esac
done
[ -n "$project" ] || misuse '--custom_ops_path is missing'
exec anax op build --vendor "$vendor" ${name:+--name "$name"} --output build_out -- "$project"
