#!/usr/bin/env bats
# The edges of comparing, choosing and weighting. tests/dispatch/chosen.py has the random jobs.
# shellcheck disable=SC2154 # Bats sets stderr

load helpers

@test "gaps are ordered by their exact values, past overflow and past two doubles" {
    npy x.npy '[1e308, 1.5e308, 1.5e308, 1]' y.npy '[-1e308, -1e308, -1.0000000000000002e308, 0]'
    gives 'inf\t2' splitred maxdiff,argdiff x.npy --with y.npy
    npy x.npy 'np.full(3, 2**62 + 1)' y.npy '[1e-300, -1e-300, -2e-300]'
    gives 2 splitred argdiff x.npy --with y.npy
    gives 2 splitred merge <(splitred argdiff x.npy --with y.npy --partial --shard 0/2) \
        <(splitred argdiff x.npy --with y.npy --partial --shard 1/2)
    npy x.npy '[1 + 2.0**-24]' y.npy '[-5e-324]'
    gives 1.0000001192092896 splitred maxdiff x.npy --with y.npy --out-dtype f32
}

@test "a tolerance is met exactly" {
    npy x.npy 'np.tile([1.5, np.nextafter(1.5, 2), 0.5], 40)' y.npy 'np.ones(120)'
    gives 40 splitred differ x.npy --with y.npy --atol 0.25 --rtol 0.25
    gives 120 splitred differ x.npy --with y.npy --atol 0.25 --rtol 0.24999999999999997
}

@test "weighted variance takes products of three doubles over their whole range" {
    npy x.npy '[-2.0**500, 2.0**500]' w.npy '[2.0**1023] * 2'
    gives "$(py 'print(2.0**1000)')" splitred var x.npy --weights w.npy
    npy x.npy '[-5e-324, 5e-324]' w.npy '[5e-324] * 2'
    gives '0\t5e-324' splitred var,std x.npy --weights w.npy
}

@test "the first bad weight is named, whatever the schedule" {
    npy x.npy 'np.ones(9000, "f4")' w.npy 'np.where(np.isin(np.arange(9000), [4321, 8000]), -1, 1).astype("f4")'
    refuses "w.npy: the weight of element 4321 of x.npy" splitred mean x.npy --weights w.npy --runs 7
    refuses "element 4321" splitred mean x.npy --weights w.npy --chunk 4K
    refuses "element 8000" splitred mean x.npy --weights w.npy --partial --shard 1/2 -o state
    gives 8998 splitred count x.npy --weights w.npy --where 'w.npy>0'
    refuses "norm cannot be weighted" splitred norm x.npy --weights w.npy
}

@test "a weight for each row is read beside rows that are longer than a chunk" {
    npy w.npy '[[1], [0], [3]]'
    py "np.ones(3 * 2500).tofile('x.bin')"
    gives 10000 splitred sum --dtype f64 --shape -1,2500 --weights w.npy --chunk 4K < <(cat x.bin)
    refuses "fewer rows" splitred sum --dtype f64 --shape -1,2500 --weights w.npy < <(cat x.bin x.bin)
    refuses "more rows" splitred sum --dtype f64 --shape -1,2500 --weights w.npy < <(head -c 40000 x.bin)
}

@test "what a condition leaves out is counted once where short stretches do not fill a tile" {
    npy x.npy 'np.ones((600, 3, 3), "f4")' w.npy '(np.arange(600) % 4 > 0).reshape(600, 1, 1)'
    for runs in 1 17; do
        gives '1350\n1350\n1350' splitred count x.npy --axis 0,2 --where w.npy --runs $runs
    done
}

@test "integers are compared with the exact value of a decimal" {
    npy x.npy 'np.array([2**53, 2**53 + 1, -2**63, 0])'
    gives 1 splitred count x.npy --where '>9007199254740992.0000000001'
    gives 4 splitred count x.npy --where '>-9223372036854775808.5'
    gives 2 splitred count x.npy --where '<1e-999999999999'
    gives 1 splitred count x.npy --where '==90071992547409930e-1'
}

@test "--check-finite names each array once, in a merge too" {
    py "np.savez('a', good=np.ones(3000), bad=np.full(3000, np.inf), worse=[np.nan])"
    want="splitred: a.npz:bad: --check-finite found a NaN or an infinity"
    notice="splitred: a.npz:worse: a NaN makes a result nan; --skip-nan leaves NaNs out"
    run -1 --separate-stderr splitred sum a.npz --check-finite --chunk 4K
    [[ $stderr == "$want"$'\n'"${want/bad/worse}"$'\n'"$notice" ]]
    run -1 --separate-stderr splitred merge <(splitred sum a.npz --partial) --check-finite
    [[ $stderr == *bad*worse* && $stderr != *good* ]]
}

@test "groups that outnumber a chunk's rows give the same results from the host" {
    py "rng = np.random.default_rng(1)
np.save('k', rng.integers(9000, size=20000))
np.save('x', np.ldexp(rng.normal(size=(20000, 2)), rng.integers(-300, 300, (20000, 2))))"
    for job in "sum,std,argmax" "mean,count --where k.npy>99" "sum --partial"; do
        read -r -a command <<<"splitred $job x.npy --group k.npy"
        "${command[@]}" --chunk 1M >want
        "${command[@]}" --chunk 4K | cmp want -
    done
}

@test "skew and kurtosis are exact, however far the data lie from 0 and however wide they are" {
    py "from fractions import Fraction
rng = np.random.default_rng(5)
cases = dict(near=rng.gamma(2, size=5000).astype('f4'), far=1e15 + rng.integers(0, 9, 5000) ** 2.0,
             wide=np.ldexp(rng.normal(size=300), rng.integers(-1070, 1020, 300)), long=rng.integers(-2**63, 2**63, 300),
             tiny=np.ldexp(rng.integers(0, 50, 300) ** 2.0, -1074), huge=np.finfo('f8').max * rng.random(300) ** 3)
np.savez('x.npz', **cases)
with open('want', 'w') as want:
    for name, x in cases.items():
        x = list(map(Fraction, x.tolist()))
        mean = sum(x) / len(x)
        m2, m3, m4 = (sum((each - mean) ** k for each in x) / len(x) for k in (2, 3, 4))
        square = m3**2 / m2**3 * 4**200
        root = __import__('math').isqrt(square.numerator // square.denominator)
        print(name, float(Fraction(2 * root + 1, 2**201)) * (1 if m3 > 0 else -1), float(m4 / m2**2 - 3), sep='\t', file=want)"
    gives "$(<want)" splitred skew,kurtosis x.npz
    gives "$(<want)" splitred skew,kurtosis x.npz --runs 7 --chunk 4K
    splitred skew,kurtosis x.npz --shard 0/2 --partial -o a
    splitred skew,kurtosis x.npz --shard 1/2 --partial -o b
    gives "$(<want)" splitred merge b a
}

@test "skew and kurtosis are nan without a spread, and with a NaN or an infinity" {
    npy x.npy '[[3, 3, 3], [1, np.nan, 5], [1, 2, np.inf], [1, 2, 3]]'
    gives 'nan\tnan\nnan\tnan\nnan\tnan\n0\t-1.5' splitred skew,kurtosis x.npy --axis 1
    gives 'nan\tnan\n0\t-2\nnan\tnan\n0\t-1.5' splitred skew,kurtosis x.npy --axis 1 --skip-nan
    gives 'nan\tnan' splitred skew,kurtosis x.npy --slice 0,:0
}

@test "range is exact at the ends of each dtype, and nan without elements" {
    npy f.npy '[[-1.7e308, 1.7e308], [0.0, -0.0], [1, np.inf], [np.inf, np.inf], [1, np.nan], [2.0**-30, 1]]' \
        i.npy 'np.int64([-2**63, 2**63 - 1])'
    gives 'inf\n0\ninf\nnan\nnan\n0.9999999990686774' splitred range f.npy --axis 1 -q
    gives '18446744073709551615' splitred range i.npy
    gives 'nan' splitred range i.npy --slice :0
    splitred range i.npy -o y.npy
    py "assert np.load('y.npy') == 2**64 - 1"
}

@test "weights serve rms, cov, corr and slope, and a missing y leaves x in the others" {
    py "np.savez('x.npz', x=[1.0, 5, 7], y=[0, 2, np.nan], w=[3, 1, 4], c=[2, 2, 2])"
    gives '2' splitred slope x.npz:x --with :y --skip-nan
    gives 'nan' splitred slope x.npz:x --with :c
    gives '4.5\t5.291502622129181\t1.5\t1\t2' splitred mean,rms,cov,corr,slope x.npz:x --with :y --weights :w --skip-nan
    splitred cov,corr x.npz:x --with :y --weights :w --skip-nan --partial -o state
    gives '2\t1' splitred merge state --ddof 1
}
