#!/usr/bin/env bats
# The states of grids keep their axes, so that merge joins and refuses as --concat does.

load helpers

# series CODE: runs Python with the functions of tests/state/series.py.
series() {
    PYTHONPATH=$ROOT/tests/state py "from series import *
$1"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    series "year('a.nc', 2001, 4); year('b.nc', 2002, 3); year('c.nc', 2003, 5)"
}

# state NAME ARGUMENT...: reduces NAME.nc into NAME.state.
state() {
    splitred "${@:2}" "$1.nc" -q --partial -o "$1.state"
}

# agrees ARGUMENT...: the states of a, b and c, with b whole or in shards, give what one pass does, at once or in steps.
agrees() {
    local name form i
    for name in a b c; do
        state $name "$@"
    done
    for i in 0 1; do
        splitred "$@" b.nc -q --partial --shard $i/2 -o %r.shard
    done
    splitred merge a.state b.state --partial -o ab.state
    for form in ${FORMS:-text netcdf npz}; do
        splitred "$@" --concat a.nc b.nc c.nc -q --to "$form" >want
        splitred merge a.state b.state c.state --to "$form" | cmp want -
        splitred merge a.state 1.shard 0.shard c.state --to "$form" | cmp want -
        splitred merge ab.state c.state --to "$form" | cmp want -
    done
}

@test "a series merges along time, wherever that stands and whichever axes are kept" {
    for axes in time lat lon time,lat lat,lon time,lat,lon; do
        agrees sum,std,argmax,argmin --select '[tuw]' --axis $axes
    done
}

@test "an array without time is taken once, also in a total" {
    agrees sum,argmax
    agrees sum,argmax --total
    agrees mean --select t --select area --axis lon
    FORMS='text npz' agrees counts
    agrees hist --range 0,2
}

@test "groups merge, whichever axis the keys cut" {
    for axes in lat lat,time lat,lon; do
        agrees sum,max --select '[tuw]' --group :band --axis $axes
        agrees argmax --select '[uw]' --group :band --axis $axes
    done
}

@test "inputs that lie side by side with other keys give results, but no state" {
    series "year('b.nc', 2002, 3, band=('lat', np.int32([7, 4, 4])))"
    state a count --select u --group :band --axis lat,lon
    state b count --select u --group :band --axis lat,lon
    [[ $(splitred merge a.state b.state | cut -f 2 | xargs) == '2 2 2 2 4 4 4 4 4 4 4 2 2 2' ]]
    refuses 'without --partial' splitred merge a.state b.state --partial -o ab.state
}

@test "the wider float dtype wins" {
    series "year('b.nc', 2002, 3, 'f8')"
    agrees sum,max --select '[tu]' --axis time
}

@test "shards write the grid of one pass, however long and uneven its coordinates are" {
    series "
x = np.cumsum(np.random.default_rng(1).integers(1, 3, 5000) / 10)
netcdf('long.nc', x=('x', x), y=('y', np.int32([5, -5])), v=('x y', np.ones((5000, 2), 'f4')))"
    for axis in x y; do
        for i in 0 1 2; do
            splitred sum long.nc --axis $axis --partial --shard $i/3 -o %r.shard
        done
        splitred merge 2.shard 0.shard --partial | splitred merge - 1.shard --to netcdf |
            cmp - <(splitred sum long.nc --axis $axis --to netcdf)
        splitred merge ./?.shard --partial | cmp - <(splitred sum long.nc --axis $axis --partial)
    done
}

@test "an even coordinate takes a few bytes, once for all arrays" {
    series "
v = ('time', np.ones(100000, 'f4'))
netcdf('long.nc', time=('time', np.arange(100000) / 4), p=v, q=v, r=v)"
    [[ $(splitred sum long.nc --partial | wc -c) -lt 500 ]]
}

@test "other coordinates, units and calendars are refused, unless with --no-align" {
    series "
year('lat.nc', 2002, 4, lat=[-30, 0, 30]); year('reversed.nc', 2002, 4, lat=[30.1, 0, -30.1])
year('units.nc', 2002, 4, units='degC'); year('calendar.nc', 2002, 4, calendar='360_day'); year('time.nc', 2001, 4)"
    for axis in time lat; do
        state a sum --select t --axis $axis
        for fault in lat units calendar time reversed; do
            state $fault sum --select t --axis $axis
            refuses "${fault/reversed/lat}" splitred merge a.state $fault.state
            refuses --no-align splitred merge a.state $fault.state
            gives "$(splitred sum --select t --axis $axis --concat a.nc $fault.nc --no-align)" \
                splitred merge a.state $fault.state --no-align
        done
    done
}

@test "axes in another order are refused" {
    series "
netcdf('a.nc', v=('z y x', np.ones((1, 2, 2))), r=('z y w', np.ones((1, 2, 3))))
netcdf('b.nc', v=('z x y', np.ones((1, 2, 2))), r=('z w y', np.ones((1, 3, 2))))"
    for name in v r; do
        state a sum --select $name --axis z
        state b sum --select $name --axis z
        refuses order splitred merge a.state b.state
    done
}

@test "the names of stations are compared" {
    series "
for day, (name, stations) in enumerate(dict(a='OsloRome', b='OsloRome', c='OsloBern').items()):
    netcdf(name + '.nc', time=('time', np.int32([day])), v=('time station', np.int32([[1, 2]])),
           station=('station letter', np.frombuffer(stations.encode(), 'S1').reshape(2, 4)))"
    for name in a b c; do
        state $name sum --select v --axis time
    done
    splitred merge a.state b.state --partial -o ab.state
    gives '2\n4' splitred merge ab.state
    refuses "'station'" splitred merge ab.state c.state
}

@test "shards of different files of a series are refused" {
    series "year('b.nc', 2002, 4); year('c.nc', 2001, 4, units='degC')"
    splitred sum a.nc:t --shard 0/2 --partial -o 0.shard
    refuses units splitred merge 0.shard <(splitred sum c.nc:t --shard 1/2 --partial)
    splitred sum b.nc:t --shard 1/2 --partial -o 1.shard
    refuses "'time'" splitred merge 0.shard 1.shard
}

@test "times that count from different days are not added up" {
    state a max --select time
    state b max --select time
    refuses "days since 2002-01-01" splitred merge a.state b.state
}

@test "states that were stacked, or made with --no-align, are joined along axis 0" {
    series "year('b.nc', 2002, 4); year('c.nc', 2003, 4)"
    for options in '--stack' '--concat --no-align'; do
        read -r -a job <<<"sum,argmax --select u --axis 0 $options"
        splitred "${job[@]}" a.nc b.nc --partial -o ab.state
        state c "${job[@]}"
        splitred merge ab.state c.state --to netcdf | cmp - <(splitred "${job[@]}" a.nc b.nc c.nc --to netcdf)
    done
}

@test "an array with no names pairs by position, and the others are still compared" {
    series "year('lat.nc', 2002, 4, lat=[1, 2, 3])"
    npy x.npy 'np.ones((2, 3, 2), "f4")'
    splitred count x.npy --partial -o x.state
    for name in a b lat; do
        state $name count --select t
    done
    gives 54 splitred merge x.state a.state b.state
    refuses "'lat'" splitred merge x.state a.state lat.state
}

@test "a sum is missing if all its elements are, in every state" {
    series "
for name, first, rows in (('a', 0, [[9, 9, 1], [9, 9, 9]]), ('b', 2, [[9, 2, 9]]), ('c', 3, [[9, 9, 9], [9, 9, 9]])):
    netcdf(name + '.nc', time=('time', np.arange(first, first + len(rows), dtype='i4')),
           v=('time x', np.float32(rows), {'_FillValue': np.float32(9)}), keep=('time', np.full(len(rows), first, 'i4')))"
    agrees sum,norm --select v --axis time
    gives 'nan\tnan\n2\t2\n1\t1' splitred merge a.state b.state c.state
    agrees sum,count --select v --axis time
    agrees sum --select v --axis time --where ':keep>0'
    gives 'nan\n2\nnan' splitred merge a.state b.state c.state
    gives '0\n0\n0' splitred merge a.state
}

@test "times that count as their numbers must have the same units in all states of a merge, and in a total" {
    for job in 'slope --with :time' 'count --where :time>0.3'; do
        for name in a b; do
            # shellcheck disable=SC2086
            state $name $job --select t
        done
        refuses 'units of time' splitred merge a.state b.state
        # shellcheck disable=SC2086
        refuses --concat splitred $job --select t a.nc b.nc --total
    done
    agrees slope --select t --with :time.year
    agrees count --select t --where ':time>=2002'
    for i in 0 1; do
        splitred slope a.nc b.nc --concat --select t --with :time --partial --shard $i/2 -o %r.shard
    done
    gives "$(splitred slope a.nc b.nc --concat --select t --with :time)" splitred merge 0.shard 1.shard
}

@test "positions are merged only if time is the first of the axes that the keys cover" {
    series "netcdf('z.nc', time=('time', np.arange(2.0), {'units': 'days since 2000-01-01'}), zone=('x', np.int32([1, 1])),
        u=('x time', np.eye(2)), t=('time x', np.eye(2)))"
    refuses positions splitred argmax z.nc:u --group :time.year,:zone --partial -o z.state
    splitred argmax z.nc:t --group :time.year,:zone --partial -o z.state
}

@test "an array that joined inputs pass over has one notice" {
    run --separate-stderr splitred count a.nc b.nc c.nc --concat --axis time
    # shellcheck disable=SC2154
    [[ $status -eq 0 && $stderr == *'a.nc: passed over'* && $stderr != *b.nc* ]]
}

@test "merge checks the coordinates of the axes that keys cover" {
    job=(sum --select '[tu]' --group ':time.year,:band')
    agrees "${job[@]}"
    refuses 'earlier input' splitred merge a.state a.state
    refuses 'earlier input' splitred merge ab.state b.state
    splitred merge a.state a.state --no-align
    series "year('north.nc', 2005, 2, lat=[40, 50, 60])"
    for keys in :time.year,:band :lon,:band; do
        state a sum --select t --group $keys
        state north sum --select t --group $keys
        refuses "'lat'" splitred merge a.state north.state
    done
}

@test "a key that a static condition rejects is not listed for joined inputs either" {
    agrees sum --select '[tu]' --group :band --where ':lat!=0'
    gives '7\t48' splitred count a.nc b.nc c.nc --concat --select t --group :band --where ':lat!=0' --axis time,lon
    gives '7\t32' splitred count a.nc a.nc --stack --select t --group :band --where ':lat!=0' --keep lat
    series "for name, number in ('a', 2001), ('b', 2002): year(name + '.nc', number, 1, ice=('lat', np.array([1, 0, 1 + number % 2 * 1e-12])))"
    gives '4\t0\n7\t2' splitred count a.nc b.nc --concat --select t --group :band --where ':ice>1' --axis time,lon
}
