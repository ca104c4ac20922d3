#!/usr/bin/env bats
# The command diff, and pairing by name.
# shellcheck disable=SC2154 # Bats sets stderr

load helpers

# differs OUTPUT ERRORS ARGUMENT...: diff exits 1 and prints just these.
differs() {
    run --separate-stderr splitred diff "${@:3}"
    [[ $status -eq 1 && $output == "$(printf '%b' "$1")" && $stderr == "$(printf '%b' "$2")" ]] || {
        printf '%s\n' "status $status" "$output" "$stderr"
        return 1
    }
}

@test "pairs go by name, in the first input's order, and only those that differ are shown" {
    py "np.savez('a', p=[3.0, 4], q=[1.0], r=[8]); np.savez_compressed('b', r=[4], q=[1.0], p=[3.0, 4])"
    differs 'r\t1\t1\t4\t0\t4\t1' '' a.npz b.npz
    differs 'p\t2\t0\t0\t0\t0\t0\nq\t1\t0\t0\t0\t0\t0\nr\t1\t1\t4\t0\t4\t1' '' a.npz b.npz --all
    differs '1\t1\t4\t0\t4\t1' '' <(cat a.npz) <(gzip <b.npz) --select r
    gives '' splitred diff a.npz b.npz --exclude r
    gives '' splitred diff a.npz b.npz --rtol 1
}

@test "an array with no pair, or of another shape, gets a line even under -q" {
    py "np.savez('a', p=[1], q=[1, 2]); np.savez('b', q=[[1, 2]], r=[1]); np.savez('c', p=[1], s=[1, 2])"
    differs '' 'splitred: a.npz:p: b.npz has no such array of numbers
splitred: a.npz:q: its shape is (2), but that of b.npz:q is (1,2)
splitred: b.npz:r: a.npz has no such array of numbers' a.npz b.npz -q --slice :1
    gives '' splitred diff a.npz:q c.npz:s
    run splitred diff a.npz c.npz --exclude p
    [[ $status -eq 1 && ${#lines[@]} -eq 2 ]]
}

@test "one changed element is found wherever it is, with any threads" {
    py "x = np.zeros(700001, 'f4')
np.save('b', x)
for at in (0, 32768, 700000):
    np.save(f'{at}', np.where(np.arange(x.size) == at, np.float32(2.0**-149), x))"
    for at in 0 32768 700000; do
        for threads in 1 2; do
            differs "700001\t1\t1.401298464324817e-45\t$at\t1\tinf" '' $at.npy b.npy -j $threads
        done
    done
    gives '' splitred diff b.npy b.npy
    gives '' splitred diff 700000.npy b.npy --slice :-1
}

@test "equal bytes of other dtypes or orders are not equal arrays" {
    npy f.npy 'np.float32([1])' i.npy 'np.float32([1]).view("i4")' c.npy 'np.arange(4).reshape(2, 2)' \
        t.npy 'np.arange(4).reshape(2, 2).T'
    run splitred diff f.npy i.npy -o d.npz
    [[ $status -eq 1 ]]
    py "d = np.load('d.npz'); assert d['differ'] == 1 and np.isnan(d['ulps'])"
    run splitred diff c.npy t.npy
    [[ $status -eq 1 && $output == $'4\t2\t1\t1\t1\t'* ]]
}

@test "streams of unknown length are compared by shape first" {
    differs '' 'splitred: standard input: its shape is (3), but that of b is (4)' - "$(seq 4 >b && echo b)" < <(seq 3)
}

@test "trouble is status 2, also numbers that cannot be read" {
    npy x.npy '[1.0]'
    py "np.savez('odd', x=[1.0], wide=np.zeros(1, np.clongdouble).view(np.longdouble))"
    refuses 'diff takes two inputs' splitred diff x.npy
    refuses '--axis means nothing to diff' splitred diff x.npy x.npy --axis 0
    refuses 'it is for diff' splitred sum x.npy --all
    refuses 'contradict' splitred diff x.npy x.npy --bitwise --atol 1
    refuses 'of 0 or more' splitred diff x.npy x.npy --rtol -1
    refuses 'odd.npz:wide: diff had to pass over it' splitred diff odd.npz odd.npz -q
    refuses 'odd.npz:wide: --check-finite had to pass over it' splitred sum odd.npz --check-finite -q
    gives '' splitred diff odd.npz odd.npz --exclude wide
}

@test "--with a file of several arrays gives each x the y of its name" {
    py "np.savez('a', p=[1, 2], q=[3]); np.savez('b', q=[10], p=[100, 1000], extra=[0]); np.save('x', [1])"
    printf '%s\n' k,q,mixed a,2,5 b,3,x >t.csv
    gives 'p\t2100\nq\t30' splitred dot a.npz --with b.npz
    gives '4260' splitred dot a.npz a.npz --with <(gzip <b.npz) --total --exclude extra
    gives '13' splitred dot t.csv:q --with t.csv
    gives '13' splitred dot t.csv --select 'q*' --with t.csv
    refuses "there is no array 'extra'" splitred dot b.npz --with a.npz
    refuses 'pick it as b.npz:NAME' splitred dot x.npy --with b.npz
}

@test "a table's text is compared, however it is quoted" {
    printf '%s\n' fruit,kg fig,1 'pear,2' lime,4 >a.csv
    printf '%s\r\n' '"fruit";"kg"' '"fig";1' '"pear";2.0' 'lime;4' >same.csv
    printf '%s\n' fruit,kg fig,1 plum,2 Lime,4 >b.csv
    gives '' splitred diff a.csv same.csv
    differs '' "splitred: a.csv:fruit: its texts differ from those of b.csv:fruit in 2 of 3 places, first at index 1: \
'pear' against 'plum'" a.csv b.csv -q
    gives '' splitred diff a.csv b.csv --exclude fruit
    gives '' splitred diff a.csv b.csv --slice :1
    fails 1 "'lime' against 'Lime'" splitred diff a.csv:fruit <(gzip <b.csv) --select fruit --slice 2:
    cut -d, -f2 a.csv >kg.csv
    differs '' 'splitred: a.csv:fruit: kg.csv has no such array' a.csv kg.csv -q
    printf '%s\n' fruit,kg 1,1 2,2 3,4 >coded.csv
    differs '' 'splitred: a.csv:fruit: it holds text, but coded.csv:fruit holds numbers' a.csv coded.csv
}

@test "the names of rows, and a column with nothing in it, are compared" {
    printf '%s\n' 'p q' '"r1" 1 2' '"r2" 3 4' >a.txt
    fails 1 "'r2' against 'r9'" splitred diff a.txt <(sed s/r2/r9/ a.txt) -q
    printf '%s\n' n,spare 1, 2, >a.csv
    gives '' splitred diff a.csv a.csv
    differs 'spare\t2\t1\tnan\t1\tnan\tnan' '' a.csv <(sed 3s/$/5/ a.csv)
}

@test "more text than --memory is compared, from pipes too" {
    py "
rows = [f'{i:08x}-{\"é\" * 40}-{i * i},{i % 3},k{i % 5}\n' for i in range(60000)]
open('a.csv', 'w').writelines(['id,n,kind\n', *rows])
rows[59990] = rows[59990].replace('-3598800100', '-3598800101')
open('b.csv', 'w').writelines(['id,n,kind\n', *rows])"
    gives '' splitred diff <(cat a.csv) <(gzip -1 <a.csv) --memory 4M
    fails 1 "in 1 of 60000 places, first at index 59990: '...ééééé-3598800100' against '...ééééé-3598800101'" \
        splitred diff <(cat a.csv) b.csv --memory 4M
}

@test "a column whose first word comes after the sample is compared" {
    py "open('a.csv', 'w').write('n,remark\n' + '1,\n' * 200000 + '2,late\n')"
    gives '' splitred diff a.csv <(cat a.csv)
    fails 1 "index 200000: 'late' against 'gone'" splitred diff a.csv <(sed s/late/gone/ a.csv)
}

@test "NumPy's strings are compared by their text, in any width, order or record" {
    py "s = np.array([['a', 'bé'], ['', 'c']])
np.save('a', s); np.save('wide', np.asfortranarray(s.astype('>U9'))); np.save('bytes', np.char.encode(s)); np.save('t', s.T)
r = np.array([('x', 1), ('y', 2)], 'U1,i4'); np.save('r', r); r['f0'][1] = 'z'; np.save('z', r)
np.savez_compressed('m', s=s[0], v=np.eye(2))"
    gives '' splitred diff a.npy wide.npy
    gives '' splitred diff <(gzip <a.npy) bytes.npy
    fails 1 "in 2 of 4 places, first at index 1: 'bé' against ''" splitred diff a.npy t.npy
    fails 1 "'y' against 'z'" splitred diff <(cat r.npy) <(gzip <z.npy)
    gives '' splitred diff m.npz m.npz --slice 0,1
}

@test "NumPy's times are compared by the instant" {
    py "d = np.array(['1969-12-01', 'NaT', '2024-03-01'], 'M8[D]')
for name, unit in dict(days='D', months='M', nanos='ns', steps='20m').items():
    np.save(name, d.astype(f'>M8[{unit}]'))
np.save('late', d + np.array([0, 0, 1], 'm8[ns]')); np.save('count', d.view('i8'))
d[1] = '2000-02-29'; np.save('filled', d)
np.save('hours', np.array([1, -3], 'm8[h]')); np.save('seconds', np.array([3600, -10800], 'm8[s]'))"
    for other in days months nanos steps; do
        gives '' splitred diff days.npy <(cat "$other.npy")
    done
    fails 1 'index 2: 2024-03-01 against 2024-03-01T00:00:00.000000001' splitred diff months.npy late.npy
    fails 1 'index 1: missing against 2000-02-29' splitred diff nanos.npy filled.npy
    gives '' splitred diff nanos.npy filled.npy --skip-nan -q
    fails 1 'it holds datetime64[D], but count.npy holds numbers' splitred diff days.npy count.npy
    gives '' splitred diff hours.npy seconds.npy
}

@test "what cannot be compared never passes as equal" {
    py "np.savez('a', v=[1], ragged=np.array([[1], [2, 3]], object)); np.savez('b', v=[1], blob=np.zeros(2, 'V5'))"
    refuses 'a.npz:ragged: diff had to pass over it: it holds pickled objects' splitred diff a.npz a.npz -q
    refuses 'b.npz:blob: diff had to pass over it' splitred diff b.npz b.npz -q
    gives '' splitred diff a.npz b.npz --exclude ragged --exclude blob -q
}

# grid FILE UNITS CALENDAR TIMES [KEY=VALUE...]: a Zarr group of time, lat, lat's bounds, and v on both axes.
grid() {
    py "import json, os
given = dict(lat=[-5, 0, 7], units='mm', turned=False, swapped=False) | dict($(IFS=, && echo "${*:5}"))
time, lat = np.array($4), np.array(given['lat'], 'f8')
v, bounds = np.add.outer(np.arange(time.size), 2.0 ** np.argsort(np.argsort(lat)) * 10), np.add.outer(lat, [-1, 1])
def put(name, x, axes, **attributes):
    os.makedirs(f'$1/{name}')
    x.tofile(f'$1/{name}/' + '.'.join('0' * x.ndim))
    json.dump(dict(zarr_format=2, shape=x.shape, chunks=x.shape, dtype=x.dtype.str, order='C', compressor=None,
                   filters=None, fill_value=None), open(f'$1/{name}/.zarray', 'w'))
    json.dump(dict(_ARRAY_DIMENSIONS=axes, **attributes), open(f'$1/{name}/.zattrs', 'w'))
put('time', time, ['time'], units='$2', calendar='$3')
put('lat', lat, ['lat'], bounds='edges')
put('edges', bounds[:, ::-1] if given['swapped'] else bounds, ['lat', 'side'])
put('v', *((v.T, ['lat', 'time']) if given['turned'] else (v, ['time', 'lat'])), units=given['units'])
open('$1/.zgroup', 'w').write('{\"zarr_format\": 2}')"
}

@test "axes pair by name, and a reversed coordinate is read reversed" {
    local days=('days since 1990-01-01' standard '[0, 1, 2]')
    grid a "${days[@]}"
    grid turned "${days[@]}" turned=True
    grid down "${days[@]}" 'lat=[7, 0, -5]' turned=True
    grid swapped "${days[@]}" 'lat=[7, 0, -5]' swapped=True
    grid moved "${days[@]}" 'lat=[-5, 0, 8]'
    for other in turned down swapped; do
        gives '' splitred diff a $other
        gives '' splitred diff a:v $other:v --slice 1:,:1
        run -1 splitred diff a:v $other:v --no-align
    done
    differs '' 'splitred: a:lat: this coordinate has other values than moved:lat; to pair by position, give --no-align' \
        a:v moved:v -q
    gives '' splitred diff a:v moved:v --no-align
}

@test "units and calendars are compared" {
    grid a 'days since 1990-01-01' noleap '[0, 1]'
    grid inches 'days since 1990-01-01' 365_day '[0, 1]' "units='in'"
    grid real 'days since 1990-01-01' gregorian '[0, 1]'
    differs '' "splitred: a:v: its units are 'mm', but those of inches:v are 'in'" a inches -q
    differs '' "splitred: a:time: its calendar is 'noleap', but that of real:time is 'gregorian'" a real --select time
    npy time.npy '[0, 1]'
    gives '' splitred diff a:time time.npy
}

@test "times are compared by the instant, in every calendar" {
    while IFS='|' read -r calendar units times other other_times; do
        rm -rf a b c
        grid a "$units" "$calendar" "$times"
        grid b "$other" "$calendar" "$other_times"
        grid c "$other" "$calendar" "np.add($other_times, 1)"
        gives '' splitred diff a b
        fails 1 'a:time: its times differ' splitred diff a:time c:time
    done <<'END'
standard|days since 1582-10-04|[1, 2]|Hours since 1582-10-15 0:0:0.0|[0, 24]
standard|hours since 1-1-1 00:00:0.0|[17067072]|d since 1948-01-01T00:00:00Z|[0]
proleptic_gregorian|days since 1582-10-04|[11]|sec since 15821015|[0]
julian|days since 1900-02-28|[2]|minutes since 1900-3-1 00:00 -5:30|[-330]
noleap|days since 2000-02-28|[1.5]|hours since 2000-03-01 13:00:00 +0100|[0]
all_leap|days since 2001-02-28|[2 + 1 / 24]|hr since 2001-03-01 UTC|[1]
360_day|months since 1999-02-30|[12]|days since 2000-03-01|[-1]
standard|nanoseconds since 1970-01-01|[946684800000000001]|ns since 2000-01-01|[1]
END
}

@test "a time is spelt in its calendar, and meets NumPy's" {
    grid a 'days since 2001-01-01' 360_day '[59.5]'
    grid b 'days since 2001-02-01' 360_day '[30]'
    fails 1 '2001-02-30T12:00:00 against 2001-03-01' splitred diff a:time b:time
    grid c 'hours since 2001-01-01' standard '[24 * 59]'
    npy day.npy "np.array(['2001-03-01'], 'M8[D]')"
    gives '' splitred diff c:time day.npy
    run -1 splitred diff b:time day.npy
}

@test "an enum is compared by its labels, and a grid's strings by their text" {
    cp "$TESTDATA"/diff/*.h5 .
    run splitred count a.h5
    [[ $output != *"install the package"* ]] || skip "${output##*: }"
    gives '' splitred diff a.h5 renumbered.h5
    fails 1 "in 2 of 3 places, first at index 1: 'green' against 'amber'" splitred diff a.h5:light other.h5:light
    fails 1 "'Allée' against 'Allee'" splitred diff a.h5:street other.h5:street
    npy words.npy "['red', 'green', 'green']" codes.npy '[1, 3, 3]'
    gives '' splitred diff a.h5:light words.npy
    gives '' splitred diff a.h5:light codes.npy
}
