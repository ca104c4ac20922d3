#!/usr/bin/env bats
# The README's examples run, and print what it shows.

load helpers

@test "the README's examples print what it shows" {
    ln -s "$TESTDATA" testdata
    # shellcheck disable=SC2016 # these are Markdown fences
    sed -n '/^```console$/,/^```$/{/^```/d;p}' "$ROOT/README.md" >transcript
    sed -n 's/^\$ //p' transcript >commands
    [[ $(wc -l <commands) -gt 4 ]]
    gives "$(grep -v '^\$ ' transcript)" bash -eo pipefail commands
    py "assert sorted(np.load('stats.npz')) == ['argmax', 'mean', 'std']"
}

@test "auto leaves a plain sum to the CPU, and tries the GPU for timing" {
    py "np.save('x.npy', np.ones(5))"
    run --separate-stderr splitred sum x.npy --device auto -v
    # shellcheck disable=SC2154 # Bats sets stderr
    [[ $output == 5 && $stderr == *"no GPU is started"* ]]
    run --separate-stderr splitred sum x.npy --device auto -v --repeat 2
    [[ $output == 5 && $stderr == *"trying the GPU"* ]]
}
