#!/usr/bin/env bats
# Arrays that meet by the names and coordinates of their axes: operands, keys, --stack and --concat.

load helpers
load zarr

# map FOLDER LATITUDES [VALUES] [AXES]: a group with the array v.
map() {
    zarr "$1" lat lat "$2"
    zarr "$1" v "${4-lat lon}" "${3-[[1, 2], [30, 40]]}"
}

# series FOLDER TIMES UNITS VALUES [TIME ATTRIBUTES] [ATTRIBUTES]: a group with v, whose last axis is time.
series() {
    zarr "$1" time time "$2" "units='$3', ${5-}"
    zarr "$1" v 'site time' "$4" "${6-}"
}

@test "random jobs on grids that are turned, reversed and cut into files are NumPy's" {
    local program=splitred
    [[ ! -x $BUILD/small/splitred ]] || program=$BUILD/small/splitred
    SPLITRED_DEVICE=cpu "${PYTHON:-python3}" "$ROOT/tests/views/aligned.py" "$program" 1 150
}

@test "y pairs by the names of its axes, and repeats along those that it lacks" {
    map a '[5, 6]'
    map turned '[5, 6]' '[[1, 30], [2, 40]]' 'lon lat'
    zarr a u lon '[1, 10]'
    gives '0' splitred maxdiff a:v --with turned:v
    gives '28' splitred maxdiff a:v --with turned:v --no-align
    gives '21\n430' splitred dot a:v --with :u --axis lon
    gives '31\n420' splitred dot a:v --with :u --axis lat
    zarr long u lon '[1, 2, 3]'
    refuses 'axes that pair need one length' splitred dot a:v --with long:u
}

@test "axes of other names pair only if their coordinates agree, or the names say nothing" {
    map a '[5, 6]'
    zarr b v 'row column' '[[1, 2], [30, 40]]'
    refuses "its axis 'row' would meet the axis 'lat' of a:v" splitred dist a:v --with b:v
    gives '0' splitred dist a:v --with b:v --no-align
    zarr c v 'dim_0 dim_1' '[[1, 2], [30, 40]]'
    gives '0' splitred dist a:v --with c:v
    zarr d latitude latitude '[6, 5]'
    zarr d v 'latitude lon' '[[30, 40], [1, 2]]'
    gives '0' splitred dist a:v --with d:v
}

@test "coordinates must be equal as f32, or reversed" {
    map a '[0.1, 0.7]'
    map narrow 'np.float32([0.7, 0.1])' '[[30, 40], [1, 2]]'
    map moved '[0.1, 0.8]'
    for use in 'dot --with' 'sum --weights'; do
        gives '2505' splitred "${use% *}" a:v "${use#* }" narrow:v
        gives '220' splitred "${use% *}" a:v "${use#* }" narrow:v --no-align
        refuses "its coordinate 'lat' has other values" splitred "${use% *}" a:v "${use#* }" moved:v
    done
    gives '70' splitred sum a:v --where 'narrow:v>2'
    gives '2\n4\n60\n80' splitred sum a:v narrow:v --stack --axis 0
    refuses '--no-align' splitred sum a:v --where moved:v
    refuses '--no-align' splitred sum a:v moved:v --stack
}

@test "a long coordinate is compared to its end, and a large operand is reversed in little memory" {
    zarr a x x 'np.arange(3000000)'
    zarr a v x 'np.arange(3000000) % 7'
    zarr b x x 'np.arange(3000000)[::-1]'
    zarr b v x '(np.arange(3000000) % 7)[::-1]'
    zarr c x x 'np.arange(3000000).clip(0, 2999998)'
    zarr c v x 'np.arange(3000000) % 7'
    gives '0' splitred maxdiff a:v --with b:v --memory 80M
    refuses "coordinate 'x'" splitred maxdiff a:v --with c:v
}

@test "times pair by their instants, but y and stacked inputs may be of other times" {
    series a '[1, 2]' 'days since 2020-02-28' '[[1, 10]]'
    series same '[24.0, 0]' 'hours since 2020-02-29' '[[5, 3]]'
    series later '[1, 2]' 'days since 2021-02-28' '[[3, 5]]'
    gives '53' splitred sum a:v --weights same:v
    refuses "coordinate 'time'" splitred sum a:v --weights later:v
    refuses "coordinate 'time'" splitred sum a:v --group later:time
    gives '53' splitred dot a:v --with later:v
    gives '4\n15' splitred sum a:v later:v --stack --keep time
}

@test "--concat joins along time wherever it stands, and takes other arrays once" {
    series a '[0, 1]' 'days since 2020-01-01' '[[1, 2], [10, 20]]'
    series b '[12]' 'hours since 2020-01-03' '[[4], [40]]'
    for store in a b; do
        zarr $store height site '[100, 200]'
        zarr $store region site '[7, 3]'
    done
    gives '7\n70' splitred sum a:v b:v --concat --axis time
    gives 'height\t300\nregion\t10\nv\t77' splitred sum a b --concat
    gives '300' splitred sum a:height b:height --concat
    gives '3\t70\n7\t7' splitred sum a:v b:v --concat --group :region --axis time
    gives '600' splitred sum a:height b:height --concat --no-align
    zarr c region site '[7, 4]'
    series c '[9]' 'days since 2020-01-01' '[[4], [40]]'
    refuses 'yet it differs from a:region' splitred sum a:v c:v --concat --group :region
}

@test "--concat counts times, and their bounds, in the first input's units" {
    series a '[0, 1]' 'days since 2019-12-31' '[[1, 2]]' "bounds='edges'"
    series b 'np.int32([36])' 'hours since 2020-03-01' '[[4]]' "bounds='edges'"
    series c '[1]' 'days since 2021-01-01' '[[8]]'
    zarr a edges 'time end' '[[0, 1], [1, 2]]'
    zarr b edges 'time end' '[[24, 48]]'
    gives '0\n1\n62.5' splitred sum a:time b:time --concat --keep time
    gives '62\n63' splitred max a:edges b:edges --concat --keep end
    gives '0\t1\n1\t2\n368\t8' splitred sum a:v c:v --concat --group :time
    splitred sum a:v b:v --concat --axis site --slice time=1: -o out.nc
    gives '1\n62.5' splitred sum out.nc:time --keep time
}

@test "--concat refuses times that repeat, another calendar and other units" {
    series a '[0, 2]' 'days since 2020-01-01' '[[1, 2]]' '' "units='K'"
    series between '[1, 3]' 'days since 2020-01-01' '[[4, 8]]' "calendar='proleptic_gregorian'"
    series again '[0]' 'hours since 2020-01-03' '[[4]]'
    series model '[5]' 'days since 2020-01-01' '[[4]]' "calendar='360_day'"
    series celsius '[5]' 'days since 2020-01-01' '[[4]]' '' "units='degC'"
    series monthly '[5]' 'months since 2020-01-01' '[[4]]'
    gives '15' splitred sum a:v between:v --concat
    refuses 'the time 2 days since 2020-01-01 is in an earlier input too' splitred sum a:v between:v again:v --concat
    refuses "one calendar, but this has '360_day'" splitred sum a:v model:v --concat
    refuses "the same units, but this has 'degC'" splitred sum a:v celsius:v --concat
    refuses "the same units, but this has 'months since" splitred sum a:v monthly:v --concat
    gives '6' splitred sum a:v a:v --concat --no-align
}

@test "--concat widens the floats of grids, and their missing values stay missing" {
    series a '[0, 1]' 'days since 2020-01-01' 'np.float32([[0.5, 1e20]])' '' 'fill=1e20'
    series b '[2, 3]' 'days since 2020-01-01' '[[0.1, -9]]' '' 'fill=-9'
    series c '[4]' 'days since 2020-01-01' '[[1]]'
    gives '0.1\t0.5\t2' splitred min,max,nans a:v b:v --concat
    gives '0.1\t0.5\t2' splitred min,max,nans b:v a:v --concat
    gives '0.1' splitred sum a:v b:v --concat --missing 0.5
    refuses '--missing 0.1 is another number in its f32' splitred sum a:v b:v --concat --missing 0.5,0.1
    refuses 'one dtype' splitred sum a:v c:v --concat
}

@test "keys cut the axis of their name, and stand in its place in every form" {
    zarr g v 'time lon level' 'np.arange(12).reshape(2, 3, 2)'
    zarr g zone lon '[9, 4, 9]'
    zarr g side lon '[0, 0, 1]'
    zarr g time time '[10, 20]'
    gives '4\t0\t0\t5\n9\t0\t1\t10\n4\t1\t0\t17\n9\t1\t1\t34' splitred sum g:v --group :zone --axis level --index
    gives '4\t2.5\n9\t2.5\n4\t8.5\n9\t8.5' splitred median g:v --group :zone --keep time
    gives '4,0,2\n9,0,0\n9,1,4\n4,0,8\n9,0,6\n9,1,10' splitred sum g:v --group :zone,:side --slice level=0 --to csv
    gives '4\t1\n9\t2\n4\t1\n9\t2' splitred argmax g:v --group :zone --slice level=0
    refuses "over an axis before 'lon'" splitred argmax g:v --group :zone --axis time
    refuses 'which the keys of --group are for' splitred sum g:v --group :zone --slice lon=0
    splitred sum g:v --group :zone -o out.nc
    gives 'time\ti64\t2\ttime\nv\ti64\t2,2,2\ttime,zone,level\nzone\ti64\t2\tzone' bash -c 'splitred info out.nc | sort'
    gives '22\n44' splitred sum out.nc:v --keep zone
}

@test "a key of the input passes over the arrays that lack its axis, and one from elsewhere is refused" {
    zarr g v 'lat lon' '[[1, 2], [4, 8]]'
    zarr g height lat '[100, 200]'
    zarr g zone lon '[5, 5]'
    gives '5\t3\n5\t12' splitred sum g --group :zone -q
    refuses "its axis 'lon' would meet the axis 'lat'" splitred sum g:height --group g:zone
    gives '5\t300' splitred sum g:height --group g:zone --no-align
}

@test "a missing key leaves its element out, and a missing index is refused" {
    zarr g v t '[1, 2, 4, 8, 16]'
    zarr g k t '[-1, 3, -1, 3, 5]' 'fill=-1'
    zarr g j t '[0, 1, 0, 0, 6]' 'fill=6'
    zarr g none t '[2] * 5' 'fill=2'
    gives '3\t10\t3\n5\t16\t4' splitred sum,argmax g:v --group :k
    gives '3\t5\n5\t16' splitred median g:v --keys :k
    gives '3\t0\t8\n3\t1\t2' splitred sum g:v --group :k,:j
    gives '' splitred sum g:v --keys :none
    gives '' splitred sum g:v --group :none
    gives '-1\t5\n3\t10\n5\t16' splitred sum g:v --group :k --no-decode
    refuses 'missing' splitred dot g:v --with :v --gather :none
    py "np.savez('s', v=[1, 2, 4], day=np.array(['2020-01-05', 'NaT', '2020-01-05'], 'M8[D]'))"
    gives '2020-01-05\t5' splitred sum s.npz:v --group :day
}

@test "states keep the place of their keys, and shards cut arrays that are joined along a later axis" {
    series a '[0, 1]' 'days since 2020-01-01' '[[1, 2], [10, 20]]'
    series b '[0]' 'days since 2020-01-03' '[[4], [40]]'
    zarr a k time '[5, 6]'
    zarr b k time '[5]'
    for shard in 0 1; do
        splitred sum a:v b:v --concat --axis '[]' --shard $shard/2 --partial -o cells$shard
        splitred sum a:v b:v --concat --group :k --shard $shard/2 --partial -o groups$shard
    done
    gives '1\n2\n4\n10\n20\n40' splitred merge cells0 cells1
    gives '5\t5\n6\t2\n5\t50\n6\t20' splitred merge groups0 groups1
}

@test "a slice by name must select something" {
    zarr g v time '[1, 2]'
    refuses "selects nothing of the axis 'time'" splitred sum g:v --slice time=1990:2000
    gives '0' splitred count g:v --slice 1990:2000
}
