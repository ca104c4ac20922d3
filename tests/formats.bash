# For the tests of input formats.
# shellcheck shell=bash

# write CODE: runs Python with NumPy and the writers of formats.py.
write() {
    PYTHONPATH=$ROOT/tests py "import gzip, json, zipfile, zlib
from formats import *
$1"
}

# piped FILE ARGUMENT...: runs splitred with FILE on a pipe.
piped() {
    local file=$1
    shift
    splitred "$@" < <(cat "$file")
}

# streamed FILE ARGUMENT...: the same, where nothing large can be spooled.
streamed() {
    TMPDIR=/nonexistent piped "$@"
}

# notes WANT TEXT COMMAND...: the command succeeds, prints WANT and gives one notice, which holds TEXT.
# shellcheck disable=SC2154 # Bats sets status, output and stderr
notes() {
    local want text=$2
    want=$(printf '%b' "$1")
    shift 2
    run --separate-stderr "$@"
    if [[ $status -ne 0 || $output != "$want" || $stderr != *"$text"* || $stderr == *$'\n'* ]]; then
        printf 'command: %s\nstatus: %s\ngot:\n%s\nstderr: %s\n' "$*" "$status" "$output" "$stderr"
        return 1
    fi
}

# finds OUTPUT TEXT COMMAND...: the command exits with 1, prints OUTPUT, and says what matches the glob TEXT.
finds() {
    local want text=$2
    want=$(printf '%b' "$1")
    shift 2
    run --separate-stderr "$@"
    # shellcheck disable=SC2053
    if [[ $status -ne 1 || $output != "$want" || $stderr != $text ]]; then
        printf 'command: %s\nstatus: %s\ngot:\n%s\nstderr: %s\n' "$*" "$status" "$output" "$stderr"
        return 1
    fi
}

# refuses_each FILE...: `splitred sum` refuses each of them by name, and from a pipe.
refuses_each() {
    local file
    for file; do
        refuses "$file" splitred sum -q "$file"
        refuses "standard input" piped "$file" sum -q
    done
}

needs_zstd() {
    if printf '\x28\xb5\x2f\xfd' | splitred sum 2>&1 | grep -q 'no zstd'; then
        skip "this build has no zstd"
    fi
}
