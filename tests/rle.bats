#!/usr/bin/env bats
# Run-length encoding.

load helpers

@test "value, start and length, flat in C order" {
    npy x.npy '[[7, 7, 1], [1, 1, 7]]'
    gives '7\t0\t2\n1\t2\t3\n7\t5\t1' splitred rle x.npy
    gives '1\t2\t3' splitred rle x.npy --min-length 3
}

@test "floats are equal when their bits are" {
    npy x.npy '[0.0, -0.0, np.nan, np.nan, -np.nan]'
    gives '0\t0\t1\n-0\t1\t1\nnan\t2\t2\nnan\t4\t1' splitred rle x.npy
}

@test "each width of element, with streaks across warps, tiles and chunks" {
    py "lengths = np.random.default_rng(1).choice([1, 2, 31, 32, 33, 1024, 9000], 300, p=[.5, .2, .1, .1, .08, .01, .01])
lengths = np.r_[4096, 4096, lengths, 17000]
values = np.arange(len(lengths)) % 100
for size in 1, 2, 4, 8:
    np.save(f'{size}', np.repeat(values, lengths).astype(f'i{size}'))
table = np.c_[values, lengths.cumsum() - lengths, lengths]
for least in 1, 33:
    np.savetxt(f'{least}.want', table[lengths >= least], '%d', '\t')"
    for size in 1 2 4 8; do
        for least in 1 33; do
            splitred rle $size.npy --min-length $least | cmp - $least.want
            splitred rle $size.npy --min-length $least --chunk $((size * 4))K | cmp - $least.want
        done
    done
}

@test "an empty array has no streaks" {
    npy x.npy 'np.zeros(0)'
    gives '' splitred rle x.npy
}

@test "a Fortran-order matrix is refused" {
    npy x.npy 'np.ones((2, 3), order="F")'
    refuses 'Fortran' splitred rle x.npy
}
