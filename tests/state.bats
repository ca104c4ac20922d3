#!/usr/bin/env bats
# The state format: its bytes, its golden files, and what is done with bad ones.

load helpers

OPS=sum,asum,sumsq,norm,mean,var,std,min,max,absmin,absmax,argmin,argmax,count,nans,infs,nonzero

reader() {
    "${PYTHON:-python3}" "$ROOT/tests/state/reader.py" "$1"
}

# forge CODE: runs Python with the functions of tests/state/forge.py.
forge() {
    PYTHONPATH=$ROOT/tests/state "${PYTHON:-python3}" -c "from forge import *
$1"
}

@test "the stored states of every format open, also once they are written again" {
    for state in "$TESTDATA"/states/*.state; do
        splitred merge "$state" -H | diff "${state%.state}.txt" -
        splitred merge "$state" --partial | splitred merge -H | diff "${state%.state}.txt" -
    done
    for state in "$TESTDATA"/order-states/*.state; do
        splitred merge "$state" --partial | splitred merge -q | diff "${state%.state}.txt" -
    done
    cd "$TESTDATA/states/format3"
    for state in *.state; do
        names=(-H)
        [[ ! -e $TESTDATA/order-states/$state ]] || names=()
        splitred merge "$state" -q "${names[@]}" | diff "${state%.state}.txt" -
    done
    splitred merge series.state series.next | diff series.both -
    splitred merge middle.shard ends.shard | diff shards.txt -
    splitred merge ../middle.shard ../ends.shard | diff ../shards.txt -
}

@test "the writer reproduces the stored states of format 3" {
    "$TESTDATA/states/format3/generate"
    diff -r -x generate -x bands.state -x text-keys.state "$TESTDATA/states/format3" .
    for name in bands text-keys; do # the stored ones lack the names of their keys
        splitred merge -H "$name.state" | diff "$TESTDATA/states/format3/$name.txt" -
    done
}

@test "states of older formats merge with those of format 3" {
    for old in "$TESTDATA"/states/*.state "$TESTDATA"/order-states/*.state; do
        new=$TESTDATA/states/format3/${old##*/}
        splitred merge -q "$new" "$new" >want
        splitred merge -q "$old" "$new" | diff want -
        splitred merge "$new" "$old" --partial | splitred merge -q | diff want -
    done
    cd "$TESTDATA/states"
    splitred merge middle.shard format3/ends.shard | diff shards.txt -
}

@test "an old state of counts keeps its options and its shards" {
    printf 'k,v\na,-1\nb,2\na,3\na,9\n' >t.csv
    job=(counts t.csv:v --abs --missing '9,8' --where ':k==a' --where '< 5')
    forge "
options = ' --abs --missing 9,8 --where SRC!=0 --where <5'
job = bytes([1, 0]) + text(options) + bytes([2, 1, 1, 0])
table = text('v') + text('v') + text('f64 ()') + text('f64') + bytes([4, 0, 0, 1]) + count(0xF03F) + count(1024) + b'\1'
seal('old', b'\x89SRTALLY' + job + table)"
    splitred "${job[@]}" --partial --shard 1/2 -o new
    gives '1\t1\n3\t1' splitred merge old new
    splitred "${job[@]/5/6}" --partial --shard 1/2 -o other
    refuses 'other: a state of a different job' splitred merge old other
}

@test "a reader written from the manual gets the same results" {
    for folder in "$TESTDATA"/states{,/format3}; do
        for name in floats integers missing groups text-keys batch pairs mixed-pairs weighted chosen; do
            reader "$folder/$name.state" | diff "$folder/$name.txt" -
        done
        reader "$folder/ends.shard" | cut -f 2- | diff <(sed 3,4d "$folder/shards.txt") -
    done
    for name in series all-missing; do
        reader "$folder/$name.state" | diff "$folder/$name.txt" -
    done
}

@test "the manual's example is what is written" {
    want=$(sed -n '/^89 53 52 44/,/^\.Ed/s/  .*//p' "$ROOT/man/splitred-state.5" | xargs)
    [[ $(printf '1\n2.5\n' | splitred sum,argmax --partial | od -An -v -tx1 | xargs) == "$want" ]]
}

@test "the bytes do not follow the schedule, the storage order or the source" {
    py "
rng = np.random.default_rng(2)
x = rng.normal(size=(300, 7, 5)) * 2.0 ** rng.integers(-600, 600, (300, 7, 5))
x[:, 1] = rng.choice([0, -0., 1, np.inf, -np.inf, np.nan], (300, 5), p=[.4, .4, .194, .002, .002, .002])
x.tofile('c.bin'); x.T.tofile('f.bin'); x.astype('>f8').tofile('big.bin')"
    for job in "$OPS" "$OPS --axis 0" "sum,max --axis 0,1" "min --axis 2" "argmax --axis 0,2 --skip-nan"; do
        read -r -a state <<<"splitred $job --partial --dtype f64"
        "${state[@]}" --shape 300,7,5 --device cpu --runs 1 <c.bin >want
        "${state[@]}" --shape 300,7,5 --runs 37 --chunk 4K <c.bin | cmp want -
        "${state[@]}" --shape 300,7,5 --endian big --runs 5 <big.bin | cmp want -
        "${state[@]}" --shape 300,7,5 --order F <f.bin | cmp want -
        "${state[@]}" --shape -1,7,5 --chunk 8K < <(gzip <c.bin) | cmp want -
        "${state[@]}" --shape 300,7,-1 --order F < <(cat f.bin) | cmp want -
    done
}

@test "a full job is canonical too, and names the option in which jobs differ" {
    py "
rng = np.random.default_rng(4)
x = rng.normal(size=(300, 35)) * 2.0 ** rng.integers(-600, 600, (300, 35))
x[:, :9] = rng.choice([0, -0., 1, np.inf, np.nan], (300, 9), p=[.4, .4, .194, .003, .003])
np.save('x', x); np.save('y', np.where(rng.random(x.shape) < .99, x, x[::-1])); np.save('w', rng.integers(3, size=300) / 3)"
    for job in "cov,corr,reldist,argdiff,ulps,differ,dot,mean --with y.npy" "count,differ,maxdiff,ulps --with y.npy" \
        "std,argmin,nans --weights w.npy" "$OPS --where >-1 --abs"; do
        read -r -a state <<<"splitred $job x.npy --axis 0 --partial"
        "${state[@]}" --device cpu --runs 1 >want
        "${state[@]}" --runs 37 --chunk 4K | cmp want -
        splitred merge want --partial | cmp want -
    done
    splitred differ x.npy --with y.npy --partial -o plain
    for option in --abs --bitwise --atol=1 --rtol=1 --where='>0'; do
        refuses "${option%%=*}" splitred merge plain <(splitred differ x.npy --with y.npy --partial "$option")
    done
}

@test "a sum of ordinary data takes a few bytes" {
    py "np.save('x', np.random.default_rng(3).normal(size=(1000, 100)).astype('f4'))"
    [[ $(splitred sum x.npy --axis 1 --partial | wc -c) -lt 9000 ]]
}

@test "any changed or lost byte is blamed on its own state" {
    printf '1\n2.5\n' | splitred var,argmax --ddof 1 --partial -o plain.state
    for good in plain.state "$TESTDATA"/states/format3/{rounding,words,edges}.state "$TESTDATA"/states/missing.state \
        "$TESTDATA"/order-states/words.state; do
        py "
good = open('$good', 'rb').read()
for at in range(len(good)):
    open(f'cut{at}.bad', 'wb').write(good[:at])
    open(f'flip{at}.bad', 'wb').write(good[:at] + bytes([good[at] ^ 1 << at % 8]) + good[at + 1:])
open('longer.bad', 'wb').write(good + b'\0')"
        for bad in *.bad; do
            status=0
            splitred merge "$good" "$bad" >>output 2>message || status=$?
            [[ $status -eq 2 && $(<message) =~ ^"splitred: $bad: ".*(damaged|empty) ]]
        done
        rm ./*.bad
    done
    [[ ! -s output ]]
}

@test "an unknown field is passed over if its tag is even, and refused if it is odd" {
    forge "
for tag in 200, 201:
    new = field(tag, b'later')
    forge3(f'job.{tag}', job=new); forge3(f'body.{tag}', body=new); forge3(f'array.{tag}', array=new)
    forge3(f'grid.{tag}', array=field(23, new)); forge3(f'axis.{tag}', array=field(23, field(5, count(len(new)) + new)))
    forge3(f'coordinate.{tag}', body=field(3, new)); forge3(f'accumulator.{tag}', accumulators=new, cell=text('more'))
forge3('op.201', ops='sum,mode'); forge3('option.201', options=1 << 20); forge3('dtype.201', dtype='f128')"
    for state in *.200; do
        gives 6 splitred merge "$state" "$state"
    done
    for state in *.201; do
        refuses 'needs a newer splitred' splitred merge "$state"
    done
}

@test "fields that contradict each other are damage" {
    forge "
def grid(name, length, runs, number=1):
    axis = field(1, text('x')) + field(3, count(number))
    coordinate = field(5, text('i32')) + field(7, count(length)) + field(11, runs)
    forge3(name, body=field(3, coordinate), array=field(23, field(5, count(len(axis)) + axis)))
grid('sound', 2, b'\2\2')
grid('short.bad', 2, b'\2\1'); grid('long.bad', 2, b'\2\3'); grid('axis.bad', 3, b'\2\3'); grid('number.bad', 2, b'\2\2', 2)
forge3('order.bad', array=field(1, text('again'))); forge3('size.bad', array=field(21, b'\x20\0'))
forge3('join.bad', array=field(21, count(1))); forge3('cut.bad', array=field(19, count(1)))
forge3('keys.bad', array=field(17, count(1))); forge3('lack.bad', ops='sum,max'); forge3('full.bad', options=4)"
    gives 3 splitred merge sound
    for bad in *.bad; do
        refuses "the state is damaged" splitred merge "$bad"
    done
}

@test "other files and newer versions are named" {
    echo 1 >one.txt
    forge "forge('new.state', 'sum', b'', version=4)"
    refuses "one.txt: not a state" splitred merge one.txt
    refuses "new.state: the state has format version 4" splitred merge new.state
    refuses "absent.state: No such file" splitred merge absent.state
    refuses "standard input: not a state" splitred merge < <(yes)
}

@test "values that no input gives are refused, whatever the checksum says" {
    forge "
forge('sound', 'var', b'\0\0' + exact(3) + exact(5))
forge('sound-gap', 'maxdiff', b'\0' + exact(3) + b'\0\0', version=2)
forge('variance.bad', 'var', b'\0\0' + exact(3) + exact(1, 2))
forge('no-squares.bad', 'std', b'\0\0' + exact(1, -1074) + b'\0')
forge('large.bad', 'sum', b'\0' + exact(1, 1025))
forge('small.bad', 'dot', b'\0' + exact(1, -2149))
forge('of-nothing.bad', 'sum', b'\0' + exact(1), shape=[0])
forge('fraction.bad', 'sum', b'\0' + exact(1, -1), dtype='i32')
forge('negative.bad', 'sumsq', b'\0' + exact(-1))
forge('even.bad', 'sum', b'\0' + exact(2))
forge('integer-nan.bad', 'sum', b'\x10', dtype='int8')
forge('nans.bad', 'count', b'\x10\3')
forge('extreme.bad', 'max', b'\0' + exact(1, 7), dtype='int8')
forge('precise.bad', 'max', b'\0' + exact(2**24 + 1), dtype='f32')
forge('index.bad', 'argmax', b'\0' + exact(1) + count(2))
forge('cells.bad', 'sum', b'\0\0', shape=[1, 2**59])
forge('size.bad', 'sum', b'\0\0', shape=[2**40, 2**40], reduced=3)
forge('keys.bad', 'sum', b'\0\2\0\0', shape=[2**59], keys=text('i64') + count(2**59))
forge('key.bad', 'sum', count(256) + b'\2\0\0', keys=text('uint8') + count(1))
forge('groups.bad', 'sum', b'\0\1\0\0', keys=text('i64') + count(1))
forge('shards.bad', 'sum', b'\0\0', shards=[2, 1, 1, 3])
forge('version.bad', 'differ', b'\0\0')
forge('differing.bad', 'differ', b'\0\3', version=2)
forge('left-out.bad', 'count', b'\0\3\0', version=2)
forge('gap.bad', 'maxdiff', b'\0' + exact(1) + exact(1) + b'\0', version=2)
forge('wide-gap.bad', 'maxdiff', b'\0' + exact(1, 1025) + b'\0\0', version=2)
forge('lone-nan.bad', 'dist', b'\x40\0', version=2)
forge('ops.bad', 'sum,sum', b'\0\0')"
    gives 0.25 splitred merge sound
    gives 3 splitred merge sound-gap
    for bad in *.bad; do
        refuses "$bad: byte " splitred merge "$bad"
    done
}

@test "sums at the limits merge, and joined arrays stay within them" {
    forge "
n, top = 2**59, 2**64 - 1
forge('integers', 'sumsq,var', b'\0\0' + exact(top, 59) + exact(top * top, 59), dtype='u64', shape=[n])
top = 2**53 - 1
forge('floats', 'mean,std,sum', b'\0\0' + exact(-top, 971 + 59) + exact(top * top, 2 * 971 + 59), shape=[n])"
    gives "$(py 'print((2**64 - 1)**2 << 60)')\t0" splitred merge integers integers
    gives '-1.7976931348623157e+308\t0\t-inf' splitred merge floats floats
    refuses "limit of 2^63 bytes" splitred merge floats floats floats
}
