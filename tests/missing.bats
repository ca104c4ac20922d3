#!/usr/bin/env bats
# Values that a file calls missing, or that --missing does, and what sums make of a cell that has no others.

load helpers

# grid NAME VALUES FILL: a Zarr array of the NumPy expression, with that _FillValue.
grid() {
    py "import json, os
x, fill = np.ascontiguousarray($2), $3
os.mkdir('$1')
json.dump(dict(zarr_format=2, shape=x.shape, chunks=x.shape, dtype=x.dtype.str, order='C', compressor=None, filters=None,
               fill_value='NaN' if fill != fill else fill), open('$1/.zarray', 'w'))
json.dump({'_ARRAY_DIMENSIONS': ['t', 'x']}, open('$1/.zattrs', 'w'))
x.tofile('$1/0.0')"
}

@test "a sum of only missing values is missing, in short and long cells, rows and columns" {
    local case=0 land
    for rows in 3 700 20000; do
        for kind in "'f4' -9" "'f8' np.nan" "'i2' -9"; do
            land="np.tile(np.array([1, ${kind#* }] * 9, ${kind% *}), ($rows, 1))"
            grid "columns$((++case))" "$land" "${kind#* }"
            grid "rows$case" "$land.T" "${kind#* }"
            want=$(for _ in {1..9}; do printf '%s\t%s\nnan\tnan\n' $rows $rows; done)
            for options in '' --skip-nan --missing=7 '--where >-99 --chunk 4K'; do
                [[ $options == --where* ]] && want=${want//nan/0} # a missing value passes no test
                # shellcheck disable=SC2086 # the options are words
                gives "$want" splitred sum,sumsq columns$case --axis t $options
                # shellcheck disable=SC2086
                gives "$want" splitred sum,asum rows$case --axis x $options
            done
        done
    done
}

@test "so is a weighted sum, a dot, a norm, a segment, a group and a total" {
    grid x 'np.array([[2.], [-9], [-9], [4]])' -9
    grid none 'np.full((2, 2), -9.)' -9
    grid none32 'np.full((2, 2), np.nan, "f4")' np.nan
    npy w.npy 'np.full((4, 1), 3.)' k.npy '[1, 0, 0, 1]' cuts.npy '[0, 1, 1, 3, 4]'
    gives '6\nnan\nnan\n12' splitred sum x --axis x --weights w.npy
    gives '6\t2\nnan\tnan\nnan\tnan\n12\t4' splitred dot,norm x --axis x --with w.npy
    gives '2\n0\nnan\n4' splitred sum x --offsets cuts.npy
    gives '0\tnan\n1\t6' splitred sum x --group k.npy
    gives nan splitred sum none none32 --total
    gives 6 splitred sum none x --total
    gives '0\n0' splitred sum none --axis t --slice 2:
}

@test "NaNs that are skipped, and values of --missing, still sum to 0" {
    for rows in 3 700; do
        grid x$rows "np.tile([np.nan, -9, 7, 1] * 5, ($rows, 1))" -9
        want=$(for _ in {1..5}; do printf '0\nnan\n0\n%s\n' $rows; done)
        gives "$want" splitred sum x$rows --axis t --missing 7
        gives "${want//$'nan\n0'/$'nan\n'$((7 * rows))}" splitred sum x$rows --axis t --skip-nan
    done
}

@test "--missing reaches the y of dot, and adds up when it is repeated" {
    npy x.npy 'np.tile([2., 5, 4, -2], 3000)' y.npy 'np.tile([3., -1, 1, 8], 3000)'
    gives -18000 splitred dot x.npy --with y.npy --missing=-1
    gives 30000 splitred dot x.npy --with y.npy --missing=-1 --missing=-2 --missing=-1
}

@test "a value of --missing that no selected array can hold is refused" {
    py 'np.savez("x.npz", bytes=np.uint8([1, 255]), floats=[-1.0, 3])'
    refuses 'no selected array can hold -1' splitred mean x.npz:bytes --missing=255,-1
    refuses '--missing' splitred median x.npz:bytes --missing 0.5
    gives 'bytes\t128\nfloats\t3' splitred mean x.npz --missing=-1 -q
}

# notices COUNT ARGUMENT...: the command succeeds, and names --skip-nan so many times.
notices() {
    local want=$1
    shift
    splitred "$@" >/dev/null 2>said
    [[ $(grep -c -- --skip-nan said) -eq $want ]] || { echo "$*" && cat said && false; }
}

@test "one notice names --skip-nan whenever a NaN makes a result nan" {
    py "x = np.ones((3000, 40), 'f4')
x[1234, 7] = np.nan
np.savez('x.npz', a=x, b=x.astype('f8'))
np.save('ones.npy', np.ones_like(x))
np.save('keys.npy', np.arange(3000) % 7)
np.save('inf.npy', [-np.inf, np.inf])"
    local op cut
    for op in sum mean,std max median skew; do
        for cut in '' '--axis 0' '--axis 1' '--every 2' '--group keys.npy' --total '--axis 1 --abs'; do
            # shellcheck disable=SC2086 # a cut is several words
            notices 1 "$op" x.npz $cut
        done
        notices 0 "$op" x.npz --skip-nan
        notices 0 "$op" x.npz --where '>0'
        notices 0 "$op" inf.npy
        notices 0 "$op" inf.npy --where '==0'
    done
    for op in dot corr dist; do
        notices 1 "$op" ones.npy --with x.npz:a --axis 1
    done
    notices 0 dist x.npz:a --with x.npz:b
    notices 0 count,nans,argmax,distinct x.npz
    notices 0 sum x.npz -q
    notices 0 sum x.npz --partial -o x.state
    notices 1 merge x.state x.state
    splitred median x.npz:a --axis 1 -q -o median.npy
    py "assert np.load('median.npy').view('u8')[1234] == 0x7ff8 << 48"
}
