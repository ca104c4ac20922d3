#!/usr/bin/env bats
# Every dtype, set of accumulators and layout, against the oracle of tests/dispatch. SEED picks other inputs.

load helpers

check() {
    # Threads work alike for every dtype, and that sanitizer is slow.
    [[ ${SANITIZER-} != thread ]] || set -- "$@" --dtype f64
    "${PYTHON:-python3}" "$ROOT/tests/dispatch/check.py" splitred --seed "${SEED:-1}" "$@"
}

use_kernels() {
    if [[ $SPLITRED_DEVICE == cpu ]]; then
        use_emulator
        export SPLITRED_DEVICE=gpu
    fi
}

@test "the CPU is exact, with each instruction set that it has" {
    [[ $SPLITRED_DEVICE == cpu ]] || skip "this is a run for the GPU"
    check --isa portable --isa avx2 --isa avx512
}

@test "the kernels are exact, and on the emulator each one is launched" {
    use_kernels
    check
}

# The values are the largest of a bin, among its smallest and among wide noise that no other tier can hold. The last few
# cancel them all. 120 groups leave room for only one copy of each bin.
@test "bins are drained before they can round or overflow" {
    use_kernels
    py "import math
for code, count in ('f4', 1 << 20), ('f8', 1 << 21):
    kind = np.finfo(code)
    x = np.full(count, 2 - kind.eps, code)
    x[3::61] = (1 + kind.eps) / 2**15
    x[::17] = 2.0 ** np.random.default_rng(1).integers(kind.minexp, kind.maxexp - 25, len(x[::17]))
    rest = []
    while total := math.fsum(x[::17].tolist() + rest):
        rest.append(float(kind.dtype.type(-total)))
    others = np.delete(x, np.s_[::17]).tolist()
    while total := math.fsum(others):
        rest.append(float(kind.dtype.type(-total)))
        others.append(rest[-1])
    np.save(code, np.r_[x, rest, np.zeros(119)].astype(code))
    np.save(code + '-keys', np.r_[np.zeros(count + len(rest)), 1:120].astype('u1'))"
    gives 0 splitred sum f4.npy --runs 1
    gives 0 splitred sum f8.npy --runs 1
    gives "$(printf '%d\t0\n' {0..119})" splitred sum f4.npy --group f4-keys.npy --runs 1
}
