#!/usr/bin/env bats
# Input that passes in chunks, within a cap on memory.

load helpers

piped() {
    splitred "${@:2}" < <(cat "$1")
}

@test "a stream of unknown length may end before, on or after a chunk boundary" {
    py "for n in 511, 512, 513, 1024:
    np.arange(1.0, n + 1).tofile(f'{n}.bin')"
    for n in 511 512 513 1024; do
        gives "$((n * (n + 1) / 2))\t$((n - 1))" piped $n.bin sum,argmax --dtype f64 --chunk 4K
        gives "$(seq $n)" piped $n.bin sum --dtype f64 --chunk 4K --shape -1,1 --axis 1
    done
}

@test "cells of a stream close when it ends on a chunk boundary" {
    py "np.ones(1024).tofile('x.bin')"
    local stream=(piped x.bin sum --dtype f64 --chunk 4K)
    gives '512\n512' "${stream[@]}" --shape -1,2 --axis 0
    gives '512\n512' "${stream[@]}" --shape 2,-1 --order F --axis 1
    gives '512\n512' "${stream[@]}" --shape -1,512 --axis 1
    gives '512\n512' "${stream[@]}" --every 512
    gives '1000\n24' "${stream[@]}" --every 1000
    gives '1024\n0' "${stream[@]}" -l '{"offsets": [0, 1024, 1024]}'
    gives '1\t0\t1024' piped x.bin rle --dtype f64 --chunk 4K
}

@test "a row may be longer than a chunk" {
    py "np.arange(3000.0).tofile('x.bin')"
    gives '499500\n1499500\n2499500' piped x.bin sum --dtype f64 --chunk 4K --shape -1,1000 --axis 1
    gives "$(seq 3000 3 5997)" piped x.bin sum --dtype f64 --chunk 4K --shape -1,1000 --axis 0
}

@test "a stream that ends within a row is refused" {
    head -c 4104 /dev/zero >x.bin
    refuses '' piped x.bin sum --dtype f64 --chunk 4K --shape -1,2
    refuses '' piped x.bin sum --dtype f64 --chunk 4K --shape 514
}

@test "results of a Fortran-order stream come out in C order" {
    py "x = np.arange(24000.0).reshape(40, 3, 200)
x.T.tofile('x.bin')
np.savetxt('want', x.sum(1).ravel(), '%d')"
    piped x.bin sum --dtype f64 --order F --shape 40,3,-1 --axis 1 --chunk 4K --memory 64K | cmp - want
}

@test "only open cells count against --memory" {
    npy x.npy 'np.ones((2, 100000), "f4")' y.npy 'np.ones((100000, 2), "f4")' keys.npy 'np.arange(100000)'
    refuses '--memory' splitred sum x.npy --axis 0 --memory 1M
    refuses '--memory' splitred sum y.npy --group keys.npy --memory 1M
    splitred sum y.npy --axis 1 --memory 1M >sums.txt
    gives '100000\t2\t2' splitred count,min,max sums.txt --device cpu
}

@test "cells of a wide range make the pool grow, and stay exact over chunks" {
    py "rungs = 2.0 ** np.arange(900, -900, -200)[:, None] * np.ones(300)
np.save('x', np.r_[rungs, [np.arange(300.0)], -rungs])"
    gives "$(seq 0 299)" splitred sum x.npy --axis 0 --runs 9 --repeat 2
    gives "$(seq 0 299)" splitred sum x.npy --axis 0 --chunk 8K
}

@test "resident memory does not follow the length of a pipe" {
    [[ -z ${SANITIZER-} ]] || skip "a sanitizer takes memory of its own"
    py "import resource, subprocess
command = 'head -c 512M /dev/zero | splitred count --dtype f64 --device cpu'
assert int(subprocess.check_output(command, shell=True)) == 2**26
assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss < 128 * 1024"
}

@test "resident memory does not follow the length of a table" {
    [[ -z ${SANITIZER-} ]] || skip "a sanitizer takes memory of its own"
    py "import resource, subprocess
command = 'yes 1,2 | head -n 8000000 | splitred sum --select 1 --select 2 --device cpu -j 2'
assert subprocess.check_output(command, shell=True) == b'1\\t8000000\\n2\\t16000000\\n'
assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss < 96 * 1024"
}

@test "text keys count against --memory" {
    seq 20000 | sed 's/.*/k&,1/' >t.csv
    py "np.savez('z', k=np.arange(20000).astype(str), x=np.ones(20000))"
    refuses 't.csv: its distinct text keys need more' splitred sum t.csv --keys :1 --memory 256K
    refuses 'z.npz:k: its distinct text keys need more' splitred sum z.npz --keys :k --memory 256K
    gives "$(tr , '\t' <t.csv)" splitred sum t.csv --keys :1 --memory 2M
}

@test "a header row that ends the input with no newline leaves no rows" {
    printf 'a b' >bare.txt
    printf 'a b\n' >ended.txt
    run timeout 20 splitred count --header-in <ended.txt
    local want="$status $output"
    run timeout 20 splitred count --header-in <bare.txt
    [[ "$status $output" == "$want" ]]
}

@test "a file of sysfs, which claims a size that it lacks, is read" {
    file=/sys/devices/system/cpu/kernel_max
    [[ -r $file ]] || skip "there is no sysfs"
    gives "$(cat $file)" splitred sum $file
}
