# Loaded by every test file. Tests run in a folder of their own, on the device named by SPLITRED_DEVICE.
# shellcheck shell=bash disable=SC2154 # Bats sets status, output and stderr

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export ROOT
export BUILD=${BUILD:-$ROOT/build}
export TESTDATA=$ROOT/testdata
export SPLITRED_DEVICE=${SPLITRED_DEVICE:-cpu}
export PATH=$BUILD:$PATH
export PYTHONDONTWRITEBYTECODE=1

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# py CODE: runs Python with NumPy as np.
py() {
    "${PYTHON:-python3}" -c "import numpy as np
$1"
}

# gives WANT COMMAND...: the command succeeds, prints WANT (with \t and \n expanded) and says nothing on stderr,
# but for the notice that may come with a nan.
gives() {
    local want
    want=$(printf '%b' "$1")
    shift
    run --separate-stderr "$@"
    [[ $stderr != *$'\n'* && $stderr == *': a NaN makes a result nan;'* && $output == *nan* ]] && stderr=
    if [[ $status -ne 0 || $output != "$want" || -n $stderr ]]; then
        printf 'command: %s\nstatus: %s\nwanted:\n%s\ngot:\n%s\nstderr: %s\n' "$*" "$status" "$want" "$output" "$stderr"
        return 1
    fi
}

# fails STATUS TEXT COMMAND...: the command exits with STATUS and one error line that holds TEXT.
fails() {
    local want=$1 text=$2
    shift 2
    run --separate-stderr "$@"
    if [[ $status -ne $want || $stderr != "splitred: "*"$text"* || $stderr == *$'\n'* ]]; then
        printf 'command: %s\nstatus: %s\nwanted: %s\nstderr: %s\n' "$*" "$status" "$text" "$stderr"
        return 1
    fi
}

# refuses TEXT COMMAND...: bad usage or bad input.
refuses() {
    fails 2 "$@"
}

# npy FILE EXPRESSION...: saves each NumPy expression in the file before it.
npy() {
    local code=
    while (($#)); do
        code+="np.save('$1', $2)"$'\n'
        shift 2
    done
    py "$code"
}

# profile_has EXPRESSION: it is true of profile.json, which it sees as p, and of its runs' args, as runs.
profile_has() {
    py "import json
p = json.load(open('profile.json'))
runs = [event['args'] for event in p['traceEvents'] if event.get('cat') == 'run']
assert $1, {**p, 'traceEvents': runs[:20]}"
}

# Puts the program that uses the emulated driver first on PATH, or skips the test.
use_emulator() {
    [[ -x $BUILD/emulator/splitred ]] || skip "the emulator needs cuda.h"
    PATH=$BUILD/emulator:$PATH
}

# on_terminal SCRIPT: runs it in a shell whose output and errors go to a terminal, and prints what that receives.
on_terminal() {
    "${PYTHON:-python3}" -c '
import os, pty, sys, tty
child, terminal = pty.fork()
if child == 0:
    tty.setraw(1)
    os.execvp("bash", ["bash", "-c", sys.argv[1]])
try:
    while data := os.read(terminal, 65536):
        sys.stdout.buffer.write(data)
except OSError:
    pass
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))' "$1"
}
