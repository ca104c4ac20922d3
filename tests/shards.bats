#!/usr/bin/env bats
# Partial results merge to the bytes of one pass.

load helpers

OPS=sum,asum,sumsq,norm,mean,var,std,min,max,absmin,absmax,argmin,argmax,count,nans,infs,nonzero

# x.npy, y.npy and keys k.npy of 23 rows, and their rows in three parts: x0.npy, x1.npy (empty), x2.npy and so on.
arrays() {
    py "
rng = np.random.default_rng(6)
def values(dtype):
    if dtype == 'wide':
        return rng.normal(size=(23, 4, 3)) * 2.0 ** rng.integers(-1074, 1020, (23, 4, 3))
    if dtype == 'special':
        return rng.choice([0, -0., 1, 2.5, np.inf, -np.inf, np.nan], (23, 4, 3), p=[.2, .2, .3, .21, .03, .03, .03])
    if dtype[0] == 'f':
        return rng.normal(size=(23, 4, 3)).astype(dtype)
    return rng.integers(0, 2**64, (23, 4, 3), 'u8').astype(dtype)
for name, whole in dict(x=values('$1'), y=values('$1'), k=rng.integers(-3, 3, 23).astype('i2')).items():
    np.save(name, whole)
    for i, part in enumerate(np.split(whole, [9, 9])):
        np.save(f'{name}{i}', part)"
}

# shards N ARGUMENT...: writes 0.state to N-1.state.
shards() {
    local i
    for ((i = 0; i < $1; i++)); do
        splitred "${@:2}" --partial --shard "$i/$1" -o %r.state
    done
}

# agrees OPTION...: shards and parts of the arrays give the results and the state of one pass. @ is the part's number.
agrees() {
    local job=("$OPS,dot" x@.npy --with y@.npy "$@") i
    splitred "${job[@]//@/}" --index >want
    splitred "${job[@]//@/}" --partial >whole.state
    shards 3 "${job[@]//@/}"
    splitred merge 2.state 0.state 1.state --index | diff want -
    splitred merge 2.state 0.state --partial | splitred merge 1.state - --partial | cmp whole.state -
    for i in 0 1 2; do
        splitred "${job[@]//@/$i}" --partial
    done | splitred merge --index | diff want -
}

@test "subtotals that would round stay exact" {
    py "np.save('a', [2.**53, 1]); np.save('b', [1, -2.**53])"
    gives 2 splitred merge <(splitred sum a.npy --partial) <(splitred sum b.npy --partial)
}

@test "states come from files, pipes and gzip, and a state is one whatever its ending" {
    seq 3 | splitred sum --partial -o a.npy.gz
    gzip <a.npy.gz >packed
    cp a.npy.gz copy
    gives 30 splitred merge a.npy.gz packed - <(cat a.npy.gz a.npy.gz) <copy
}

@test "every op merges, for whole arrays" {
    for dtype in wide special f4 f2 i8 u8 i1 bool; do
        arrays $dtype
        agrees
    done
}

@test "every op merges along any axes" {
    for dtype in wide special i8; do
        arrays $dtype
        for axes in 0 1 0,2 1,2; do
            agrees --axis $axes
        done
    done
}

@test "skipped and missing values merge" {
    arrays special
    agrees --axis 0 --skip-nan
    agrees --axis 2 --missing 1
}

@test "groups merge, with indices of the whole" {
    for dtype in wide special u8; do
        arrays $dtype
        agrees --group k@.npy
        agrees --group k@.npy --axis 0,2
    done
}

@test "text keys are sorted only once all are known" {
    printf 'k,v\n10,1\n9,2\n' >a.csv
    printf 'k,v\n9,4\nx,8\n' >b.csv
    for part in a b; do
        splitred sum,argmax $part.csv --group :k --partial -o $part.state
    done
    gives '9\t2\t1\n10\t1\t0' splitred merge a.state
    gives '10\t1\t0\n9\t6\t2\nx\t8\t3' splitred merge a.state b.state
}

@test "merge takes the output options, --out-dtype and --ddof" {
    arrays f4
    shards 2 var x.npy --axis 0
    for form in text json npy npz raw; do
        splitred var x.npy --axis 0 --ddof 1 --out-dtype f16 --to $form >want
        splitred merge ./?.state --ddof 1 --out-dtype f16 --to $form | cmp want -
    done
    splitred merge ./?.state -H --header --hex | diff - <(splitred var x.npy --axis 0 -H --header --hex)
}

@test "options that only a merge can use draw a notice" {
    run -0 splitred var --hex --partial -o a.state <<<1
    [[ $output == *"--hex"*"give it to the last merge" ]]
}

@test "states keep --ddof and --out-dtype, which merge may override, and must where they disagree" {
    printf '1\n2\n4\n' >x
    gives '' splitred var x --ddof 1 --out-dtype f16 --partial -o kept
    splitred var x --partial -o plain
    gives 2.333984375 splitred merge kept
    splitred merge kept --partial | gives 2.333984375 splitred merge
    gives 1.5556640625 splitred merge kept --ddof 0
    splitred merge kept --out-dtype f64 --partial | gives 2.3333333333333335 splitred merge
    refuses 'plain: it was made with another --ddof than kept' splitred merge kept plain
    refuses 'another --out-dtype' splitred merge kept plain --ddof 1
    gives 1.8666666666666667 splitred merge kept plain --ddof 1 --out-dtype f64
    splitred mean,argmin,absmax --dtype f64 --from raw --shape 0,3 --axis 0 --missing 0 --out-dtype f16 --partial -q -o new </dev/null
    gives "$(splitred merge "$TESTDATA/states/missing.state" --out-dtype f16)" \
        splitred merge "$TESTDATA/states/missing.state" new
}

@test "states of counts share a pipe, and tell conditions on text and on |x| apart" {
    printf 'k,v\na,-1\nb,2\n' >t.csv
    for i in 1 0; do
        splitred counts t.csv:v --partial --shard $i/2
    done | gives '-1\t1\n2\t1' splitred merge
    for pair in ':k==a :k==b' 'abs>0 :v>0'; do
        splitred counts t.csv:v --where "${pair% *}" --partial -o a.state
        splitred counts t.csv:v --where "${pair#* }" --partial -o b.state
        refuses 'b.state: a state of a different job' splitred merge a.state b.state
    done
}

@test "--check-finite sees what took part in any state, whatever the op" {
    echo 1 | splitred count --partial -o finite.state
    echo inf | splitred count --partial -o infinite.state
    gives 2 splitred merge finite.state finite.state --check-finite
    gives 2 splitred merge finite.state infinite.state
    run -1 --separate-stderr splitred merge finite.state infinite.state --check-finite
    [[ $output == 2 ]]
    echo nan | splitred count --skip-nan --partial | gives 0 splitred merge --check-finite
}

@test "containers are joined name by name, also in a total" {
    py "
np.savez('a', p=[1, 2], q=[7., 3])
np.savez('b', q=[1., 0], p=[3, 4, 7])"
    for options in --no-name -H --header --total; do
        splitred sum,argmax,argmin --concat a.npz b.npz $options >want
        for part in a b; do
            splitred sum,argmax,argmin $part.npz $options --partial -o $part.state
        done
        splitred merge a.state b.state ${options%--total} | diff want -
    done
    splitred sum,argmax --total --concat a.npz b.npz --partial -o ab.state
    splitred sum,argmax --total b.npz --partial -o b.state
    splitred merge b.state ab.state | diff - <(splitred sum,argmax --total --concat b.npz a.npz b.npz)
}

@test "arrays that have no namesake are refused" {
    py "np.savez('a', p=[1], q=[2]); np.savez('b', p=[3], r=[4]); np.save('one', 5)"
    for input in a.npz b.npz one.npy; do
        splitred sum $input --partial -o "${input%.*}.state"
    done
    refuses "b.state: a state of a different job: its array r" splitred merge a.state b.state
    refuses "single value" splitred merge one.state one.state
}

@test "a batch of files keeps its names" {
    arrays f4
    shards 2 sum,argmin x.npy y.npy
    splitred merge 1.state 0.state | diff - <(splitred sum,argmin x.npy y.npy)
    splitred sum x0.npy y0.npy --partial -o first.state
    splitred sum x2.npy y2.npy --partial -o second.state
    splitred merge first.state second.state --no-name | diff - <(splitred sum x.npy y.npy --no-name)
    splitred sum y0.npy x0.npy --partial -o swapped.state
    splitred merge first.state swapped.state | diff - <(splitred merge first.state first.state)
}

@test "a total takes arrays of any dtype and shape" {
    py "np.save('a', np.uint8([[1, 9], [3, 4]])); np.save('b', np.int16([-5, 9, 10])); np.save('c', [0.5, 10])"
    splitred sum,argmax,min --total a.npy b.npy --partial -o ab.state
    splitred sum,argmax,min --total c.npy --partial -o c.state
    gives '31\t6\t-5' splitred merge ab.state
    gives '41.5\t6\t-5' splitred merge ab.state c.state
    splitred merge c.state ab.state --partial | gives '41.5\t1\t-5' splitred merge
    shards 3 sum,argmax,min --total a.npy b.npy c.npy
    gives '41.5\t6\t-5' splitred merge 2.state 0.state 1.state
}

@test "shards stand as one input among other states" {
    py "np.save('x', [[1], [2], [3]]); np.save('z', [[9]])"
    shards 2 sum x.npy --axis 1
    splitred sum z.npy --axis 1 --partial -o z.state
    gives '9\n1\n2\n3\n9' splitred merge z.state 1.state z.state 0.state
    refuses "shard 0/2 is missing" splitred merge z.state 1.state --partial -o out.state
}

@test "shards cut across joined, compressed and Fortran inputs, and share a vector" {
    arrays f4
    py "np.save('f', np.asfortranarray(np.load('x.npy'))); np.save('v', np.load('y.npy')[:, 0, 0])"
    gzip -k x.npy
    splitred dot,argmax x.npy --with v.npy --axis 0 >want
    for inputs in x.npy.gz f.npy '--concat x0.npy x1.npy x2.npy'; do
        read -r -a words <<<"$inputs"
        shards 4 dot,argmax "${words[@]}" --with v.npy --axis 0
        splitred merge ./?.state | diff want -
    done
}

@test "there may be more shards than rows" {
    py "np.save('x', [4., 3])"
    shards 5 min,argmin,mean x.npy
    gives '3\t1\t3.5' splitred merge ./?.state
}

@test "a shard reads only its own bytes" {
    truncate -s 1T huge.bin || skip "no sparse files"
    splitred count huge.bin --dtype f32 --shard 999999/1000000 --partial -o last.state
    gives 'huge.bin\t274878' "${PYTHON:-python3}" "$ROOT/tests/state/reader.py" last.state
}

@test "1,000 states merge with few open files" {
    seq 3 | splitred sum,count --partial -o a.state
    py "for i in range(1000): open(f'{i}.part', 'wb').write(open('a.state', 'rb').read())"
    gives '6000\t3000' bash -c 'ulimit -n 20 && splitred merge ./*.part'
}

@test "merge keeps within --memory" {
    py "np.save('x', np.ones((2, 50000), 'f4')); np.save('k', np.arange(50000)); np.save('t', np.ones((50000, 2)))"
    splitred sum x.npy --axis 0 --partial -o open.state
    splitred sum t.npy --group k.npy --partial -o groups.state
    splitred sum t.npy --axis 1 --partial -o passing.state
    refuses "--memory" splitred merge open.state --memory 1M
    refuses "--memory" splitred merge groups.state --memory 1M
    splitred merge passing.state --memory 64K | diff - <(splitred sum t.npy --axis 1)
}

@test "what no state can hold is refused by name" {
    arrays f4
    refuses "--shard needs --partial" splitred sum x.npy --shard 0/2
    refuses "with --every" splitred sum x.npy --partial --every 2
    refuses "with --keys" splitred sum x.npy --partial --keys k.npy
    refuses "with --offsets" splitred sum x.npy --partial -l '{"offsets": [0, 23]}'
    refuses "rle" splitred rle x.npy --partial
    refuses "--shard" splitred merge x.npy --partial --shard 0/2
    refuses "row count" splitred sum --dtype uint8 --from raw --partial --shard 0/2 -o a.state < <(echo 1)
    for shard in 2/2 0/0 1 -1/2 1/2x /2 0/4294967296 ''; do
        refuses "--shard" splitred sum x.npy --partial --shard "$shard"
    done
}

@test "a missing or repeated shard is named" {
    arrays f4
    shards 4 sum x.npy
    refuses "shard 2/4 is missing;" splitred merge 0.state 1.state 3.state
    refuses "shard 0/4 is missing, and 2 more" splitred merge 1.state
    splitred merge 3.state 1.state --partial -o odd.state
    refuses "3.state: shard 3/4 is repeated: odd.state" splitred merge odd.state 0.state 2.state 3.state
    splitred sum x.npy --shard 1/2 --partial -o half.state
    refuses "half.state: a state of a different job" splitred merge 0.state half.state
    splitred sum x0.npy --shard 2/4 --partial -o short.state
    refuses "short.state: a shard of a different input" splitred merge odd.state 0.state short.state
}

@test "a state of a different job is named" {
    arrays f4
    py "x = np.load('x.npy'); np.save('f8', x.astype('f8')); np.save('thin', x[:, :2])"
    splitred sum,max x.npy --missing 0 --partial -o a.state
    while read -r -a job; do
        splitred "${job[@]}" --partial -o b.state
        refuses "b.state: a state of a different job" splitred merge a.state b.state
    done <<'END'
max,sum x.npy --missing 0
sum,max x.npy
sum,max x.npy --skip-nan
sum,max x.npy --missing 1
sum,max f8.npy --missing 0
sum,max thin.npy --missing 0
sum,max x.npy y.npy --missing 0
sum,max x.npy --missing 0 --axis 0
sum,max x.npy --missing 0 --total
sum,max x.npy --missing 0 --group k.npy
END
    splitred sum,max x0.npy --missing -0.0e3 --axis 2,1,0 --partial -o b.state
    splitred merge a.state b.state | diff - <(splitred sum,max --concat x.npy x0.npy --missing 0)
}
