#!/usr/bin/env bats
# The columns of a table are read side by side, and must give what they give one by one.

load helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    py "
r = np.random.default_rng(5)
n = 6000
key, streak = r.integers(0, 700, n), np.cumsum(r.random(n) < 0.02)
a, c = r.normal(size=n), r.integers(-99, 99, n)
b = r.normal(size=n) * 2.0 ** r.integers(-900, 900, n)
with open('t.csv', 'w') as out:
    out.write('key,streak,word,a,b,c\n')
    for i in range(n):
        out.write(f'{key[i]},{streak[i]},w{key[i] % 7},{a[i]:.17g},{b[i]:.17g},{c[i]}\n')
np.save('offsets', np.r_[0, np.sort(r.integers(0, n, 50)), n])"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    ln -s "$BATS_FILE_TMPDIR"/{t.csv,offsets.npy} .
    [[ -x $BUILD/small/splitred ]] || skip "the build with small blocks is missing"
}

# together PROGRAM WORD...: three columns in one command give what each gives alone, from a file and from a pipe.
together() {
    local program=$1 column
    shift
    for column in a b c; do
        splitred "$@" -q --device cpu -H - --select "$column" <t.csv
    done >alone
    [ -s alone ]
    "$program" "$@" -q -H - --select '[abc]' <t.csv | cmp - alone
    # shellcheck disable=SC2002 # a pipe is read in other ways than a file
    cat t.csv | "$program" "$@" -q -H --select '[abc]' | cmp - alone
}

all_cuts() {
    local program=$1 ops
    shift
    for ops in sum mean,std,argmax p10,sum,median,distinct; do
        together "$program" "$ops" "$@"
        together "$program" "$ops" "$@" --every 97
        together "$program" "$ops" "$@" --offsets offsets.npy
        together "$program" "$ops" "$@" --keys :streak
        together "$program" "$ops" "$@" --group :key
    done
}

@test "every cut of several columns, across many batches" {
    all_cuts "$BUILD/small/splitred"
}

@test "conditions on another column, on a reduced one, on text and on the element itself" {
    all_cuts "$BUILD/small/splitred" --where ':a>-1' --where ':word!=w3' --where '>-20'
    together "$BUILD/small/splitred" mean,var --weights :streak --where ':c<50' --group :word
}

@test "the same on the kernels" {
    local program=$BUILD/small/splitred
    if [[ $SPLITRED_DEVICE == cpu ]]; then
        use_emulator
        program=$BUILD/small/emulator/splitred
    fi
    # shellcheck disable=SC2030 # it is meant for this test alone
    export SPLITRED_DEVICE=gpu
    together "$program" sum --group :key
    together "$program" mean,median --keys :streak
    together "$program" min,median --group :word --where ':a>-1' --where ':c<50' --memory 200K
    together "$program" p90 --where '>0' --memory 100K
}

@test "states of columns that were read side by side merge to the same results" {
    for cut in "" "--group :key"; do
        # shellcheck disable=SC2086 # the cut is two words
        "$BUILD/small/splitred" sum,var -q t.csv --select '[abc]' $cut --partial -o state
        # shellcheck disable=SC2086
        gives "$(splitred sum,var -q t.csv --select '[abc]' $cut)" splitred merge state
    done
}

@test "several columns by a key are one pass, with no temporary file" {
    py "print('key,a,b,c'); print('\n'.join(f'{i % 3},{i},1,0.5' for i in range(600000)))" >long.csv
    TMPDIR=/nonexistent gives 'a\t0\t59999700000\na\t1\t59999900000\na\t2\t60000100000
b\t0\t200000\nb\t1\t200000\nb\t2\t200000\nc\t0\t100000\nc\t1\t100000\nc\t2\t100000' splitred sum long.csv --group :key
}

@test "a card with no room for more superaccumulators redoes the cells by itself" {
    # shellcheck disable=SC2031 # that of the suite
    [[ $SPLITRED_DEVICE != cpu ]] || use_emulator
    export EMULATOR_LOG=log
    py "rungs = 2.0 ** np.arange(450, -450, -100)[:, None] * np.ones(1700)
x = np.r_[rungs, [np.arange(1700.0)], -rungs]
np.save('columns', x)
np.save('rows', np.ascontiguousarray(x.T))"
    for ops in sum,std sum,cosine,dist sum,skew; do
        for input in "columns.npy --axis 0" "rows.npy --axis 1"; do
            # shellcheck disable=SC2206 # several words
            words=("$ops" $input)
            [[ $ops != *dist ]] || words+=(--with "${input%% *}")
            gives "$(splitred "${words[@]}" --device cpu)" splitred "${words[@]}" --device gpu --memory 3M
        done
    done
    [[ ! -e log ]] || grep -q '^launched redo ' log
}
