#!/usr/bin/env bats
# Percentiles, distinct, counts and hist. SEED picks other random jobs.

load helpers

check() {
    [[ -x $1 ]] || skip "$1 is not built"
    "${PYTHON:-python3}" "$ROOT/tests/order/check.py" "$1" --seed "${SEED:-1}" --count "$2"
}

use_kernels() {
    SMALL=$BUILD/small/splitred
    if [[ $SPLITRED_DEVICE == cpu ]]; then
        use_emulator
        SMALL=$BUILD/small/emulator/splitred
        export SPLITRED_DEVICE=gpu
    fi
}

# on_terminal WIDTH WORD...: what splitred shows on a terminal of that width.
on_terminal() {
    "${PYTHON:-python3}" -c '
import fcntl, os, struct, subprocess, sys, termios, tty
screen, terminal = os.openpty()
tty.setraw(terminal)
fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, int(sys.argv[1]), 0, 0))
status = subprocess.call(["splitred", "-q", *sys.argv[2:]], stdout=terminal)
os.close(terminal)
try:
    while data := os.read(screen, 65536):
        sys.stdout.buffer.write(data)
except OSError:
    sys.exit(status)' "$@"
}

@test "random jobs are exact, across every block size" {
    [[ $SPLITRED_DEVICE == cpu ]] || skip "this is a run for the GPU"
    check "$BUILD/small/splitred" 150
}

@test "the kernels are exact on random jobs" {
    use_kernels
    check "$SMALL" 40
}

@test "more counters than a block has are exact too" {
    use_kernels
    want=$(py "x = np.random.default_rng(1).integers(0, 9000, 20000, 'i4').repeat(2)
np.save('x.npy', x)
print(*np.bincount(x, minlength=9000), sep='\\n')")
    gives "$want" bash -c 'splitred hist x.npy --range 0,9000 --bins 9000 | cut -f3'
    gives "$(grep -vx 0 <<<"$want")" bash -c 'splitred counts x.npy | cut -f2'
}

@test "floats beside each edge go to their own bins" {
    [[ -x $BUILD/small/splitred ]] || skip "the small build is missing"
    py "edges = np.array([-np.inf, -2.7, -1, -0.3, 0, 0.1, 0.1001, 0.1002, 1.5, 3.3])
for code in 'f4', 'f2':
    near = [np.nextafter(edges.astype(code), np.array(to, code)) for to in (-np.inf, edges, np.inf)]
    x = np.concatenate([np.random.default_rng(1).standard_normal(1200).astype(code), *near, np.array([-0.0, np.nan], code)])
    np.save(code, np.random.default_rng(1).permutation(x))
    for name, y in (code, x), (code + '--abs', abs(x)):
        np.savetxt(name, np.histogram(y[y == y].astype('f8'), edges)[0], '%d')"
    for code in f4 f2; do
        for option in '' --abs; do
            "$BUILD/small/splitred" hist -q -j1 $code.npy $option --edges=-inf,-2.7,-1,-0.3,0,0.1,0.1001,0.1002,1.5,3.3 >got
            gives "$(cat $code$option)" cut -f3 got
        done
    done
}

@test "a percentile is rounded once, and its rank is exact" {
    gives 'median\tsum\tp99.9\tdistinct\n2.5\t10\t3.997\t4' splitred median,sum,p99.9,distinct --header < <(seq 4)
    gives '29\t29' bash -c 'seq 0 100 | splitred p29,p29.0 --method lower'
    npy wide.npy 'np.array([-1.7e308, 1.7e308])' long.npy 'np.array([2**63 - 3, 2**63 - 1])'
    gives '0\t-8.5e+307' splitred median,p25 wide.npy
    gives 9223372036854775805 splitred median long.npy --method lower
}

@test "a total tells apart integers that round to one double" {
    npy a.npy 'np.array([2**63 - 2, 2**63 - 1, -1])' b.npy 'np.array([2**63, 2**63 + 1], "u8")'
    gives '9223372036854775807\t9223372036854775808\t5' splitred median,p75,distinct a.npy b.npy --total --method lower
}

@test "a pipe, and keys, larger than --memory are spooled" {
    want=$(py "x = np.random.default_rng(1).permutation(600000).astype('f8')
keys = (x % 3).astype('u1')
np.save('x.npy', x)
np.save('k.npy', keys)
for key in range(3): print(key, np.median(x[keys == key]), 200000, sep='\\t')")
    gives '299999.5\t599999' bash -c 'cat x.npy | splitred median,max --memory 2M'
    gives "$want" splitred median,count x.npy --group k.npy --memory 4M
}

@test "medians by a key of a table's columns are kept in memory, over many batches" {
    want=$(py "rng = np.random.default_rng(1)
keys, x = rng.integers(0, 5, 30000), 2 * rng.integers(0, 999, (3, 30000))
np.savetxt('t.csv', np.vstack([keys, x]).T, '%d', ',', header='k,a,b,c', comments='')
for column in x:
    for key in range(5): print(int(np.median(column[(keys == key) & (x[0] > 99)])))")
    for chunk in 20K 10M; do
        splitred median t.csv --group :k --where ':a>99' --chunk $chunk -j3 --no-name >got
        gives "$want" cut -f2 got
    done
}

@test "many distinct values are counted on all threads, between merges of their list" {
    py "x = np.random.default_rng(1).integers(-400000, 400000, 1500000) * 0.37
x[::3] = 5
np.save('x.npy', x)
values, counts = np.unique(x, return_counts=True)
np.savez('want', value=values, count=counts)"
    for flags in -j1 '-j3 --memory 40M'; do
        read -ra flags <<<"$flags"
        splitred counts x.npy "${flags[@]}" --no-name -o got.npz
        gives '' splitred diff got.npz want.npz
    done
}

@test "values that do not fit are refused, and the old output stays" {
    npy x.npy 'np.arange(600000) * 0.1'
    echo old >out
    refuses 'x.npy: it has' splitred counts x.npy --memory 4M -o out
    refuses '--memory' splitred distinct x.npy --memory 4M -o out
    refuses '--bins' splitred hist x.npy --bins 1000000 --memory 4M -o out
    gives old cat out
}

@test "joined inputs keep their own offsets" {
    py "import gzip
np.savez_compressed('a.npz', v=[3, 1, 2, 9], o=[0, 3, 4])
np.savez('b.npz', v=[8, 6, 5], o=[0, 0, 3])"
    gives '2\t6\n9\t9\nnan\t0\n6\t19' splitred median,sum a.npz b.npz --concat --offsets :o
    npy x.npy 'np.arange(5)' short.npy 'np.array([0, 3])' keys.npy 'np.array([1, 2])'
    refuses 'offsets end at 3' splitred median x.npy --offsets short.npy -o out
    refuses 'there are 2 keys' splitred median x.npy --group keys.npy
}

@test "a table from a pipe gives values, keys and conditions at once" {
    printf 'site,year,v\nb,1,4\na,2,1\nb,2,8\nc,1,5\nb,2,1\n' >t.csv
    gives 'a\t1\t1\nb\t4.5\t2' splitred median,distinct --group :site --select v --where ':year>1' < <(gzip <t.csv)
    gives 'value\tcount\na\t1\nb\t3\nc\t1' splitred counts t.csv:site --header
    gives 'a\t1\nb\t2' splitred counts t.csv:site --where ':year>1'
    gives 'c\t1' splitred counts t.csv:site --missing a,b
    refuses 'it is text' splitred counts t.csv:site --where '>0'
}

@test "the empty segments of a single row move no cell" {
    npy x.npy 'np.arange(300.0)[None]' o.npy 'np.array([0, 0, 1, 1])'
    gives "$(splitred mean x.npy --offsets o.npy)" splitred median x.npy --offsets o.npy --chunk 4K
}

@test "bad ops and bins are refused" {
    seq 3 >x
    refuses 'from 0 to 100' splitred p100.5 x
    refuses '17 decimal places' splitred p1.000000000000000001 x
    refuses 'p5 is repeated' splitred p5,p5 x
    refuses 'at most 64 ops' splitred "sum$(printf ',p%d' {1..64})" x
    refuses 'cannot keep median' splitred median x --partial -o s
    refuses 'must rise' splitred hist x --edges 1,1
    refuses 'at least two' splitred hist x --edges 1
    refuses 'LO is above HI' splitred hist x --range 1.0000000000000000000001,1
    refuses 'two finite numbers' splitred hist x --range 0,inf
    refuses 'both set the bins' splitred hist x --edges 1,2 --bins 3
}

@test "hist says what it did not count" {
    npy x.npy 'np.array([np.nan, 1, 7, np.inf])'
    run --separate-stderr splitred hist x.npy --edges 0,2
    # shellcheck disable=SC2154
    [[ $output == $'0\t2\t1' && $stderr == *'1 NaN, and 2 elements outside the bins' ]]
}

@test "bars fit the terminal, and counts is an aligned table" {
    npy x.npy 'np.repeat([0, 1, 3], [400, 110, 1])'
    LC_ALL=C.UTF-8 gives 'low  high  count\n  0     1    400  ██████████\n  1     2    110  ██▊\n  2     3      0\n  3     4      1  ▏' \
        on_terminal 28 hist x.npy --range 0,4 --bins 4
    LC_ALL=C gives 'low  high  count\n  0     4    511  ############' on_terminal 30 hist x.npy --edges 0,4
    gives 'value  count\n    0    400\n    1    110\n    3      1' on_terminal 80 counts x.npy
}

@test "states of counts and hist merge to what one command gives" {
    npy x.npy 'np.array([2**62 + 1, 5, -3, 5, 2**62, 5, 0])'
    printf 'k,v\nb,1\na,2\nb,3\n' >t.csv
    for job in 'counts x.npy' 'hist x.npy --range -4,6.1 -q' 'counts t.csv:k'; do
        read -ra words <<<"$job"
        for i in 0 1 2; do
            splitred "${words[@]}" --shard $i/3 --partial -o s$i
        done
        splitred merge s2 s0 --partial -o most
        gives "$(splitred "${words[@]}")" splitred merge -q s1 most
    done
    refuses 'shard 1/3 is missing' splitred merge most
    refuses 's0: shard 0/3 is repeated' splitred merge most s0
}

@test "states of other jobs, and damaged ones, are refused" {
    seq 5 >x
    splitred hist x --edges 0,9 --partial -o a
    splitred hist x --edges 0,8 --partial -o edges
    splitred hist x --edges 0,9 --abs --partial -o abs
    splitred counts x --partial -o counts
    splitred sum x --partial -o sum
    head -c -1 a >short
    for other in edges abs counts sum short; do
        refuses "$other: " splitred merge a $other
    done
}

@test "a state of counts holds any 64-bit integer, and no float among integers" {
    npy i.npy 'np.array([-2**63, 2**63 - 1])'
    npy u.npy 'np.array([0, 2**64 - 1], "u8")'
    npy f.npy '[0.5]'
    npy n.npy '[np.nan]'
    for name in i u f n; do
        splitred counts $name.npy --partial -o $name.state
        gives "$(splitred counts $name.npy)" splitred merge $name.state
    done
    for other in u.npy f.npy; do
        splitred counts i.npy $other --total --partial -o total.state
        gives "$(splitred counts i.npy $other --total)" splitred merge total.state
    done
    py "import zlib
for name in 'fn':
    state = open(name + '.state', 'rb').read()[:-4].replace(b'f64', b'i64')
    open(name + '.state', 'wb').write(state + zlib.crc32(state).to_bytes(4, 'little'))"
    for name in f n; do
        refuses "a value is not of its table's type" splitred merge $name.state
    done
}

@test "stored states of counts and hist open" {
    for state in "$TESTDATA"/order-states/*.state; do
        splitred merge -q "$state" | diff "${state%.state}.txt" -
    done
}
