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
    gives '4260' splitred dot a.npz a.npz --with <(gzip <b.npz) --total
    gives '13' splitred dot t.csv:q --with t.csv
    gives '13' splitred dot t.csv --select 'q*' --with t.csv
    refuses "there is no array 'extra'" splitred dot b.npz --with a.npz
    refuses 'pick it as b.npz:NAME' splitred dot x.npy --with b.npz
}
