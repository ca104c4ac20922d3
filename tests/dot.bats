#!/usr/bin/env bats
# dot pairs x with a y of its shape, with a vector, or through indices.

load helpers

@test "products are exact, and integers only if both sides are" {
    npy x.npy '[1 + 2**-52, -1]' y.npy '[1 + 2**-52, 1 + 2**-51]' i.npy '[2**62, 2**62]' f.npy 'np.float32([2, 2])'
    gives 4.930380657631324e-32 splitred dot x.npy --with y.npy
    gives 42535295865117307932921825928971026432 splitred dot i.npy --with i.npy
    gives 1.8446744073709552e+19 splitred dot i.npy --with f.npy
}

@test "a matrix times a vector, along either axis and in either storage order" {
    npy c.npy '[[1.0, 2], [3, 4]]' f.npy 'np.asfortranarray([[1.0, 2], [3, 4]])' v.npy '[10.0, 1]'
    for matrix in c.npy f.npy; do
        gives '12\n34' splitred dot $matrix --with v.npy --axis 1
        gives '13\n24' splitred dot $matrix --with v.npy --axis 0
    done
}

@test "x and y pair by index when their storage orders differ" {
    npy c.npy '[[1.0, 2], [3, 4]]' f.npy 'np.asfortranarray([[1000.0, 100], [10, 1]])'
    gives 1234 splitred dot c.npy --with f.npy
    gives 1234 splitred dot f.npy --with c.npy
}

@test "with --skip-nan, only dot drops a pair whose y is NaN" {
    npy x.npy '[1, 2, np.nan]' y.npy '[np.nan, 5, 7]'
    gives '10\t3\t2' splitred dot,sum,count x.npy --with y.npy --skip-nan
}

@test "--gather with --offsets is a CSR matrix times a vector" {
    npy x.npy '[1.0, 2, 3]' y.npy '[10.0, 100]' index.npy '[1, 0, 1]' offsets.npy '[0, 2, 2, 3]'
    gives '120\n0\n300' splitred dot x.npy --with y.npy --gather index.npy --offsets offsets.npy
}

@test "an index outside y is refused with its position" {
    npy x.npy '[1.0, 2]' high.npy '[0, 2]' low.npy '[-1, 0]' huge.npy '[0, 2**32]'
    refuses 'position 1' splitred dot x.npy --with x.npy --gather high.npy
    refuses 'position 0' splitred dot x.npy --with x.npy --gather low.npy
    refuses 'position 1' splitred dot x.npy --with x.npy --gather huge.npy
}

@test "operands that are missing or do not fit are refused" {
    npy x.npy '[1.0, 0]' three.npy '[0, 0, 0]' one.npy '[0]'
    refuses '--with' splitred dot x.npy
    refuses '--with' splitred sum x.npy --with x.npy
    refuses 'three.npy' splitred dot x.npy --with three.npy
    refuses 'one.npy' splitred dot x.npy --with x.npy --gather one.npy
    refuses 'three.npy' splitred dot x.npy --with x.npy --gather three.npy
    refuses 'integer' splitred dot x.npy --with x.npy --gather x.npy
}
