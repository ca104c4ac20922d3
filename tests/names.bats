#!/usr/bin/env bats
# Choosing arrays by name and number, --rollup, and what many names cost.
# shellcheck disable=SC2154 # Bats sets stderr

load helpers

@test "--exclude drops after --select, and says if it matches nothing" {
    py "np.savez('m', **{'a.w': 1, 'a.b': 2, 'b.w': 4, 'w[0]': 8})"
    gives 'a.w\t1\nb.w\t4' splitred sum m.npz --exclude '*.b' --exclude 'w[0]'
    gives '1' splitred sum m.npz --exclude '*.b' --select 'a.*'
    run --separate-stderr splitred sum m.npz --total --exclude z
    [[ $output == 15 && $stderr == *"no array matches --exclude 'z'" ]]
    refuses 'no array of numbers is left' splitred sum m.npz --exclude '*'
}

@test "a column's number stands for its name, unless an array of any input has that name" {
    printf '%s\n' k,a,b x,1,10 y,2,20 >t.csv
    printf '%s\n' k,mixed,2 x,1,5 y,z,6 >u.csv
    gives '3' splitred sum t.csv --select 2
    gives 'x\t10\ny\t20' splitred sum t.csv:3 --group :1
    gives '50' splitred dot t.csv:a --with t.csv:3
    gives '30' splitred sum t.csv --exclude 2 --exclude k
    gives '11' splitred sum u.csv --select 2 --header-in
    gives '11' splitred sum u.csv t.csv --select 2 --header-in
    gives '11' splitred sum t.csv u.csv --select 2 --header-in
    refuses "there is no array '4'" splitred sum t.csv:4
}

@test "picks share a listing, in any order, also twice and from a pipe" {
    printf '%s\n' a,b,c 1,2,x 3,4,5 >t.csv
    py "np.savez_compressed('z', a=np.arange(3000), b=[1j + 2])"
    gives '6\n4\n6' splitred sum t.csv:b t.csv:a t.csv:b --no-name
    gives '1\n4498500\n2\n4498500' splitred sum --no-name -- -:b.imag -:a -:b.real -:a < <(cat z.npz)
    gives '8997000' splitred sum z.npz:a z.npz:a --concat
}

@test "thousands of picks and names take little memory and time" {
    py "import json
header = json.dumps({f't{i}': dict(dtype='I32', shape=[], data_offsets=[4 * i, 4 * i + 4]) for i in range(20000)})
open('m', 'wb').write(len(header).to_bytes(8, 'little') + header.encode() + np.arange(20000, dtype='i4').tobytes())"
    gives '2001000' splitred sum --total m:t{1..2000} --memory 64M
    gives '2001000' splitred sum --total m --select=t{1..2000}
    refuses 'the table of arrays takes more than' splitred sum --total m --memory 1M
}

@test "--rollup totals the arrays of each match, in the order of their first" {
    py "np.savez('a', l1x=[2.0**53, 1], top=[7], l2x=[5], l1y=[1, -2.0**53]); np.savez('b', l2y=[0, 9], top=[1])"
    gives 'l1\t2\t0\na.npz:top\t7\t0\nl2\t14\t2\nb.npz:top\t1\t0' splitred sum,argmax a.npz b.npz --rollup 'l[0-9]'
    gives '2' splitred sum a.npz --rollup l1 --select 'l1*'
    refuses 'no POSIX extended regular expression' splitred sum a.npz --rollup '('
    refuses 'cannot be used with --axis' splitred sum a.npz --rollup l --axis 0
    refuses '--partial cannot be used with --rollup' splitred sum a.npz --rollup l --partial
}

@test "an option that is given twice keeps the last, with a notice if they differ" {
    npy x.npy '[[1, 2], [3, 4]]'
    gives '3\n7' splitred sum x.npy --axis 1 --ddof 1 --ddof=1
    run --separate-stderr splitred sum x.npy --axis 1 --ddof 0 --ddof 1
    [[ $output == $'3\n7' && $stderr == "splitred: --ddof is given more than once; the last, '1', counts"* ]]
}

@test "info writes JSON, and --to names CSV" {
    py "np.savez('x', **{'a\"b': np.ones((2, 3), 'f4'), 's': 'text'})"
    gives '{"name":"a\\"b","dtype":"f32","shape":[2,3]}\n{"name":"s","dtype":"text","shape":[]}' \
        splitred info x.npz --to json
    gives '3,1\n3,1' splitred sum,max x.npz --axis 1 --to csv -q
}

@test "a layout counts against --memory, and plain offsets cost little" {
    py "open('plain.json', 'w').write('{\"offsets\": [' + '0,\n' * 300000 + '3], \"dtype\": \"f64\"}')
open('reals.json', 'w').write('{\"offsets\": [' + '0.0,' * 300000 + '3]}')
open('bad.json', 'w').write('{\"offsets\": [0,\n\n3],\n]')"
    seq 3 >x.txt
    gives '0\n6' bash -o pipefail -c 'splitred sum x.txt -l plain.json --memory 16M | uniq'
    refuses 'but --memory allows' splitred sum x.txt -l reals.json --memory 16M
    refuses 'line 4: this is not valid JSON' splitred sum x.txt -l bad.json
}

@test "a file that is named twice has its text passed over once" {
    py "np.savez('x', v=[1], s='text')"
    run --separate-stderr splitred sum x.npz x.npz
    [[ $status -eq 0 && $stderr == 'splitred: x.npz: passed over, as not numbers: s' ]]
}

@test "count alone counts the rows of each group where there are no numbers" {
    printf '%s\n' k,j a,x b,y a,y >t.csv
    gives 'a\t2\nb\t1' splitred count t.csv --header-in --group :k --missing 0
    gives 'a\t2\nb\t2' splitred count t.csv t.csv --header-in --group :k --concat --where :j==y
    gives 'a\t1\nb\t1' splitred count --header-in --group :k --slice 1: < <(gzip <t.csv)
    refuses 'no array of numbers is left' splitred count,sum t.csv --header-in --group :k
}

@test "a comma in --group parts two keys only if no one operand has the whole name" {
    printf '%s\n' '"x,y","x,:y",x,y,v' p,q,r,s,1 >t.csv
    npy a.npy '[1]' 'a.npy,a.npy' '[7]'
    gives 'p\t1' splitred sum t.csv:v --group :x,y
    gives 'q\t1' splitred sum t.csv:v --group :x,:y
    gives '7\t1' splitred sum a.npy --group a.npy,a.npy
    refuses 'write --group :A,:B' splitred sum t.csv:v --group :y,x
    refuses 'nowhere.npy: No such file' splitred sum t.csv:v --group a.npy,nowhere.npy
    refuses 'at most 16 keys' splitred sum t.csv:v --group "$(printf ':x,%.0s' {1..16}):y"
}
