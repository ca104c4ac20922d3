#!/usr/bin/env bats
# What each op means, and its rules for empty cells, NaN, infinities, zeros and integers.

load helpers

ALL=sum,asum,sumsq,norm,mean,var,std,min,max,absmin,absmax,argmin,argmax,count,nans,infs,nonzero

# As `gives`, with spaces for tabs.
row() {
    gives "${1// /\\t}" "${@:2}"
}

@test "every op, in the order given" {
    npy x.npy '[3.0, -4, 0, 12]'
    row '11 19 169 13 2.75 34.6875 5.889609494694874 -4 12 0 12 1 3 4 0 0 3' splitred $ALL x.npy
    row '4 11' splitred count,sum x.npy
}

@test "rms is rounded once, also from a state, and is nan of an empty cell" {
    npy x.npy '[3.0, -4, 0, 12]' wide.npy '[2.0**1000, -7 * 2.0**1000]' none.npy 'np.zeros(0)' whole.npy '[1, 7]'
    row '6.5\n5.357543035931337e+301\nnan\n5' splitred rms x.npy wide.npy none.npy whole.npy --no-name
    splitred rms x.npy --partial -o x.state
    row 6.5 splitred merge x.state
}

@test "an empty cell" {
    npy x.npy 'np.zeros(0)'
    row '0 0 0 0 nan nan nan nan nan nan 0 -1 -1 0 0 0 0 0' splitred $ALL,dot x.npy --with x.npy
}

@test "one NaN makes the values NaN, and the indices find the first" {
    npy x.npy '[1, -np.nan, 0, np.nan]'
    row 'nan nan nan nan nan nan nan nan nan nan nan 1 1 4 2 0 3' splitred $ALL x.npy
    splitred sum x.npy --to raw | cmp - <(printf '\0\0\0\0\0\0\370\177')
}

@test "--skip-nan leaves NaNs out, but counts them and keeps the indices" {
    npy x.npy '[np.nan, 1, np.nan, -3]'
    row '-2 4 10 3.1622776601683795 -1 4 2 -3 1 1 3 3 1 2 2 0 2' splitred $ALL x.npy --skip-nan
}

@test "--missing is read in the input's dtype, and 0 matches -0" {
    npy f.npy 'np.float32([0.1, 2, -0.0])' i.npy '[2**53, 2**53 + 1, np.int64(5)]'
    row '2 1' splitred sum,nans f.npy --missing 0.1
    row '2 1' splitred count,nans f.npy --missing 0
    row '9007199254740997 1' splitred sum,nans i.npy --missing 9007199254740993
}

@test "infinities follow IEEE 754" {
    npy x.npy '[[-np.inf, 1], [np.inf, -np.inf]]' y.npy '[0.0, 1]'
    row '-inf inf nan -inf 1\nnan inf nan -inf 2' splitred sum,norm,var,min,infs x.npy --axis 1
    row 'nan\nnan' splitred dot x.npy --axis 1 --with y.npy
}

@test "-0 is below +0, and the first of equal extremes wins" {
    npy x.npy '[0.0, -0.0, 0.0, -0.0]'
    row '-0 0 1 0 0' splitred min,max,argmin,argmax,nonzero x.npy
}

@test "squares neither overflow nor underflow" {
    npy x.npy '[[3 * 2.0**1000, 4 * 2.0**1000], [3 * 5e-324, 4 * 5e-324]]'
    row '5.357543035931337e+301 inf\n2.5e-323 0' splitred norm,sumsq x.npy --axis 1
}

@test "a variance survives a large mean, and --ddof sets its divisor" {
    npy x.npy '2.0**52 + np.array([1, 2, 3])'
    row '1 1' splitred var,std x.npy --ddof 1
    row 'nan nan' splitred var,std x.npy --ddof 3
}

@test "integer results never wrap" {
    npy u.npy 'np.full(3, 2**64 - 1, "u8")' i.npy 'np.full(2, -2**63, "i8")'
    row '55340232221128654845 1020847100762815390279443357853047324675' splitred sum,sumsq u.npy
    row '-18446744073709551616 9223372036854775808 -9.223372036854776e+18' splitred sum,absmax,mean i.npy
}

@test "any nonzero byte of a bool is 1" {
    printf '\0\1\2\377' >x.bin
    row '3 1 0.75' splitred sum,max,mean x.bin --dtype bool
    py "np.tile(np.array([0, 1, 2, 255], 'u1'), 3 << 20).tofile('mapped.bin')
np.save('keys', np.zeros(12 << 20, 'u1'))"
    row '9437184 1 1 9437184' splitred sum,max,argmax,sumsq mapped.bin --dtype bool
    row '0 9437184 1' splitred sum,max mapped.bin --dtype bool --group keys.npy
    row '9437184 1' splitred sum,max mapped.bin --dtype bool --abs
}

@test "--check-finite writes the results, then exits 1 if a NaN or an infinity took part" {
    npy nan.npy '[1, np.nan]' inf.npy '[1, np.inf]' large.npy '[1e308, 1e308]'
    run -1 --separate-stderr splitred count nan.npy --check-finite
    [[ $output == 2 ]]
    run -1 --separate-stderr splitred min inf.npy --check-finite --skip-nan
    [[ $output == 1 ]]
    gives 1 splitred sum nan.npy --check-finite --skip-nan
    gives inf splitred sum large.npy --check-finite
}
