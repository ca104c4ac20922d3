#!/usr/bin/env bats
# The advice in a message, followed as it is written, leads to the right result.

load helpers

# advised: the last error's advice, from "write" on.
advised() {
    # shellcheck disable=SC2154 # Bats sets stderr
    printf '%s' "${stderr##*write }"
}

@test "a condition that lacks its colon keeps its comparison in the advice" {
    printf 'year,v\n2019,1\n2021,2\n' >t.csv
    refuses 'No such file' splitred sum t.csv:v --where 'year>2020'
    gives 2 eval "splitred sum t.csv:v $(advised)"
}

@test "conditions in the syntax of other tools are explained" {
    printf 'year,site,v\n2019,a,1\n2021,b,2\n' >t.csv
    refuses 'to compare, write ==' splitred sum t.csv:v --where '=2'
    refuses "--where ':year=>2020'" splitred sum t.csv:v --where ':year=>2020'
    refuses 'the signs are' splitred sum t.csv:v --where ':year<>2020'
    refuses 'once for each' splitred sum t.csv:v --where ':year>2019 && :year<2022'
    refuses 'names its column' splitred counts t.csv:site --where '==a'
    gives 1 splitred sum t.csv:v --where ':site=="a"'
    refuses 'once for each' splitred sum t.csv:v --where ':site==a and :v>0'
    gives 2 splitred sum t.csv:v --where ':year > 2020 '
}

@test "a condition tells long whole numbers in text apart" {
    printf 'id,v\n9007199254740993,1\n9007199254740992,2\n' >ids.csv
    gives 1 splitred sum ids.csv:v --where ':id==9007199254740993'
    gives 2 splitred sum ids.csv:v --where 'ids.csv:id<9007199254740993'
    gives 'id\t1\nv\t1' splitred count ids.csv --where ':id==9007199254740993'
    gives 'id\t1\nv\t1' splitred count ids.csv --where ':id==9007199254740993' --from text --dtype i64
    printf 'hash,v\n18446744073709551615,1\n18446744073709551614,2\n' >hashes.csv
    gives 2 splitred sum hashes.csv:v --where ':hash==18446744073709551614'
}

@test "--dtype reaches a column that is compared with" {
    printf 'a,b,c\n9007199254740993,9007199254740993,0.5\n' >t.csv
    gives '0\t0' splitred differ,ulps t.csv:a --with :b --dtype i64
    gives 4503599627370496 splitred dot t.csv:a --with :c
}

@test "a condition on keys tells long identifiers apart, and refuses digits with commas" {
    printf 'id,v\n9007199254740993,1\n9007199254740992,2\n' >ids.csv
    gives '9007199254740993\t1' splitred sum ids.csv:v --group :id --where ':id==9007199254740993'
    gives '9007199254740992\t2' splitred sum ids.csv:v --group :id --where ':id!=9007199254740993'
    printf 'dose;v\n0,5;1\n1,5;2\n' >doses.csv
    refuses 'as it is written' splitred sum doses.csv:v --group :dose --where ':dose==1.5'
    gives '1,5\t2' splitred sum doses.csv:v --group :dose --where ':dose==1,5'
    printf 'dose;v\n1.500;0,5\n950;2\n' >doses.csv
    refuses 'as it is written' splitred sum doses.csv:v --group :dose --where ':dose>1000'
}

@test "counts says how to pick text, and gives each notice once" {
    printf 'a\nb\na\n' >words.txt
    refuses "--select '1'" splitred counts words.txt
    gives 'a\t2\nb\t1' splitred counts words.txt --select 1
    fails 0 'is taken as the header' splitred counts words.txt --select a
    refuses "'splitred counts' takes text" splitred median words.txt:1
}

@test "-:NAME picks from standard input" {
    gives 6 splitred sum -:b < <(printf 'a,b\n1,2\n3,4\n')
}

@test "a raw operand is converted as advised" {
    py "np.array([1, 2, 3.5], 'f4').tofile('x.bin'); np.array([1, 0.25, 3], 'f4').tofile('y.bin')"
    refuses "'splitred max y.bin --dtype TYPE --shape N,... --every 1 -o FILE.npy'" \
        splitred maxdiff x.bin --with y.bin --dtype f32
    splitred max y.bin --dtype f32 --shape 3 --every 1 -o y.npy
    gives 1.75 splitred maxdiff x.bin --with y.npy --dtype f32
    printf '1\n2\n4\n' | iconv -t UTF-16 >y
    gives 0.5 splitred maxdiff x.bin --with y --dtype f32
}

@test "--dtype names opaque elements beside arrays of other types" {
    py "w = np.array([0x3f80, 0x4000], '<u2').view('V2')
np.savez('m.npz', b=np.array([1, 2.5], 'f4'), w=w)
np.save('w.npy', w)"
    fails 0 'such as bf16' splitred sum m.npz
    gives 'b\t3.5\nw\t3' splitred sum m.npz --dtype bf16
    gives '' splitred diff m.npz:b w.npy --dtype bf16 --atol 0.5
    refuses contradicts splitred sum m.npz:b --dtype bf16
    refuses contradicts splitred sum m.npz --dtype f16
}

@test "a dict and dates that NumPy saved are named" {
    npy dict.npy '{"a": 1}' days.npy 'np.arange(3).astype("M8[D]")'
    refuses 'numpy.savez' splitred sum dict.npy
    refuses "astype('int64')" splitred sum days.npy
}

@test "an axis that a table or a member lacks has its own advice" {
    printf 'a,b\n1,2\n3,4\n' >t.csv
    refuses --skip-lines splitred sum t.csv --axis 1
    gives '3\n7' splitred sum t.csv --axis 1 --skip-lines 1
    py "np.savez('m.npz', w=np.ones((1, 2)), b=np.ones(1))"
    refuses --select splitred sum m.npz --axis 1
}

@test "diff leads to the parts of complex arrays, and knows what a pick left out" {
    py "np.savez('a.npz', c=[1 + 2j], r=[1.0]); np.savez('b.npz', c=[1 + 3j], r=[1.0]); np.savez('c.npz', r=[1.0], s=[2])"
    refuses "--select '*'" splitred diff a.npz b.npz
    run -1 splitred diff a.npz b.npz --select '*'
    [[ $output == $'c.imag\t1\t1\t1\t'* ]]
    fails 1 'another array of a.npz was picked' splitred diff a.npz:r c.npz
}

@test "other tools' names for ops are translated" {
    refuses 'did you mean mean?' splitred avg
    refuses 'did you mean hist?' splitred histogram
}

@test "a state of counts is never read as raw data" {
    seq 3 | splitred counts --partial -o c.state
    refuses 'only splitred merge' splitred sum c.state --dtype uint8
}

@test "several keys in a layout are a list" {
    printf 'a,b,v\nx,y,1\n' >t.csv
    refuses '[":A", ":B"]' splitred sum t.csv -l '{"group": ":a,:b"}'
    gives 'x\ty\t1' splitred sum t.csv -l '{"group": [":a", ":b"]}'
}
