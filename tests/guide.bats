#!/usr/bin/env bats
# Every example of the guide runs, and prints just what the page shows.

load helpers

# What the page shows in its displays: commands after "$ ", and their output.
transcript() {
    sed -n '/^\.Bd/,/^\.Ed/{/^\.[BE]d/d;s/\\e/\\/g;p}' "$ROOT/man/splitred-guide.7"
}

# Prints each command of a transcript, and then what it really prints, with long messages folded as on the page. A
# command sees the status of the one before it, and runs on the device under test where it asks for the GPU.
replay() {
    local line command last=0
    while IFS= read -r line; do
        [[ $line == '$ '* ]] || continue
        command=${line#'$ '}
        while [[ $command == *\\ ]] && IFS= read -r line; do
            command+=$'\n'$line
        done
        printf '$ %s\n' "$command"
        bash -c "(exit $last); ${command//--device gpu/--device $SPLITRED_DEVICE}" </dev/null >.printed 2>&1 &&
            last=0 || last=$?
        fold -sw 72 .printed | sed 's/ *$//'
        [[ $last -le 2 ]] || echo "status $last"
    done
}

@test "the examples of the guide print what it shows" {
    cp "$TESTDATA"/samples/* .
    transcript >shown
    [[ $(grep -c '^\$ ' shown) -gt 40 ]]
    replay <shown >printed
    diff -u shown printed
    py "import json; assert len(json.load(open('trace.json'))['reduce_seconds']) == 10"
    gives '20.5\n21.5\n22.5\n4.5\n5.5\nnan' splitred max months.nc:sst --slice 0 --keep 0,1
    gives '23.5\n24.5\n25.5\n7.5\n8.5\nnan' splitred max map.nc:sst --keep lat,lon
}
