#!/usr/bin/env bats
# Every dtype, set of accumulators and layout, against the oracle of tests/dispatch. SEED picks other inputs.

load helpers

check() {
    # The emulator's kernels are not instrumented, and the host feeds them every dtype alike.
    [[ -z ${SANITIZER-} || -z ${EMULATED-} ]] || set -- "$@" --dtype f64
    # A sanitizer looks for bad accesses, so one dtype of each size serves.
    [[ -z ${SANITIZER-} || -n ${EMULATED-} ]] || set -- "$@" --dtype={uint8,bf16,i32,i64}
    "${PYTHON:-python3}" "$ROOT/tests/dispatch/check.py" splitred --seed "${SEED:-1}" "$@"
}

use_kernels() {
    if [[ $SPLITRED_DEVICE == cpu ]]; then
        use_emulator
        export SPLITRED_DEVICE=gpu EMULATED=1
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

# The exact sums are 2^24 + 1, halfway between two f32, and a little more or less. Noise that cancels makes every run
# spill, and leaves the last arrival a bound that only the first case can be rounded by.
@test "runs that all spill meet in one full accumulator, whether or not a bound settles the sum" {
    use_kernels
    py "rng = np.random.default_rng(1)
for code, reach in ('f4', 100), ('f8', 900):
    noise = np.ldexp(rng.standard_normal(40000), rng.integers(-reach, 20, 40000))
    for name, nudge in ('far', 0.5), ('tie', 0), ('up', 2.0**-140), ('down', -2.0**-140):
        np.save(f'{code}-{name}', rng.permutation(np.r_[noise, -noise, 2**24, 1, nudge]).astype(code))"
    for runs in 2 19; do
        for chunk in 1M 100K; do
            gives '16777218\n16777216\n16777218\n16777216\n16777218\n16777216\n16777218\n16777216' \
                splitred sum f{4,8}-{far,tie,up,down}.npy --no-name --out-dtype f32 --runs $runs --chunk $chunk
        done
    done
    gives 16777217.5 splitred sum f4-far.npy --runs 19 --repeat 2
}

# Group 0 has the largest doubles, which cancel only at the end, and each other group a range of its own.
@test "the bins of groups hold every double, in each of their layouts" {
    use_kernels
    for groups in 20 100 400; do
        py "from fractions import Fraction
rng = np.random.default_rng($groups)
keys = rng.integers(1, $groups, 9000)
x = np.ldexp(rng.standard_normal(9000), keys * 2080 // $groups - 1075 - rng.integers(0, 40, 9000))
most = np.finfo('f8').max
x, keys = np.r_[[most] * 99, x, [-most] * 99, 5e-324], np.r_[[0] * 99, keys, [0] * 100]
np.save('x', x), np.save('keys', keys)
np.save('want', [float(sum(map(Fraction, x[keys == key]))) for key in np.unique(keys)])"
        for program in splitred "$BUILD/small${EMULATED:+/emulator}/splitred"; do
            "$program" sum x.npy --group keys.npy -o got.npz
            py "assert np.array_equal(np.load('got.npz')['sum'], np.load('want.npy'))"
        done
    done
}

@test "runs that skip every element leave no extreme" {
    use_kernels
    npy x.npy 'np.full(5000, np.nan, "f4")'
    gives 'nan\t-1' splitred max,argmax x.npy --skip-nan --runs 3
    npy x.npy 'np.where(np.arange(5000) == 4321, -7, np.nan)'
    gives '-7\t4321' splitred min,argmin x.npy --skip-nan --runs 3
}

# The CPU has been checked against the oracle. Small whole numbers make ties, and the odd values take the exact path.
@test "short cells and channels give the CPU's bytes, in every type of result" {
    use_kernels
    py "rng = np.random.default_rng(1)
def values(code, shape):
    x = np.where(rng.random(shape) < 0.5, rng.integers(-3, 4, shape), rng.standard_normal(shape) * 50)
    if code[0] != 'f':
        return x.astype('i8').astype(code)
    kind = np.finfo(code)
    odd = rng.choice([np.nan, np.inf, -0.0, kind.max, kind.smallest_subnormal, kind.eps**2], shape)
    return np.where(rng.random(shape) < 0.2 / x.shape[1] / (x.size > 4000 and 900 or 1), odd, x).astype(code)
shapes = {'short': [(270, 1, 1), (270, 3, 1), (3, 4, 90), (260, 8, 1), (1, 5, 300)], 'columns': [(2, 9, 90), (1, 700, 96), (1, 300, 320)],
          'channels': [(70, 2, 250), (9, 2, 77, 30)]}
for name, each in shapes.items():
    for file in name, name + '-y':
        np.savez(file, **{f'{code}-{n}': values(code, shape) for code in ('f2', 'f4', 'f8', 'i1', 'u2', 'i4') for n, shape in enumerate(each)})"
    alike() {
        splitred "$@" --device cpu >wanted 2>notices
        splitred "$@" >got 2>notices
        cmp wanted got
    }
    for type in --no-name --out-dtype={f32,f16,bf16}; do
        alike sum,asum,sumsq,norm,mean,var,std,min,max,range,absmin,argmax,count,nans,nonzero short.npz --axis 1 "$type"
        alike dot,cov,corr,slope,cosine,dist,reldist,maxdiff,argdiff,differ,mean short.npz --with short-y.npz --axis 1 "$type"
        alike sum channels.npz --axis 0,2 "$type"
        for op in sum mean sumsq rms std var min absmax; do
            alike "$op" short.npz --axis 1 "$type"
        done
        alike std short.npz --axis 1 --ddof 1 "$type"
        alike mean columns.npz --axis 1 "$type"
    done
    alike mean,var,absmax,argmin,count,nans,nonzero short.npz --axis 1 --missing 3
    alike differ short.npz --with short-y.npz --axis 1 --rtol 0.5
    alike var,argmin columns.npz --axis 1 --runs 2
    alike dot short.npz --with short-y.npz --axis 1
    alike var,argmax channels.npz --axis 0,2 --skip-nan
    alike std channels.npz --axis 0,2 --runs 7
}
