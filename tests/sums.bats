#!/usr/bin/env bats
# Sums are exact and rounded once, however the input lies and is cut.

load helpers

@test "the main job gives its golden sums, as text and as .npy" {
    local job=(splitred sum -l "$TESTDATA/layout.json" "$TESTDATA/dump.bin.gz")
    gives "$(cat "$TESTDATA/dump.sums.txt")" "${job[@]}"
    gives '' "${job[@]}" -o sums.npy
    py "assert np.array_equal(np.load('sums.npy'), np.loadtxt('$TESTDATA/dump.sums.txt'))"
}

@test "nothing overflows, underflows or is rounded on the way" {
    npy x.npy '[[1e308, 1e308, -1e308], [1e300, 5e-324, -1e300], [0.1, 0.2, -0.3], [1e308, 1e308, 0]]'
    gives '1e+308\n5e-324\n2.7755575615628914e-17\ninf' splitred sum x.npy --axis 1
}

@test "a tie goes to even, and the least excess breaks it" {
    npy x.npy '[[1, 2**-53, 0], [1, 2**-53, 5e-324], [1 + 2**-52, 2**-53, 0], [1 + 2**-52, 2**-53, -5e-324]]'
    gives '1\n1.0000000000000002\n1.0000000000000004\n1.0000000000000002' splitred sum x.npy --axis 1
}

@test "--out-dtype rounds once, not by way of f64" {
    npy x.npy '[[1, 2**-p, 2**-99] for p in (24, 11, 8)]'
    gives '1.0000001192092896\n1.00048828125\n1.00390625' splitred sum x.npy --axis 1 --out-dtype f32
    gives '1\n1.0009765625\n1.00390625' splitred sum x.npy --axis 1 --out-dtype f16
    gives '1\n1\n1.0078125' splitred sum x.npy --axis 1 --out-dtype bf16
}

@test "an exact zero is +0, and a value that rounds to zero keeps its sign" {
    npy x.npy '[[-0.0, -0.0], [-1, 1], [-1e-300, 0]]'
    gives '0\n0\n-0' splitred sum x.npy --axis 1 --out-dtype f32
}

@test "every set of axes, in both storage orders" {
    py "x = np.random.default_rng(1).integers(-99, 99, (5, 30, 2, 7)).astype('f4')
np.save('c.npy', x)
np.save('f.npy', np.asfortranarray(x))
for bits in range(1, 16):
    axes = [a for a in range(4) if bits >> a & 1]
    rows = np.moveaxis(x, axes, range(-len(axes), 0)).reshape(x.sum(tuple(axes)).size, -1)
    table = np.c_[rows.sum(1), rows.argmax(1)]
    np.savetxt(','.join(map(str, axes)) + '.want', np.r_[table, table], '%d', '\t')"
    for want in *.want; do
        splitred sum,argmax c.npy f.npy --no-name --axis "${want%.want}" --chunk 4K --runs 3 | cmp - "$want"
    done
}

@test "runs, chunks, threads, repeats and the device change no byte" {
    npy x.npy 'np.random.default_rng(2).normal(size=(300, 40)) * 2.0 ** np.random.default_rng(3).integers(-400, 400, (300, 40))'
    for axis in 0 1 0,1; do
        splitred sum,std,argmin x.npy --axis $axis --device cpu --runs 1 >want
        for schedule in '--runs 700 -j 3' '--chunk 5000 --repeat 2' '--memory 2M -j 1'; do
            # shellcheck disable=SC2086 # several words
            splitred sum,std,argmin x.npy --axis $axis $schedule | cmp - want
        done
    done
}

@test "empty arrays, empty axes and 0-d arrays" {
    npy none.npy 'np.zeros(0)' flat.npy 'np.zeros((2, 0))' one.npy 'np.float32(2.5)'
    gives '0' splitred sum none.npy
    gives '0\n0' splitred sum flat.npy --axis 1
    gives '' splitred sum flat.npy --axis 0
    gives '2.5' splitred sum one.npy
}

@test "an axis that the array lacks is refused" {
    npy x.npy 'np.ones((2, 3))'
    gives '3\n3' splitred sum x.npy --axis -1
    refuses 'axis' splitred sum x.npy --axis 2
    refuses 'axis' splitred sum x.npy --axis -3
    refuses 'axis' splitred sum x.npy --axis 1,-1
}

@test "a Fortran-order array gives its cells in C order, also past one block of them" {
    for shape in 256,256,3 257,256,3 512,512,3 720,360,3; do
        py "x = np.asfortranarray(np.random.default_rng(1).integers(-99, 99, ($shape)).astype('i2'))
np.save('x.npy', x)
x.sum(2, dtype='i8').tofile('want')"
        splitred sum --axis 2 x.npy -o got.raw
        cmp want got.raw
    done
}
