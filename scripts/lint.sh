#!/bin/bash
# Checks or lays out the sources.
#
#   scripts/lint.sh check|format BUILD_DIR
#
# BUILD_DIR holds compile_commands.json, and gets a virtual environment for the Python tools.
set -euo pipefail

readonly mode=$1
build=$(realpath -m "$2")
readonly build venv=$build/venv
cd "$(dirname "$0")/.."

# Prints the sources whose names match a pattern, each followed by a null.
sources() {
    find . \( -name '.?*' -o -path './build*' -o -path "./${build#"$PWD"/}" \) -prune \
        -o -type f -name "$1" -printf '%P\0'
}

c_family_sources() {
    sources '*.[ch]'
    sources '*.[ch]pp'
    sources '*.cc'
}

# The same for the C files that the build compiles; only those have known flags.
compiled_sources() {
    python3 - "$build/compile_commands.json" <<'END'
import json, sys
files = {entry["file"] for entry in json.load(open(sys.argv[1]))}
print(*sorted(file for file in files if file.endswith(".c")), sep="\0", end="\0")
END
}

install_python_tools() {
    cmp -s scripts/lint-requirements.txt "$venv/requirements.txt" && return
    echo "anax: installing ruff and mypy into $venv"
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check -r scripts/lint-requirements.txt
    cp scripts/lint-requirements.txt "$venv/requirements.txt"
}

check_c_layout() {
    c_family_sources | xargs -0 clang-format --dry-run --Werror
}

check_c_analysis() {
    compiled_sources |
        xargs -0 -n 4 -P "${JOBS:-1}" clang-tidy -p "$build" --quiet 2>&1 |
        sed -E '/^[0-9]+ warnings? generated\.$/d'
}

check_python_layout() {
    sources '*.py' | xargs -0 -r "$venv/bin/ruff" format --quiet --no-cache --diff
}

check_python_analysis() {
    sources '*.py' | xargs -0 -r "$venv/bin/ruff" check --quiet --no-cache
}

check_python_types() {
    sources '*.py' | sed -zE '/(^|\/)(tests\/|test_)/d' |
        xargs -0 -r "$venv/bin/mypy" --cache-dir "$build/mypy" --no-error-summary
}

check_shell() {
    sources '*.sh' | xargs -0 shellcheck .ci/run
}

# Goes on after a failure, so that one run shows everything.
check_all() {
    local check failed=()
    for check in c_layout python_layout python_analysis python_types shell c_analysis; do
        echo "lint: ${check/_/ }"
        "check_$check" || failed+=("$check")
    done
    if ((${#failed[@]} > 0)); then
        echo "lint: failed: ${failed[*]}. 'make format' mends layout." >&2
        return 1
    fi
}

format_all() {
    c_family_sources | xargs -0 clang-format -i
    sources '*.py' | xargs -0 -r "$venv/bin/ruff" check --quiet --no-cache --select I --fix
    sources '*.py' | xargs -0 -r "$venv/bin/ruff" format --quiet --no-cache
}

install_python_tools
"${mode}_all"
