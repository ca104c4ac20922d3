#!/usr/bin/env bats
# --slice, --stack, --keep and named axes, and how operands are fitted to an array.

load helpers
load zarr

@test "random slices of every kind of array are NumPy's" {
    local program=splitred
    [[ ! -x $BUILD/small/splitred ]] || program=$BUILD/small/splitred
    SPLITRED_DEVICE=cpu "${PYTHON:-python3}" "$ROOT/tests/views/slices.py" "$program" 1 150
}

@test "a slice is spelt as in NumPy, and a bad one names its fault" {
    npy x.npy 'np.arange(24).reshape(2, 3, 4)'
    gives '78\t6' splitred sum,count x.npy --slice ..., --slice '..., -1' -q
    gives '23' splitred sum x.npy --slice ' 1, 2 , 3:99999999999999999999,'
    gives 'x.npy\ti64\t3,2' splitred info x.npy --slice 1,:,::2
    refuses 'index 2 is out of range for axis 0, of length 2' splitred sum x.npy --slice 2
    refuses "the step of '::-1' must be positive" splitred sum x.npy --slice ::-1
    refuses "'1:2:3:4' is neither" splitred sum x.npy --slice 1:2:3:4
    refuses "'' is neither" splitred sum x.npy --slice 1,,2
    refuses 'entries for 4 axes, but the array has 3' splitred sum x.npy --slice 0,0,0,0
    refuses 'only once' splitred sum x.npy --slice ...,0,...
}

@test "a slice reads little of a huge file, and still sees that a stream is cut" {
    truncate -s 1T x.bin
    gives '1024' timeout 20 splitred count x.bin --dtype uint8 --shape 1024,-1 --slice :,-1
    head -c 4000 /dev/zero | gzip >x.gz
    refuses 'cut short' splitred sum x.gz --dtype f32 --shape 11,100 --slice :1
    refuses 'torn' splitred sum x.gz --dtype f32 --shape -1,300 --slice :,:1
}

@test "a pipe of unknown length streams through a slice of its columns" {
    seq 300000 | paste - - - >x.txt
    gives '15000150000' bash -c 'TMPDIR=/nowhere splitred sum --slice :,2 < <(cat x.txt)'
}

@test "keys and y are sliced with the array, and must fit it before" {
    npy x.npy 'np.arange(8).reshape(4, 2)' k.npy '[5, 6, 5, 6]' short.npy '[5, 6, 5]'
    gives '5\t5\n6\t10' splitred sum x.npy --slice 1:,1 --group k.npy
    gives '83' splitred dot x.npy --slice 1:,1 --with x.npy
    refuses 'has 4 rows before --slice' splitred sum x.npy --slice :2 --keys short.npy
    refuses 'drops axis 0' splitred sum x.npy --slice 0 --group k.npy
    refuses '--with must have the whole shape' splitred dot x.npy --slice :3 --with k.npy --axis 0
    refuses '--slice cannot be used with --offsets' splitred sum x.npy --slice : --offsets '[0, 4]'
}

@test "--stack joins on a new axis, by name, and its keys may be single values" {
    py "np.savez('a', x=[1, 2], step=7); np.savez('b', step=9, x=[3, 5]); np.savez('c', step=1, x=[3])"
    gives '4\n7' splitred sum a.npz b.npz --stack --select x --axis 0
    gives '7\t3\n9\t8' splitred sum a.npz b.npz --stack --keys :step --axis 1
    gives 'x\ti64\t1,2\nstep\ti64\t1' splitred info a.npz --stack
    refuses '--stack needs the shapes to agree' splitred sum a.npz c.npz --stack
    refuses 'give one' splitred sum a.npz b.npz --stack --concat
}

@test "--keep stands in for --axis" {
    npy x.npy 'np.arange(12).reshape(2, 3, 2)'
    gives '6\n9\n24\n27' splitred sum x.npy --keep -1,0
    gives '30\n36' splitred sum x.npy --keep 2 --every 2
    refuses 'give one' splitred sum x.npy --keep 0 --axis 1
    refuses 'check --keep' splitred sum x.npy --keep 3
}

@test "weights and conditions fit by length, or by place among the axes" {
    npy x.npy 'np.arange(4).reshape(2, 2)' w.npy '[1, 10]' column.npy '[[1], [10]]' three.npy '[1, 2, 3]'
    gives '51' splitred sum x.npy --weights column.npy
    run --separate-stderr splitred sum x.npy --weights w.npy --axis 1
    # shellcheck disable=SC2154 # Bats sets stderr
    [[ $output == $'10\n32' && $stderr == *'several places'* ]]
    refuses 'ambiguous' splitred sum x.npy --weights w.npy
    refuses 'ambiguous' splitred sum x.npy --weights w.npy --axis 1 --slice :1
    refuses 'its shape (3) does not fit x.npy (2,2) for --where' splitred sum x.npy --where three.npy
}

@test "named axes stand for numbers, and weights fit by name" {
    zarr g v 'time lat lon' 'np.arange(8.0).reshape(2, 2, 2)'
    zarr g turned 'lon lat' '[[1, 10], [100, 1000]]'
    zarr g time time '[10, 20]'
    gives 'time\ti64\t2\ttime\nturned\ti64\t2,2\tlon,lat\nv\tf64\t2,2,2\ttime,lat,lon' splitred info g
    gives '{"name":"time","dtype":"i64","shape":[2],"axes":["time"]}' splitred info g:time --to json
    gives '6\n22' splitred sum g --keep time -q
    gives '10\n12' splitred sum g:v --slice time=-1 --axis lat
    gives '3120\n7564' splitred sum g:v --keep time --weights :turned
    gives '3100\n7500' splitred sum g:v --keep time --weights :turned --slice lon=1:
    gives '30' splitred sum g --select time
    refuses 'picked by its exact name' splitred sum g --select 'ti*'
    refuses "there is no axis 'depth'" splitred sum g --axis depth
    refuses 'which --slice drops' splitred sum g:v --slice time=0 --axis time
    refuses "has no axis 'lon'" splitred sum g:time --weights :turned
}

@test "each joined input keeps its own weights and its own missing value" {
    zarr a v 'time x' '[[1, 2], [3, -1]]' 'fill=-1'
    zarr a area x '[1, 10]'
    zarr b v 'time x' '[[-2, 4]]' 'fill=-2'
    zarr b area x '[100, 1000]'
    zarr c v 'time x' '[[-1, 4]]' 'fill=-2'
    gives '21\t0\n3\t1\n4000\t1' splitred sum,nans a:v b:v --concat --keep time --weights :area
    gives '24\n24' splitred sum a:v a:v --stack --keep 0 --weights :area
    refuses 'marks missing ones in another input' splitred sum a:v c:v --concat
}

@test "a condition tests text, or the numbers in a column of keys" {
    printf '%s\n' site,year,v a,2019,1 b,2020,2 a,2021,4 '?,NA,8' >t.csv
    gives '5' splitred sum t.csv:v --where ':site == a'
    gives '2' splitred sum t.csv:v --where ':site!=a' --missing '?'
    gives '2020\t2\n2021\t4' splitred sum t.csv:v --group :year --where ':year>2019.5'
    run --separate-stderr splitred sum t.csv:v --where :site==z
    [[ $output == 0 && $stderr == *"no element of :site is 'z'" ]]
    refuses 'text takes only == and !=' splitred sum t.csv:v --where ':site<b'
    refuses 'write ==' splitred sum t.csv:v --where :year=2020
    py "np.savez('s', v=[1, 2], k=['5', 'x'])"
    gives '1' splitred sum s.npz:v --where :k==5
    refuses 'which is none' splitred sum s.npz:v --where :v==x
}
