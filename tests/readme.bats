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

# The first write fails, which ends each command soon after it has chosen.
@test "auto tries the GPU for millions of results, but not for one of the same input" {
    truncate -s 256M x.bin
    choose() {
        run --separate-stderr splitred sum x.bin --dtype f32 --device auto -v -j1 -o /dev/full --to raw "$@"
    }
    choose
    [[ $stderr == *"no GPU is started"* ]]
    for cut in '--shape -1,4 --axis 1' '--every 4'; do
        # shellcheck disable=SC2086 # it is several words
        choose $cut
        [[ $stderr == *"trying the GPU, since it should finish first"* ]]
    done
}
