#!/usr/bin/env bats
# The flat states of libsplitred, through tests/unit/states_test.c. package/package.bats runs the MPI example.

load helpers

states() {
    "$BUILD/tests/unit/states_test" "$1"
}

# The arrays that the case `halves` reads, and the same for the command. x has no suffix, to get the library's label.
arrays() {
    py "
rng = np.random.default_rng(1)
shape = 300, 3, 2
wide = lambda: rng.normal(size=shape) * 10.0 ** rng.integers(-100, 100, size=shape)
for name, a in dict(x=wide(), y=wide(), weights=abs(wide()), where=rng.random(shape) < 0.01,
                    group=rng.integers(5, size=300)).items():
    a.tofile(name + '.raw')
    np.save(name, a)"
    cp x.npy x
}

# agrees NAME ARGUMENT...: the library's halves merge into the command's results, and into its very state, which the
# library loads and saves unchanged.
agrees() {
    local name=$1
    shift
    splitred "$@" x >want
    splitred merge "$name.0" "$name.1" | cmp want -
    splitred "$@" x --partial -o in.state
    splitred merge "$name.0" "$name.1" --partial | cmp in.state -
    states resave
    cmp in.state out.state
}

# not_loaded TEXT: the library refuses in.state.
not_loaded() {
    run ! states resave
    [[ $output == *"$1"* ]]
}

@test "any split into updates, merges, copies and files gives the results and the saved bytes of one call" {
    states splits
}

@test "so do states on a card" {
    if [[ $SPLITRED_DEVICE == cpu ]]; then
        use_emulator
        "$BUILD/emulator/tests/unit/states_test" card
    else
        states card
    fi
}

@test "a state merges with itself, up to the limit on rows" {
    states itself
}

@test "states are exact under the caller's rounding mode, and keep it" {
    states rounding
}

@test "misuse is an error that leaves the state as it was" {
    states misuse
}

@test "a saved state that is cut short or has any bit flipped is refused" {
    states damage
}

@test "the library and the command read each other's states" {
    arrays
    states halves
    agrees plain sum,var,argmax --axis 0,2 --ddof 1 --out-dtype f32
    agrees masked sum,argmin --axis 0 --where where.npy --skip-nan
    agrees weighted mean,corr --axis 0 --weights weights.npy --with y.npy
    agrees grouped sum,argmax --group group.npy
}

@test "a state that no job of the library could make is refused, with the cause" {
    npy x.npy 'np.arange(6.0).reshape(3, 2)' keys.npy 'np.array([0, 2, 2])'
    made() { splitred "$@" --partial -o in.state; }
    made sum x.npy --shard 0/2
    not_loaded shards
    made sum x.npy --axis 1
    not_loaded 'axis 0'
    made sum x.npy --abs
    not_loaded 'absolute values'
    made sum x.npy --where '>1'
    not_loaded conditions
    made sum x.npy --missing 3
    not_loaded 'missing values'
    made sum x.npy --group keys.npy
    not_loaded 'other keys'
    made sum x.npy keys.npy
    not_loaded 'several arrays'
    made counts x.npy
    not_loaded counts
}
